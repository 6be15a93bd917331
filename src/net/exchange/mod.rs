//! The acknowledged exchange, without I/O: an [`Outbox`] for the side that sends, and an [`Inbox`] for the side
//! that stores. [`Sender`](super::Sender) and the listener are built on them, and so can a client or a server on
//! any runtime be.
//!
//! ```
//! use statwire::net::exchange::{Inbox, Outbox, Received};
//!
//! let (mut outbox, mut inbox, mut stored) = (Outbox::default(), Inbox::default(), Vec::new());
//! outbox.push(&statwire::StepReport::new("run-1", "worker-0"))?;
//!
//! // A server keeps the bytes that it has read, and drops those that the inbox has consumed.
//! let mut buffer = Vec::new();
//! while !outbox.unwritten().is_empty() {
//!     buffer.extend_from_slice(outbox.unwritten());
//!     outbox.wrote(usize::MAX);
//! }
//! let mut rest = buffer.as_slice();
//! while let Some(received) = inbox.next(&mut rest)? {
//!     match received {
//!         Received::Message(bytes) => stored.push(bytes.to_vec()),
//!         Received::TooLarge(error) => inbox.refuse(&error.to_string()),
//!     }
//! }
//! // Only once the messages are safe.
//! let answer = inbox.acknowledge();
//!
//! outbox.hear(&answer, &mut |notice| eprintln!("{notice}"))?;
//! assert_eq!((stored.len(), outbox.size(), outbox.delivery().sent), (1, 0, 1));
//! # Ok::<(), statwire::io::Error>(())
//! ```

mod inbox;
mod outbox;
mod reply;

pub use inbox::{Inbox, Received};
pub use outbox::{Delivery, Outbox};
#[cfg(feature = "http")]
pub(crate) use reply::HELLO;
#[cfg(any(feature = "http", feature = "listen"))]
pub(crate) use reply::shown;

use crate::io::{Error, SofhCodec};

/// The length of the frame that `bytes` start with, once its header is there.
pub(crate) fn frame_len(bytes: &[u8]) -> Result<Option<usize>, Error> {
    SofhCodec::new().with_max_message_len(usize::MAX).frame_len(bytes)
}
