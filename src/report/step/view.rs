//! Reading a step in place.

use core::fmt;

use super::check::check;
use super::derived::UpdateRatios;
use super::named::with_names;
use super::schema::{self, learning_rates, memory, performance, scalars};
use super::tensor::Lists;
use super::{DeviceMemory, HostMemory, ModelNorm, Progress, StepFigures, StepReport, TensorView, part};
use crate::report::message::version_of;
use crate::report::{Gc, Metadata, Origin, TensorRole};
use crate::wire::__private::{Block, set_all, set_bytes, set_each, set_option, set_text};
use crate::wire::{DecodeError, Fixed};

/// A checked [`StepReport`], read in place. No accessor fails or allocates.
///
/// ```
/// use statwire::report::{TensorRole, TensorStats};
/// use statwire::{StepReport, StepView};
///
/// let mut step = StepReport::new("run-1", "worker-0");
/// step.tensors.push("0_W", TensorRole::GRADIENTS, TensorStats { nan: Some(998), ..TensorStats::default() });
/// let bytes = step.to_vec()?;
///
/// let view = StepView::parse(&bytes)?;
/// assert!(view.tensors().filter(|tensor| tensor.has_non_finite()).map(|tensor| tensor.name()).eq(["0_W"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct StepView<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) block: schema::Ref<'a>,
    pub(super) tensors: Lists<'a>,
    pub(super) memory: Option<memory::Ref<'a>>,
    pub(super) performance: Option<performance::Ref<'a>>,
    pub(super) scalars: Fixed<'a, scalars::Block>,
    pub(super) rates: Fixed<'a, learning_rates::Block>,
    /// Whether it has devices, norms, collectors or blobs, which most steps do not.
    pub(super) has_rare_groups: bool,
    /// Whether a newer version's groups may follow `bytes`.
    pub(super) may_go_on: bool,
    pub(super) ids: [&'a str; 3],
    /// Where the names of the scalars, the learning rates and the collectors start in the text.
    pub(super) name_starts: [u32; 3],
}

impl<'a> StepView<'a> {
    /// Checks the whole message at the start of `bytes`. What follows the message is ignored.
    ///
    /// # Errors
    ///
    /// The bytes are not a step, are cut short, or have an offset that overlaps, goes back, leaves its list
    /// or splits a character. The error names the element and the byte.
    #[inline(always)]
    pub fn parse(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        // Nine steps in ten have no rare group. For those, most of `check` folds away.
        match schema::View::__parse_usual(bytes).map(check) {
            Some(Ok(step)) => Ok(step),
            _ => Self::parse_any(bytes),
        }
    }

    #[inline(never)]
    fn parse_any(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        check(schema::View::__parse_any(bytes)?).map_err(|fault| fault.within(bytes))
    }

    /// The bytes of the message, without what followed it.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Who wrote the message, and when.
    #[inline]
    pub fn origin(&self) -> Origin<'a> {
        let [session_id, type_id, worker_id] = self.ids;
        Origin::of(session_id, type_id, worker_id, self.block.timestamp_ms())
    }

    /// The training step.
    #[inline]
    pub fn iteration(&self) -> i64 {
        self.block.iteration()
    }

    /// The random id of the recorder that wrote the message.
    #[inline]
    pub fn writer(&self) -> Option<u64> {
        self.block.writer()
    }

    /// The message's number among those of its writer.
    #[inline]
    pub fn sequence(&self) -> Option<u64> {
        self.block.sequence()
    }

    /// The loss.
    #[inline]
    pub fn score(&self) -> Option<f64> {
        self.block.score()
    }

    #[cfg(feature = "analysis")]
    #[inline]
    pub(crate) fn epoch(&self) -> Option<u32> {
        self.block.epoch()
    }

    /// The examples a second. DL4J's layout cannot leave a rate out. One that would not give an example in the
    /// whole run was not measured: DL4J's first covers the time since 1970, and a run without batch sizes has 0.
    #[cfg(feature = "analysis")]
    #[inline]
    pub(crate) fn measured_rate(&self) -> Option<f64> {
        let progress = self.performance?;
        let rate = f64::from(progress.examples_per_second()?);
        let is_measured =
            self.writer().is_some() || progress.runtime_ms().is_none_or(|ms| rate * ms as f64 >= 500.0);
        is_measured.then_some(rate)
    }

    /// All the single figures, such as the epoch.
    #[inline]
    pub fn figures(&self) -> StepFigures {
        StepFigures::from(self.block)
    }

    /// The memory of the process.
    #[inline]
    pub fn memory(&self) -> HostMemory {
        self.memory.map(HostMemory::from).unwrap_or_default()
    }

    /// Progress and throughput.
    #[inline]
    pub fn performance(&self) -> Progress {
        self.performance.map(Progress::from).unwrap_or_default()
    }

    /// The named figures.
    #[inline]
    pub fn scalars(&self) -> impl ExactSizeIterator<Item = (&'a str, f64)> + Clone + use<'a> {
        with_names(self.tensors.text, self.name_starts[0], self.scalar_entries())
    }

    /// The tensors in order. `nth` takes constant time.
    #[inline]
    pub fn tensors(&self) -> impl ExactSizeIterator<Item = TensorView<'a>> + Clone + use<'a> {
        self.tensors.iter()
    }

    /// The tensor at `index`, in constant time.
    #[inline]
    pub fn tensor_at(&self, index: usize) -> Option<TensorView<'a>> {
        self.tensors().nth(index)
    }

    /// The first tensor of that name and role, by a linear search.
    pub fn tensor(&self, name: &str, role: TensorRole) -> Option<TensorView<'a>> {
        self.tensors().find(|tensor| tensor.role() == role && tensor.name() == name)
    }

    /// The mean magnitude of each parameter's updates over that of its values, where the updates follow the
    /// values as a recorder writes them. About 0.001 is healthy.
    #[inline]
    pub fn update_ratios(&self) -> impl Iterator<Item = (&'a str, f64)> + use<'a> {
        let mut ratios = UpdateRatios::default();
        self.tensors().filter_map(move |tensor| ratios.add(&tensor))
    }

    /// The L2 norm of all the model's tensors of one role, unless the norm of one of them is unknown. It is NaN if
    /// one of them holds NaN, and infinite if gradients hold an infinity.
    #[cfg(feature = "std")]
    pub fn model_norm(&self, role: TensorRole) -> Option<f64> {
        let mut norm = super::NormSum::new(role);
        self.tensors().for_each(|tensor| norm.add(&tensor));
        norm.total(self)
    }

    /// The norms that the message states. [`StepReport::norms`] says when it does.
    pub fn norms(&self) -> impl ExactSizeIterator<Item = ModelNorm> + Clone + use<'a> {
        self.group(schema::View::norms).iter().map(ModelNorm::from)
    }

    /// The learning rate of each parameter that has one.
    #[inline]
    pub fn learning_rates(&self) -> impl ExactSizeIterator<Item = (&'a str, f32)> + Clone + use<'a> {
        with_names(self.tensors.text, self.name_starts[1], self.rate_entries())
    }

    /// The memory of each accelerator, by its number.
    #[inline]
    pub fn devices(&self) -> impl ExactSizeIterator<Item = DeviceMemory> + Clone + use<'a> {
        self.group(schema::View::devices).iter().map(DeviceMemory::from)
    }

    /// One entry per garbage collector.
    #[inline]
    pub fn gc(&self) -> impl ExactSizeIterator<Item = Gc<&'a str>> + Clone + use<'a> {
        let entries = self.group(schema::View::collectors).iter().map(|entry| (entry.name_end(), entry));
        let named = with_names(self.tensors.text, self.name_starts[2], entries);
        named.map(|(name, entry)| Gc { name, count: entry.count(), time_ms: entry.time_ms() })
    }

    /// Opaque data about the batch.
    #[inline]
    pub fn metadata(
        &self,
    ) -> Option<Metadata<&'a str, impl ExactSizeIterator<Item = &'a [u8]> + Clone + use<'a>>> {
        let class = part(self.tensors.text, self.block.worker_end(), self.block.class_end()?);
        let (bytes, mut start) = (self.group(schema::View::blob_bytes).raw_bytes(), 0);
        let items = self.group(schema::View::blobs).iter().map(move |blob| {
            let end = blob.end() as usize;
            bytes.get(core::mem::replace(&mut start, end)..end).unwrap_or_default()
        });
        Some(Metadata { class, items })
    }

    /// Whether it comes from a pass of the training loop. If not, it only adds figures to its iteration, as
    /// `Recorder::record_scalar` does.
    #[inline(always)]
    pub fn is_training_step(&self) -> bool {
        self.block.collection_ms().is_some()
            || self.score().is_some()
            || self.memory.is_some()
            || self.performance.is_some()
            || self.has_statistics()
    }

    /// Whether any tensor has more than counts of NaN and infinite values.
    pub fn has_statistics(&self) -> bool {
        self.tensors().any(|tensor| tensor.has_statistics())
    }

    /// Overwrites `step`, reusing its allocations.
    pub fn copy_into(&self, step: &mut StepReport) {
        self.copy_usual_parts(step);
        self.copy_rare_parts(step);
    }

    /// Checks a step and copies it out. Most steps need only their usual parts.
    #[inline]
    pub(super) fn decode(bytes: &[u8]) -> Result<StepReport, DecodeError> {
        match schema::View::__parse_usual(bytes).map(check) {
            // Metadata without blobs has no entry in a rare group.
            Some(Ok(view)) if view.block.class_end().is_none() => {
                let mut step = StepReport::default();
                view.copy_usual_parts(&mut step);
                Ok(step)
            }
            _ => StepView::parse_any(bytes).map(StepReport::from),
        }
    }

    #[inline(always)]
    fn copy_usual_parts(&self, step: &mut StepReport) {
        step.figures = self.figures();
        step.memory = self.memory();
        step.performance = self.performance();
        step.set_origin(self.origin());
        step.scalars.copy_from(self.tensors.text, self.name_starts[0], self.scalar_entries());
    }

    fn copy_rare_parts(&self, step: &mut StepReport) {
        step.tensors.copy_from(self.tensors);
        step.learning_rates.copy_from(self.tensors.text, self.name_starts[1], self.rate_entries());
        set_all(&mut step.devices, self.devices());
        set_all(&mut step.norms, self.norms());
        set_each(&mut step.gc, self.gc(), |gc, view| {
            set_text(&mut gc.name, view.name);
            gc.count = view.count;
            gc.time_ms = view.time_ms;
        });
        set_option(&mut step.metadata, self.metadata(), |metadata, view| {
            set_text(&mut metadata.class, view.class);
            set_each(&mut metadata.items, view.items, set_bytes);
        });
    }

    #[inline]
    fn scalar_entries(&self) -> impl ExactSizeIterator<Item = (u32, f64)> + Clone + use<'a> {
        self.scalars.iter().map(|entry| (entry.name_end(), entry.value()))
    }

    #[inline]
    fn rate_entries(&self) -> impl ExactSizeIterator<Item = (u32, f32)> + Clone + use<'a> {
        self.rates.iter().map(|entry| (entry.name_end(), entry.value()))
    }

    /// Finds a rare group again, by stepping over the headers before it. Holding them all would double the size
    /// of a view, which is moved for every message that is read.
    #[inline]
    fn group<B: Block>(&self, pick: impl FnOnce(&schema::View<'a>) -> Fixed<'a, B>) -> Fixed<'a, B> {
        let view = self.has_rare_groups.then(|| schema::View::__parse_any(self.bytes));
        view.and_then(Result::ok).map(|view| pick(&view)).unwrap_or_default()
    }
}

impl fmt::Debug for StepView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        StepReport::from(*self).fmt(f)
    }
}

crate::wire::__private::encode_view!(StepView<'_>, |this| this.may_go_on.then(|| version_of(this.bytes)));
