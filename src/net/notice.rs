//! The events that a sender or a listener reports to its observer.

use std::fmt;
use std::time::Duration;

use crate::MessageView;
use crate::dl4j::UiWarning;
use crate::io::Error;

/// An event that does not stop a sender or a listener, but may be worth logging.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// A sender failed, and will try again.
    #[non_exhaustive]
    Retrying {
        /// Why the attempt failed.
        error: &'a Error,
        /// How long the sender waits before the next attempt.
        pause: Duration,
    },
    /// The listener will never take one of a sender's messages.
    #[non_exhaustive]
    Refused {
        /// The message's position among all that the sender has accepted, counted from 1.
        number: u64,
        /// The encoded message.
        bytes: &'a [u8],
        /// The reason that the listener gave.
        reason: &'a str,
    },
    /// DL4J's UI will skip or misrepresent something that a sender posted.
    Ui(UiWarning),
    /// A listener did not store what a peer sent.
    #[cfg(feature = "listen")]
    #[non_exhaustive]
    Rejected {
        /// The peer's address.
        peer: &'a str,
        /// The kind of fault.
        reason: super::Rejection,
        /// What exactly was wrong, as text for a log.
        detail: &'a str,
        /// How often this reason has come up, this time included.
        count: u64,
    },
    /// A listener has reached its limit of connections, so further peers wait.
    #[non_exhaustive]
    Crowded,
    /// A listener cannot accept a peer for now, as when it has too many open files.
    #[non_exhaustive]
    CannotAccept {
        /// What the system said.
        error: &'a std::io::Error,
    },
    /// A listener's log was rotated, so the listener began a new one at the same path.
    #[non_exhaustive]
    Reopened,
    /// The same after the log was deleted or truncated, which has lost its messages.
    #[non_exhaustive]
    Removed,
}

impl fmt::Display for Notice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Retrying { error, pause } => write!(f, "{error}; trying again in {pause:?}"),
            Self::Refused { number, bytes, reason } => {
                write!(f, "message {number}")?;
                match MessageView::parse(bytes).map(|view| (view.kind(), view.iteration())) {
                    Ok((kind, Some(iteration))) => write!(f, " ({kind} of iteration {iteration})")?,
                    Ok((kind, None)) => write!(f, " ({kind})")?,
                    Err(_) => {}
                }
                write!(f, " was refused: {reason}")
            }
            Self::Ui(warning) => warning.fmt(f),
            #[cfg(feature = "listen")]
            Self::Rejected { peer, reason, detail, .. } => write!(f, "{peer}: {reason}: {detail}"),
            Self::Crowded => f.write_str("further peers have to wait"),
            Self::CannotAccept { error } => write!(f, "further peers have to wait: {error}"),
            Self::Reopened => f.write_str("the log was renamed, so a new one is begun"),
            Self::Removed => f.write_str(
                "the log was deleted or truncated, so its messages are lost and a new one is begun",
            ),
        }
    }
}
