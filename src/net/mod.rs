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
//! let delivery = sender.close()?;
//! println!("{} sent, {} of them unconfirmed", delivery.sent, delivery.unconfirmed);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
#[cfg(feature = "listen")]
mod listener;
pub(crate) mod notice;
#[cfg(feature = "http")]
mod poster;
mod protocol;
mod sender;
mod socket;
mod stream;
pub(crate) mod transport;
mod window;

pub use address::{Address, AddressError};
#[cfg(feature = "listen")]
pub use listener::{Listener, ListenerBuilder, ListenerCounts, ListenerHandle, Rejection};
pub use notice::Notice;
pub use sender::Sender;
pub use transport::Delivery;
/// Public only so that the fuzzer can reach it.
#[doc(hidden)]
pub use window::Window;

/// The path that DL4J's remote router posts to.
#[cfg(any(feature = "http", feature = "listen"))]
const HTTP_PATH: &str = "/remoteReceive";
/// The `Server` header of our own listener.
#[cfg(any(feature = "http", feature = "listen"))]
const HTTP_SERVER: &str = "statwire";
