//! What a reader finds.

use std::fmt;
use std::ops::Range;

use crate::report::Kind;
use crate::wire::Sink;
use crate::{DecodeError, MessageView, ReportView, StepView};

/// The next thing in an input. Ranges are byte offsets from its start.
#[derive(Clone, Debug)]
#[non_exhaustive]
// Boxing the view would cost an allocation for every message.
#[allow(clippy::large_enum_variant)]
pub enum Event<'a> {
    /// A checked message.
    Message(Frame<'a>),
    /// An intact record that is of no kind that this version reads, such as a message of your own
    /// schema.
    Foreign(Record<'a>),
    /// Bytes that cannot be read. Reading goes on after them. A bad SOFH header or raw message leaves no way
    /// to find the next one, so there the range reaches to the end of the input.
    Damaged(Damage),
    /// The input ends inside a message, as it does when its writer is killed or still busy.
    CutOff(Range<u64>),
}

impl<'a> Event<'a> {
    /// The update in DL4J's layout, if this is one. Steps and other kinds, foreign records and a cut-off tail give `None`.
    ///
    /// # Errors
    ///
    /// The event is damage. The reader can still go on after it.
    #[inline]
    pub fn report(&self) -> Result<Option<ReportView<'a>>, Damage> {
        match self {
            Self::Message(frame) => Ok(frame.view.report()),
            Self::Damaged(damage) => Err(damage.clone()),
            Self::Foreign(_) | Self::CutOff(_) => Ok(None),
        }
    }

    /// Checks the content of an intact record.
    pub(crate) fn of_record(bytes: &'a [u8], range: Range<u64>) -> Self {
        // Apart from the other kinds, a step's view is built where it stays. Through `MessageView::parse` it
        // would be copied three times.
        if Kind::Step.starts(bytes)
            && let Ok(step) = StepView::parse(bytes)
        {
            return Self::Message(Frame { view: MessageView::Step(step), bytes, offset: range.start });
        }
        match MessageView::parse(bytes) {
            Ok(view) => Self::Message(Frame { view, bytes, offset: range.start }),
            Err(error) if error.is_foreign() => Self::Foreign(Record { range, bytes }),
            Err(error) => Self::Damaged(Damage { range, cause: Cause::Invalid(error) }),
        }
    }
}

impl fmt::Display for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message(frame) => write!(f, "{} at byte {}", frame.view.kind(), frame.offset),
            Self::Foreign(record) => write!(f, "bytes {:?} hold a message of an unknown kind", record.range),
            Self::Damaged(damage) => damage.fmt(f),
            Self::CutOff(range) => write!(f, "the last message is cut off: bytes {range:?} are incomplete"),
        }
    }
}

/// The next thing in an input whose records are taken as plain bytes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RecordEvent<'a> {
    /// An intact record, whatever it holds.
    Record(Record<'a>),
    /// Bytes that cannot be read, as in [`Event::Damaged`].
    Damaged(Damage),
    /// The input ends inside a record.
    CutOff(Range<u64>),
}

/// A checked message in a reader's buffer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The parsed message.
    pub view: MessageView<'a>,
    /// The whole content of the message's record, with any padding and any parts from a newer schema.
    pub bytes: &'a [u8],
    /// The byte offset of the message's record in the input.
    pub offset: u64,
}

/// Encoding a frame copies its bytes unchanged.
impl crate::Encode for Frame<'_> {
    fn encoded_len(&self) -> usize {
        self.bytes.len()
    }

    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, crate::EncodeError> {
        crate::wire::__private::copy_message(self.bytes, sink)
    }
}

impl<'a> Frame<'a> {
    /// Checks a message that came without a reader, for a [`Writer`](super::Writer) to copy.
    ///
    /// # Errors
    ///
    /// As [`MessageView::parse`].
    #[inline]
    pub fn parse(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        MessageView::parse(bytes).map(|view| Self { view, bytes, offset: 0 })
    }
}

/// An intact record in a reader's buffer, with content that was not checked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record<'a> {
    /// The record's byte offsets in the input, framing included.
    pub range: Range<u64>,
    /// The record's content, without the framing. It is empty for a Java object in a DL4J store, which is not
    /// kept.
    pub bytes: &'a [u8],
}

impl<'a> Record<'a> {
    /// Bytes that came from no input, for a writer to copy.
    #[inline]
    pub(crate) fn of(bytes: &'a [u8]) -> Self {
        Self { range: 0..0, bytes }
    }

    /// Whether the content has statwire's own schema id, and a kind of message that this release lacks.
    pub fn is_from_newer_release(&self) -> bool {
        crate::report::is_from_newer_release(self.bytes)
    }
}

/// Encoding a record copies its bytes unchanged. It fails if there are none, since an empty record
/// would read back as damage.
impl crate::Encode for Record<'_> {
    fn encoded_len(&self) -> usize {
        self.bytes.len()
    }

    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, crate::EncodeError> {
        if self.bytes.is_empty() {
            return Err(crate::EncodeError::new(&"record", crate::wire::EncodeErrorKind::Empty));
        }
        crate::wire::__private::copy_message(self.bytes, sink)
    }
}

/// A range of bytes that a reader skipped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("bytes {range:?} are damaged: {cause}")]
#[non_exhaustive]
pub struct Damage {
    /// The offsets of the skipped bytes in the input.
    pub range: Range<u64>,
    /// What was wrong at the start of the range.
    pub cause: Cause,
}

/// The cause of [`Damage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The bytes where a log's record should start are not a record's header.
    #[error("no valid record header")]
    Header,
    /// A record's content does not match its checksum.
    #[error("the checksum does not match")]
    Checksum,
    /// The length of a log's record reaches into the records after it.
    #[error("a record overlaps those that follow it")]
    Overlap,
    /// A message is over the size limit. If it is a raw one, reading stops.
    #[error("a message of at least {len} bytes exceeds the limit of {limit}")]
    TooLarge {
        /// The message's size in bytes, or a lower bound on it.
        len: u64,
        /// The largest size allowed, in bytes.
        limit: usize,
    },
    /// A record holds a message that is not valid.
    #[error(transparent)]
    Invalid(DecodeError),
    /// The bytes where a SOFH frame should start are not a frame's header, so reading stops.
    #[error("no valid SOFH header, so the frames from there on cannot be found")]
    FrameHeader,
    /// A raw message is invalid or of an unknown kind, so reading stops.
    #[error("{0}, so the raw messages from there on cannot be found")]
    RawMessage(DecodeError),
    /// A custom frame is too short for its own header, so reading stops.
    #[error("a frame of {len} bytes is shorter than its header, so the frames from there on cannot be found")]
    FrameLength {
        /// The frame's length, with the layout's adjustment.
        len: u64,
    },
    /// A gzip or Zstandard stream is cut off or damaged. The range is the incomplete end of what was unpacked.
    #[error("the compressed data is cut off or damaged, so what follows is lost")]
    Compression,
    /// A datagram, or what a capture has of a stream, ends inside a frame.
    #[error("a frame is cut off")]
    CutFrame,
    /// The same, where the frame has the start of a message of the schema.
    #[error("a frame is cut off inside its message")]
    CutMessage,
    /// A frame holds more than its message, and more than padding or a newer version's additions.
    #[error("they follow the message in its frame, and may be further messages; check the frame options")]
    AfterMessage,
    /// A capture lacks these bytes of a stream or a datagram.
    #[error("they are missing from the capture, which leaves a gap")]
    Missing,
    /// These bytes of a captured stream follow a gap or open the capture, and do not start with a frame.
    #[error("they start in the middle of a frame")]
    Unaligned,
    /// These bytes of a packet belong before the first that the capture has of their stream.
    #[error("they come before the first bytes that were captured of their stream")]
    BeforeStart,
    /// A captured packet is a fragment of an IP datagram.
    #[error("it is an IP fragment, and those are not joined")]
    Fragment,
    /// A captured packet's headers are invalid or cut off.
    #[error("its headers cannot be read")]
    PacketHeader,
    /// A captured packet has this link type, which is not Ethernet, raw IP, loopback or Linux's cooked capture.
    #[error("its link type, {0}, is not supported")]
    LinkType(i32),
    /// A captured packet has a tunnel or another layer that may hold messages, and that is not opened.
    #[error("it has {0}, which is not opened")]
    Layer(Layer),
    /// A block of a pcap or pcapng file is invalid or over 4 MiB.
    #[error("its block of the capture file is invalid")]
    CaptureBlock,
    /// A part of a DL4J store's structure is bad.
    #[error("{} {fault}", if *record == 0 { "the store".into() } else { format!("record {record} of the store") })]
    #[non_exhaustive]
    Store {
        /// The number of the record, or 0 for the header and the index.
        record: u64,
        /// What is wrong with that record.
        fault: StoreFault,
    },
}

/// A layer of a captured packet, by the number that announces it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layer {
    /// In an Ethernet frame.
    EtherType(u16),
    /// In an IP packet.
    IpProtocol(u8),
    /// In a datagram to a tunnel's port.
    UdpPort(u16),
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EtherType(0x8847 | 0x8848) => f.write_str("MPLS"),
            Self::EtherType(number) => write!(f, "the EtherType {number:#06x}"),
            Self::IpProtocol(47) => f.write_str("a GRE or ERSPAN tunnel"),
            Self::IpProtocol(number) => write!(f, "the IP protocol {number}"),
            Self::UdpPort(port) => write!(f, "a tunnel such as VXLAN on UDP port {port}"),
        }
    }
}

/// What is wrong with a part of a DL4J store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreFault {
    /// A record is referred to, but was never written or has been deleted.
    #[error("does not exist")]
    Missing,
    /// The part's parity bits or checksum are wrong.
    #[error("fails its check")]
    Check,
    /// The part lies outside the file, or outside the area where it belongs.
    #[error("reaches outside the file")]
    OutOfBounds,
    /// The file is shorter than its header says, as after a copy that did not finish.
    #[error("is cut short")]
    Truncated,
    /// The part is reached a second time, through a cycle or through records that overlap.
    #[error("is reached more than once")]
    Cycle,
    /// A hash map's directory is nested deeper than in any map of DL4J's.
    #[error("is nested too deep")]
    TooDeep,
    /// A record does not parse as the catalog, directory, leaf or value that it should be.
    #[error("is malformed")]
    Malformed,
    /// The store uses a feature of MapDB that DL4J does not, such as encryption.
    #[error("uses a feature that DL4J does not")]
    Unsupported,
    /// More than 10,000 places are damaged, and the rest are not listed.
    #[error("has further damage, too much to list")]
    TooMuch,
    /// The file goes on after the store, as when another was appended to it.
    #[error("ends before these bytes, which were not read")]
    Trailing,
}
