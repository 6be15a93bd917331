//! Splitting bytes into records and damage. It does no I/O, so every reader shares it.

use std::ops::Range;

use super::detect::{Content, Detector};
use super::framing::{self, Framing, LOOKAHEAD, Probe};
use super::recovery::{Budget, Search};
use super::{Cause, DEFAULT_MAX_MESSAGE_LEN, Damage, Error, Event};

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
                Some(found) => return Err(Error::Unrecognized { found }),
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
            let may_retry = self.budget.allows(start);
            let probe = match framing.probe(rest, at_end, self.limit) {
                Probe::Bad { cause: Cause::Header, .. } if framing == Framing::Log && may_retry => {
                    framing::probe_headless(rest, at_end, self.limit)
                }
                probe => probe,
            };
            let (cause, cost) = match probe {
                Probe::Record { .. } if self.damage.is_some() => return self.end_damage(),
                Probe::Record { message, len } => {
                    self.advance(&mut rest, len);
                    let message = position + message.start..position + message.end;
                    return Some(Step::Record { message, range: start..self.offset });
                }
                Probe::Incomplete { .. } if !at_end => return None,
                Probe::Incomplete { cost } if self.search(framing).tail_hides_records(rest) => {
                    (Cause::Overlap, cost)
                }
                Probe::Incomplete { .. } if self.damage.is_some() => return self.end_damage(),
                Probe::Incomplete { .. } => {
                    self.offset += rest.len() as u64;
                    return Some(Step::CutOff(start..self.offset));
                }
                Probe::Bad { cost, ends_there: true, .. }
                    if self.search(framing).records_reach(rest, cost) =>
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
            // Without a budget to look inside them, the bytes that were examined are given up.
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

    fn search(&mut self, framing: Framing) -> Search<'_> {
        Search { framing, limit: self.limit, offset: self.offset, budget: &mut self.budget }
    }
}
