//! Merging inputs that overlap or are out of order. Only an index is sorted, and the messages are then read
//! from where they lie.

use std::cmp::Reverse;
use std::io::{self, Read};

use zerocopy::{Immutable, IntoBytes, TryFromBytes};

use super::clock::{Clock, Time};
use super::mark::{ByNumber, Mark, Role, hash};
use super::sorter::{Sorted, Sorter};
use crate::analysis::inputs::Entry;
use crate::analysis::spool::Spool;
use crate::io::Error;

/// The bytes that all inputs share for reading ahead, and the least and the most of one.
const READ_AHEAD: [usize; 3] = [8 << 20, 4 << 10, 64 << 10];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Immutable, IntoBytes, TryFromBytes)]
#[repr(u16)]
pub enum Seen {
    First,
    /// The same bytes, without a sequence number, came earlier in the same input.
    Again,
    /// It has the number of another, or the bytes of one in another input, or is a step in a second layout.
    Copy,
}

/// A message in the index.
#[derive(Clone, Copy, Immutable, IntoBytes, TryFromBytes)]
#[repr(C)]
pub struct Indexed {
    pub mark: Mark,
    /// What it is sorted by. `place` counts the messages of all inputs as they were read.
    pub time: Time,
    place: u64,
    /// For [`Seen::Again`], the place of the one before.
    earlier: u64,
    /// Where its record starts in the input, and where its bytes start there or in the spool.
    pub offset: u64,
    start: u64,
    pub input: u32,
    pub len: u32,
    check: u32,
    pub seen: Seen,
    is_spooled: bool,
    lacks_context: bool,
}

impl Indexed {
    fn is_after(&self, other: &Self) -> bool {
        (self.time, self.place) > (other.time, other.place)
    }

    fn sort_with(&mut self, other: &Self) {
        self.time = other.time;
        self.place = other.place;
    }
}

/// Brings each writer's messages together by number, and equal messages next to each other, with the best first.
type ByIdentity = ((u32, u32, bool, u64), Reverse<u32>, bool, Time, u64);
type ByTime = (Time, u64, bool, u64, Seen);

pub struct Index {
    entries: Sorter<Indexed, ByIdentity>,
    places: u64,
    /// The input that is being read, and its latest time.
    latest: (usize, Option<Time>),
    /// The messages of the inputs that can only be read from their start.
    spool: Spool,
}

impl Default for Index {
    fn default() -> Self {
        let identity =
            |it: &Indexed| (it.mark.identity(), Reverse(it.len), it.lacks_context, it.time, it.place);
        Self { entries: Sorter::by(identity), places: 0, latest: (0, None), spool: Spool::default() }
    }
}

impl Index {
    /// `header` is the length of the framing before the bytes, if the input can be read at any offset.
    pub fn add(
        &mut self,
        mark: Mark,
        clock: &mut Clock,
        bytes: &[u8],
        input: usize,
        offset: u64,
        header: Option<usize>,
    ) -> io::Result<()> {
        let time = match mark.role {
            Role::Foreign => self.latest.max((input, None)).1,
            _ => Some(clock.time(&mark, input)),
        };
        self.places += 1;
        self.latest = self.latest.max((input, time));
        self.entries.push(Indexed {
            mark,
            time: time.unwrap_or(Time(i64::MIN, 0)),
            place: self.places,
            earlier: 0,
            offset,
            start: header.map_or_else(|| self.spool.append(bytes), |len| Ok(offset + len as u64))?,
            input: input as u32,
            len: bytes.len().try_into().or(Err(io::ErrorKind::FileTooLarge))?,
            check: hash(bytes) as u32,
            seen: if clock.is_converted_copy(&mark, input) { Seen::Copy } else { Seen::First },
            is_spooled: header.is_none(),
            lacks_context: mark.is_introduction() && clock.lacks_context(&mark, input),
        })
    }

    pub fn finish(self) -> io::Result<(Entries, Rereader)> {
        let by_time = |it: &Indexed| (it.time, it.place, it.mark.is_numbered(), it.mark.number, it.seen);
        let (mut entries, mut merged) = (self.entries.sorted()?, Sorter::by(by_time));
        let (mut last, mut unread) = (None::<Indexed>, ByNumber::<u64>::default());
        while let Some(mut entry) = entries.next()? {
            let mark = entry.mark;
            match last.filter(|_| mark.role != Role::Foreign) {
                Some(last) if last.mark.identity() == mark.identity() => {
                    let is_copy = mark.is_numbered() || last.seen == Seen::Copy || last.input != entry.input;
                    if is_copy {
                        entry.seen = Seen::Copy;
                        entry.sort_with(&last);
                    } else {
                        entry.seen = Seen::Again;
                        entry.earlier = last.place;
                    }
                }
                // A writer's messages wait for those before them, wherever those were found.
                Some(last) if mark.writer > 0 && last.mark.writer == mark.writer && last.is_after(&entry) => {
                    entry.sort_with(&last)
                }
                _ => {}
            }
            *unread.at(entry.input) += 1;
            merged.push(*last.insert(entry))?;
        }
        let buffers = unread.0.into_iter().map(|unread| Buffer { unread, ..Buffer::default() }).collect();
        let entries = Entries { sorted: merged.sorted()?, workers: ByNumber::default() };
        Ok((entries, Rereader { buffers: ByNumber(buffers), spool: self.spool, last: None }))
    }
}

/// The index in order.
pub struct Entries {
    sorted: Sorted<Indexed, ByTime>,
    workers: ByNumber<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The iteration and the time of the last training step.
    step: Option<(i64, i64)>,
    /// The place of the last restart that was not later in time, and of the last message.
    reset: u64,
    last: u64,
}

impl Entries {
    pub fn rewind(&mut self) -> io::Result<()> {
        self.workers = ByNumber::default();
        self.sorted.rewind()
    }

    /// The next message, and whether it is a repeat.
    pub fn next(&mut self) -> io::Result<Option<(Indexed, bool)>> {
        let Some(entry @ Indexed { mark, .. }) = self.sorted.next()? else { return Ok(None) };
        if entry.seen == Seen::Copy || mark.role == Role::Foreign {
            return Ok(Some((entry, entry.seen == Seen::Copy)));
        }
        // Equal bytes prove nothing where the clock stands still: in neighbours without a time, and on both
        // sides of a restart that was no later.
        let progress = self.workers.at(mark.worker);
        let is_twin = std::mem::replace(&mut progress.last, entry.place) == entry.earlier && mark.time == 0;
        if entry.seen == Seen::Again && entry.earlier >= progress.reset && !is_twin {
            return Ok(Some((entry, true)));
        }
        if mark.role == Role::Start || mark.is_step() {
            let before = progress.step.replace((mark.iteration, mark.time));
            if before.is_some_and(|(iteration, time)| mark.iteration < iteration && mark.time <= time) {
                progress.reset = entry.place;
            }
        }
        Ok(Some((entry, false)))
    }
}

/// Reads messages at their offsets. It holds no file open, so there may be any number of them.
pub struct Rereader {
    buffers: ByNumber<Buffer>,
    spool: Spool,
    last: Option<u32>,
}

#[derive(Default)]
struct Buffer {
    start: u64,
    bytes: Vec<u8>,
    unread: u64,
    has_failed: bool,
}

impl Rereader {
    /// `None` once the input has failed.
    pub fn read(&mut self, entry: &Indexed, input: &Entry) -> Result<Option<&[u8]>, Error> {
        let [all, least, most] = READ_AHEAD;
        let share = (all / self.buffers.0.len().max(1)).clamp(least, most);
        if let Some(last) = self.last.replace(entry.input).filter(|&last| last != entry.input) {
            let last = self.buffers.at(last);
            if last.unread == 0 || last.bytes.capacity() > 2 * share {
                last.bytes = Vec::new();
            }
        }
        let Buffer { start, bytes, unread, has_failed } = self.buffers.at(entry.input);
        *unread = unread.saturating_sub(1);
        if std::mem::replace(has_failed, true) {
            return Ok(None);
        }
        let len = entry.len as usize;
        if entry.start < *start || entry.start + len as u64 > *start + bytes.len() as u64 {
            // A jump is a sign of more, after which reading ahead would be in vain.
            let is_near = bytes.is_empty() || entry.start.abs_diff(*start) < 2 * share as u64;
            let wanted = len.max(if is_near { share } else { least });
            bytes.clear();
            bytes.reserve_exact(wanted);
            match entry.is_spooled {
                false => input.read_at(entry.start, wanted as u64, bytes)?,
                true => _ = self.spool.read_from(entry.start).take(wanted as u64).read_to_end(bytes)?,
            }
            *start = entry.start;
        }
        let message = bytes.get((entry.start - *start) as usize..).and_then(|rest| rest.get(..len));
        let message = message.filter(|message| hash(message) as u32 == entry.check);
        *has_failed = message.is_none();
        message.map(Some).ok_or(Error::Replaced { position: entry.offset })
    }
}
