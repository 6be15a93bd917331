//! Cargo passes over a suite whose features are off without a word. Here each shows as ignored.

macro_rules! suites {
    ($($name:ident: $needs:meta,)*) => {$(
        #[cfg(not($needs))]
        #[test]
        #[ignore = "needs --all-features"]
        fn $name() {
            panic!("this suite was not built");
        }
    )*};
}

suites! {
    cli: feature = "cli",
    net: all(feature = "collect", feature = "http", feature = "listen"),
    collect_and_recorder: feature = "collect",
}
