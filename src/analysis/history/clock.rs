//! The time that a message is ordered by. The order within an input and a writer's sequence numbers are facts, so
//! they outrank the timestamps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::mark::{ByNumber, Mark, Marker, Role};
use crate::analysis::Span;

/// How often the times are carried from input to input, which takes a round for each change of writer.
const MAX_ROUNDS: usize = 64;
/// How many launches of a worker with overlapping timestamps are tried as the original of a copy.
const MAX_OVERLAPS: usize = 16;

/// Milliseconds, and a count that orders the files within one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, FromBytes, Immutable, IntoBytes)]
#[repr(C)]
pub struct Time(pub i64, pub u64);

impl Time {
    fn next(self) -> Self {
        Self(self.0, self.1 + 1)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Clock {
    parts: ByNumber<Part>,
    /// By input and session.
    part_numbers: HashMap<(usize, u32), u32>,
    stretches: ByNumber<Stretch>,
    stretch_numbers: HashMap<StretchKey, u32>,
    latest: Option<(StretchKey, u32)>,
    /// The stretches with steps in the pass before, by worker and time.
    originals: Vec<(u32, Span, StretchKey)>,
}

/// The input, the worker and the writer.
type StretchKey = (usize, u32, u32);

/// What one input has of one run.
#[derive(Clone, Debug, Default)]
struct Part {
    time: Option<Time>,
    floor: Option<Time>,
    /// The times of its last message, and of the last that was a writer's first.
    end: Option<Time>,
    last_beginning: Option<Time>,
    /// The stretch of its first numbered message.
    lead: Option<u32>,
    /// Whether a stretch was out of sequence, as after `cat` in the wrong order. Its order is then no fact.
    is_spliced: bool,
}

/// What one input has of one writer.
#[derive(Clone, Debug, Default)]
struct Stretch {
    part: u32,
    writer: u32,
    first_number: Option<u64>,
    greatest_number: u64,
    /// A number before the first, unless it has come past the first again, as a sender that repeats does.
    went_back_to: Option<u64>,
    /// The times that its first and last numbered messages were ordered by.
    times: (Time, Time),
    /// Whether it leads its part, and introductions of other launches have put off its first message.
    is_held_back: bool,
    /// A time after the writer's earlier messages, and one after the launch that it has carried on.
    floor: Option<Time>,
    not_before: Option<Time>,
    step_timestamps: Option<Span>,
}

impl Clock {
    #[inline(always)]
    pub fn time(&mut self, mark: &Mark, input: usize) -> Time {
        let key = (input, mark.worker, mark.writer);
        let number = match self.latest {
            Some((latest, number)) if latest == key => number,
            _ => self.look_up(key, mark.session),
        };
        let stretch = self.stretches.at(number);
        let part = self.parts.at(stretch.part);
        let floor = if part.is_spliced && mark.writer > 0 {
            stretch.not_before
        } else {
            part.time.max(stretch.floor)
        };
        let time = floor.unwrap_or(Time(i64::MIN, 0)).max(Time(mark.time, 0));
        // A DL4J store has all of those first.
        if mark.is_introduction() && mark.writer == 0 {
            return time;
        }
        part.time = Some(time);
        part.end = part.time;
        if mark.role == Role::Step {
            Span::widen(&mut stretch.step_timestamps, mark.time);
        }
        if mark.is_numbered() {
            match stretch.first_number {
                None => {
                    stretch.first_number = Some(mark.number);
                    stretch.times.0 = time;
                    stretch.is_held_back = time.0 > mark.time && part.lead.is_none();
                    part.lead.get_or_insert(number);
                    part.last_beginning = Some(time);
                }
                Some(first) if mark.number < first => _ = stretch.went_back_to.get_or_insert(mark.number),
                Some(first) if mark.number == first => stretch.went_back_to = None,
                Some(_) => {}
            }
            stretch.greatest_number = stretch.greatest_number.max(mark.number);
            stretch.times.1 = time;
        }
        time
    }

    /// Whether it is a step that has been converted to DL4J's layout, and whose original is there too.
    pub fn is_converted_copy(&self, mark: &Mark, input: usize) -> bool {
        let begun = self
            .originals
            .partition_point(|(worker, span, _)| (*worker, span.min) <= (mark.worker, mark.time));
        let mut candidates = self.originals.get(..begun).unwrap_or_default().iter().rev().take(MAX_OVERLAPS);
        mark.role == Role::Update
            && mark.time != 0
            && candidates.any(|&(worker, span, key)| {
                worker == mark.worker && mark.time <= span.max && key != (input, worker, 0)
            })
    }

    /// Whether the input has none of the run's numbered messages, which would tell where this one belongs.
    pub fn lacks_context(&mut self, mark: &Mark, input: usize) -> bool {
        mark.writer > 0
            && self
                .part_numbers
                .get(&(input, mark.session))
                .is_some_and(|&part| self.parts.at(part).lead.is_none())
    }

    /// Each input with each session that it has.
    pub fn sessions(&self) -> impl Iterator<Item = (usize, u32)> {
        self.part_numbers.keys().copied()
    }

    /// For the same inputs again, now knowing which of them continue others.
    pub fn again(&self, marker: &Marker) -> Self {
        let mut clock = self.clone();
        let mut numbered =
            Vec::from_iter(self.stretches.0.iter().zip(0..).filter(|(it, _)| it.first_number.is_some()));
        numbered.sort_by_key(|(it, _)| (it.writer, it.first_number, it.greatest_number));
        for (it, number) in self.stretches.0.iter().zip(0..) {
            // Its static info comes just before its start, which may be in the next file.
            let not_before =
                marker.not_before(it.writer).map(|time| Time(time.saturating_sub(1), u32::MAX.into()));
            clock.stretches.at(number).not_before = not_before;
            clock.raise(number, not_before);
        }
        let mut before = None;
        for (it, _) in &numbered {
            let part = clock.parts.at(it.part);
            // What another input has too may just have been sent again.
            part.is_spliced |= it.went_back_to.is_some_and(|to| before < Some((it.writer, to)));
            before = before.max(Some((it.writer, it.greatest_number)));
        }
        numbered.chunk_by_mut(|a, b| a.0.writer == b.0.writer).for_each(put_in_writing_order);
        for _ in 0..MAX_ROUNDS {
            let pairs =
                numbered.iter().zip(numbered.iter().skip(1)).filter(|(a, b)| a.0.writer == b.0.writer);
            if pairs.filter(|&(&a, &b)| clock.carry_over(a, b)).count() == 0 {
                break;
            }
        }
        for part in &mut clock.parts.0 {
            part.time = part.lead.and_then(|lead| clock.stretches.at(lead).floor);
        }
        let original = |(&key, &number): (&StretchKey, &u32)| {
            Some((key.1, clock.stretches.at(number).step_timestamps?, key))
        };
        clock.originals = self.stretch_numbers.iter().filter_map(original).collect();
        clock.originals.sort_by_key(|&(worker, span, key)| (worker, span.min, span.max, key));
        clock
    }

    /// Makes a writer's stretch no earlier than the one before it. Gives whether that has changed anything.
    fn carry_over(&mut self, earlier: (&Stretch, u32), later: (&Stretch, u32)) -> bool {
        let (a, b) = (earlier.0, later.0);
        if a.first_number == b.first_number {
            // One of the two may have been sent again, into a file that lacks what came before.
            let floors = [earlier.1, later.1].map(|number| self.floor_in_its_part(number));
            let begin = (a.times.0 != b.times.0 || a.is_held_back || b.is_held_back)
                .then(|| a.times.0.max(b.times.0).next());
            let floor = floors.into_iter().fold(begin, Option::max);
            return self.raise(earlier.1, floor) | self.raise(later.1, floor);
        }
        let part = self.parts.at(a.part);
        let floor = part.floor.max(match a.greatest_number < b.greatest_number {
            // As after a rotation, which ends the file for all the writers that it has.
            true if part.last_beginning <= Some(a.times.1) => part.end,
            true => Some(a.times.1),
            false => Some(a.times.0),
        });
        self.raise(later.1, floor.map(Time::next))
    }

    /// The floor of a stretch, which also comes after the stretch that leads its part.
    fn floor_in_its_part(&mut self, number: u32) -> Option<Time> {
        let Stretch { part, floor, .. } = *self.stretches.at(number);
        let lead = self.parts.at(part).lead.filter(|&lead| lead != number);
        floor.max(lead.and_then(|lead| self.stretches.at(lead).floor).map(Time::next))
    }

    fn raise(&mut self, stretch: u32, floor: Option<Time>) -> bool {
        let stretch = self.stretches.at(stretch);
        let part = self.parts.at(stretch.part);
        part.floor = part.floor.max(floor);
        let before = stretch.floor;
        stretch.floor = before.max(floor);
        floor > before
    }

    #[inline(never)]
    fn look_up(&mut self, key: StretchKey, session: u32) -> u32 {
        let number = *self.stretch_numbers.entry(key).or_insert_with(|| {
            let next = self.part_numbers.len() as u32;
            let part = *self.part_numbers.entry((key.0, session)).or_insert(next);
            self.stretches.0.push(Stretch { part, writer: key.2, ..Stretch::default() });
            self.stretches.0.len() as u32 - 1
        });
        self.latest.insert((key, number)).1
    }
}

/// For one writer's stretches, sorted by their first numbers. A sender that repeats itself begins a new file within the
/// earlier ones, so of those that leave no gap, the next is the one that ends first.
fn put_in_writing_order(stretches: &mut [(&Stretch, u32)]) {
    let sorted = stretches.to_vec();
    let mut waiting = sorted.iter().enumerate().peekable();
    let mut ready = BinaryHeap::new();
    let mut reached = None;
    for place in stretches {
        if ready.is_empty() {
            reached = reached.max(waiting.peek().and_then(|(_, it)| it.0.first_number));
        }
        while let Some((index, it)) = waiting.next_if(|(_, it)| it.0.first_number <= reached) {
            ready.push(Reverse((it.0.greatest_number, index)));
        }
        let Some(&next) = ready.pop().and_then(|Reverse((_, index))| sorted.get(index)) else { return };
        reached = reached.max(Some(next.0.greatest_number.saturating_add(1)));
        *place = next;
    }
}
