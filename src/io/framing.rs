//! The framings, and how each wraps a message.

use std::fmt;

use byteorder::{BigEndian, ByteOrder, LittleEndian};

use super::{Cause, Error, FrameLayout};

/// How messages are set apart in a file or a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// TFRecord, for files: a checksummed length, the message, and its checksum.
    Log,
    /// FIX's Simple Open Framing Header, for sockets: six bytes in front of the message.
    Sofh,
    /// Bare messages back to back, as DL4J's `encode()` returns them. Zero bytes between them
    /// are skipped.
    Raw,
    /// Frames with a length, as the layout describes them. No reader recognises these by content. A writer
    /// fills in the length, and gives the rest of a header the layout's constant bytes or zeros.
    Custom(FrameLayout),
}

impl fmt::Display for Framing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Log => "log",
            Self::Sofh => "sofh",
            Self::Raw => "raw",
            Self::Custom(_) => "custom",
        })
    }
}

/// How much to pass over where the next record cannot be found.
pub(super) const TO_THE_END: u64 = u64::MAX;
pub(super) const LOG_HEADER: usize = 12;
pub(super) const LOG_TRAILER: usize = 4;
pub(crate) const SOFH_HEADER: usize = 6;
const SOFH_LITTLE_ENDIAN: u16 = 0xEB50;
const SOFH_BIG_ENDIAN: u16 = 0x5BE0;

impl Framing {
    pub(crate) fn header_len(self) -> usize {
        match self {
            Self::Log => LOG_HEADER,
            Self::Sofh => SOFH_HEADER,
            Self::Raw => 0,
            Self::Custom(layout) => layout.header_len(),
        }
    }

    /// Lowers `limit` to the largest message that the framing can carry.
    pub(crate) fn clamp(self, limit: usize) -> usize {
        let longest = match self {
            Self::Sofh => u32::MAX.into(),
            Self::Custom(layout) => layout.max_frame_len(),
            Self::Log | Self::Raw => return limit,
        };
        limit.min(longest.saturating_sub(self.header_len() as u64).try_into().unwrap_or(usize::MAX))
    }

    /// The length of the SOFH or custom frame that `bytes` start with, once they reach that far. An error has
    /// the number of bytes to pass over.
    #[inline]
    pub(crate) fn frame_len(self, bytes: &[u8], limit: usize) -> Result<Option<usize>, (Cause, u64)> {
        let len = match (self, bytes.first_chunk()) {
            (Self::Custom(layout), _) => match layout.frame_len(bytes) {
                Some(len) if len < layout.min_frame_len() as u64 => {
                    return Err((Cause::FrameLength { len }, TO_THE_END));
                }
                len => len,
            },
            (_, Some(header)) => Some(
                (SOFH_HEADER + sofh_len(header, usize::MAX).or(Err((Cause::FrameHeader, TO_THE_END)))?)
                    as u64,
            ),
            (_, None) => None,
        };
        let Some(whole) = len else { return Ok(None) };
        match whole - self.header_len() as u64 {
            len if len > limit as u64 => Err((Cause::TooLarge { len, limit }, whole)),
            _ => Ok(Some(whole.try_into().unwrap_or(usize::MAX))),
        }
    }

    /// Fills in the header of the record at `start`, and appends its trailer. From `start` on, `buffer` holds
    /// a blank header and the message.
    pub(crate) fn seal(self, buffer: &mut Vec<u8>, start: usize, is_big_endian: bool) {
        let record =
            buffer.get_mut(start..).and_then(|record| record.split_at_mut_checked(self.header_len()));
        let Some((header, message)) = record else { return };
        match self {
            Self::Log => {
                let (len, check) = header.split_at_mut(8);
                LittleEndian::write_u64(len, message.len() as u64);
                LittleEndian::write_u32(check, checksum(len));
                let trailer = checksum(message).to_le_bytes();
                buffer.extend_from_slice(&trailer);
            }
            Self::Sofh => header.copy_from_slice(&sofh_header(message.len(), is_big_endian)),
            Self::Raw => {}
            Self::Custom(layout) => {
                buffer.resize(buffer.len().max(start + layout.min_frame_len()), 0);
                layout.write_header(buffer.get_mut(start..).unwrap_or_default());
            }
        }
    }
}

#[cfg(test)]
thread_local!(pub(super) static EXAMINED: std::cell::Cell<u64> = const { std::cell::Cell::new(0) });

/// Lets tests count the bytes that are examined, where a clock would make them flaky.
#[inline]
pub(super) fn tally(_len: usize) {
    #[cfg(test)]
    EXAMINED.set(EXAMINED.get() + _len as u64);
}

#[inline]
pub(super) fn checksum(bytes: &[u8]) -> u32 {
    tally(bytes.len());
    crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xA282_EAD8)
}

/// The length in a whole and valid log header.
#[inline]
pub(super) fn log_len(bytes: &[u8]) -> Option<u64> {
    let (len, check) = bytes.get(..LOG_HEADER)?.split_at(8);
    (checksum(len) == LittleEndian::read_u32(check)).then(|| LittleEndian::read_u64(len))
}

/// Whether `bytes` start with a log header, or with as much of one as they have room for.
pub(super) fn may_start_log(bytes: &[u8]) -> bool {
    let high_bytes_are_zero = bytes.iter().take(8).skip(4).all(|&byte| byte == 0);
    high_bytes_are_zero
        && bytes.split_at_checked(8).is_none_or(|(len, check)| agree(&checksum(len).to_le_bytes(), check))
}

/// Whether the shorter slice is a prefix of the longer.
pub(super) fn agree(a: &[u8], b: &[u8]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

pub(super) fn sofh_header(message_len: usize, is_big_endian: bool) -> [u8; SOFH_HEADER] {
    let mut header = [0; SOFH_HEADER];
    let (len, encoding) = header.split_at_mut(4);
    BigEndian::write_u32(len, (message_len + SOFH_HEADER) as u32);
    BigEndian::write_u16(encoding, if is_big_endian { SOFH_BIG_ENDIAN } else { SOFH_LITTLE_ENDIAN });
    header
}

/// The length of the message behind a SOFH header.
pub(super) fn sofh_len(header: &[u8; SOFH_HEADER], limit: usize) -> Result<usize, Error> {
    let (len, encoding) = header.split_at(4);
    let is_sbe = matches!(BigEndian::read_u16(encoding), SOFH_LITTLE_ENDIAN | SOFH_BIG_ENDIAN);
    match (BigEndian::read_u32(len) as usize).checked_sub(SOFH_HEADER).filter(|_| is_sbe) {
        None => Err(Error::BadFrameHeader { found: *header }),
        Some(len) if len > limit => Err(Error::TooLarge { len: len as u64, limit }),
        Some(len) => Ok(len),
    }
}
