//! Frames with a length somewhere near their start, as feeds have them.

use std::fmt;

use byteorder::{BigEndian, ByteOrder, LittleEndian};

const MAX_CONSTANT_HEADER: usize = 32;

/// The width and the byte order of a frame's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LengthType {
    /// Two bytes, little-endian.
    U16Le,
    /// Two bytes, big-endian.
    U16Be,
    /// Four bytes, little-endian.
    U32Le,
    /// Four bytes, big-endian.
    U32Be,
}

impl LengthType {
    fn size(self) -> usize {
        if matches!(self, Self::U16Le | Self::U16Be) { 2 } else { 4 }
    }

    fn is_big_endian(self) -> bool {
        matches!(self, Self::U16Be | Self::U32Be)
    }
}

impl fmt::Display for LengthType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "u{}{}", 8 * self.size(), if self.is_big_endian() { "be" } else { "le" })
    }
}

/// Where a frame has its length, what that length leaves out, and what comes before the message.
///
/// ```
/// use statwire::io::{FrameLayout, Framing, LengthType, RecordEvent, SliceReader};
///
/// // A type byte, and then the length of what follows these three bytes.
/// let layout = FrameLayout::new(LengthType::U16Be).with_length_offset(1).with_adjustment(3).with_header_len(3);
/// let mut frames = SliceReader::framed(b"\x0B\0\x02hi", Framing::Custom(layout));
/// assert!(matches!(frames.next_record(), Some(RecordEvent::Record(record)) if record.bytes == b"hi"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameLayout {
    length_type: LengthType,
    length_offset: u16,
    adjustment: i32,
    header_len: u16,
    /// What a header holds beside the length.
    header: [u8; MAX_CONSTANT_HEADER],
}

impl FrameLayout {
    /// Frames that start with their whole length, and whose message starts at their first byte too.
    pub const fn new(length_type: LengthType) -> Self {
        Self { length_type, length_offset: 0, adjustment: 0, header_len: 0, header: [0; MAX_CONSTANT_HEADER] }
    }

    /// Where in the frame the length is. That may be inside the message.
    #[must_use]
    pub const fn with_length_offset(self, length_offset: u16) -> Self {
        Self { length_offset, ..self }
    }

    /// What to add to the length to get the bytes of the whole frame.
    #[must_use]
    pub const fn with_adjustment(self, adjustment: i32) -> Self {
        Self { adjustment, ..self }
    }

    /// How many bytes of the frame come before the message.
    #[must_use]
    pub const fn with_header_len(self, header_len: u16) -> Self {
        Self { header_len, ..self }
    }

    /// The bytes that a writer puts before each message, up to 32, such as `[0, 0, 0xFE, 0xCA]` for CME's iLink 3.
    /// The length is written over them. A reader skips as many bytes, whatever they are.
    #[must_use]
    pub const fn with_header<const N: usize>(self, bytes: [u8; N]) -> Self {
        const { assert!(N <= MAX_CONSTANT_HEADER, "a constant header has at most 32 bytes") };
        let mut header = [0; MAX_CONSTANT_HEADER];
        header.split_at_mut(N).0.copy_from_slice(&bytes);
        Self { header_len: N as u16, header, ..self }
    }

    pub(super) fn header_len(self) -> usize {
        self.header_len.into()
    }

    fn length_range(self) -> std::ops::Range<usize> {
        self.length_offset.into()..usize::from(self.length_offset) + self.length_type.size()
    }

    /// A frame holds at least its header and its own length, so reading always moves on.
    pub(super) fn min_frame_len(self) -> usize {
        self.length_range().end.max(self.header_len()).max(self.adjustment.try_into().unwrap_or(0))
    }

    pub(super) fn max_frame_len(self) -> u64 {
        ((1_u64 << (8 * self.length_type.size())) - 1).saturating_add_signed(self.adjustment.into())
    }

    /// The length of the frame that `bytes` start with, once they reach that far.
    #[inline]
    pub(super) fn frame_len(self, bytes: &[u8]) -> Option<u64> {
        let bytes = bytes.get(self.length_range())?;
        let stated = match self.length_type.is_big_endian() {
            true => BigEndian::read_uint(bytes, bytes.len()),
            false => LittleEndian::read_uint(bytes, bytes.len()),
        };
        Some(stated.saturating_add_signed(self.adjustment.into()))
    }

    /// Writes the header of a frame that is within the two limits above.
    pub(super) fn write_header(self, frame: &mut [u8]) {
        frame.iter_mut().zip(self.header).take(self.header_len()).for_each(|(place, byte)| *place = byte);
        let stated = (frame.len() as i64 - i64::from(self.adjustment)) as u32;
        let Some(bytes) = frame.get_mut(self.length_range()) else { return };
        bytes.iter_mut().zip(stated.to_le_bytes()).for_each(|(place, byte)| *place = byte);
        if self.length_type.is_big_endian() {
            bytes.reverse();
        }
    }
}
