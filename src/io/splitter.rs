//! Splitting bytes into records and damage. It does no I/O, so every reader shares it.

use std::ops::Range;

use super::detect::{Content, Detector};
use super::framing::{Framing, LOG_HEADER, LOG_TRAILER, SOFH_HEADER, TO_THE_END, checksum};
use super::probe::{self, Probe};
use super::recovery::{Budget, Search};
use super::reports::{is_cut, message_len};
use super::{Cause, DEFAULT_MAX_MESSAGE_LEN, Damage, Event, Frame, Record, RecordEvent};
use crate::MessageView;
use crate::report::is_hello;

pub(super) enum Split {
    /// `message` is relative to the bytes that were passed in.
    Record {
        message: Range<usize>,
        range: Range<u64>,
    },
    Damaged(Damage),
    CutOff(Range<u64>),
}

impl Split {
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
    /// In a log: where the current stretch of damage began, and why.
    damage: Option<(u64, Cause)>,
    budget: Budget,
    /// In the other framings: the bytes that are being passed over. Once reading has stopped, they end at
    /// `u64::MAX`.
    skipping: Option<Damage>,
    /// The length of the last record.
    last_len: usize,
    /// In a log, the header of the last record.
    last_header: Option<[u8; LOG_HEADER]>,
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
            skipping: None,
            last_len: 0,
            last_header: None,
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

    /// Whether `bytes` most likely start with a whole raw message.
    #[inline]
    pub fn expects_raw_message(&self, bytes: &[u8]) -> bool {
        self.framing == Some(Framing::Raw)
            && self.skipping.is_none()
            && (1..=bytes.len()).contains(&self.last_len)
            && bytes.first() != Some(&0)
    }

    /// The next event, if `bytes` hold enough to tell.
    #[inline(always)]
    pub fn next_event<'a>(&mut self, bytes: &'a [u8], at_end: bool) -> Option<Event<'a>> {
        // Only parsing finds the end of a raw message. Keeping the view saves parsing it again.
        if self.expects_raw_message(bytes)
            && let Ok(view) = MessageView::parse(bytes.get(..self.limit).unwrap_or(bytes))
        {
            let frame = Frame { view, bytes: view.as_bytes(), offset: self.offset };
            self.accept(frame.bytes.len());
            return Some(Event::Message(frame));
        }
        self.split(bytes, at_end).map(|split| split.into_event(bytes))
    }

    #[inline]
    pub fn accept(&mut self, record_len: usize) {
        self.offset += record_len as u64;
        self.last_len = record_len;
    }

    /// The next record, damage or cut-off tail in `bytes`, which start at `self.offset`. `None` asks for more
    /// bytes or, with `at_end`, says that all is read.
    #[inline(always)]
    pub fn split(&mut self, bytes: &[u8], at_end: bool) -> Option<Split> {
        match self.framing? {
            Framing::Log => self.split_like_last(bytes).or_else(|| self.split_log(bytes, at_end)),
            framing => self.split_unchecked(framing, bytes, at_end),
        }
    }

    /// Without checksums, bytes that look like a record may be any part of one. So this never searches for
    /// the next record: it trusts each length, and stops where there is none.
    fn split_unchecked(&mut self, framing: Framing, bytes: &[u8], at_end: bool) -> Option<Split> {
        let mut rest = bytes;
        loop {
            if let Some(end) = self.skipping.as_ref().map(|damage| damage.range.end) {
                self.offset = end.min(self.offset + rest.len() as u64);
                return if at_end || self.offset == end { self.take_skipped() } else { None };
            }
            let found = if framing == Framing::Raw {
                let padding = rest.iter().take_while(|&&byte| byte == 0).count();
                self.advance(&mut rest, padding);
                raw_record_len(rest, self.limit)
            } else {
                framing.frame_len(rest, self.limit).map(|len| len.filter(|&len| len <= rest.len()))
            };
            let (start, position) = (self.offset, bytes.len() - rest.len());
            match found {
                // A frame without a message is a heartbeat.
                Ok(Some(len)) if matches!(framing, Framing::Custom(_)) && len == framing.header_len() => {
                    self.advance(&mut rest, len);
                }
                // A `Hello` only opened the connection that these frames were captured from.
                Ok(Some(len))
                    if framing == Framing::Sofh && rest.get(SOFH_HEADER..len).is_some_and(is_hello) =>
                {
                    self.advance(&mut rest, len);
                }
                Ok(Some(len)) => {
                    self.accept(len);
                    let message = position + framing.header_len()..position + len;
                    return Some(Split::Record { message, range: start..self.offset });
                }
                Ok(None) => return (at_end && !rest.is_empty()).then(|| self.cut_off(rest)),
                Err((cause, len)) => {
                    self.skipping = Some(Damage { range: start..start.saturating_add(len), cause });
                }
            }
        }
    }

    /// The bytes that were passed over and not yet reported.
    pub fn take_skipped(&mut self) -> Option<Split> {
        let Damage { range, cause } = self.skipping.take()?;
        self.skipping = (self.offset < range.end).then_some(Damage { range: self.offset..range.end, cause });
        (range.start < self.offset)
            .then_some(Split::Damaged(Damage { range: range.start..self.offset, cause }))
    }

    /// Most records of a log are as long as the one before, and then their header needs no second checksum.
    #[inline(always)]
    fn split_like_last(&mut self, bytes: &[u8]) -> Option<Split> {
        let (header, rest) = bytes.get(..self.last_len)?.split_first_chunk()?;
        let (message, check) = rest.split_last_chunk()?;
        let is_like_last =
            Some(*header) == self.last_header && self.damage.is_none() && message.len() <= self.limit;
        (is_like_last && checksum(message) == u32::from_le_bytes(*check)).then(|| {
            let start = self.offset;
            self.offset += self.last_len as u64;
            Split::Record { message: LOG_HEADER..LOG_HEADER + message.len(), range: start..self.offset }
        })
    }

    fn split_log(&mut self, bytes: &[u8], at_end: bool) -> Option<Split> {
        let mut rest = bytes;
        loop {
            let gap = if self.damage.is_some() { probe::find_header(rest) } else { Some(0) };
            let undecided = if at_end { 0 } else { LOG_HEADER };
            let skipped = gap.unwrap_or(rest.len().saturating_sub(undecided));
            self.advance(&mut rest, skipped);
            if gap.is_none() || rest.is_empty() {
                return if at_end { self.end_damage() } else { None };
            }

            let (start, position) = (self.offset, bytes.len() - rest.len());
            let may_retry = self.budget.allows(start);
            let probe = match probe::record(rest, at_end, self.limit) {
                Probe::Bad { cause: Cause::Header, .. } if may_retry => {
                    probe::headless_record(rest, at_end, self.limit)
                }
                probe => probe,
            };
            let (cause, cost) = match probe {
                Probe::Record { .. } if self.damage.is_some() => return self.end_damage(),
                Probe::Record { len } => {
                    self.last_header = rest.first_chunk().copied();
                    self.accept(len);
                    let message = position + LOG_HEADER..position + len - LOG_TRAILER;
                    return Some(Split::Record { message, range: start..self.offset });
                }
                Probe::Incomplete { .. } if !at_end => return None,
                Probe::Incomplete { cost } if self.search().tail_hides_records(rest) => {
                    (Cause::Overlap, cost)
                }
                Probe::Incomplete { .. } if self.damage.is_some() => return self.end_damage(),
                Probe::Incomplete { .. } => return Some(self.cut_off(rest)),
                Probe::Bad { cost, ends_there: true, .. } if self.search().records_reach(rest, cost) => {
                    (Cause::Overlap, cost)
                }
                Probe::Bad { cause, cost, ends_there: true } => {
                    if self.damage.is_some() {
                        return self.end_damage();
                    }
                    self.advance(&mut rest, cost);
                    return Some(Split::Damaged(Damage { range: start..self.offset, cause }));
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

    fn end_damage(&mut self) -> Option<Split> {
        self.damage.take().map(|(start, cause)| Split::Damaged(Damage { range: start..self.offset, cause }))
    }

    fn cut_off(&mut self, tail: &[u8]) -> Split {
        let start = self.offset;
        self.offset += tail.len() as u64;
        Split::CutOff(start..self.offset)
    }

    fn search(&mut self) -> Search<'_> {
        Search { limit: self.limit, offset: self.offset, budget: &mut self.budget }
    }
}

/// The length of a whole record, or `None` if more bytes are needed. An error has the number of bytes to pass
/// over.
type RecordLen = Result<Option<usize>, (Cause, u64)>;

fn raw_record_len(bytes: &[u8], limit: usize) -> RecordLen {
    match message_len(bytes.get(..limit).unwrap_or(bytes)) {
        Ok(len) => Ok(Some(len)),
        Err(error) if !is_cut(error) => Err((Cause::RawMessage(error), TO_THE_END)),
        Err(_) if bytes.len() <= limit => Ok(None),
        Err(_) => Err((Cause::TooLarge { len: limit as u64 + 1, limit }, TO_THE_END)),
    }
}
