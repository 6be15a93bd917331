//! One training step, as a recorder is told about it.

use std::time::Duration;

use super::{Recorder, saturate};
use crate::collect::{Destination, Element};
use crate::io::LogWriter;
use crate::report::{Stats, Tensor};

/// DL4J counts devices in one byte.
const MAX_DEVICES: u32 = u8::MAX as u32;

/// The parts of a report that have periods of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// The score, throughput, memory and named scalars.
    Scalars,
    /// Each tensor's mean, stdev and mean magnitude.
    Summaries,
    /// Each tensor's histogram.
    Histograms,
    /// Summaries or histograms: anything that needs the tensors.
    Tensors,
}

/// One training step, from [`Recorder::step`]. Dropping it writes what is due.
///
/// Calls for what is not due return at once. A report with tensors also has the scalars.
#[derive(Debug)]
pub struct Step<'r, D: Destination = LogWriter> {
    recorder: &'r mut Recorder<D>,
}

impl<'r, D: Destination> Step<'r, D> {
    pub(super) fn new(recorder: &'r mut Recorder<D>) -> Self {
        Self { recorder }
    }

    /// Whether this step records `detail`. If not, there is no need to fetch its tensors.
    pub fn is_due(&self, detail: Detail) -> bool {
        self.recorder.is_due(self.recorder.pending.iteration, detail)
    }

    /// The loss.
    pub fn score(&mut self, score: impl Into<f64>) -> &mut Self {
        self.recorder.pending.score = Some(score.into());
        self
    }

    /// The number of examples in the batch.
    pub fn batch_size(&mut self, examples: usize) -> &mut Self {
        self.recorder.pending.batch_size = examples as u64;
        self
    }

    /// The pass over the data.
    pub fn epoch(&mut self, epoch: u32) -> &mut Self {
        self.recorder.pending.metrics.epoch = Some(epoch);
        self
    }

    /// How long the step waited for its data. A report has the mean since the previous one.
    pub fn data_loading(&mut self, time: Duration) -> &mut Self {
        self.recorder.pending.add_loading(time);
        self
    }

    /// A named figure, such as an accuracy. Like the score, it is kept only if this step is
    /// reported; [`Recorder::record_scalar`] is for one that must not be missed.
    pub fn scalar(&mut self, name: &str, value: impl Into<f64>) -> &mut Self {
        self.recorder.pending.scalar(name, value.into());
        self
    }

    /// What a garbage collector did during this step. A report has the sums since the previous
    /// one, for up to eight collectors; further ones are added to the eighth.
    pub fn gc(&mut self, collector: &str, collections: u32, time: Duration) -> &mut Self {
        self.recorder.pending.add_gc(collector, collections, time);
        self
    }

    /// The memory in use on a device, counted from 0 in the order of
    /// [`RecorderBuilder::device`](super::RecorderBuilder::device). It holds until the next call.
    /// Devices that were not declared get a capacity of 0. A number of 255 or more is ignored,
    /// since static info describes no more devices.
    pub fn device_memory(&mut self, device: u32, bytes: u64) -> &mut Self {
        if device >= MAX_DEVICES {
            return self;
        }
        let memory = &mut self.recorder.memory;
        let len = memory.device_max.len().max(device as usize + 1);
        memory.device_current.resize(len, 0);
        memory.device_max.resize(len, 0);
        if let Some(used) = memory.device_current.get_mut(device as usize) {
            *used = saturate(bytes);
        }
        self
    }

    /// A parameter's learning rate, which is recorded along with tensors, rounded to an `f32`.
    pub fn learning_rate(&mut self, name: &str, rate: impl Into<f64>) -> &mut Self {
        if self.is_due(Detail::Tensors) {
            self.recorder.pending.tensors.set_learning_rate(name, rate.into() as f32);
        }
        self
    }

    /// A parameter's values.
    pub fn parameters<T: Element>(&mut self, name: &str, values: &[T]) -> &mut Self {
        self.summarize(Tensor::PARAMETERS, name, values)
    }

    /// A parameter's gradients, before the optimiser.
    pub fn gradients<T: Element>(&mut self, name: &str, values: &[T]) -> &mut Self {
        self.summarize(Tensor::GRADIENTS, name, values)
    }

    /// The step that the optimiser made for a parameter.
    pub fn updates<T: Element>(&mut self, name: &str, values: &[T]) -> &mut Self {
        self.summarize(Tensor::UPDATES, name, values)
    }

    /// A layer's output.
    pub fn activations<T: Element>(&mut self, name: &str, values: &[T]) -> &mut Self {
        self.summarize(Tensor::ACTIVATIONS, name, values)
    }

    /// Statistics that were reduced elsewhere, such as on a GPU. What is due of them is kept.
    pub fn reduced(&mut self, tensor: Tensor, name: &str, stats: &Stats<impl AsRef<[u32]>>) -> &mut Self {
        let (summaries_due, histogram_due) =
            (self.is_due(Detail::Summaries), self.is_due(Detail::Histograms));
        if (summaries_due || histogram_due)
            && let Some(slot) = self.recorder.pending.tensors.slot(tensor, name)
        {
            slot.summaries = if summaries_due { stats.summaries() } else { [None; 3] };
            slot.range = stats.histogram.as_ref().filter(|_| histogram_due).map(|histogram| {
                slot.counts.reset(histogram.counts.as_ref().len());
                slot.counts
                    .iter_mut()
                    .zip(histogram.counts.as_ref())
                    .for_each(|(place, count)| *place = *count);
                (histogram.min, histogram.max)
            });
        }
        self
    }

    /// The NaN and infinite values that [`reduced`](Self::reduced) statistics leave out. A count
    /// above 0 gets this step reported, whatever the periods.
    pub fn non_finite(&mut self, tensor: Tensor, name: &str, nan: u64, infinite: u64) -> &mut Self {
        self.recorder.pending.non_finite(tensor, name, nan, infinite);
        self
    }

    fn summarize<T: Element>(&mut self, tensor: Tensor, name: &str, values: &[T]) -> &mut Self {
        let (summaries_due, histogram_due) =
            (self.is_due(Detail::Summaries), self.is_due(Detail::Histograms));
        if !summaries_due && !histogram_due {
            return self;
        }
        let Recorder { pending, schedule, clock, .. } = &mut *self.recorder;
        let start_ns = clock.now_ns();
        let summary = &mut pending.scratch;
        summary.summarize_from(values, if histogram_due { schedule.bins } else { 0 });
        if let Some(slot) = pending.tensors.slot(tensor, name) {
            // A tensor without finite values has no statistics, only its non-finite counts.
            let has_values = summary.count > 0;
            let summaries = [summary.mean, summary.stdev, summary.mean_magnitude];
            slot.summaries = summaries.map(|value| (has_values && summaries_due).then_some(value));
            slot.range = (has_values && !summary.histogram.is_empty()).then_some((summary.min, summary.max));
            slot.counts.reset(summary.histogram.len());
            for (place, &count) in slot.counts.iter_mut().zip(&summary.histogram) {
                *place = count.try_into().unwrap_or(u32::MAX);
            }
        }
        let (nan, infinite) = (summary.nan, summary.infinite);
        pending.non_finite(tensor, name, nan, infinite);
        pending.collection_ns += clock.now_ns().saturating_sub(start_ns);
        self
    }
}

impl<D: Destination> Drop for Step<'_, D> {
    fn drop(&mut self) {
        self.recorder.end_step();
    }
}
