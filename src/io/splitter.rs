//! Splitting bytes into records and damage. It does no I/O, so every reader shares it.

use std::ops::Range;

use super::detect::{Content, Detector};
use super::framing::{Framing, LOOKAHEAD, Probe};
use super::{Cause, DEFAULT_MAX_MESSAGE_LEN, Damage, Error, Event};
use crate::MessageView;
use crate::messages::dl4j::storage_meta_data::extra_meta_data_bytes;
use crate::messages::dl4j::update::data_set_meta_data_bytes::meta_data_bytes;

/// Looking inside a bad record finds good ones that overlap it, but crafted input could make
/// that quadratic. So failed attempts may cover this many times the input, plus a flat amount.
const RETRY_FACTOR: u64 = 8;
const RETRY_ALLOWANCE: u64 = 16 << 20;

pub(super) enum Step {
    /// `message` is relative to the bytes that were passed in.
    Record {
        message: Range<usize>,
        range: Range<u64>,
    },
    Damaged(Damage),
    CutOff(Range<u64>),
}

impl Step {
    #[inline]
    pub fn into_event(self, bytes: &[u8]) -> Event<'_> {
        match self {
            Self::Record { message, range } => {
                Event::of_record(bytes.get(message).unwrap_or_default(), range)
            }
            Self::Damaged(damage) => Event::Damaged(damage),
            Self::CutOff(range) => Event::CutOff(range),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Splitter {
    pub framing: Option<Framing>,
    pub limit: usize,
    /// The first byte of the input that is still needed.
    pub offset: u64,
    detector: Detector,
    /// Where the current stretch of damage began, and why.
    damage: Option<(u64, Cause)>,
    wasted: u64,
}

impl Splitter {
    pub fn new() -> Self {
        Self {
            framing: None,
            limit: DEFAULT_MAX_MESSAGE_LEN,
            offset: 0,
            detector: Detector::default(),
            damage: None,
            wasted: 0,
        }
    }

    /// `bytes` start at `self.offset`. `None` asks for more, or at the end says that all is read.
    #[inline]
    pub fn step(&mut self, bytes: &[u8], at_end: bool) -> Result<Option<Step>, Error> {
        Ok(self.recognize(bytes, at_end)?.and_then(|framing| self.split(framing, bytes, at_end)))
    }

    /// The framing, unless it takes more than `head` to tell.
    #[inline]
    pub fn recognize(&mut self, head: &[u8], at_end: bool) -> Result<Option<Framing>, Error> {
        if self.framing.is_none() && !head.is_empty() {
            match self.detector.detect(head, at_end, self.limit) {
                Some(Content::Framed(framing)) => self.framing = Some(framing),
                Some(other) => return Err(Error::Unrecognized(other)),
                None => {}
            }
        }
        Ok(self.framing)
    }

    #[inline]
    fn split(&mut self, framing: Framing, bytes: &[u8], at_end: bool) -> Option<Step> {
        let mut rest = bytes;
        loop {
            let gap = match self.damage {
                Some(_) => framing.find_start(rest),
                None if framing == Framing::Raw => Some(rest.iter().take_while(|&&byte| byte == 0).count()),
                None => Some(0),
            };
            let undecided = if at_end { 0 } else { LOOKAHEAD };
            let skipped = gap.unwrap_or(rest.len().saturating_sub(undecided));
            self.advance(&mut rest, skipped);
            if gap.is_none() || rest.is_empty() {
                return if at_end { self.end_damage() } else { None };
            }

            let (start, position) = (self.offset, bytes.len() - rest.len());
            let (cause, skip) = match framing.probe(rest, at_end, self.limit) {
                Probe::Record { .. } if self.damage.is_some() => return self.end_damage(),
                Probe::Record { message, len } => {
                    self.advance(&mut rest, len);
                    let message = position + message.start..position + message.end;
                    return Some(Step::Record { message, range: start..self.offset });
                }
                Probe::Incomplete if !at_end => return None,
                Probe::Incomplete if self.may_hide_records(framing, rest) => (Cause::Overlap, 1),
                Probe::Incomplete if self.damage.is_some() => return self.end_damage(),
                Probe::Incomplete => {
                    self.offset += rest.len() as u64;
                    return Some(Step::CutOff(start..self.offset));
                }
                Probe::Bad { cause, cost, ends_there: true } => {
                    if self.damage.is_some() {
                        return self.end_damage();
                    }
                    self.advance(&mut rest, cost);
                    return Some(Step::Damaged(Damage { range: start..self.offset, cause }));
                }
                Probe::Bad { cause, cost, .. } => (cause, if self.afford(cost, rest) { 1 } else { cost }),
            };
            self.damage.get_or_insert((start, cause));
            self.advance(&mut rest, skip);
        }
    }

    #[inline]
    fn advance(&mut self, rest: &mut &[u8], len: usize) {
        *rest = rest.get(len..).unwrap_or_default();
        self.offset += len as u64;
    }

    fn end_damage(&mut self) -> Option<Step> {
        self.damage.take().map(|(start, cause)| Step::Damaged(Damage { range: start..self.offset, cause }))
    }

    fn afford(&mut self, cost: usize, rest: &[u8]) -> bool {
        let budget = RETRY_ALLOWANCE + RETRY_FACTOR * (self.offset + rest.len() as u64);
        let affordable = self.wasted + cost as u64 <= budget;
        self.wasted += if affordable { cost as u64 } else { 0 };
        affordable
    }

    /// An incomplete last record is a cut-off tail, which may be dropped, only if no whole record
    /// follows inside it. That happens when a cut-off log is concatenated with another.
    fn may_hide_records(&mut self, framing: Framing, tail: &[u8]) -> bool {
        if !self.afford(tail.len(), tail) {
            return true;
        }
        if ends_in_blob(tail.get(framing.header_len()..).unwrap_or_default()) {
            return false;
        }
        let mut rest = tail;
        while let Some(found) = rest.get(1..).and_then(|next| next.get(framing.find_start(next)?..)) {
            rest = found;
            match framing.probe(rest, true, self.limit) {
                Probe::Record { .. } => return true,
                Probe::Bad { cost, .. } if self.afford(cost, rest) => {}
                Probe::Incomplete if self.afford(rest.len(), rest) => {}
                _ => return true,
            }
        }
        false
    }
}

/// A blob may hold anything, also a copy of a log, which must not be taken for records.
fn ends_in_blob(message: &[u8]) -> bool {
    let blobs = [meta_data_bytes::SPEC.element, extra_meta_data_bytes::SPEC.element];
    MessageView::parse(message).is_err_and(|error| {
        error.kind() == crate::wire::DecodeErrorKind::Truncated && blobs.contains(&error.element())
    })
}
