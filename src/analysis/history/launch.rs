//! What one launch has recorded, in a summary whose size does not grow with its steps.

use std::collections::VecDeque;

use super::clock::Time;
use super::mark::{Mark, Role, SCORE};

/// The most returns of a counter that are remembered. Beyond that, a takeover abandons less.
const MAX_RETURNS: usize = 4096;

/// Orders the messages of a run: a time that follows the order of their input, and a running count.
pub type Stamp = (Time, u64);

/// Among a launch's messages from `since` up to `until`, those of `iteration` and later are abandoned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    pub since: u64,
    pub until: u64,
    pub iteration: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub worker: u32,
    pub has_writer: bool,
    pub messages: u64,
    /// Its first message, its first step or else that message, and its last message.
    pub opened: Stamp,
    pub started: Stamp,
    pub stopped: Stamp,
    /// When it started and stopped by its own clock.
    pub clock: (i64, i64),
    /// The iteration and the epoch of its first step.
    pub start: Option<i64>,
    pub first_epoch: u32,
    pub epoch: u32,
    pub counter: Option<i64>,
    pub has_steps: bool,
    pub has_score: bool,
    pub has_rewound: bool,
    /// How many of its rewinds have abandoned steps of its own.
    pub restarts: u32,
    /// The set of figures that most of its steps have, and that set's lead in a majority vote.
    pub figure: u32,
    votes: u64,
    /// The least step that it has trained from or rewound to, before its counter first went back.
    reach: Option<i64>,
    /// Where the counter went back without a rewind, and to which iteration. Both rise along the list.
    returns: VecDeque<(u64, i64)>,
    /// In order, and without overlap.
    pub cuts: Vec<Cut>,
}

impl Launch {
    pub fn new(mark: &Mark, opened: Stamp) -> Self {
        let clock = (mark.time, mark.time);
        Self {
            worker: mark.worker,
            has_writer: mark.writer > 0,
            opened,
            started: opened,
            clock,
            ..Self::default()
        }
    }

    /// Takes the next message. Gives the step that it takes over from, if it does.
    #[inline(always)]
    pub fn add(&mut self, mark: &Mark, stamp: Stamp) -> Option<i64> {
        self.stopped = stamp;
        self.clock.1 = self.clock.1.max(mark.time);
        let is_plain = mark.role == Role::Step && self.has_score && self.counter <= Some(mark.iteration);
        let takeover = if is_plain { None } else { self.add_unusual(mark) };
        if mark.is_step() {
            self.counter = Some(mark.iteration);
        }
        if mark.epoch > 0 {
            self.epoch = mark.epoch;
        }
        self.messages += 1;
        takeover
    }

    #[inline(never)]
    fn add_unusual(&mut self, mark: &Mark) -> Option<i64> {
        let is_anonymous = mark.role == Role::Step && !self.has_writer;
        if self.start.is_none() && (mark.role == Role::Start || mark.is_step() && !is_anonymous) {
            self.start = Some(mark.iteration);
            self.started = self.stopped;
            self.clock.0 = if self.has_writer { mark.time } else { self.clock.0 };
            self.first_epoch = mark.epoch;
            self.counter = Some(mark.iteration.saturating_sub(1));
        } else if mark.role == Role::Start {
            self.has_rewound = true;
            return self.rewind(mark.iteration);
        }
        // In the older formats, a step's epoch comes in the message after it.
        if !self.has_writer && self.first_epoch == 0 && self.start == Some(mark.iteration) {
            self.first_epoch = mark.epoch;
        }
        if !mark.is_step() {
            return None;
        }
        let mut takeover = None;
        if mark.figure != SCORE {
            self.figure = if self.votes == 0 { mark.figure } else { self.figure };
            self.votes = if self.figure == mark.figure { self.votes + 1 } else { self.votes - 1 };
        } else if !std::mem::replace(&mut self.has_score, true) {
            // The steps without a score that came first may have been an evaluation.
            takeover = self.start.map(|start| if self.has_steps { mark.iteration } else { start });
            self.reach = self.reach.into_iter().chain(takeover).min();
        }
        self.has_steps = true;
        if self.counter <= Some(mark.iteration) {
            return takeover;
        }
        // The older formats do not tell a rewind from any other return.
        if mark.role == Role::Update && (mark.figure == SCORE || !self.has_score) {
            return self.rewind(mark.iteration);
        }
        self.note_return(mark.iteration);
        takeover
    }

    /// The step from which it takes over from earlier launches. An evaluation has none.
    pub fn reach(&self, run_has_score: bool) -> Option<i64> {
        let start = self.start.filter(|_| !run_has_score || !self.has_steps);
        self.reach.into_iter().chain(start).min()
    }

    /// A later takeover at this step or after it ends within this launch.
    pub fn least_return(&self) -> Option<i64> {
        self.returns.front().map(|&(_, iteration)| iteration)
    }

    /// Abandons the messages of `iteration` and later, since the counter last passed it.
    pub fn cut(&mut self, iteration: i64) {
        self.returns.truncate(self.returns.partition_point(|&(_, to)| to <= iteration));
        let since = self.returns.back().map_or(0, |&(number, _)| number);
        while self.cuts.pop_if(|cut| cut.since >= since && cut.iteration >= iteration).is_some() {}
        let since = self.cuts.last().map_or(since, |cut| cut.until.max(since));
        self.cuts.push(Cut { since, until: self.messages, iteration });
        self.counter = Some(iteration.saturating_sub(1));
    }

    fn rewind(&mut self, iteration: i64) -> Option<i64> {
        if self.least_return().is_none_or(|least| iteration < least) {
            self.reach = self.reach.into_iter().chain([iteration]).min();
        }
        if self.counter >= Some(iteration) {
            self.restarts = self.restarts.saturating_add(1);
            self.cut(iteration);
        }
        self.counter = Some(iteration.saturating_sub(1));
        self.epoch = 0;
        Some(iteration)
    }

    fn note_return(&mut self, iteration: i64) {
        self.returns.truncate(self.returns.partition_point(|&(_, to)| to < iteration));
        if self.returns.len() == MAX_RETURNS
            && let Some(((_, least), oldest)) = self.returns.pop_front().zip(self.returns.front_mut())
        {
            oldest.1 = least;
        }
        self.returns.push_back((self.messages, iteration));
    }
}
