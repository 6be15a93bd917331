//! Gives each message its launch, and its position by what an earlier pass has learnt of that launch.

use std::sync::Arc;

use foldhash::HashMap;

use super::clock::Time;
use super::launch::{Launch, Stamp};
use super::mark::{ByNumber, Mark, Marker, Role};
use super::takeover::{Fate, fates};
use super::{Position, Standing};

/// The worker and the writer of a launch. Without a writer, the third counts the worker's launches.
type Key = (u32, u32, u32);

/// That a message is abandoned shows only later, so it takes [a second pass](Self::again) to be told so.
#[derive(Debug, Default)]
pub struct Launches {
    all: Vec<Reading>,
    of_writer: ByNumber<Option<usize>>,
    workers: ByNumber<Track>,
    /// The fate of each launch in the pass before, and how many messages it had there.
    known: Arc<HashMap<Key, (Fate, u64)>>,
    placed: u64,
    /// Whether it has met a restart that it did not know of.
    has_news: bool,
    pub is_complete: bool,
}

#[derive(Debug)]
struct Reading {
    key: Key,
    launch: Launch,
    fate: Fate,
    known_messages: u64,
    /// How many of the fate's cuts lie behind.
    passed: usize,
}

#[derive(Clone, Debug, Default)]
struct Track {
    attempt: u32,
    first_attempt: u32,
    /// Its latest launch without a writer, and its latest that has taken over.
    anonymous: Option<usize>,
    trainer: Option<usize>,
}

impl Launches {
    /// For the same messages again, now knowing what became of each launch.
    pub fn again(&self, marker: &Marker) -> Self {
        let known = |(it, fate): (&Reading, Fate)| (it.key, (fate, it.launch.messages));
        let known = if self.is_complete {
            Arc::new(self.fates(marker).map(known).collect())
        } else {
            self.known.clone()
        };
        // A worker's storage metadata comes before its launch, and belongs to the same attempt.
        let mut firsts = ByNumber::<Option<u32>>::default();
        for (&(worker, ..), (fate, _)) in known.iter() {
            let first = firsts.at(worker);
            *first = Some(first.unwrap_or(u32::MAX).min(fate.attempt));
        }
        let track = |first: &Option<u32>| Track { first_attempt: first.unwrap_or(0), ..Track::default() };
        Self { workers: ByNumber(firsts.0.iter().map(track).collect()), known, ..Self::default() }
    }

    /// Whether the positions that it has given are wrong after all.
    pub fn is_outdated(&self, marker: &Marker) -> bool {
        self.has_news || self.fates(marker).any(|(it, fate)| it.fate != fate)
    }

    fn fates(&self, marker: &Marker) -> impl Iterator<Item = (&Reading, Fate)> {
        let session = |it: &Reading| marker.session(it.launch.worker);
        let mut all = Vec::from_iter(&self.all);
        all.sort_by_key(|it| (session(it), it.launch.started));
        let runs = all.chunk_by(|a, b| session(a) == session(b));
        let fates = Vec::from_iter(runs.flat_map(|run| fates(run.iter().map(|it| &it.launch), marker)));
        all.into_iter().zip(fates)
    }

    /// The position of a message that belongs to no launch, or has come before.
    pub fn outside(&mut self, mark: &Mark, standing: Standing) -> Position {
        let Track { attempt, first_attempt, .. } = *self.workers.at(mark.worker);
        Position {
            worker: mark.worker as usize,
            attempt: attempt.max(first_attempt),
            standing,
            ..Position::default()
        }
    }

    /// Takes the next message, with the time that it is ordered by.
    #[inline(always)]
    pub fn place(&mut self, mark: &Mark, time: Time) -> Position {
        self.placed += 1;
        let stamp = (time, self.placed);
        let index = self.of_writer.at(mark.writer).or_else(|| self.look_up(mark, stamp));
        let Some((index, it)) = index.and_then(|index| Some((index, self.all.get_mut(index)?))) else {
            return self.outside(mark, Standing::Surviving);
        };
        let (number, restarts) = (it.launch.messages, it.launch.restarts);
        let is_abandoned = it.passed < it.fate.cuts.len() && it.abandons(mark);
        let takeover = it.launch.add(mark, stamp);
        let mut position = Position {
            worker: mark.worker as usize,
            standing: if is_abandoned { Standing::Abandoned } else { Standing::Surviving },
            restart: if number == 0 {
                it.fate.restart
            } else {
                takeover.filter(|_| it.launch.restarts > restarts)
            },
            successors: it.fate.successors,
            is_evaluation: it.fate.is_evaluation,
            ..Position::default()
        };
        let track = self.workers.at(mark.worker);
        track.attempt = track.attempt.max(it.fate.attempt.saturating_add(it.launch.restarts));
        if let Some(iteration) = takeover {
            let (is_new, epoch) = (number >= it.known_messages, it.launch.first_epoch);
            // What is appended to a followed input cannot wait for the next pass.
            let before = track
                .trainer
                .replace(index)
                .filter(|&before| before != index && is_new && it.fate.restart.is_none());
            let before = before.and_then(|before| self.all.get(before)).map(|it| &it.launch);
            if before.is_some_and(|it| it.counter >= takeover && (it.epoch == 0 || epoch <= it.epoch)) {
                track.attempt = track.attempt.saturating_add(1);
                position.restart = Some(iteration);
            }
            position.is_news = is_new && position.restart.is_some();
            self.has_news |= position.is_news;
        }
        Position { attempt: track.attempt, ..position }
    }

    /// Without a writer, a launch begins with static info, or with a return that may turn out to be a new epoch.
    #[inline(never)]
    fn look_up(&mut self, mark: &Mark, stamp: Stamp) -> Option<usize> {
        let slot = if mark.writer > 0 {
            self.of_writer.at(mark.writer)
        } else {
            &mut self.workers.at(mark.worker).anonymous
        };
        let current = slot.and_then(|index| self.all.get(index));
        let has_ended = |it: &Reading| match mark.role {
            Role::StaticInfo => it.launch.counter.is_some(),
            Role::Start => it.launch.epoch > 0,
            Role::Update => it.launch.epoch > 0 && it.launch.counter > Some(mark.iteration),
            _ => false,
        };
        if mark.role == Role::StorageMetadata || current.is_some_and(|it| !has_ended(it)) {
            return slot.filter(|_| mark.role != Role::StorageMetadata);
        }
        let key = (mark.worker, mark.writer, current.map_or(0, |it| it.key.2.wrapping_add(1)));
        let (fate, known_messages) = self.known.get(&key).cloned().unwrap_or_default();
        *slot = Some(self.all.len());
        self.all.push(Reading { key, launch: Launch::new(mark, stamp), fate, known_messages, passed: 0 });
        *slot
    }
}

impl Reading {
    fn abandons(&mut self, mark: &Mark) -> bool {
        let Launch { messages, counter, has_score, .. } = self.launch;
        while self.fate.cuts.get(self.passed).is_some_and(|cut| cut.until <= messages) {
            self.passed += 1;
        }
        let Some(cut) = self.fate.cuts.get(self.passed).filter(|cut| cut.since <= messages) else {
            return false;
        };
        // A figure that was ahead of the training's counter is numbered by another one.
        let is_ahead =
            mark.role == Role::Figures && mark.writer > 0 && has_score && counter < Some(cut.iteration);
        !mark.is_introduction() && !is_ahead && mark.iteration >= cut.iteration
    }
}
