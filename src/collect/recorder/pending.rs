//! What a recorder has been told and has not yet written. It keeps its allocations.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use super::schedule::Due;
use super::tensors::Tensors;
use super::{NS_PER_MS, whole_ms};
use crate::collect::Summary;
use crate::collect::clock::nanoseconds;
use crate::report::{Gc, Metrics, NonFinite, Origin, Scalar, Tensor};
use crate::wire::reuse::set_text;

/// The most garbage collectors in a report. A JVM has two or three. Further ones are added to the last.
const MAX_COLLECTORS: usize = 8;

#[derive(Default)]
pub struct Pending {
    pub iteration: i32,
    pub due: Due,
    /// When the step ended, until it is reported.
    pub ended_ns: Option<u64>,
    /// Hashes of the names of the figures that are not finite, in this step and in the one before.
    faults: Vec<u64>,
    earlier_faults: Vec<u64>,
    pub score: Option<f64>,
    pub batch_size: u64,
    pub collection_ns: u64,
    pub tensors: Tensors,
    pub scratch: Summary,
    pub metrics: Metrics,
    spare_scalars: Vec<Scalar>,
    spare_non_finite: Vec<NonFinite>,
    /// The collectors and the loading times add up over the steps between two reports.
    collectors: Vec<Collector>,
    loading_ns: u64,
    loading_steps: u64,
}

/// What a garbage collector has done since the last report.
struct Collector {
    name: String,
    count: u32,
    time_ns: u64,
}

impl Pending {
    pub fn begin(&mut self, iteration: i32, due: Due) {
        (self.due, self.ended_ns) = (due, None);
        std::mem::swap(&mut self.faults, &mut self.earlier_faults);
        self.faults.clear();
        (self.iteration, self.score, self.batch_size, self.collection_ns) = (iteration, None, 0, 0);
        self.tensors.clear();
        self.metrics.epoch = None;
        // Reversed, so that `pop` gives each name the string that it had last time, which has room for it.
        self.spare_scalars.extend(self.metrics.scalars.drain(..).rev());
        self.spare_non_finite.extend(self.metrics.non_finite.drain(..).rev());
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

    pub fn must_be_reported(&self) -> bool {
        self.due.scalars || self.tensors.is_due || !self.metrics.non_finite.is_empty()
    }

    pub fn scalar(&mut self, name: &str, value: f64) {
        let mut scalar = self.spare_scalars.pop().unwrap_or_default();
        set_text(&mut scalar.name, name);
        scalar.value = value;
        self.metrics.scalars.push(scalar);
    }

    pub fn non_finite(&mut self, tensor: Tensor, name: &str, nan: u64, infinite: u64) {
        if nan == 0 && infinite == 0 {
            return;
        }
        let entries = &mut self.metrics.non_finite;
        let index = self.tensors.non_finite_index(tensor, name, entries.len());
        if let Some(entry) = entries.get_mut(index) {
            (entry.nan, entry.infinite) =
                (entry.nan.saturating_add(nan), entry.infinite.saturating_add(infinite));
        } else {
            let mut entry = self.spare_non_finite.pop().unwrap_or_default();
            set_text(&mut entry.name, name);
            (entry.tensor, entry.nan, entry.infinite) = (tensor, nan, infinite);
            entries.push(entry);
        }
    }

    pub fn add_loading(&mut self, time: Duration) {
        self.loading_ns = self.loading_ns.saturating_add(nanoseconds(time));
        self.loading_steps += 1;
    }

    pub fn add_gc(&mut self, name: &str, count: u32, time: Duration) {
        let (collectors, time_ns) = (&mut self.collectors, nanoseconds(time));
        let index = collectors.iter().position(|gc| gc.name == name).unwrap_or(collectors.len());
        match collectors.get_mut(index.min(MAX_COLLECTORS - 1)) {
            Some(gc) => {
                gc.count = gc.count.saturating_add(count);
                gc.time_ns = gc.time_ns.saturating_add(time_ns);
            }
            None => collectors.push(Collector { name: name.into(), count, time_ns }),
        }
    }

    /// The collectors, and how many of the array's entries they fill.
    pub fn gc(&self) -> ([Gc<&str>; MAX_COLLECTORS], usize) {
        let mut borrowed = [Gc::default(); MAX_COLLECTORS];
        for (place, gc) in borrowed.iter_mut().zip(&self.collectors) {
            let count = gc.count.try_into().unwrap_or(i32::MAX);
            *place = Gc { name: gc.name.as_str(), count, time_ms: whole_ms(gc.time_ns) };
        }
        (borrowed, self.collectors.len())
    }

    /// The `metrics` message that follows the update, if there is anything to put in it.
    pub fn metrics(&mut self, origin: Origin<'_>) -> Option<&mut Metrics> {
        let metrics = &mut self.metrics;
        metrics.data_loading_ns = self.loading_ns.checked_div(self.loading_steps);
        let has_figures = metrics.epoch.is_some() || metrics.data_loading_ns.is_some();
        (has_figures || !metrics.scalars.is_empty() || !metrics.non_finite.is_empty()).then(|| {
            metrics.set_origin(origin);
            metrics.iteration = self.iteration.into();
            metrics
        })
    }

    pub fn reported(&mut self) {
        (self.loading_ns, self.loading_steps) = (0, 0);
        // A report holds whole milliseconds, so the fraction waits for the next.
        self.collectors.iter_mut().for_each(|gc| (gc.count, gc.time_ns) = (0, gc.time_ns % NS_PER_MS));
    }
}
