//! The `Transport` trait, behind which senders deliver by socket, by HTTP or to a destination.

use std::time::Duration;

use super::Address;
use super::notice::Observer;
use super::socket::SocketTransport;
use super::window::Window;
use crate::io::Error;
use crate::report::Kind;

/// What has become of the messages of a [`Sender`](super::Sender) or a background writer. Each is
/// counted in one of `sent`, `queued`, `dropped` and `left_out`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// Passed on to the destination.
    pub sent: u64,
    /// Still waiting to be sent.
    pub queued: u64,
    /// Given up: the queue was full, or the destination refused them.
    pub dropped: u64,
    /// Failures to connect or to write.
    pub errors: u64,
    /// Connections made.
    pub connections: u64,
    /// How many of `sent` went over a socket and were not confirmed by its peer. After a successful close,
    /// this is 0 unless the peer never acknowledges, like a plain socket.
    pub unconfirmed: u64,
    /// Sent again after a broken connection, so that the listener may hold them twice.
    pub repeated: u64,
    /// Not posted to DL4J's UI, which has no such kind of message.
    pub left_out: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// How long the peer may make no progress.
    pub timeout: Duration,
    /// How long to wait for a first reply before taking the peer for a plain socket, which never
    /// acknowledges. With `None`, a plain socket shows itself by closing its side, which it may do early.
    pub plain_after: Option<Duration>,
    /// Whether a peer that never acknowledges is a failure.
    pub requires_acks: bool,
    #[cfg(feature = "http")]
    pub old_classes: bool,
}

impl Settings {
    pub fn new(timeout: Duration, plain_after: Option<Duration>) -> Self {
        Self {
            // The HTTP client adds it to the present time, which must not overflow.
            timeout: timeout.min(Duration::from_secs(u32::MAX.into())),
            plain_after,
            requires_acks: false,
            #[cfg(feature = "http")]
            old_classes: false,
        }
    }
}

/// One way of delivering messages. Each call makes one attempt, and connects first if it has to. After an
/// error the same call can be made again, and the caller decides how often.
pub(crate) trait Transport {
    fn connect(&mut self, _: Settings) -> Result<(), Error> {
        Ok(())
    }

    fn make_room(&mut self, _: Settings, _: Observer<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// The buffer to encode a message straight into after `make_room`, which avoids the copy in `take`.
    fn window(&mut self) -> Option<&mut Window> {
        None
    }

    /// After `Ok`, the message is counted in [`delivery`](Self::delivery).
    fn take(&mut self, message: &[u8], settings: Settings, observer: Observer<'_>) -> Result<(), Error>;

    /// Passes on what it holds, without waiting for an answer.
    fn flush(&mut self, _: Settings, _: Observer<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn close(&mut self, settings: Settings, observer: Observer<'_>) -> Result<(), Error>;

    fn delivery(&self) -> Delivery;

    /// How many sent messages still need an answer before they count as delivered.
    fn awaited(&self) -> u64 {
        0
    }

    /// Takes the reason why a message was last dropped.
    fn take_refusal(&mut self) -> Option<Error>;
}

pub(crate) fn to(address: Address) -> Result<Box<dyn Transport + Send>, Error> {
    match address {
        #[cfg(feature = "http")]
        Address::Http(url) => Ok(Box::new(super::poster::Poster::new(&url)?)),
        #[cfg(not(feature = "http"))]
        Address::Http(_) => Err(super::stream::unsupported("posting needs statwire's feature `http`").into()),
        socket => Ok(Box::new(SocketTransport::new(socket))),
    }
}

/// The latest storage metadata and static info that were delivered. These messages introduce a run, so they
/// are sent again to a receiver that may have restarted.
#[derive(Debug, Default)]
pub(crate) struct Introductions([Option<Vec<u8>>; Kind::INTRODUCTIONS.len()]);

impl Introductions {
    #[inline]
    pub fn note(&mut self, delivered: &[u8]) {
        for (kind, latest) in Kind::INTRODUCTIONS.iter().zip(&mut self.0) {
            if kind.starts(delivered) {
                *latest = Some(delivered.into());
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().flatten().map(Vec::as_slice)
    }
}
