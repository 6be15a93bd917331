//! Telling a worker's attempts apart.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::MessageView;
use crate::report::{Kind, Origin};

/// Each of the two sets of recent messages. Together they cover more than a sender's window.
const REMEMBERED: usize = 200_000;

/// Follows each worker's iterations. Where they go back, a new attempt begins, and abandons all
/// that the earlier ones recorded from that iteration on.
///
/// Only a training step or a [`RunStart`](crate::report::RunStart) begins an attempt, and never one that
/// was merely delivered twice. That a message is abandoned shows only later, so it takes a second
/// pass, after [`rewind`](Self::rewind), to be told so.
#[derive(Debug, Default)]
pub(super) struct Attempts {
    workers: Vec<Track>,
    by_ids: HashMap<u64, usize>,
    latest: Option<usize>,
    recent: [HashSet<u64>; 2],
    is_outdated: bool,
}

/// Where a message stands in its worker's history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The worker's number, from 0 in the order that they first appear.
    pub worker: usize,
    /// The worker's attempt, from 0.
    pub attempt: u32,
    /// Whether the message belongs to the surviving history.
    pub standing: Standing,
    /// For the first message of a later attempt, the iteration that it went back to.
    pub restart: Option<i64>,
    /// For a step that was joined, the kinds of the stored messages.
    pub(super) parts: [Option<Kind>; 3],
}

impl Position {
    /// Whether the message is a step of training, and not only the details of one whose update is missing.
    pub(crate) fn has_training_step(&self, message: &MessageView<'_>) -> bool {
        message.training_iteration().is_some() && !matches!(self.parts, [Some(_), None, _])
    }
}

/// Whether a message belongs to the surviving history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// It does, as far as is known.
    #[default]
    Surviving,
    /// A later attempt went back to its iteration, or further.
    Abandoned,
    /// The same message came before.
    Repeated,
}

#[derive(Debug, Default)]
struct Track {
    session_id: String,
    worker_id: String,
    now: Progress,
    /// The restarts of this pass, and those known from the one before.
    restarts: Vec<Restart>,
    known_restarts: Vec<Restart>,
}

#[derive(Debug, Default)]
struct Progress {
    messages: u64,
    /// Of the last training step.
    time_ms: i64,
    /// How often a restart was no later in time. Messages from before and after are never repeats of each other.
    clock_resets: u64,
    iteration: Option<i64>,
    /// Of the last message, unless that was a repeat.
    fingerprint: Option<u64>,
    /// Where the current process introduced itself, until it takes a step.
    introduced_at: Option<u64>,
    /// How many of the known restarts lie behind.
    passed: usize,
}

#[derive(Clone, Copy, Debug)]
struct Restart {
    /// The number of the attempt's first message among its worker's.
    message: u64,
    iteration: i64,
    /// The least iteration of this restart and all later ones.
    cut: i64,
}

impl Attempts {
    /// Takes the next message.
    pub fn place(&mut self, message: &MessageView<'_>) -> Position {
        let origin = message.origin();
        let worker = self.worker(origin);
        let Some(track) = self.workers.get_mut(worker) else { return Position::default() };
        let fingerprint = track.fingerprint(message);
        // Without a time, equal neighbours may be separate reports.
        let is_twin = origin.timestamp_ms == 0 && track.now.fingerprint.take() == Some(fingerprint);
        if !remember(&mut self.recent, fingerprint) && !is_twin {
            let attempt = track.restarts.len().max(track.now.passed) as u32;
            return Position { worker, attempt, standing: Standing::Repeated, ..Position::default() };
        }
        track.now.fingerprint = Some(fingerprint);
        let restart = track.advance(message);
        // After a restart that is not later in time, the same bytes may well be a new step.
        if restart.is_some() && origin.timestamp_ms <= track.now.time_ms {
            track.now.clock_resets += 1;
            let fingerprint = track.fingerprint(message);
            remember(&mut self.recent, *track.now.fingerprint.insert(fingerprint));
        }
        if message.training_iteration().is_some() {
            track.now.time_ms = origin.timestamp_ms;
        }
        let is_news = track.restarts.len() > track.known_restarts.len();
        self.is_outdated |= is_news;

        let begins =
            track.known_restarts.get(track.now.passed).filter(|next| next.message < track.now.messages);
        track.now.passed += usize::from(begins.is_some());
        let cut = track.known_restarts.get(track.now.passed).map(|next| next.cut);
        let is_abandoned = cut.zip(message.iteration()).is_some_and(|(cut, iteration)| iteration >= cut);
        Position {
            worker,
            attempt: track.restarts.len().max(track.now.passed) as u32,
            standing: if is_abandoned { Standing::Abandoned } else { Standing::Surviving },
            restart: begins.map(|restart| restart.iteration).or(restart.filter(|_| is_news)),
            parts: [None; 3],
        }
    }

    /// Whether it has met a restart that it did not know of, so that it may have called abandoned
    /// messages surviving.
    pub fn is_outdated(&self) -> bool {
        self.is_outdated
    }

    /// Prepares for the same messages again, now knowing which of them will be abandoned.
    pub fn rewind(&mut self) {
        for track in &mut self.workers {
            (track.known_restarts, track.now) = (std::mem::take(&mut track.restarts), Progress::default());
            let mut cut = i64::MAX;
            for restart in track.known_restarts.iter_mut().rev() {
                cut = cut.min(restart.iteration);
                restart.cut = cut;
            }
        }
        self.recent.iter_mut().for_each(HashSet::clear);
        self.is_outdated = false;
    }

    /// As it was when it was last rewound.
    pub(super) fn as_rewound(&self) -> Self {
        let rewound = |track: &Track| Track {
            session_id: track.session_id.clone(),
            worker_id: track.worker_id.clone(),
            known_restarts: track.known_restarts.clone(),
            ..Track::default()
        };
        Self {
            workers: self.workers.iter().map(rewound).collect(),
            by_ids: self.by_ids.clone(),
            ..Self::default()
        }
    }

    #[inline]
    fn worker(&mut self, Origin { session_id, worker_id, .. }: Origin<'_>) -> usize {
        let is_at = |workers: &[Track], index: usize| {
            workers
                .get(index)
                .is_some_and(|track| track.session_id == session_id && track.worker_id == worker_id)
        };
        if let Some(latest) = self.latest.filter(|&latest| is_at(&self.workers, latest)) {
            return latest;
        }
        let mut key = self.by_ids.hasher().hash_one((session_id, worker_id));
        loop {
            let index = *self.by_ids.entry(key).or_insert(self.workers.len());
            if index == self.workers.len() {
                self.workers.push(Track {
                    session_id: session_id.into(),
                    worker_id: worker_id.into(),
                    ..Track::default()
                });
            }
            if is_at(&self.workers, index) {
                return *self.latest.insert(index);
            }
            key = key.wrapping_add(1);
        }
    }
}

/// Whether the fingerprint is new.
#[inline]
fn remember([newer, older]: &mut [HashSet<u64>; 2], fingerprint: u64) -> bool {
    if newer.len() >= REMEMBERED {
        std::mem::swap(newer, older);
        newer.clear();
    }
    !older.contains(&fingerprint) && newer.insert(fingerprint)
}

impl Track {
    #[inline]
    fn fingerprint(&self, message: &MessageView<'_>) -> u64 {
        FixedState::with_seed(self.now.clock_resets).hash_one(message.as_bytes())
    }

    /// Gives the iteration if the message goes back to it.
    #[inline]
    fn advance(&mut self, message: &MessageView<'_>) -> Option<i64> {
        let now = &mut self.now;
        let number = now.messages;
        now.messages += 1;
        let (iteration, reached) = match message {
            // Its step is still to come, and may be reported.
            MessageView::RunStart(start) => (start.iteration(), start.iteration().saturating_sub(1)),
            MessageView::StaticInfo(_) => {
                now.introduced_at = Some(number);
                return None;
            }
            other => other.training_iteration().map(|iteration| (iteration, iteration))?,
        };
        // What a process records before its first step belongs to its own attempt.
        let first = now.introduced_at.take().unwrap_or(number);
        now.iteration.replace(reached).filter(|&last| reached < last)?;
        self.restarts.push(Restart { message: first, iteration, cut: iteration });
        Some(iteration)
    }
}
