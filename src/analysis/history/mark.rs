//! The few facts about a message that decide its place in history.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use zerocopy::{Immutable, IntoBytes, TryFromBytes};

use crate::MessageView;
use crate::report::Origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Immutable, IntoBytes, TryFromBytes)]
#[repr(u32)]
pub enum Role {
    StorageMetadata,
    StaticInfo,
    Start,
    Training,
    /// Anything else that belongs to an iteration.
    Figures,
    Foreign,
}

#[derive(Clone, Copy, Debug, Immutable, IntoBytes, TryFromBytes)]
#[repr(C)]
pub struct Mark {
    pub time: i64,
    pub iteration: i64,
    /// The sequence number if it [has one](Self::is_numbered), or else a hash of the bytes.
    pub number: u64,
    pub worker: u32,
    /// Counted from 1, and 0 without a writer.
    pub writer: u32,
    /// Counted from 1, and 0 without an epoch.
    pub epoch: u32,
    pub role: Role,
}

impl Mark {
    pub const FOREIGN: Self =
        Self { time: 0, iteration: 0, number: 0, worker: u32::MAX, writer: 0, epoch: 0, role: Role::Foreign };

    /// These are repeated unchanged in each new file and on each new connection.
    #[inline]
    pub fn is_introduction(&self) -> bool {
        matches!(self.role, Role::StorageMetadata | Role::StaticInfo)
    }

    #[inline]
    pub fn is_numbered(&self) -> bool {
        self.writer > 0 && !self.is_introduction()
    }
}

#[inline]
pub fn hash(bytes: &[u8]) -> u64 {
    FixedState::default().hash_one(bytes)
}

/// Numbers the workers and the writers in the order that they appear.
#[derive(Clone, Debug, Default)]
pub struct Marker {
    workers: Vec<(Box<str>, Box<str>)>,
    by_hash: HashMap<u64, u32>,
    writers: HashMap<(u32, u64), u32>,
    /// By writer, as its start has stated it.
    not_before: HashMap<u32, i64>,
    /// The worker of the last message, and the last writer that was looked up.
    latest: u32,
    latest_writer: Option<((u32, u64), u32)>,
}

impl Marker {
    #[inline(always)]
    pub fn mark(&mut self, message: &MessageView<'_>) -> Mark {
        // Nearly every message is a recorder's step.
        let MessageView::Step(step) = message else { return self.mark_any(message) };
        let Some((id, number)) = step.writer().zip(step.sequence()) else { return self.mark_any(message) };
        let worker = self.worker(step.origin());
        let is_training = step.is_training_step();
        Mark {
            time: step.origin().timestamp_ms,
            iteration: step.iteration(),
            number,
            worker,
            writer: self.writer((worker, id)),
            epoch: step.epoch().filter(|_| is_training).map_or(0, |epoch| epoch.saturating_add(1)),
            role: if is_training { Role::Training } else { Role::Figures },
        }
    }

    #[inline(never)]
    fn mark_any(&mut self, message: &MessageView<'_>) -> Mark {
        let origin = message.origin();
        let (worker, numbering) = (self.worker(origin), message.numbering());
        let (role, id, epoch) = match message {
            MessageView::StorageMetadata(_) => (Role::StorageMetadata, None, None),
            MessageView::StaticInfo(info) => (Role::StaticInfo, info.writer(), None),
            MessageView::RunStart(start) => (Role::Start, None, start.epoch()),
            MessageView::Step(step) if step.is_training_step() => (Role::Training, None, step.epoch()),
            MessageView::Update(_) => (Role::Training, None, None),
            _ => (Role::Figures, None, None),
        };
        let writer = id.or(numbering.map(|(id, _)| id)).map_or(0, |id| self.writer((worker, id)));
        if let MessageView::RunStart(start) = message {
            self.not_before.extend(start.not_before_ms().filter(|_| writer > 0).map(|time| (writer, time)));
        }
        Mark {
            time: origin.timestamp_ms,
            iteration: message.iteration().unwrap_or(0),
            number: numbering.map_or_else(|| hash(message.as_bytes()), |(_, sequence)| sequence),
            worker,
            writer,
            epoch: epoch.map_or(0, |epoch| epoch.saturating_add(1)),
            role,
        }
    }

    /// The earliest time that the writer's messages are sorted by, whatever its clock said.
    pub fn not_before(&self, writer: u32) -> i64 {
        self.not_before.get(&writer).copied().unwrap_or(i64::MIN)
    }

    #[inline(always)]
    fn writer(&mut self, key: (u32, u64)) -> u32 {
        if let Some((_, number)) = self.latest_writer.filter(|(latest, _)| *latest == key) {
            return number;
        }
        let next = self.writers.len() as u32 + 1;
        self.latest_writer.insert((key, *self.writers.entry(key).or_insert(next))).1
    }

    #[inline(always)]
    fn worker(&mut self, origin: Origin<'_>) -> u32 {
        if self.is_latest(origin) { self.latest } else { self.look_up(origin) }
    }

    #[inline(always)]
    fn is_latest(&self, origin: Origin<'_>) -> bool {
        let Some((session_id, worker_id)) = self.workers.get(self.latest as usize) else { return false };
        **session_id == *origin.session_id && **worker_id == *origin.worker_id
    }

    #[inline(never)]
    fn look_up(&mut self, origin @ Origin { session_id, worker_id, .. }: Origin<'_>) -> u32 {
        // A map keyed by the ids would need owned copies of them for each lookup.
        let mut key = self.by_hash.hasher().hash_one((session_id, worker_id));
        loop {
            self.latest = *self.by_hash.entry(key).or_insert(self.workers.len() as u32);
            if self.latest as usize == self.workers.len() {
                self.workers.push((session_id.into(), worker_id.into()));
            }
            if self.is_latest(origin) {
                return self.latest;
            }
            key = key.wrapping_add(1);
        }
    }
}

/// State for each worker or writer, by its number.
#[derive(Clone, Debug, Default)]
pub struct ByNumber<T>(pub Vec<T>);

impl<T: Default> ByNumber<T> {
    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "it has just been made long enough")]
    pub fn at(&mut self, number: u32) -> &mut T {
        let index = number as usize;
        if index < self.0.len() {
            return &mut self.0[index];
        }
        self.grow(index + 1);
        &mut self.0[index]
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.0.resize_with(len, T::default);
    }
}
