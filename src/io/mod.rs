//! Messages in files and over sockets.
//!
//! A [`Writer`] frames messages in a [`Framing`], and a [`LogWriter`] appends them to
//! a file. A [`Reader`] or a [`SliceReader`] recognises the framing by content and yields
//! [`Event`]s: messages, and the byte ranges that hold none.
//!
//! ```
//! use statwire::io::{Event, LogWriter, Reader};
//! use statwire::StatsReport;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("run.statwire");
//! let mut log = LogWriter::open(&path)?;
//! log.write(&StatsReport::new("run-1", "worker-0"))?;
//! log.flush()?;
//!
//! let mut reader = Reader::new(std::fs::File::open(&path)?);
//! while let Some(event) = reader.next_event()? {
//!     match event {
//!         Event::Message(frame) => assert_eq!(frame.view.origin().session_id, "run-1"),
//!         other => eprintln!("{other}"),
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod detect;
mod error;
mod event;
mod follow;
mod frame_layout;
mod framing;
pub(crate) mod introductions;
mod log_file;
pub(crate) mod log_tail;
mod probe;
mod reader;
mod recovery;
mod reports;
pub(crate) mod rotation;
mod shared_file;
mod slice_reader;
#[cfg(feature = "capture")]
mod sniffed;
mod sofh;
mod splitter;
pub(crate) mod system;
#[cfg(feature = "tokio")]
mod tokio_codec;
#[cfg(feature = "compression")]
pub(crate) mod unpack;
mod window;
mod writer;

pub use detect::Content;
pub(crate) use detect::DL4J_STORE_MAGIC;
#[cfg(feature = "analysis")]
pub(crate) use detect::magic;
pub use error::Error;
#[cfg(feature = "analysis")]
pub(crate) use error::TemporaryFile;
#[cfg(any(feature = "collect", feature = "dynamic", feature = "serde"))]
pub(crate) use error::into_io_error;
pub use event::{Cause, Damage, Event, Frame, Layer, Record, RecordEvent, StoreFault};
pub use frame_layout::{FrameLayout, LengthType};
pub use framing::Framing;
pub(crate) use framing::SOFH_HEADER;
pub use log_file::LogWriter;
pub use reader::Reader;
pub use slice_reader::SliceReader;
#[cfg(feature = "capture")]
pub use sniffed::Sniffed;
pub use sofh::SofhCodec;
#[doc(hidden)]
pub use system::sync;
pub use writer::Writer;
pub(crate) use writer::within;

/// The default limit on the size of one message: 64 MiB. The most tensors that a report can
/// hold take 30 MiB with 20 bins each.
pub const DEFAULT_MAX_MESSAGE_LEN: usize = 64 << 20;
