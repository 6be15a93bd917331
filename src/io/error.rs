//! The error of reading and writing.

use std::io;
use std::path::{Path, PathBuf};

use super::Content;
use crate::{DecodeError, EncodeError};

/// A failure that stops reading or writing. Damage that a reader can get past is an
/// [`Event`](super::Event) instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file or socket failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A file cannot be opened.
    #[error("cannot open {}", path.display())]
    #[non_exhaustive]
    Open {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// Another writer holds the log.
    #[error("{} is locked by another writer", path.display())]
    #[non_exhaustive]
    Locked {
        /// The log.
        path: PathBuf,
    },
    /// The file to append to is not a log.
    #[error("{} is not a statwire log: it looks like {found}", path.display())]
    #[non_exhaustive]
    NotALog {
        /// The file.
        path: PathBuf,
        /// What it seems to be.
        found: Content,
    },
    /// The input is in none of the formats that the reader takes.
    #[error("the input holds no readable reports: it looks like {found}")]
    #[non_exhaustive]
    Unrecognized {
        /// What it seems to be.
        found: Content,
    },
    /// A part that nothing can be read without is damaged.
    #[error("nothing can be read: {0}")]
    Unreadable(super::Damage),
    /// Damage that the caller chose to stop at, as with `?` on [`Event::report`](super::Event::report).
    #[error(transparent)]
    Damaged(#[from] super::Damage),
    /// A message is over the size limit.
    #[error("a message of {len} bytes exceeds the limit of {limit}")]
    TooLarge {
        /// Its size.
        len: u64,
        /// The limit.
        limit: usize,
    },
    /// The next bytes of a stream are not a SOFH header, so the rest of it cannot be split.
    #[error("expected a SOFH frame header, found {found:02x?}")]
    #[non_exhaustive]
    BadFrameHeader {
        /// The bytes.
        found: [u8; 6],
    },
    /// A file that is being followed was truncated.
    #[error("the file shrank to {len} bytes while it was being followed")]
    #[non_exhaustive]
    Shrank {
        /// Its new length.
        len: u64,
    },
    /// A file that is being followed no longer holds what was read from it.
    #[error("the file was replaced or rewritten while it was being followed, after {position} bytes")]
    #[non_exhaustive]
    Replaced {
        /// How much of it had been read.
        position: u64,
    },
    /// A background writer's queue has no room for the message, which is dropped.
    #[error("the queue is full, so a message was dropped")]
    QueueFull,
    /// A background writer was closed without having delivered every message.
    #[error("{count} messages were not delivered")]
    #[non_exhaustive]
    Undelivered {
        /// How many.
        count: u64,
        /// The last failure of the destination, if it failed.
        source: Option<Box<Error>>,
    },
    /// A message cannot be written.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// Bytes that were to be written are not a message.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

impl Error {
    pub(crate) fn opening(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Open { path: path.into(), source }
    }
}
