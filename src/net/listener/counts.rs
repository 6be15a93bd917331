//! The counts of what a listener has stored and rejected.

use std::collections::BTreeMap;

/// What a listener has done with its peers' messages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListenerCounts {
    /// How many messages were written to the log in full.
    pub accepted: u64,
    /// How often each reason came up. One that ends a connection counts once, whatever the peer
    /// had left to send.
    pub rejected: BTreeMap<Rejection, u64>,
}

/// Why a listener did not store something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// A message of a known kind is not valid.
    #[error("invalid message")]
    Invalid,
    /// A message is of another schema.
    #[error("unknown schema or template")]
    Foreign,
    /// A post names a Java class that is not one of DL4J's SBE classes.
    #[error("skipped, of a foreign class")]
    ForeignClass,
    /// An HTTP request has another path, method or content type.
    #[error("not a router's request")]
    BadRequest,
    /// A message is too long.
    #[error("over the size limit")]
    TooLarge,
    /// The bytes where a frame should start are not a valid SOFH header.
    #[error("not a SOFH frame")]
    BadFrame,
    /// A connection ended inside a message, or was still busy when the listener had to stop.
    #[error("cut off")]
    CutOff,
    /// A peer stalled inside a message, or did not read its answers.
    #[error("timed out")]
    TimedOut,
    /// The disk failed.
    #[error("the log could not be written")]
    LogFailed,
}
