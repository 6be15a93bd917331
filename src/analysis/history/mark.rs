//! The few facts about a message that decide its place in history.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use zerocopy::{Immutable, IntoBytes, TryFromBytes};

use crate::report::Origin;
use crate::{MessageView, StepView};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Immutable, IntoBytes, TryFromBytes)]
#[repr(u32)]
pub enum Role {
    StorageMetadata,
    StaticInfo,
    Start,
    /// A pass of a recorder's loop, and the same in DL4J's layout or in an older format.
    Step,
    Update,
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
    pub session: u32,
    pub worker: u32,
    /// Counted from 1, and 0 without a writer.
    pub writer: u32,
    /// Counted from 1, and 0 without an epoch.
    pub epoch: u32,
    /// For a step: [`SCORE`], or else a hash of the set of its figures' names.
    pub figure: u32,
    pub role: Role,
}

pub const SCORE: u32 = u32::MAX;

/// What a worker's id and its static info say about its place among the others.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Membership {
    #[default]
    Process,
    Rank,
    /// A forked process, or a thread of DL4J. Several take turns within one job.
    Helper,
}

impl Mark {
    pub const FOREIGN: Self = Self {
        time: 0,
        iteration: 0,
        number: 0,
        session: 0,
        worker: u32::MAX,
        writer: 0,
        epoch: 0,
        figure: 0,
        role: Role::Foreign,
    };

    /// It is the same for two messages only if one repeats the other.
    pub fn identity(&self) -> (u32, u32, bool, u64) {
        (self.worker, self.writer, self.is_numbered(), self.number)
    }

    #[inline]
    pub fn is_step(&self) -> bool {
        matches!(self.role, Role::Step | Role::Update)
    }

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

/// Numbers the sessions, the workers and the writers in the order that they appear.
#[derive(Clone, Debug, Default)]
pub struct Marker {
    workers: Vec<Worker>,
    /// Each session's number, and those of its workers.
    sessions: HashMap<Box<str>, (u32, Numbers)>,
    writers: HashMap<(u32, u64), u32>,
    /// By writer, as its start has stated it.
    not_before: HashMap<u32, i64>,
    /// The worker of the last message, and the last writer that was looked up.
    latest: u32,
    latest_writer: Option<((u32, u64), u32)>,
}

type Numbers = HashMap<Box<str>, u32>;

#[derive(Clone, Debug)]
struct Worker {
    ids: [Box<str>; 2],
    session: u32,
    membership: Membership,
}

impl Marker {
    #[inline(always)]
    pub fn mark(&mut self, message: &MessageView<'_>) -> Mark {
        // Nearly every message is a recorder's step.
        let MessageView::Step(step) = message else { return self.mark_any(message) };
        let Some((id, number)) = step.writer().zip(step.sequence()) else { return self.mark_any(message) };
        let worker = self.worker(step.origin());
        let (role, epoch, figure) = describe(step);
        Mark {
            time: step.origin().timestamp_ms,
            iteration: step.iteration(),
            number,
            session: self.session(worker),
            worker,
            writer: self.writer((worker, id)),
            epoch: epoch.map_or(0, |epoch| epoch.saturating_add(1)),
            figure,
            role,
        }
    }

    #[inline(never)]
    fn mark_any(&mut self, message: &MessageView<'_>) -> Mark {
        let worker = self.worker(message.origin());
        let numbering = message.numbering();
        let mut id = numbering.map(|(id, _)| id);
        let mut not_before = None;
        let (role, epoch, figure) = match message {
            MessageView::StorageMetadata(_) => (Role::StorageMetadata, None, 0),
            MessageView::StaticInfo(info) => {
                id = info.writer();
                if let Some(worker) = self.workers.get_mut(worker as usize).filter(|_| info.is_of_jvm()) {
                    worker.membership = Membership::Helper;
                }
                (Role::StaticInfo, None, 0)
            }
            MessageView::RunStart(start) => {
                not_before = start.not_before_ms();
                (Role::Start, start.epoch(), 0)
            }
            MessageView::Step(step) => describe(step),
            MessageView::Update(update) => (Role::Update, None, update.score().map_or(0, |_| SCORE)),
            MessageView::Metrics(metrics) => (Role::Figures, metrics.epoch(), 0),
            _ => (Role::Figures, None, 0),
        };
        let writer = id.map_or(0, |id| self.writer((worker, id)));
        self.not_before.extend(not_before.map(|time| (writer, time)));
        Mark {
            time: message.origin().timestamp_ms.max(not_before.unwrap_or(i64::MIN)),
            iteration: message.iteration().unwrap_or(0),
            number: numbering.map_or_else(|| hash(message.as_bytes()), |(_, sequence)| sequence),
            session: self.session(worker),
            worker,
            writer,
            epoch: epoch.map_or(0, |epoch| epoch.saturating_add(1)),
            figure,
            role,
        }
    }

    /// The earliest time that the writer's messages are sorted by, whatever its clock said.
    pub fn not_before(&self, writer: u32) -> Option<i64> {
        self.not_before.get(&writer).copied()
    }

    #[inline]
    pub fn session(&self, worker: u32) -> u32 {
        self.workers.get(worker as usize).map_or(0, |it| it.session)
    }

    pub fn membership(&self, worker: u32) -> Membership {
        // Without a rank 0, a number is something else, such as the id of a job.
        let has_ranks =
            |it: &Worker| self.sessions.get(&it.ids[0]).is_some_and(|(_, all)| all.contains_key("0"));
        let worker =
            self.workers.get(worker as usize).filter(|it| it.membership != Membership::Rank || has_ranks(it));
        worker.map(|it| it.membership).unwrap_or_default()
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
        let is_it = |[session, worker]: &[Box<str>; 2]| {
            **session == *origin.session_id && **worker == *origin.worker_id
        };
        if !self.workers.get(self.latest as usize).is_some_and(|it| is_it(&it.ids)) {
            self.latest = self.look_up(origin);
        }
        self.latest
    }

    #[inline(never)]
    fn look_up(&mut self, Origin { session_id, worker_id, .. }: Origin<'_>) -> u32 {
        if let Some(&number) = self.sessions.get(session_id).and_then(|(_, workers)| workers.get(worker_id)) {
            return number;
        }
        let next = self.sessions.len() as u32;
        let (session, workers) = self.sessions.entry(session_id.into()).or_insert((next, HashMap::default()));
        let membership = match worker_id.rsplit_once('.') {
            Some((parent, pid)) if pid.parse::<u32>().is_ok() && workers.contains_key(parent) => {
                Membership::Helper
            }
            _ if worker_id.parse::<u32>().is_ok() => Membership::Rank,
            _ => Membership::Process,
        };
        let number = self.workers.len() as u32;
        workers.insert(worker_id.into(), number);
        self.workers.push(Worker {
            ids: [session_id.into(), worker_id.into()],
            session: *session,
            membership,
        });
        number
    }
}

/// The role, the epoch and the figure.
#[inline(always)]
fn describe(step: &StepView<'_>) -> (Role, Option<u32>, u32) {
    if step.score().is_some() {
        (Role::Step, step.epoch(), SCORE)
    } else if step.is_training_step() {
        (
            Role::Step,
            step.epoch(),
            step.scalars().fold(0, |set, (name, _)| set ^ hash(name.as_bytes()) as u32 >> 1),
        )
    } else {
        (Role::Figures, None, 0)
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
