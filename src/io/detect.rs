//! Recognising an input by its content.

use std::fmt;

use super::framing::{self, Framing, LOG_HEADER, LOG_TRAILER};
use super::probe::find_header;
use super::reports::{is_cut, may_start_message, message_len, starts_message};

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
    /// A pcap or pcapng file.
    Capture,
    /// None of these.
    Unknown,
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Framed(Framing::Log) => "a statwire log",
            Self::Framed(Framing::Sofh) => "a stream of SOFH frames",
            Self::Framed(Framing::Raw) => "a run of raw messages",
            Self::Framed(Framing::Custom(_)) => "a stream of frames",
            Self::Capture => "a packet capture (`statwire decode --schema` reads it, without --follow)",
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

const MAGIC: [(usize, &[u8], Content); 13] = [
    (0, DL4J_STORE_MAGIC, Content::Dl4jStore),
    (0, b"\x4A\x02\0\0", Content::Dl4jStoreLog),
    (0, b"\x1F\x8B\x08", Content::Gzip),
    (0, b"\x28\xB5\x2F\xFD", Content::Zstd),
    (0, b"PK\x03\x04", Content::Zip),
    (0, b"PK\x05\x06", Content::Zip),
    (0, b"SQLite format 3", Content::Sqlite),
    (0, b"\xD4\xC3\xB2\xA1", Content::Capture),
    (0, b"\xA1\xB2\xC3\xD4", Content::Capture),
    (0, b"\x4D\x3C\xB2\xA1", Content::Capture),
    (0, b"\xA1\xB2\x3C\x4D", Content::Capture),
    (0, b"\x0A\x0D\x0D\x0A", Content::Capture),
    (257, b"ustar", Content::Tar),
];

/// Recognises an input from as few bytes as it can, since a pipe may not deliver more for a long time.
#[derive(Clone, Debug, Default)]
pub(super) struct Detector {
    /// The bytes before this offset were already searched for a log header, and hold none.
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
        if starts_message(head) {
            match message_len(head.get(..limit).unwrap_or(head)) {
                Ok(_) => return Some(Content::Framed(Framing::Raw)),
                Err(error) if is_cut(error) && !at_end && head.len() <= limit => return None,
                Err(_) => {}
            }
        }
        let after_header = head.get(LOG_HEADER..).unwrap_or_default();
        if head.len() < LOG_HEADER + 6 && !at_end {
            return None;
        }
        // This may be a log whose first header is damaged, and such bytes can resemble any format. So other
        // formats count only if no message starts where a log's first one would.
        if !starts_message(after_header)
            && let Some(content) =
                starts_message(head).then_some(Content::Framed(Framing::Raw)).or_else(|| magic(head))
        {
            return Some(content);
        }
        let unsearched = head.get(self.searched..).unwrap_or_default();
        if find_header(unsearched).is_some() {
            return Some(Content::Framed(Framing::Log));
        }
        self.searched = head.len().saturating_sub(LOG_HEADER);
        (at_end || head.len() > limit.saturating_add(4 * LOG_HEADER)).then(|| last_resort(head))
    }
}

/// Recognises the framing of another schema's messages, from frame headers and magic numbers alone. `head`
/// has at least 12 bytes, or is the whole input.
#[cfg(feature = "dynamic")]
pub(super) fn foreign(head: &[u8]) -> Content {
    if let Some(len) = framing::log_len(head) {
        return tensorboard_or_log(head, len, true).unwrap_or(Content::Unknown);
    }
    match head.first_chunk() {
        Some(header) if framing::sofh_len(header, usize::MAX).is_ok() => Content::Framed(Framing::Sofh),
        _ => magic(head).unwrap_or(Content::Framed(Framing::Raw)),
    }
}

pub(crate) fn magic(head: &[u8]) -> Option<Content> {
    // A log header that ends before the magic number wins, as it would if the bytes arrived one by one.
    let matches = |offset, magic: &[u8]| {
        head.get(..offset + magic.len())
            .is_some_and(|start| start.ends_with(magic) && find_header(start).is_none())
    };
    // A Zstandard stream may open with a skippable frame, as those of `pzstd` do.
    if matches!(head, [0x50..=0x5F, ..]) && matches(1, b"\x2A\x4D\x18") {
        return Some(Content::Zstd);
    }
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

/// Judges an input that is shorter than a log header: the start of a record, or something else.
fn fragment(head: &[u8]) -> Content {
    let is_text =
        head.len() > 2 && head.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    match head {
        b"{}" | b"[]" => Content::Json,
        _ if !is_text && framing::may_start_log(head) => Content::Framed(Framing::Log),
        [_, _, _, _, 0xEB] | [_, _, _, _, 0xEB, 0x50, ..] | [0, _, _, _, 0x5B, 0xE0, ..] => {
            Content::Framed(Framing::Sofh)
        }
        _ if may_start_message(head) => Content::Framed(Framing::Raw),
        _ => magic(head).unwrap_or_else(|| last_resort(head)),
    }
}

/// Judges an input that holds no valid log header.
fn last_resort(head: &[u8]) -> Content {
    let unpadded = head.get(head.iter().take_while(|&&byte| byte == 0).count()..).unwrap_or_default();
    let after_header = head.get(LOG_HEADER..).unwrap_or_default();
    let is_one_record = message_len(after_header).is_ok_and(|len| len + LOG_TRAILER <= after_header.len());
    // Keeping only printable ASCII finds JSON behind a byte-order mark, and in UTF-16.
    let mut text = head.iter().take(4096).filter(|byte| byte.is_ascii_graphic());
    let is_text = head.iter().take(64).all(|&byte| byte == 0 || byte >= b'\t');
    if is_one_record {
        Content::Framed(Framing::Log)
    } else if starts_message(unpadded) {
        Content::Framed(Framing::Raw)
    } else if is_text && matches!(text.next(), Some(b'{' | b'[')) {
        Content::Json
    } else {
        Content::Unknown
    }
}
