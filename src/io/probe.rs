//! Whether a record starts at some bytes, and where it ends.

use std::ops::Range;

use byteorder::{ByteOrder, LittleEndian};

use super::framing::{
    Framing, LOG_HEADER, LOG_TRAILER, SOFH_HEADER, SOFH_LITTLE_ENDIAN, agree, checksum, log_len,
    may_start_log, sofh_len, tally,
};
use super::payload::{Measure, Payload, Start};
use super::{Cause, Error};
use crate::wire::DecodeErrorKind;

/// The most bytes that [`Prober::find_start`] looks at in one place.
pub(super) const LOOKAHEAD: usize = 12;

/// The usual length of a message's own header.
const MESSAGE_HEADER: usize = 8;

/// What lies at the start of some bytes.
pub(super) enum Probe {
    Record {
        message: Range<usize>,
        len: usize,
    },
    Incomplete {
        /// How many bytes were examined, which recovery charges to its budget.
        cost: usize,
    },
    Bad {
        cause: Cause,
        cost: usize,
        /// Whether the next record seems to start right after the `cost` bytes that were examined.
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

#[derive(Clone, Copy)]
pub(super) struct Prober<'p> {
    pub framing: Framing,
    pub payload: &'p dyn Payload,
    pub limit: usize,
}

impl Prober<'_> {
    #[inline]
    pub fn probe(self, bytes: &[u8], at_end: bool) -> Probe {
        match self.framing {
            Framing::Log => probe_log(bytes, at_end, self.limit),
            Framing::Sofh => self.probe_sofh(bytes, at_end),
            Framing::Raw => self.probe_raw(bytes, at_end),
        }
    }

    /// The first place where a record seems to start.
    pub fn find_start(self, bytes: &[u8]) -> Option<usize> {
        let start = match self.framing {
            // The cheap tests rule out zeros and nearly all other bytes without a checksum.
            Framing::Log => bytes.windows(LOG_HEADER).position(|header| {
                (1..1 << 32).contains(&LittleEndian::read_u64(header)) && log_len(header).is_some()
            }),
            Framing::Sofh => bytes.windows(LOOKAHEAD).position(|start| self.starts_frame(start)),
            Framing::Raw => bytes.windows(6).position(|start| self.payload.starts(start, Start::Certain)),
        };
        tally(start.unwrap_or(bytes.len()));
        start
    }

    /// Probes a log record whose header is damaged. Parsing its message, and checking the checksum after it,
    /// can still give the record's end.
    pub fn probe_headless(self, bytes: &[u8], at_end: bool) -> Probe {
        let rest = bytes.get(LOG_HEADER..).unwrap_or_default();
        let (cost, ends_there) = match self.probe_raw(rest, at_end) {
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

    fn starts_frame(self, bytes: &[u8]) -> bool {
        bytes.split_first_chunk().is_some_and(|(header, message): (&[u8; SOFH_HEADER], _)| {
            header.ends_with(&SOFH_LITTLE_ENDIAN.to_be_bytes())
                && self.payload.starts(message, Start::Certain)
        })
    }

    /// A SOFH length has no checksum, so this makes sure that a wrong one does not swallow the next frame.
    fn probe_sofh(self, bytes: &[u8], at_end: bool) -> Probe {
        let Some((header, rest)) = bytes.split_first_chunk() else { return Probe::SHORT };
        let len = match sofh_len(header, self.limit) {
            Ok(len) => len,
            Err(Error::TooLarge { len, limit }) => return Probe::bad(Cause::TooLarge { len, limit }),
            Err(_) => return Probe::bad(Cause::Header),
        };
        let Some((message, next)) = rest.split_at_checked(len) else { return Probe::SHORT };
        let record = Probe::Record { message: SOFH_HEADER..SOFH_HEADER + len, len: SOFH_HEADER + len };
        let (end, is_foreign) = match self.payload.measure(message) {
            Measure::Message { len } => (Some(len), false),
            Measure::Refused(error) => (None, error.is_foreign()),
            Measure::Opaque => return record,
        };
        let extra = message.get(end.unwrap_or(0)..).unwrap_or_default();
        // Zeros are padding, and waiting to see what follows them would stall a live stream.
        if extra.iter().all(|&byte| byte == 0) {
            return record;
        }
        if let Some((end, after)) = end.and_then(|end| Some((end, rest.get(end..)?))) {
            if self.starts_frame(after) {
                return Probe::Bad { cause: Cause::Overlap, cost: SOFH_HEADER + end, ends_there: true };
            }
            let encoding = after.get(4..).unwrap_or_default();
            if !at_end && after.len() < LOOKAHEAD && agree(encoding, &SOFH_LITTLE_ENDIAN.to_be_bytes()) {
                return Probe::Incomplete { cost: len };
            }
        }
        let Some(inner) = self.find_start(extra) else { return record };
        // A foreign message may hold bytes that look like a frame. Trust its length if the next frame, or the
        // end of the input, comes right after it.
        if is_foreign && inner >= MESSAGE_HEADER {
            match next.first_chunk() {
                None if !at_end => return Probe::Incomplete { cost: len },
                None if next.is_empty() => return record,
                Some(header) if sofh_len(header, usize::MAX).is_ok() => return record,
                _ => {}
            }
        }
        Probe::Bad { cause: Cause::Overlap, cost: len, ends_there: false }
    }

    fn probe_raw(self, bytes: &[u8], at_end: bool) -> Probe {
        let (window, limit) = (bytes.get(..self.limit).unwrap_or(bytes), self.limit);
        let error = match self.payload.measure(window) {
            Measure::Message { len } => return Probe::Record { message: 0..len, len },
            // A newer writer's block length differs from ours, so wait for the template and schema ids, which
            // end at byte 6.
            Measure::Refused(_) if bytes.len() < 6 && !at_end => return Probe::SHORT,
            Measure::Refused(error) if self.payload.starts(bytes, Start::Possible) => error,
            Measure::Refused(_) | Measure::Opaque => return Probe::bad(Cause::Header),
        };
        let cost = error.offset().max(1);
        let (cause, cost) = match error.kind() {
            DecodeErrorKind::Truncated if bytes.len() <= limit => return Probe::Incomplete { cost },
            DecodeErrorKind::Truncated => (Cause::TooLarge { len: limit as u64 + 1, limit }, cost),
            _ => (Cause::Invalid(error), self.reach(window, cost)),
        };
        Probe::Bad { cause, cost, ends_there: false }
    }

    /// How far the check of an invalid message got, within a factor of two. It can be far beyond
    /// the fault, since a whole run of names is stepped over before its text is checked.
    fn reach(self, message: &[u8], fault: usize) -> usize {
        let is_cut = |prefix| matches!(self.payload.measure(prefix), Measure::Refused(error) if error.kind() == DecodeErrorKind::Truncated);
        let mut len = fault;
        while message.get(..len).is_some_and(is_cut) {
            len = len.saturating_mul(2);
        }
        len.min(message.len())
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::StatsReport;
    use crate::io::reports::KnownMessages;
    use crate::report::Param;

    /// Recovery stays linear only if an attempt is charged for all that it looked at.
    #[test]
    fn an_invalid_name_costs_the_whole_run_of_names() {
        let report = StatsReport { params: vec![Param::new("name"); 1000], ..StatsReport::default() };
        let mut bytes = report.to_vec().unwrap();
        let first_name = bytes.windows(4).position(|text| text == b"name").unwrap();
        bytes[first_name] = 0xFF;
        let cost = Prober { framing: Framing::Raw, payload: &KnownMessages, limit: usize::MAX }
            .probe(&bytes, true)
            .cost();
        assert!((8000..16_000).contains(&cost), "{cost}");
    }
}
