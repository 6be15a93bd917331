//! Recognising an input by its content.

use std::fmt;

use super::framing::{self, Framing, LOG_HEADER, LOOKAHEAD, Probe};
use crate::MessageView;

/// What an input looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// Messages in that framing.
    Framed(Framing),
    /// A DL4J `FileStatsStorage` file.
    Dl4jStore,
    /// The write-ahead log that DL4J leaves beside such a file.
    Dl4jStoreLog,
    /// JSON text.
    Json,
    /// A gzip stream.
    Gzip,
    /// A Zstandard stream.
    Zstd,
    /// A tar archive.
    Tar,
    /// A ZIP archive, as DL4J's saved models are.
    Zip,
    /// An SQLite database, as DL4J's `J7FileStatsStorage` files are.
    Sqlite,
    /// A TensorBoard event file.
    TensorBoard,
    /// A TFRecord file of something else.
    TfRecord,
    /// None of these.
    Unknown,
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Framed(Framing::Log) => "a statwire log",
            Self::Framed(Framing::Sofh) => "a stream of SOFH frames",
            Self::Framed(Framing::Raw) => "a run of raw messages",
            Self::Dl4jStore => "a DL4J FileStatsStorage file",
            Self::Dl4jStoreLog => {
                "the write-ahead log of a DL4J store (open the file beside it, without .wal)"
            }
            Self::Json => "JSON (`statwire encode` turns that into a log)",
            Self::Gzip => "a gzip file (unpack it first)",
            Self::Zstd => "a Zstandard file (unpack it first)",
            Self::Tar => "a tar archive (unpack it first)",
            Self::Zip => "a ZIP archive, such as a saved DL4J model",
            Self::Sqlite => {
                "an SQLite database, such as DL4J's J7FileStatsStorage, which holds Java objects and no SBE"
            }
            Self::TensorBoard => "a TensorBoard event file",
            Self::TfRecord => "a TFRecord file of other data",
            Self::Unknown => "an unknown format",
        })
    }
}

pub(crate) const DL4J_STORE_MAGIC: &[u8] = b"\x4A\x03\0\0";

const MAGIC: [(usize, &[u8], Content); 8] = [
    (0, DL4J_STORE_MAGIC, Content::Dl4jStore),
    (0, b"\x4A\x02\0\0", Content::Dl4jStoreLog),
    (0, b"\x1F\x8B\x08", Content::Gzip),
    (0, b"\x28\xB5\x2F\xFD", Content::Zstd),
    (0, b"PK\x03\x04", Content::Zip),
    (0, b"PK\x05\x06", Content::Zip),
    (0, b"SQLite format 3", Content::Sqlite),
    (257, b"ustar", Content::Tar),
];

/// Decides as early as it can, since a pipe may not deliver more for a long time.
#[derive(Clone, Debug, Default)]
pub(super) struct Detector {
    /// No log header starts before here.
    searched: usize,
}

impl Detector {
    /// `head` is all of the input so far. `None` asks for more of it.
    pub fn detect(&mut self, head: &[u8], at_end: bool, limit: usize) -> Option<Content> {
        if let Some(len) = framing::log_len(head) {
            return tensorboard_or_log(head, len, at_end);
        }
        if head.len() < LOG_HEADER {
            return at_end.then(|| fragment(head));
        }
        if head.first_chunk().is_some_and(|header| framing::sofh_len(header, usize::MAX).is_ok()) {
            return Some(Content::Framed(Framing::Sofh));
        }
        match Framing::Raw.probe(head, at_end, limit) {
            Probe::Record { .. } => return Some(Content::Framed(Framing::Raw)),
            Probe::Incomplete { .. } if !at_end => return None,
            _ => {}
        }
        let after_header = head.get(LOG_HEADER..).unwrap_or_default();
        if head.len() < LOG_HEADER + 6 && !at_end {
            return None;
        }
        // It may be a log whose first record is damaged, and a length can look like anything.
        if !framing::starts_message(after_header)
            && let Some(content) = first_message(head).or_else(|| magic(head))
        {
            return Some(content);
        }
        let unsearched = head.get(self.searched..).unwrap_or_default();
        if Framing::Log.find_start(unsearched).is_some() {
            return Some(Content::Framed(Framing::Log));
        }
        self.searched = head.len().saturating_sub(LOOKAHEAD);
        (at_end || head.len() > limit.saturating_add(4 * LOOKAHEAD)).then(|| last_resort(head))
    }
}

/// Where the first message starts tells the framing, even if that message is damaged.
fn first_message(head: &[u8]) -> Option<Content> {
    let starts_first =
        |framing: &Framing| head.get(framing.header_len()..).is_some_and(framing::starts_message);
    [Framing::Raw, Framing::Sofh].into_iter().find(starts_first).map(Content::Framed)
}

fn magic(head: &[u8]) -> Option<Content> {
    // A log record that comes first wins, as it would if the bytes arrived one by one.
    let matches = |offset, magic: &[u8]| {
        head.get(..offset + magic.len())
            .is_some_and(|start| start.ends_with(magic) && Framing::Log.find_start(start).is_none())
    };
    MAGIC.iter().find(|(offset, magic, _)| matches(*offset, magic)).map(|(.., content)| *content)
}

/// TensorBoard's files have our framing, and open with a record that names their version.
fn tensorboard_or_log(head: &[u8], first_len: u64, at_end: bool) -> Option<Content> {
    let first = match head.get(..LOG_HEADER + first_len.min(32) as usize) {
        None if !at_end => return None,
        first => first.unwrap_or(head),
    };
    let is_tensorboard =
        first.get(LOG_HEADER) == Some(&9) && first.windows(11).any(|text| text == b"brain.Event");
    Some(if is_tensorboard { Content::TensorBoard } else { Content::Framed(Framing::Log) })
}

/// An input that is too short for any message: the start of one, or something else.
fn fragment(head: &[u8]) -> Content {
    let is_text =
        head.len() > 2 && head.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    match head {
        b"{}" | b"[]" => Content::Json,
        _ if !is_text && framing::may_start_log(head) => Content::Framed(Framing::Log),
        [_, _, _, _, 0xEB] | [_, _, _, _, 0xEB, 0x50, ..] => Content::Framed(Framing::Sofh),
        _ if framing::may_start_message(head) => Content::Framed(Framing::Raw),
        _ => magic(head).unwrap_or_else(|| last_resort(head)),
    }
}

/// An input without a single valid log header.
fn last_resort(head: &[u8]) -> Content {
    let unpadded = head.get(head.iter().take_while(|&&byte| byte == 0).count()..).unwrap_or_default();
    let after_header = head.get(LOG_HEADER..).unwrap_or_default();
    let is_one_record =
        MessageView::parse(after_header).is_ok_and(|view| view.as_bytes().len() + 4 <= after_header.len());
    // This also sees through a byte-order mark and UTF-16.
    let mut text = head.iter().take(4096).filter(|byte| byte.is_ascii_graphic());
    let is_text = head.iter().take(64).all(|&byte| byte == 0 || byte >= b'\t');
    if is_one_record {
        Content::Framed(Framing::Log)
    } else if framing::starts_message(unpadded) || framing::nearly_starts_message(head) {
        Content::Framed(Framing::Raw)
    } else if is_text && matches!(text.next(), Some(b'{' | b'[')) {
        Content::Json
    } else if Framing::Sofh.find_start(head).is_some() {
        Content::Framed(Framing::Sofh)
    } else {
        Content::Unknown
    }
}
