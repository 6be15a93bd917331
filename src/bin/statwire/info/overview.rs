//! What `info` gathers about a whole input, in bounded memory. The fields are its JSON keys.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::Result;
use serde::Serialize;
use statwire::io::{Content, Event, Frame};
use statwire::report::Kind;

use super::worker::{Worker, clipped};
use crate::source::Consumer;

const MAX_WORKERS: usize = 10_000;
const MAX_LISTED_DAMAGE: usize = 100;

#[derive(Default, Serialize)]
pub struct Overview {
    #[serde(skip)]
    pub content: Option<Content>,
    format: String,
    pub reports: u64,
    kinds: BTreeMap<Kind, u64>,
    pub damaged_ranges: u64,
    pub damaged_bytes: u64,
    /// The first of them.
    damage: Vec<Damage>,
    pub cut_off: Option<Range<u64>>,
    pub foreign: u64,
    pub filtered_out: u64,
    /// In the order that they first appear.
    pub workers: Vec<Worker>,
    /// The reports of workers beyond the limit.
    pub unlisted_reports: u64,
    #[serde(skip)]
    positions: HashMap<String, HashMap<String, usize>>,
    #[serde(skip)]
    latest: usize,
}

#[derive(Serialize)]
struct Damage {
    start: u64,
    end: u64,
    cause: String,
}

impl Overview {
    pub fn new(content: Option<Content>) -> Self {
        let format = match content {
            None => "empty".into(),
            Some(Content::Framed(framing)) => framing.to_string(),
            Some(_) => "dl4j_store".into(),
        };
        Self { content, format, ..Self::default() }
    }

    fn worker(&mut self, session: &str, worker: &str) -> Option<&mut Worker> {
        let is_latest = self
            .workers
            .get(self.latest)
            .is_some_and(|it| it.session_id == session && it.worker_id == worker);
        if !is_latest {
            self.latest = match self.positions.get(session).and_then(|workers| workers.get(worker)) {
                Some(&position) => position,
                None if self.workers.len() == MAX_WORKERS => return None,
                None => {
                    self.positions
                        .entry(session.into())
                        .or_default()
                        .insert(worker.into(), self.workers.len());
                    self.workers.push(Worker::new(session, worker));
                    self.workers.len() - 1
                }
            };
        }
        self.workers.get_mut(self.latest)
    }
}

impl Consumer for Overview {
    fn message(&mut self, frame: Frame<'_>) -> Result<()> {
        self.reports += 1;
        *self.kinds.entry(frame.view.kind()).or_default() += 1;
        let origin = frame.view.origin();
        match self.worker(clipped(origin.session_id), clipped(origin.worker_id)) {
            Some(worker) => worker.add(&frame.view),
            None => self.unlisted_reports += 1,
        }
        Ok(())
    }

    fn skipped(&mut self, event: &Event<'_>) {
        match event {
            Event::Damaged(damage) => {
                let Range { start, end } = damage.range;
                self.damaged_ranges += 1;
                self.damaged_bytes += end - start;
                if self.damage.len() < MAX_LISTED_DAMAGE {
                    self.damage.push(Damage { start, end, cause: damage.cause.to_string() });
                }
            }
            Event::CutOff(range) => self.cut_off = Some(range.clone()),
            _ => self.foreign += 1,
        }
    }
}
