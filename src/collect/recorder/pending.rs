//! What a recorder has been told and has not yet written. It keeps its allocations.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use super::schedule::Due;
use super::tensors::Gathered;
use super::{NS_PER_MS, whole_ms};
use crate::StepReport;
use crate::collect::Summary;
use crate::collect::clock::nanoseconds;
use crate::report::Gc;

/// The most garbage collectors in a report. A JVM has two or three. Further ones are added to the last.
const MAX_COLLECTORS: usize = 8;

#[derive(Default)]
pub struct Pending {
    /// Its ids, memory and collectors carry over from step to step.
    pub step: StepReport,
    pub due: Due,
    pub is_open: bool,
    /// When the step first ended.
    pub ended_ns: Option<u64>,
    pub is_reported: bool,
    /// What a step gets beyond its report.
    addition: StepReport,
    /// Hashes of the names of the figures that are not finite, in this step and in the one before.
    faults: Vec<u64>,
    earlier_faults: Vec<u64>,
    pub batch_size: Option<u64>,
    pub collection_ns: u64,
    pub tensors: Gathered,
    pub scratch: Summary,
    /// The collectors' times and the loading times add up over the steps between two reports.
    gc_ns: [u64; MAX_COLLECTORS],
    loading_ns: u64,
    loading_steps: u64,
}

impl Pending {
    pub fn new(step: StepReport) -> Self {
        let mut addition = StepReport::default();
        addition.set_origin(step.origin());
        Self { step, addition, ..Self::default() }
    }

    #[inline]
    pub fn begin(&mut self, iteration: i64, due: Due) {
        self.due = due;
        self.ended_ns = None;
        self.batch_size = None;
        self.collection_ns = 0;
        self.is_reported = false;
        std::mem::swap(&mut self.faults, &mut self.earlier_faults);
        self.faults.clear();
        self.step.iteration = iteration;
        self.step.score = None;
        self.step.epoch = None;
        self.step.scalars.clear();
        self.tensors.clear();
    }

    /// Notes that the scalar `name`, or the score for `None`, is not finite. Returns whether it was also not
    /// finite in the previous step.
    #[cold]
    pub fn note_fault(&mut self, name: Option<&str>) -> bool {
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        self.faults.push(hasher.finish());
        self.earlier_faults.contains(&hasher.finish())
    }

    pub fn has_new_fault(&self) -> bool {
        self.faults.iter().any(|fault| !self.earlier_faults.contains(fault))
    }

    pub fn add_loading(&mut self, time: Duration) {
        self.loading_ns = self.loading_ns.saturating_add(nanoseconds(time));
        self.loading_steps += 1;
    }

    pub fn add_gc(&mut self, name: &str, count: u32, time: Duration) {
        let all = &mut self.step.gc;
        let index = all.iter().position(|gc| gc.name == name).unwrap_or(all.len()).min(MAX_COLLECTORS - 1);
        all.extend((index == all.len()).then(|| Gc { name: name.into(), ..Gc::default() }));
        if let Some((gc, ns)) = all.get_mut(index).zip(self.gc_ns.get_mut(index)) {
            *ns = ns.saturating_add(nanoseconds(time));
            gc.count = gc.count.saturating_add_unsigned(count);
            gc.time_ms = whole_ms(*ns);
        }
    }

    /// Fills in the tensors and what has added up.
    #[inline]
    pub fn complete(&mut self) {
        self.step.collection_ms = Some(whole_ms(self.collection_ns));
        self.step.data_loading_ns = self.loading_ns.checked_div(self.loading_steps);
        self.tensors.add_to(&mut self.step, self.due);
    }

    /// Moves what has not been written into a message of its own, unless that is nothing.
    pub fn take_addition(&mut self, with_tensors: bool) -> Option<&mut StepReport> {
        let Self { step, addition, .. } = self;
        addition.iteration = step.iteration;
        addition.score = step.score.take();
        addition.epoch = step.epoch.take();
        std::mem::swap(&mut addition.scalars, &mut step.scalars);
        step.scalars.clear();
        addition.tensors.clear();
        addition.norms.clear();
        addition.learning_rates.clear();
        if with_tensors {
            self.tensors.add_to(addition, self.due);
            self.tensors.clear();
        }
        let has_figures =
            addition.score.is_some() || addition.epoch.is_some() || !addition.scalars.is_empty();
        (has_figures || !addition.tensors.is_empty() || !addition.learning_rates.is_empty())
            .then_some(addition)
    }

    #[inline]
    pub fn reported(&mut self) {
        self.is_reported = true;
        self.step.score = None;
        self.step.epoch = None;
        self.step.scalars.clear();
        self.tensors.clear();
        self.loading_ns = 0;
        self.loading_steps = 0;
        self.step.tensors.clear();
        self.step.learning_rates.clear();
        // A report holds whole milliseconds, so the fraction waits for the next.
        for (gc, ns) in self.step.gc.iter_mut().zip(&mut self.gc_ns) {
            gc.count = 0;
            gc.time_ms = 0;
            *ns %= NS_PER_MS;
        }
    }
}
