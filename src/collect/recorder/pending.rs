//! What a recorder has been told and has not yet written. It keeps its allocations.

use super::tensors::Tensors;
use crate::collect::Summary;
use crate::report::reuse::set_text;
use crate::report::{Gc, Metrics, NonFinite, Origin, Scalar, Tensor};

/// A JVM has two or three. Further ones are added to the last.
const MAX_COLLECTORS: usize = 8;

#[derive(Default)]
pub struct Pending {
    pub iteration: i32,
    pub score: Option<f64>,
    pub batch_size: u64,
    pub collection_ns: u64,
    pub tensors: Tensors,
    pub scratch: Summary,
    pub metrics: Metrics,
    spare_scalars: Vec<Scalar>,
    spare_non_finite: Vec<NonFinite>,
    /// These add up over the steps between two reports.
    gc: Vec<Gc>,
    loading_ns: u64,
    loading_steps: u64,
}

impl Pending {
    pub fn begin(&mut self, iteration: i32) {
        (self.iteration, self.score, self.batch_size, self.collection_ns) = (iteration, None, 0, 0);
        self.tensors.clear();
        self.metrics.epoch = None;
        // Reversed, so that each name returns to the string that already has room for it.
        self.spare_scalars.extend(self.metrics.scalars.drain(..).rev());
        self.spare_non_finite.extend(self.metrics.non_finite.drain(..).rev());
    }

    pub fn scalar(&mut self, name: &str, value: f64) {
        let mut scalar = self.spare_scalars.pop().unwrap_or_default();
        set_text(&mut scalar.name, name);
        scalar.value = value;
        self.metrics.scalars.push(scalar);
    }

    pub fn non_finite(&mut self, tensor: Tensor, name: &str, nan: u64, infinite: u64) {
        if nan > 0 || infinite > 0 {
            let mut entry = self.spare_non_finite.pop().unwrap_or_default();
            set_text(&mut entry.name, name);
            (entry.tensor, entry.nan, entry.infinite) = (tensor, nan, infinite);
            self.metrics.non_finite.push(entry);
        }
    }

    pub fn add_loading(&mut self, nanoseconds: u64) {
        self.loading_ns = self.loading_ns.saturating_add(nanoseconds);
        self.loading_steps += 1;
    }

    pub fn add_gc(&mut self, name: &str, count: i32, time_ms: i32) {
        let index =
            self.gc.iter().position(|gc| gc.name == name).unwrap_or(self.gc.len()).min(MAX_COLLECTORS - 1);
        match self.gc.get_mut(index) {
            Some(gc) => {
                (gc.count, gc.time_ms) = (gc.count.saturating_add(count), gc.time_ms.saturating_add(time_ms))
            }
            None => self.gc.push(Gc { name: name.into(), count, time_ms }),
        }
    }

    /// The collectors, and how many of the array's entries they fill.
    pub fn gc(&self) -> ([Gc<&str>; MAX_COLLECTORS], usize) {
        let mut borrowed = [Gc::default(); MAX_COLLECTORS];
        for (place, gc) in borrowed.iter_mut().zip(&self.gc) {
            *place = Gc { name: gc.name.as_str(), count: gc.count, time_ms: gc.time_ms };
        }
        (borrowed, self.gc.len())
    }

    /// The second message of the step, if there is anything to put in it.
    pub fn metrics(&mut self, origin: Origin<'_>) -> Option<&Metrics> {
        let metrics = &mut self.metrics;
        metrics.data_loading_ns = self.loading_ns.checked_div(self.loading_steps);
        let has_figures = metrics.epoch.is_some() || metrics.data_loading_ns.is_some();
        (has_figures || !metrics.scalars.is_empty() || !metrics.non_finite.is_empty()).then(|| {
            metrics.set_origin(origin);
            metrics.iteration = self.iteration.into();
            &*metrics
        })
    }

    pub fn reported(&mut self) {
        (self.loading_ns, self.loading_steps) = (0, 0);
        self.gc.iter_mut().for_each(|gc| (gc.count, gc.time_ms) = (0, 0));
    }
}
