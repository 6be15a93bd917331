//! Every suite, in one program: the library is linked once, and slow tests run beside the others.

mod support;

mod codec;
mod dl4j;
#[cfg(all(unix, feature = "cli"))]
mod history;
mod io;

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "collect")]
mod collect;
#[cfg(all(feature = "collect", feature = "http", feature = "listen"))]
mod net;
#[cfg(feature = "collect")]
mod recorder;

#[cfg(not(all(feature = "cli", feature = "collect")))]
#[test]
#[ignore = "needs --all-features"]
fn the_other_suites() {
    panic!("they were not built");
}
