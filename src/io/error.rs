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
        /// The path that was to be opened.
        path: PathBuf,
        /// The operating system's error.
        source: io::Error,
    },
    /// A log was deleted or truncated after messages were stored in it. The later ones are in a new log.
    #[error("{} was deleted or truncated while it was being written, so its earlier messages are gone", path.display())]
    #[non_exhaustive]
    Removed {
        /// The path of the log.
        path: PathBuf,
    },
    /// Another writer holds the log, on Windows.
    #[error("{} is locked by another writer", path.display())]
    #[non_exhaustive]
    Locked {
        /// The path of the locked log.
        path: PathBuf,
    },
    /// The file to append to is not a log.
    #[error("{} is not a statwire log: it looks like {found}", path.display())]
    #[non_exhaustive]
    NotALog {
        /// The path that was to be opened.
        path: PathBuf,
        /// The format that the content suggests.
        found: Content,
    },
    /// The input is in none of the formats that the reader takes.
    #[error("the input holds no readable reports: it looks like {found}")]
    #[non_exhaustive]
    Unrecognized {
        /// The format that the content suggests.
        found: Content,
    },
    /// A DL4J store's header or catalog is unusable, so none of its messages can be found.
    #[error("nothing can be read: {0}")]
    Unreadable(super::Damage),
    /// Damage that the caller chose to stop at, as with `?` on [`Event::report`](super::Event::report).
    #[error(transparent)]
    Damaged(#[from] super::Damage),
    /// A message is over the size limit.
    #[error("a message of {len} bytes exceeds the limit of {limit}")]
    TooLarge {
        /// The size of the message, in bytes.
        len: u64,
        /// The largest size allowed, in bytes.
        limit: usize,
    },
    /// The next bytes of a stream are not a SOFH header, so the rest of it cannot be split.
    #[error("expected a SOFH frame header, found {found:02x?}")]
    #[non_exhaustive]
    BadFrameHeader {
        /// The six bytes that stand where the header should be.
        found: [u8; 6],
    },
    /// A file that is being followed was truncated.
    #[error("the file shrank to {len} bytes while it was being followed")]
    #[non_exhaustive]
    Shrank {
        /// The file's length now, in bytes.
        len: u64,
    },
    /// A file no longer holds what was read from it.
    #[error("the file was replaced or rewritten while it was being read, after {position} bytes")]
    #[non_exhaustive]
    Replaced {
        /// How many bytes of the file had been read.
        position: u64,
    },
    /// A background writer's queue has no room for the message, which is dropped.
    #[error("the queue is full, so a message was dropped")]
    QueueFull,
    /// A sender or a background writer was closed without having delivered every message.
    #[error(
        "{count} {} not delivered{}",
        if *count == 1 { "message was" } else { "messages were" },
        source.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default()
    )]
    #[non_exhaustive]
    Undelivered {
        /// The number of messages that were not delivered.
        count: u64,
        /// The last failure of the destination, if it failed.
        source: Option<Box<Error>>,
    },
    /// The receiver will never take a message.
    #[error("the receiver refused a message: {reason}")]
    #[non_exhaustive]
    Refused {
        /// The reason that the peer gave.
        reason: String,
    },
    /// The listener ended the connection.
    #[error("the listener hung up: {reason}")]
    #[non_exhaustive]
    HungUp {
        /// The reason that the peer gave.
        reason: String,
    },
    /// The peer speaks another protocol, as an HTTP port does.
    #[error("the receiver does not take SOFH frames; it answered: {answer}")]
    #[non_exhaustive]
    NotAListener {
        /// The start of the peer's answer.
        answer: String,
    },
    /// A listener cannot bind an address.
    #[error("cannot listen on {address}")]
    #[non_exhaustive]
    Bind {
        /// The address, or the path of a Unix socket.
        address: String,
        /// The operating system's error.
        source: io::Error,
    },
    /// A recorder is to resume the run of a log that has several, or of one that may be another run's.
    #[error(
        "`resume` could mean several runs, so give a session id; {} has {}",
        path.display(),
        Vec::from_iter(sessions.iter().map(|id| format!("{id:?}"))).join(", ")
    )]
    #[non_exhaustive]
    AmbiguousResume {
        /// The path of the log.
        path: PathBuf,
        /// The ids of its runs, up to the last 20.
        sessions: Vec<String>,
    },
    /// A recorder is to resume a run whose log has been rotated, and cannot read the old part.
    #[error("the run to resume may be in {}, which cannot be read; unpack it, or give the session id", path.display())]
    #[non_exhaustive]
    UnreadableRotation {
        /// The path of the old part.
        path: PathBuf,
    },
    /// The inputs have more workers than can be ranked.
    #[error(
        "the inputs have more than {limit} workers, which is the limit; give fewer, or choose some with a filter"
    )]
    #[non_exhaustive]
    TooManyWorkers {
        /// How many there may be.
        limit: usize,
    },
    /// A background writer's destination has confirmed nothing for a while. The messages are kept, and it goes on
    /// trying.
    #[error("no message has reached the destination for {} s: {cause}", waited.as_secs())]
    #[non_exhaustive]
    Outage {
        /// The time since the last progress.
        waited: std::time::Duration,
        /// The latest failure, as text.
        cause: String,
    },
    /// A message cannot be written.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// Bytes that were to be written are not a message.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

/// Why a temporary file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use a temporary file: {0}")]
pub(crate) struct TemporaryFile(pub String);

impl Error {
    /// Whether a temporary file has failed. The inputs may then be intact, and yet what was read is incomplete.
    pub fn is_of_temporary_file(&self) -> bool {
        matches!(self, Self::Io(error) if error.get_ref().is_some_and(|inner| inner.is::<TemporaryFile>()))
    }

    /// Whether the same call may succeed later, as after a full disk, a broken connection or a lock.
    /// If not, the fault is in the message, the input or the arguments.
    pub fn is_retryable(&self) -> bool {
        use io::ErrorKind::{FileTooLarge, InvalidData, InvalidInput, Unsupported};

        match self {
            // The system's limits can be raised, but not those of statwire.
            Self::Io(source) if source.kind() == FileTooLarge => source.raw_os_error().is_some(),
            Self::Io(source) | Self::Open { source, .. } | Self::Bind { source, .. } => {
                !matches!(source.kind(), InvalidData | InvalidInput | Unsupported)
            }
            Self::HungUp { .. } | Self::Locked { .. } | Self::QueueFull | Self::Outage { .. } => true,
            _ => false,
        }
    }

    pub(crate) fn opening(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Open { path: path.into(), source }
    }
}

impl Error {
    /// The nearest kind of the standard library's errors.
    pub fn kind(&self) -> io::ErrorKind {
        match self {
            Self::Io(source) | Self::Open { source, .. } | Self::Bind { source, .. } => source.kind(),
            Self::Locked { .. } => io::ErrorKind::ResourceBusy,
            Self::Outage { .. } => io::ErrorKind::TimedOut,
            Self::QueueFull => io::ErrorKind::WouldBlock,
            Self::HungUp { .. } => io::ErrorKind::ConnectionAborted,
            Self::Undelivered { .. } | Self::Removed { .. } => io::ErrorKind::Other,
            Self::TooLarge { .. } | Self::Encode(_) | Self::Refused { .. } => io::ErrorKind::InvalidInput,
            _ => io::ErrorKind::InvalidData,
        }
    }
}

/// [`Error::Io`] is unwrapped. Any other error is wrapped, with the kind that fits it.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Io(error) => error,
            error => Self::new(error.kind(), error),
        }
    }
}

macro_rules! into_io_error {
    ($($(#[$condition:meta])* $error:ty => $kind:ident,)*) => {$(
        $(#[$condition])*
        impl From<$error> for std::io::Error {
            fn from(error: $error) -> Self {
                Self::new(std::io::ErrorKind::$kind, error)
            }
        }
    )*};
}

#[cfg(any(feature = "collect", feature = "dynamic", feature = "serde"))]
pub(crate) use into_io_error;

into_io_error!(super::Damage => InvalidData,);
