//! Searching a log's damaged record for intact ones, within a budget of bytes examined.
//!
//! A record that was cut short and then followed by others overlaps them, so they have to be
//! found inside it. A blob may hold a copy of a log, whose records must not be taken for ours.

use std::ops::Range;

use super::framing::LOG_HEADER;
use super::probe::{self, Probe};
use super::reports::{ends_in_blob, message_len};

/// Crafted input could make the search quadratic. So failed attempts may examine this many times the input so
/// far, plus `RETRY_ALLOWANCE`.
const RETRY_FACTOR: u64 = 8;
const RETRY_ALLOWANCE: u64 = 16 << 20;

/// The bytes that failed attempts have covered.
#[derive(Clone, Debug, Default)]
pub(super) struct Budget(u64);

impl Budget {
    /// Whether another attempt may be made at `offset`.
    pub fn allows(&self, offset: u64) -> bool {
        self.0 <= RETRY_ALLOWANCE + RETRY_FACTOR.saturating_mul(offset)
    }

    pub fn charge(&mut self, cost: usize) {
        self.0 += cost as u64;
    }
}

/// A search for whole records inside a bad one, which starts at `offset` of the input.
pub(super) struct Search<'a> {
    pub limit: usize,
    pub offset: u64,
    pub budget: &'a mut Budget,
}

/// The budget ran out before the search could tell.
struct GaveUp;

impl Search<'_> {
    /// Whether intact records may lie inside `tail`, the incomplete record that ends the input. If none do,
    /// it is a cut-off tail, which a writer may remove.
    pub fn tail_hides_records(&mut self, tail: &[u8]) -> bool {
        let mut from = 1;
        loop {
            let mut run = match self.next_record(tail, from) {
                Ok(Some(first)) => first,
                Ok(None) => return false,
                Err(GaveUp) => return true,
            };
            // Testing the first record alone avoids walking a long run of records that lies outside any blob.
            if !self.is_in_blob(tail, &run) {
                return true;
            }
            while let Probe::Record { len } = self.probe(tail, run.end) {
                run.end += len;
            }
            if !self.is_in_blob(tail, &run) {
                return true;
            }
            from = run.end;
        }
    }

    /// Whether an intact record inside the damaged one reaches `end`, where the damaged one claims to end.
    /// That claim is then right only by chance, and skipping to `end` would lose records.
    pub fn records_reach(&mut self, bytes: &[u8], end: usize) -> bool {
        let bytes = bytes.get(..end + LOG_HEADER).unwrap_or(bytes);
        let mut from = 1;
        while let Ok(Some(record)) = self.next_record(bytes, from) {
            if record.end >= end {
                return true;
            }
            from = record.end;
        }
        false
    }

    fn next_record(&mut self, bytes: &[u8], mut from: usize) -> Result<Option<Range<usize>>, GaveUp> {
        while self.budget.allows(self.offset) {
            let rest = bytes.get(from..).unwrap_or_default();
            let gap = probe::find_header(rest);
            self.budget.charge(gap.unwrap_or(rest.len()));
            let Some(start) = gap.map(|gap| from + gap) else { return Ok(None) };
            if let Probe::Record { len } = self.probe(bytes, start) {
                return Ok(Some(start..start + len));
            }
            from = start + 1;
        }
        Err(GaveUp)
    }

    fn probe(&mut self, bytes: &[u8], start: usize) -> Probe {
        let probe = probe::record(bytes.get(start..).unwrap_or_default(), true, self.limit);
        self.budget.charge(probe.cost());
        probe
    }

    /// Whether `part` of `record` lies within one blob of that record's message.
    fn is_in_blob(&mut self, record: &[u8], part: &Range<usize>) -> bool {
        let message = record.get(LOG_HEADER..part.end - 1).unwrap_or_default();
        let Err(error) = message_len(message) else { return false };
        self.budget.charge(error.offset());
        LOG_HEADER + error.offset() <= part.start && ends_in_blob(message, error)
    }
}

#[cfg(test)]
mod tests {
    use super::super::framing::{self, EXAMINED, Framing};
    use super::super::{Event, Reader, SliceReader, Writer};
    use super::*;
    use crate::StatsReport;

    const LEN: usize = 4 << 20;

    fn log_header(len: usize) -> Vec<u8> {
        let len = (len as u64).to_le_bytes();
        [&len[..], &framing::checksum(&len).to_le_bytes()].concat()
    }

    /// Pieces of equal length, each made from the number of bytes that are left.
    fn crafted(piece: impl Fn(usize) -> Vec<u8>) -> Vec<u8> {
        let step = piece(LEN).len();
        (1..=LEN / step).rev().flat_map(|left| piece(left * step)).collect()
    }

    /// The start of an update whose every parameter name holds the next such start.
    fn endless_message() -> Vec<u8> {
        let mut message = StatsReport::default().to_vec().unwrap();
        message.truncate(52);
        message.extend([0, 0, 0xFE, 0xFF, 56, 0, 0, 0]);
        message
    }

    fn record() -> Vec<u8> {
        let mut bytes = Vec::new();
        Writer::new(&mut bytes, Framing::Log).write(&StatsReport::default()).unwrap();
        bytes
    }

    /// Examining everything from each header onwards would take thousands of times the input.
    #[track_caller]
    fn assert_linear(bytes: &[u8]) {
        let framing = Framing::Log;
        let bound = 2 * RETRY_ALLOWANCE + 3 * RETRY_FACTOR * bytes.len() as u64;
        EXAMINED.set(0);
        assert!(SliceReader::framed(bytes, framing).any(|event| matches!(event, Event::Damaged(_))));
        EXAMINED.set(0);
        SliceReader::framed(bytes, framing).for_each(drop);
        assert!((bytes.len() as u64 / 2..bound).contains(&EXAMINED.get()), "{}", EXAMINED.get());

        EXAMINED.set(0);
        let mut reader = Reader::new(bytes).with_framing(framing).with_max_message_len(LEN / 4);
        while reader.next_event().unwrap().is_some() {}
        assert!(EXAMINED.get() < bound, "{}", EXAMINED.get());
    }

    #[test]
    fn overlapping_log_headers_take_linear_work() {
        assert_linear(&crafted(|_| log_header(LEN / 8 + 1)));
        assert_linear(&crafted(|_| log_header(12 * 50_000 - 4)));
        assert_linear(&crafted(|left| log_header(left.saturating_sub(16))));
        assert_linear(&crafted(|left| log_header(left.saturating_sub(30))));
        assert_linear(&crafted(|left| [log_header(left), log_header(left / 2)].concat()));
        assert_linear(&crafted(|left| [log_header(left), record()].concat()));
    }

    #[test]
    fn overlapping_messages_take_linear_work() {
        let mut piece = [record(), vec![0xFF; LOG_HEADER], endless_message()].concat();
        let name = piece.len() - 4;
        piece[name..].copy_from_slice(&(name as u32).to_le_bytes());
        assert_linear(&crafted(|_| piece.clone()));
    }

    #[test]
    fn overlapping_raw_messages_are_examined_once() {
        let bytes = crafted(|_| endless_message());
        EXAMINED.set(0);
        assert_eq!(SliceReader::framed(&bytes, Framing::Raw).count(), 1);
        assert!(EXAMINED.get() <= bytes.len() as u64, "{}", EXAMINED.get());
    }
}
