//! What a sender or a listener tells its owner along the way.

use std::fmt;
use std::time::Duration;

use crate::MessageView;
use crate::dl4j::UiWarning;
use crate::io::Error;

/// Something that does not stop a sender or a listener, but that a person may want to hear of.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// A sender failed, and will try again.
    #[non_exhaustive]
    Retrying {
        /// The failure.
        error: &'a Error,
        /// How long it waits first.
        pause: Duration,
    },
    /// The listener will never take one of a sender's messages.
    #[non_exhaustive]
    Refused {
        /// Its number among those that the sender took, from 1.
        number: u64,
        /// The message.
        bytes: &'a [u8],
        /// The listener's words.
        reason: &'a str,
    },
    /// DL4J's UI will not show what a sender posted as it is meant.
    Ui(UiWarning),
    /// A listener did not store what a peer sent.
    #[cfg(feature = "listen")]
    #[non_exhaustive]
    Rejected {
        /// The peer's address.
        peer: &'a str,
        /// The kind of fault.
        reason: super::Rejection,
        /// The particulars.
        detail: &'a str,
        /// How often this reason has come up, this time included.
        count: u64,
    },
    /// A listener serves as many peers as it may, so further ones wait.
    Crowded,
    /// A listener cannot accept a peer for now, as when it has too many open files.
    CannotAccept(&'a std::io::Error),
    /// A listener's log was renamed or deleted, and it goes on in a new one at the same path.
    Reopened,
}

pub(crate) type Observer<'a> = &'a mut dyn FnMut(Notice<'_>);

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
            Self::CannotAccept(error) => write!(f, "further peers have to wait: {error}"),
            Self::Reopened => f.write_str("the log was renamed or deleted, so a new one is begun"),
        }
    }
}
