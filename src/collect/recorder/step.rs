//! One training step, as a recorder is told about it.

use std::time::Duration;

use super::{Recorder, saturate};
use crate::collect::{Destination, Element, Reduction, Summary};
use crate::io::LogWriter;
use crate::report::{DeviceMemory, TensorRole};

/// DL4J counts devices in one byte.
const MAX_DEVICES: u32 = u8::MAX as u32;

/// The parts of a report that have periods of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// The score, throughput, memory and named scalars.
    Scalars,
    /// Each tensor's mean, stdev, norm and other single figures.
    Summaries,
    /// Each tensor's histogram and counts by exponent.
    Histograms,
    /// Summaries or histograms: anything that needs the tensors.
    Tensors,
}

/// One training step, from [`Recorder::step`]. Dropping it writes what is due.
///
/// Calls for tensors that are not due return at once. A report with tensors also has the scalars.
/// Tensors that are given with the same name and role in one step are [merged](Summary::merge).
///
/// A score or a scalar that is not finite gets its step reported, whatever the periods. If it was
/// finite in the step before, the tensors given after it are due too. So give the score first.
#[derive(Debug)]
pub struct Step<'r, D: Destination = LogWriter> {
    recorder: &'r mut Recorder<D>,
    stays_open: bool,
}

impl<'r, D: Destination> Step<'r, D> {
    pub(super) fn new(recorder: &'r mut Recorder<D>) -> Self {
        recorder.pending.is_open = true;
        Self { recorder, stays_open: false }
    }

    /// Lets go of the step without ending it, for code that cannot hold a borrow, such as callbacks.
    /// [`Recorder::last_step`] gives it back. It ends at the latest with the next step, or with the recorder.
    pub fn keep_open(mut self) {
        self.stays_open = true;
    }

    /// Writes the score and the named figures now, if they are due. The tensors wait for the end of the step.
    pub fn flush(&mut self) -> &mut Self {
        if self.is_due(Detail::Scalars) {
            self.recorder.report_addition(false);
        }
        self
    }

    /// Whether this step records `detail`. If not, there is no need to fetch its tensors.
    pub fn is_due(&self, detail: Detail) -> bool {
        self.recorder.pending.due.has(detail)
    }

    /// Whether a figure of this step is not finite, and was not so in the step before. That makes its tensors due.
    pub fn has_new_fault(&self) -> bool {
        self.recorder.pending.has_new_fault()
    }

    /// Makes `detail` due in this step, whatever its period.
    pub fn make_due(&mut self, detail: Detail) -> &mut Self {
        let Recorder { pending: super::Pending { due, .. }, schedule, .. } = &mut *self.recorder;
        match detail {
            Detail::Scalars => due.scalars = true,
            Detail::Summaries => due.summaries = true,
            Detail::Histograms => due.histograms = true,
            Detail::Tensors => {
                (due.summaries, due.histograms) = (true, due.histograms || schedule.histograms > 0)
            }
        }
        self
    }

    /// The distributions that are due in this step. Reduce a tensor with these for
    /// [`summary`](Self::summary).
    pub fn reduction(&self) -> Reduction {
        if self.is_due(Detail::Histograms) {
            self.recorder.schedule.distributions
        } else {
            Reduction::default()
        }
    }

    #[inline]
    fn check(&mut self, name: Option<&str>, value: f64) -> f64 {
        if !value.is_finite() {
            self.make_due(Detail::Scalars);
            if !self.recorder.pending.note_fault(name) {
                self.make_due(Detail::Tensors);
            }
        }
        value
    }

    /// The loss.
    pub fn score(&mut self, score: impl Into<f64>) -> &mut Self {
        self.recorder.pending.step.score = Some(self.check(None, score.into()));
        self
    }

    /// The number of examples in the batch.
    pub fn batch_size(&mut self, examples: usize) -> &mut Self {
        self.recorder.pending.batch_size = Some(examples as u64);
        self
    }

    /// The epoch, which counts the passes over the training data.
    pub fn epoch(&mut self, epoch: u32) -> &mut Self {
        self.recorder.pending.step.epoch = Some(epoch);
        self
    }

    /// How long the step waited for its data. A report has the mean since the previous one.
    pub fn data_loading(&mut self, time: Duration) -> &mut Self {
        self.recorder.pending.add_loading(time);
        self
    }

    /// A named figure, such as an accuracy. Like the score, it is kept only if this step is
    /// reported. Use [`record_scalar`](Self::record_scalar) for a figure that must always be written.
    pub fn scalar(&mut self, name: &str, value: impl Into<f64>) -> &mut Self {
        let value = self.check(Some(name), value.into());
        self.recorder.pending.step.scalars.push(name, value);
        self
    }

    /// Writes a named figure of this step at once, whatever the period.
    pub fn record_scalar(&mut self, name: &str, value: impl Into<f64>) -> &mut Self {
        self.recorder.record_scalar(name, value);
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
    /// Devices that were not declared have no capacity. A number of 255 or more is ignored,
    /// since static info describes no more devices.
    pub fn device_memory(&mut self, device: u32, bytes: u64) -> &mut Self {
        if device >= MAX_DEVICES {
            return self;
        }
        let (devices, number) = (&mut self.recorder.pending.step.devices, device as usize);
        devices.resize_with(devices.len().max(number + 1), DeviceMemory::default);
        if let Some(device) = devices.get_mut(number) {
            device.current = Some(saturate(bytes));
        }
        self
    }

    /// A parameter's learning rate, rounded to an `f32`. It is kept if this step is reported.
    pub fn learning_rate(&mut self, name: &str, rate: impl Into<f64>) -> &mut Self {
        let tensors = &mut self.recorder.pending.tensors;
        tensors.set_learning_rate(name, rate.into() as f32);
        tensors.is_due |= self.recorder.pending.due.has(Detail::Tensors);
        self
    }

    /// A parameter's values.
    pub fn parameters<T: Element>(&mut self, name: &str, values: &[T]) -> &mut Self {
        self.tensor(TensorRole::PARAMETERS, name, values)
    }

    /// A parameter's gradients, before the optimiser.
    pub fn gradients<T: Element>(&mut self, name: &str, values: &[T]) -> &mut Self {
        self.tensor(TensorRole::GRADIENTS, name, values)
    }

    /// The step that the optimiser made for a parameter.
    pub fn updates<T: Element>(&mut self, name: &str, values: &[T]) -> &mut Self {
        self.tensor(TensorRole::UPDATES, name, values)
    }

    /// A layer's output.
    pub fn activations<T: Element>(&mut self, name: &str, values: &[T]) -> &mut Self {
        self.tensor(TensorRole::ACTIVATIONS, name, values)
    }

    /// A tensor in a role that is chosen at run time.
    pub fn tensor<T: Element>(&mut self, role: TensorRole, name: &str, values: &[T]) -> &mut Self {
        if self.is_due(Detail::Tensors) {
            let (start_ns, mut summary) =
                (self.recorder.clock.now_ns(), std::mem::take(&mut self.recorder.pending.scratch));
            summary.summarize_with(values, self.reduction());
            self.summary(role, name, &summary);
            self.recorder.pending.scratch = summary;
            self.recorder.pending.collection_ns += self.recorder.clock.now_ns().saturating_sub(start_ns);
        }
        self
    }

    /// A tensor that was reduced elsewhere, such as on other threads or on a GPU.
    pub fn summary(&mut self, role: TensorRole, name: &str, summary: &Summary) -> &mut Self {
        if !self.is_due(Detail::Tensors) {
            return self.non_finite(role, name, summary.nan, summary.infinite);
        }
        self.recorder.pending.tensors.add(role, name, summary);
        self
    }

    /// Says that this step has only some of the model's tensors of that role, so that their norm does not pass
    /// for the model's.
    pub fn incomplete(&mut self, role: TensorRole) -> &mut Self {
        self.recorder.pending.tensors.set_incomplete(role);
        self
    }

    /// Adds NaN and infinite values that were counted elsewhere. A count above 0 gets this step
    /// reported, whatever the periods.
    pub fn non_finite(&mut self, role: TensorRole, name: &str, nan: u64, infinite: u64) -> &mut Self {
        self.recorder.pending.tensors.add_non_finite(role, name, nan, infinite);
        self
    }
}

impl<D: Destination> Drop for Step<'_, D> {
    fn drop(&mut self) {
        if !self.stays_open {
            self.recorder.end_step();
        }
    }
}
