//! Which messages a start abandons.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::mark::{ByNumber, Mark, Role};
use super::{Position, Standing};

/// The most returns of a counter that are remembered. Beyond that, a start abandons less.
const MAX_RETURNS: usize = 4096;

/// Follows each worker's counter through messages that are in order. That a message is abandoned shows only
/// later, so it takes [a second pass](Self::again) to be told so.
#[derive(Debug, Default)]
pub struct Attempts {
    workers: ByNumber<Track>,
    writers: ByNumber<Writer>,
    /// Whether it has met a restart that it did not know of.
    pub has_news: bool,
}

#[derive(Debug, Default)]
struct Writer {
    first_message: Option<u64>,
    has_started: bool,
}

/// A start that went back. Messages are numbered among their worker's.
#[derive(Clone, Copy, Debug)]
struct Restart {
    /// The messages that it may abandon are those from `since` up to `at`, which begins the attempt.
    since: u64,
    at: u64,
    iteration: i64,
}

#[derive(Debug, Default)]
struct Track {
    messages: u64,
    counter: Option<i64>,
    epoch: u32,
    /// Where the counter went back without a start, and to which iteration. Both rise along the list.
    returns: VecDeque<(u64, i64)>,
    /// Where a process without a writer id introduced itself, until it takes a step.
    introduced_at: Option<u64>,
    restarts: Vec<Restart>,
    /// The restarts of the pass before, and how many of them lie behind.
    known: Vec<Restart>,
    passed: usize,
    /// The same by `since`, last first. They never cross, so those around a message are a stack, in which each
    /// has the least iteration of all below it.
    ahead: Vec<Restart>,
    around: Vec<Restart>,
}

impl Attempts {
    /// For the same messages again, now knowing the restarts that this pass has met.
    pub fn again(&self) -> Self {
        let again = |track: &Track| {
            let known = if track.restarts.len() < track.known.len() { &track.known } else { &track.restarts };
            let mut ahead = known.clone();
            ahead.sort_by_key(|restart| (Reverse(restart.since), restart.at));
            Track { known: known.clone(), ahead, ..Track::default() }
        };
        Self { workers: ByNumber(self.workers.0.iter().map(again).collect()), ..Self::default() }
    }

    /// The position of a message that has come before.
    pub fn repeat(&mut self, mark: &Mark) -> Position {
        let (worker, attempt) = (mark.worker as usize, self.workers.at(mark.worker).attempt());
        Position { worker, attempt, standing: Standing::Repeated, ..Position::default() }
    }

    /// Takes the next message.
    #[inline(always)]
    pub fn place(&mut self, mark: &Mark) -> Position {
        let track = self.workers.at(mark.worker);
        let (number, restarts) = (track.messages, track.restarts.len());
        track.messages += 1;
        if mark.writer > 0 {
            track.follow_writer(mark, number, self.writers.at(mark.writer));
        } else {
            track.follow_unnumbered(mark, number);
        }
        if track.restarts.is_empty() && track.known.is_empty() {
            return Position { worker: mark.worker as usize, ..Position::default() };
        }
        let news = track.restarts.get(restarts.max(track.known.len())).map(|restart| restart.iteration);
        self.has_news |= news.is_some();
        let mut restart = news;
        while let Some(next) = track.known.get(track.passed).filter(|next| next.at <= number) {
            restart = Some(next.iteration);
            track.passed += 1;
        }
        Position {
            worker: mark.worker as usize,
            attempt: track.attempt(),
            standing: if track.abandons(mark, number) { Standing::Abandoned } else { Standing::Surviving },
            restart,
            is_news: news.is_some(),
            ..Position::default()
        }
    }
}

impl Track {
    fn attempt(&self) -> u32 {
        self.restarts.len().max(self.passed) as u32
    }

    #[inline(always)]
    fn follow_writer(&mut self, mark: &Mark, number: u64, writer: &mut Writer) {
        let first = *writer.first_message.get_or_insert(number);
        if !matches!(mark.role, Role::Start | Role::Training) {
            return;
        }
        // A new writer has started even if the message that says so is missing.
        let is_new = !std::mem::replace(&mut writer.has_started, true);
        let is_later_epoch = self.epoch > 0 && mark.epoch > self.epoch;
        let is_start = is_new || mark.role == Role::Start;
        match self.counter {
            // What a process records before its first step belongs to its own attempt.
            Some(counter) if is_start && mark.iteration <= counter && !is_later_epoch => {
                self.restart(if is_new { first } else { number }, mark.iteration)
            }
            Some(counter) if mark.iteration < counter || (is_start && mark.iteration == counter) => {
                self.went_back(number, mark.iteration)
            }
            _ => {}
        }
        self.reach(mark);
    }

    /// Nothing tells the processes of DL4J and of older logs apart, so there each return is a restart.
    fn follow_unnumbered(&mut self, mark: &Mark, number: u64) {
        match mark.role {
            Role::StaticInfo => self.introduced_at = Some(number),
            Role::Start | Role::Training => {
                let (first, before) = (self.introduced_at.take().unwrap_or(number), self.counter);
                self.reach(mark);
                if self.counter < before {
                    self.restart(first, mark.iteration);
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn reach(&mut self, mark: &Mark) {
        // A start's step is still to come.
        let is_start = mark.role == Role::Start;
        self.counter = Some(mark.iteration.saturating_sub(is_start.into()));
        if mark.epoch > 0 || is_start {
            self.epoch = mark.epoch;
        }
    }

    fn went_back(&mut self, number: u64, iteration: i64) {
        self.returns.truncate(self.returns.partition_point(|&(_, to)| to < iteration));
        if self.returns.len() == MAX_RETURNS
            && let Some(((_, least), oldest)) = self.returns.pop_front().zip(self.returns.front_mut())
        {
            oldest.1 = least;
        }
        self.returns.push_back((number, iteration));
    }

    fn restart(&mut self, at: u64, iteration: i64) {
        self.returns.truncate(self.returns.partition_point(|&(_, to)| to <= iteration));
        let since = self.returns.back().map_or(0, |&(number, _)| number);
        let at = at.max(self.restarts.last().map_or(0, |last| last.at));
        self.restarts.push(Restart { since, at, iteration });
    }

    fn abandons(&mut self, mark: &Mark, number: u64) -> bool {
        while self.around.pop_if(|restart| restart.at <= number).is_some() {}
        while let Some(next) = self.ahead.pop_if(|next| next.since <= number) {
            let iteration = self.around.last().map_or(next.iteration, |it| it.iteration.min(next.iteration));
            self.around.extend((number < next.at).then_some(Restart { iteration, ..next }));
        }
        let Some(restart) = self.around.last().filter(|_| !mark.is_introduction()) else { return false };
        // Figures of another counter may be ahead of this one, or come before their writer's start.
        let coming = self.known.get(self.restarts.len()).filter(|_| self.passed > self.restarts.len());
        let counter = coming.map(|start| start.iteration.saturating_sub(1)).or(self.counter);
        let has_passed = mark.role != Role::Figures || mark.writer == 0 || counter >= Some(restart.iteration);
        has_passed && mark.iteration >= restart.iteration
    }
}
