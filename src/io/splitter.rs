//! Splitting bytes into records and damage. It does no I/O, so every reader shares it.

use std::ops::Range;

use super::detect::{Content, Detector};
use super::framing::{self, Framing};
use super::payload::Payload;
use super::probe::{LOOKAHEAD, Probe, Prober};
use super::recovery::{Budget, Search};
use super::{Cause, DEFAULT_MAX_MESSAGE_LEN, Damage, Event, Record, RecordEvent};
use crate::report::is_hello;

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
    #[inline(always)]
    pub fn into_event(self, bytes: &[u8]) -> Event<'_> {
        match self {
            Self::Record { message, range } => {
                Event::of_record(bytes.get(message).unwrap_or_default(), range)
            }
            Self::Damaged(damage) => Event::Damaged(damage),
            Self::CutOff(range) => Event::CutOff(range),
        }
    }

    #[inline]
    pub fn into_record(self, bytes: &[u8]) -> RecordEvent<'_> {
        match self {
            Self::Record { message, range } => {
                RecordEvent::Record(Record { range, bytes: bytes.get(message).unwrap_or_default() })
            }
            Self::Damaged(damage) => RecordEvent::Damaged(damage),
            Self::CutOff(range) => RecordEvent::CutOff(range),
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
    budget: Budget,
    /// The length of the last record.
    last_len: usize,
}

impl Splitter {
    pub fn new() -> Self {
        Self {
            framing: None,
            limit: DEFAULT_MAX_MESSAGE_LEN,
            offset: 0,
            detector: Detector::default(),
            damage: None,
            budget: Budget::default(),
            last_len: 0,
        }
    }

    /// What the input is, unless it takes more than `head` to tell.
    #[inline]
    pub fn recognize(&mut self, head: &[u8], at_end: bool) -> Option<Content> {
        if self.framing.is_none() && !head.is_empty() {
            match self.detector.detect(head, at_end, self.limit)? {
                Content::Framed(framing) => self.framing = Some(framing),
                other => return Some(other),
            }
        }
        self.framing.map(Content::Framed)
    }

    /// The bytes that most likely hold the next SOFH or raw message, for a fast path. A caller who parses a
    /// message there can [`accept`](Self::accept) it. A log gives `None`, since its checksum comes first.
    #[inline]
    pub fn candidate<'a>(&self, bytes: &'a [u8]) -> Option<(Framing, &'a [u8])> {
        let framing = self.framing.filter(|_| self.damage.is_none())?;
        let message = match framing {
            Framing::Log => None,
            Framing::Sofh => {
                let (header, rest) = bytes.split_first_chunk()?;
                rest.get(..framing::sofh_len(header, self.limit).ok()?)
            }
            Framing::Raw => {
                let is_likely =
                    self.last_len > 0 && bytes.len() >= self.last_len && bytes.first() != Some(&0);
                is_likely.then(|| bytes.get(..self.limit).unwrap_or(bytes))
            }
        };
        Some((framing, message?))
    }

    #[inline]
    pub fn accept(&mut self, record_len: usize) {
        self.offset += record_len as u64;
        self.last_len = record_len;
    }

    /// The next record, damage or cut-off tail in `bytes`, which start at `self.offset`. `None` asks for more
    /// bytes or, with `at_end`, says that all is read.
    #[inline]
    pub fn split(&mut self, payload: &dyn Payload, bytes: &[u8], at_end: bool) -> Option<Step> {
        let framing = self.framing?;
        let prober = Prober { framing, payload, limit: self.limit };
        let mut rest = bytes;
        loop {
            let gap = match self.damage {
                Some(_) => prober.find_start(rest),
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
            let may_retry = self.budget.allows(start);
            let probe = match prober.probe(rest, at_end) {
                Probe::Bad { cause: Cause::Header, .. } if framing == Framing::Log && may_retry => {
                    prober.probe_headless(rest, at_end)
                }
                probe => probe,
            };
            let (cause, cost) = match probe {
                Probe::Record { .. } if self.damage.is_some() => return self.end_damage(),
                // A `Hello` only opened the connection that these frames were captured from, so skip it.
                Probe::Record { message, len }
                    if framing == Framing::Sofh && rest.get(message.clone()).is_some_and(is_hello) =>
                {
                    self.advance(&mut rest, len);
                    continue;
                }
                Probe::Record { message, len } => {
                    self.accept(len);
                    let message = position + message.start..position + message.end;
                    return Some(Step::Record { message, range: start..self.offset });
                }
                Probe::Incomplete { .. } if !at_end => return None,
                Probe::Incomplete { cost } if self.search(prober).tail_hides_records(rest) => {
                    (Cause::Overlap, cost)
                }
                Probe::Incomplete { .. } if self.damage.is_some() => return self.end_damage(),
                Probe::Incomplete { .. } => {
                    self.offset += rest.len() as u64;
                    return Some(Step::CutOff(start..self.offset));
                }
                Probe::Bad { cost, ends_there: true, .. }
                    if self.search(prober).records_reach(rest, cost) =>
                {
                    (Cause::Overlap, cost)
                }
                Probe::Bad { cause, cost, ends_there: true } => {
                    if self.damage.is_some() {
                        return self.end_damage();
                    }
                    self.advance(&mut rest, cost);
                    return Some(Step::Damaged(Damage { range: start..self.offset, cause }));
                }
                Probe::Bad { cause, cost, .. } => (cause, cost),
            };
            self.damage.get_or_insert((start, cause));
            self.budget.charge(cost);
            // With budget left, search on from the next byte. Otherwise skip all the bytes that were
            // examined.
            let skip = if may_retry { 1 } else { cost.min(rest.len()) };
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

    fn search<'a>(&'a mut self, prober: Prober<'a>) -> Search<'a> {
        Search { prober, offset: self.offset, budget: &mut self.budget }
    }
}
