//! Messages between processes, with acknowledgements.
//!
//! A [`Sender`] keeps each message until the listener has confirmed it, and sends it again after a
//! broken connection. A `Listener` (feature `listen`) appends what any number of peers send to one
//! log. To send without ever blocking, use `collect::BackgroundWriter`.
//!
//! ```no_run
//! use statwire::StatsReport;
//! use statwire::net::Sender;
//!
//! let mut sender = Sender::connect("tcp://127.0.0.1:7000".parse()?)?;
//! sender.write(&StatsReport::new("run-1", "worker-0"))?;
//! println!("{} stored", sender.close()?.sent);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
pub mod exchange;
#[cfg(feature = "listen")]
mod listener;
mod notice;
pub(crate) mod path;
#[cfg(feature = "http")]
mod poster;
mod sender;
mod socket;

pub use address::{Address, AddressError};
pub use exchange::Delivery;
#[cfg(feature = "listen")]
pub use listener::{Listener, ListenerBuilder, ListenerCounts, ListenerHandle, Rejection};
pub use notice::Notice;
pub use sender::Sender;

/// The path that DL4J's remote router posts to.
#[cfg(any(feature = "http", feature = "listen"))]
const HTTP_PATH: &str = "/remoteReceive";
/// The content type of the exchange's frames, and the header in which our own listener says that it takes them.
#[cfg(any(feature = "http", feature = "listen"))]
const HTTP_FRAMES: &str = "application/x-statwire-frames";
#[cfg(any(feature = "http", feature = "listen"))]
const HTTP_OFFER: &str = "accept-post";
/// The most bytes of a post that has several frames.
#[cfg(any(feature = "http", feature = "listen"))]
const HTTP_BATCH_LEN: usize = 128 << 10;
