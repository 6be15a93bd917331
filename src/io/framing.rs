//! The three framings: how each wraps a message, and how to tell whether one starts here.

use std::fmt;
use std::ops::Range;

use byteorder::{BigEndian, ByteOrder, LittleEndian};

use super::{Cause, Error};
use crate::report::Kind;
use crate::wire::DecodeErrorKind;
use crate::{DecodeError, MessageView};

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
}

impl fmt::Display for Framing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Log => "log",
            Self::Sofh => "sofh",
            Self::Raw => "raw",
        })
    }
}

pub(super) const LOG_HEADER: usize = 12;
const LOG_TRAILER: usize = 4;
pub(super) const SOFH_HEADER: usize = 6;
const SOFH_LITTLE_ENDIAN: u16 = 0xEB50;
const SOFH_BIG_ENDIAN: u16 = 0x5BE0;
/// The most bytes that [`Framing::find_start`] looks at in one place.
pub(super) const LOOKAHEAD: usize = 12;

/// What lies at the start of some bytes.
pub(super) enum Probe {
    Record {
        message: Range<usize>,
        len: usize,
    },
    Incomplete {
        /// How many bytes it took to find out.
        cost: usize,
    },
    Bad {
        cause: Cause,
        cost: usize,
        /// Whether the next record seems to start after those bytes.
        ends_there: bool,
    },
}

impl Probe {
    const SHORT: Self = Self::Incomplete { cost: 1 };

    pub fn cost(&self) -> usize {
        match *self {
            Self::Record { len: cost, .. } | Self::Incomplete { cost } | Self::Bad { cost, .. } => cost,
        }
    }

    fn bad(cause: Cause) -> Self {
        Self::Bad { cause, cost: 1, ends_there: false }
    }
}

impl Framing {
    pub(super) fn header_len(self) -> usize {
        match self {
            Self::Log => LOG_HEADER,
            Self::Sofh => SOFH_HEADER,
            Self::Raw => 0,
        }
    }

    /// The largest message that the framing can carry, if that is below `limit`.
    pub(super) fn clamp(self, limit: usize) -> usize {
        if self == Self::Sofh { limit.min(u32::MAX as usize - SOFH_HEADER) } else { limit }
    }

    /// Completes the record at `start`, of which `buffer` holds a blank header and the message.
    pub(super) fn seal(self, buffer: &mut Vec<u8>, start: usize) {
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
            Self::Sofh => header.copy_from_slice(&sofh_header(message.len())),
            Self::Raw => {}
        }
    }

    #[inline]
    pub(super) fn probe(self, bytes: &[u8], at_end: bool, limit: usize) -> Probe {
        match self {
            Self::Log => probe_log(bytes, at_end, limit),
            Self::Sofh => probe_sofh(bytes, at_end, limit),
            Self::Raw => probe_raw(bytes, at_end, limit),
        }
    }

    /// The first place where a record seems to start.
    pub(super) fn find_start(self, bytes: &[u8]) -> Option<usize> {
        let start = match self {
            // The cheap tests rule out zeros and nearly all other bytes without a checksum.
            Self::Log => bytes.windows(LOG_HEADER).position(|header| {
                (1..1 << 32).contains(&LittleEndian::read_u64(header)) && log_len(header).is_some()
            }),
            Self::Sofh => bytes.windows(LOOKAHEAD).position(starts_sofh_message),
            Self::Raw => bytes.windows(6).position(starts_message),
        };
        tally(start.unwrap_or(bytes.len()));
        start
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

/// The length of the message at the start of `bytes`.
fn message_len(bytes: &[u8]) -> Result<usize, DecodeError> {
    let result = MessageView::parse(bytes).map(|view| view.as_bytes().len());
    tally(result.unwrap_or_else(|error| error.offset()));
    result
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

/// Whether the shorter is a prefix of the longer.
fn agree(a: &[u8], b: &[u8]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

#[inline]
fn probe_log(bytes: &[u8], at_end: bool, limit: usize) -> Probe {
    let Some(len) = log_len(bytes) else {
        return if bytes.len() < LOG_HEADER && may_start_log(bytes) {
            Probe::SHORT
        } else {
            Probe::bad(Cause::Header)
        };
    };
    let Some(len) = usize::try_from(len).ok().filter(|&len| len <= limit) else {
        return Probe::bad(Cause::TooLarge { len, limit });
    };
    let parts = bytes.get(LOG_HEADER..).and_then(|rest| rest.split_at_checked(len));
    let Some((message, Some((check, next)))) =
        parts.map(|(message, rest)| (message, rest.split_first_chunk()))
    else {
        return Probe::SHORT;
    };
    let record_len = LOG_HEADER + len + LOG_TRAILER;
    if checksum(message) == u32::from_le_bytes(*check) {
        Probe::Record { message: LOG_HEADER..LOG_HEADER + len, len: record_len }
    } else if next.len() < LOG_HEADER && !at_end {
        Probe::Incomplete { cost: record_len }
    } else {
        Probe::Bad { cause: Cause::Checksum, cost: record_len, ends_there: may_start_log(next) }
    }
}

/// A log record whose header is lost. Its message and the checksum after that still give its end.
pub(super) fn probe_headless(bytes: &[u8], at_end: bool, limit: usize) -> Probe {
    let rest = bytes.get(LOG_HEADER..).unwrap_or_default();
    let (cost, ends_there) = match probe_raw(rest, at_end, limit) {
        Probe::Incomplete { cost } if !at_end => return Probe::Incomplete { cost },
        Probe::Record { len, .. } => match rest.get(..len).zip(rest.get(len..len + LOG_TRAILER)) {
            None if !at_end => return Probe::Incomplete { cost: len },
            None => (len, false),
            Some((message, check)) => {
                (LOG_HEADER + len + LOG_TRAILER, checksum(message) == LittleEndian::read_u32(check))
            }
        },
        other => (other.cost(), false),
    };
    Probe::Bad { cause: Cause::Header, cost, ends_there }
}

pub(super) fn sofh_header(message_len: usize) -> [u8; SOFH_HEADER] {
    let mut header = [0; SOFH_HEADER];
    let (len, encoding) = header.split_at_mut(4);
    BigEndian::write_u32(len, (message_len + SOFH_HEADER) as u32);
    BigEndian::write_u16(encoding, SOFH_LITTLE_ENDIAN);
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

fn starts_sofh_message(bytes: &[u8]) -> bool {
    bytes.split_first_chunk().is_some_and(|(header, message): (&[u8; SOFH_HEADER], _)| {
        header.ends_with(&SOFH_LITTLE_ENDIAN.to_be_bytes()) && starts_message(message)
    })
}

fn probe_sofh(bytes: &[u8], at_end: bool, limit: usize) -> Probe {
    let Some((header, rest)) = bytes.split_first_chunk() else { return Probe::SHORT };
    let len = match sofh_len(header, limit) {
        Ok(len) => len,
        Err(Error::TooLarge { len, limit }) => return Probe::bad(Cause::TooLarge { len, limit }),
        Err(_) => return Probe::bad(Cause::Header),
    };
    let Some(message) = rest.get(..len) else { return Probe::SHORT };
    // Nothing guards the length, so make sure that it does not swallow the next frame.
    let end = message_len(message).ok();
    let extra = message.get(end.unwrap_or(0)..).unwrap_or_default();
    // Zeros are padding, and waiting to see what follows them would stall a live stream.
    if extra.iter().any(|&byte| byte != 0) {
        if let Some((end, after)) = end.and_then(|end| Some((end, rest.get(end..)?))) {
            if starts_sofh_message(after) {
                return Probe::Bad { cause: Cause::Overlap, cost: SOFH_HEADER + end, ends_there: true };
            }
            let encoding = after.get(4..).unwrap_or_default();
            if !at_end && after.len() < LOOKAHEAD && agree(encoding, &SOFH_LITTLE_ENDIAN.to_be_bytes()) {
                return Probe::Incomplete { cost: len };
            }
        }
        if Framing::Sofh.find_start(extra).is_some() {
            return Probe::Bad { cause: Cause::Overlap, cost: len, ends_there: false };
        }
    }
    Probe::Record { message: SOFH_HEADER..SOFH_HEADER + len, len: SOFH_HEADER + len }
}

/// Whether `bytes` start with the template id and the schema id of one of our messages.
pub(super) fn starts_message(bytes: &[u8]) -> bool {
    Kind::ALL.iter().any(|kind| kind.starts(bytes))
}

/// Whether `bytes` agree with the header of one of our messages as far as they go.
pub(super) fn may_start_message(bytes: &[u8]) -> bool {
    starts_message(bytes) || Kind::ALL.iter().any(|kind| agree(kind.header(), bytes))
}

/// Whether `bytes` start with the header of one of our messages, but for one byte at most.
pub(super) fn nearly_starts_message(bytes: &[u8]) -> bool {
    Kind::ALL.iter().map(|kind| kind.header()).any(|header| {
        header.iter().zip(bytes).filter(|(ours, theirs)| ours == theirs).count() + 1 >= header.len()
    })
}

fn probe_raw(bytes: &[u8], at_end: bool, limit: usize) -> Probe {
    let window = bytes.get(..limit).unwrap_or(bytes);
    let error = match message_len(window) {
        Ok(len) => return Probe::Record { message: 0..len, len },
        // A newer writer's block length differs from ours, so only the ids can tell.
        Err(_) if bytes.len() < 6 && !at_end => return Probe::SHORT,
        Err(_) if !may_start_message(bytes) => return Probe::bad(Cause::Header),
        Err(error) => error,
    };
    let cost = error.offset().max(1);
    let (cause, cost) = match error.kind() {
        DecodeErrorKind::Truncated if bytes.len() <= limit => return Probe::Incomplete { cost },
        DecodeErrorKind::Truncated => (Cause::TooLarge { len: limit as u64 + 1, limit }, cost),
        _ => (Cause::Invalid(error), reach(window, cost)),
    };
    Probe::Bad { cause, cost, ends_there: false }
}

/// How far the check of an invalid message got, within a factor of two. It can be far beyond
/// the fault, since a whole run of names is stepped over before its text is checked.
fn reach(message: &[u8], fault: usize) -> usize {
    let is_cut = |prefix| message_len(prefix).is_err_and(|error| error.kind() == DecodeErrorKind::Truncated);
    let mut len = fault;
    while message.get(..len).is_some_and(is_cut) {
        len = len.saturating_mul(2);
    }
    len.min(message.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::StatsReport;
    use crate::report::Param;

    /// Recovery stays linear only if an attempt is charged for all that it looked at.
    #[test]
    fn an_invalid_name_costs_the_whole_run_of_names() {
        let report = StatsReport { params: vec![Param::new("name"); 1000], ..StatsReport::default() };
        let mut bytes = report.to_vec().unwrap();
        let first_name = bytes.windows(4).position(|text| text == b"name").unwrap();
        bytes[first_name] = 0xFF;
        let cost = Framing::Raw.probe(&bytes, true, usize::MAX).cost();
        assert!((8000..16_000).contains(&cost), "{cost}");
    }
}
