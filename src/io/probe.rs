//! Whether a log's record starts at some bytes, and where it ends.

use byteorder::{ByteOrder, LittleEndian};

use super::Cause;
use super::framing::{LOG_HEADER, LOG_TRAILER, checksum, log_len, may_start_log, tally};
use super::reports::{is_cut, message_len};

/// What lies at the start of some bytes.
pub(super) enum Probe {
    Record {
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
            Self::Record { len: cost } | Self::Incomplete { cost } | Self::Bad { cost, .. } => cost,
        }
    }

    fn bad(cause: Cause) -> Self {
        Self::Bad { cause, cost: 1, ends_there: false }
    }
}

#[inline]
pub(super) fn record(bytes: &[u8], at_end: bool, limit: usize) -> Probe {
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
        Probe::Record { len: record_len }
    } else if next.len() < LOG_HEADER && !at_end {
        Probe::Incomplete { cost: record_len }
    } else {
        Probe::Bad { cause: Cause::Checksum, cost: record_len, ends_there: may_start_log(next) }
    }
}

/// Probes a record whose header is damaged. Parsing its message, and checking the checksum after it, can
/// still give the record's end.
pub(super) fn headless_record(bytes: &[u8], at_end: bool, limit: usize) -> Probe {
    let rest = bytes.get(LOG_HEADER..).unwrap_or_default();
    let allowed = rest.get(..limit).unwrap_or(rest);
    let (cost, ends_there) = match message_len(allowed) {
        Ok(len) => match rest.get(..len).zip(rest.get(len..len + LOG_TRAILER)) {
            None if !at_end => return Probe::Incomplete { cost: len },
            None => (len, false),
            Some((message, check)) => {
                (LOG_HEADER + len + LOG_TRAILER, checksum(message) == LittleEndian::read_u32(check))
            }
        },
        Err(error) if is_cut(error) && !at_end && rest.len() <= limit => return Probe::SHORT,
        Err(error) if error.is_foreign() => (1, false),
        Err(error) if is_cut(error) => (error.offset().max(1), false),
        Err(error) => (reach(allowed, error.offset().max(1)), false),
    };
    Probe::Bad { cause: Cause::Header, cost, ends_there }
}

/// How far the check of an invalid message got, within a factor of two. It can be far beyond the fault, since
/// a whole run of names is stepped over before its text is checked.
fn reach(message: &[u8], fault: usize) -> usize {
    let mut len = fault;
    while message.get(..len).is_some_and(|prefix| message_len(prefix).is_err_and(is_cut)) {
        len = len.saturating_mul(2);
    }
    len.min(message.len())
}

/// Where the first valid header starts.
pub(super) fn find_header(bytes: &[u8]) -> Option<usize> {
    // The cheap test rules out zeros and nearly all other bytes without a checksum.
    let start = bytes.windows(LOG_HEADER).position(|header| {
        (1..1 << 32).contains(&LittleEndian::read_u64(header)) && log_len(header).is_some()
    });
    tally(start.unwrap_or(bytes.len()));
    start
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
        let mut bytes = [vec![0xFF; LOG_HEADER], report.to_vec().unwrap()].concat();
        let first_name = bytes.windows(4).position(|text| text == b"name").unwrap();
        bytes[first_name] = 0xFF;
        let cost = headless_record(&bytes, true, usize::MAX).cost();
        assert!((8000..16_000).contains(&cost), "{cost}");
    }
}
