//! Steps to and from DL4J's layout.

use std::collections::HashMap;

use crate::messages::native::step as schema;
use crate::report::{
    DeviceMemory, Gc, Histogram, HostMemory, Layer, Memory, Metadata, Param, Performance, Progress, Stats,
    StatsView, StepFigures, TensorRole, TensorStats, TensorView, Tensors, hypot,
};
use crate::wire::__private::{set_all, set_each, set_option, set_text};
use crate::wire::EncodeErrorKind;
use crate::{EncodeError, ReportView, StatsReport, StepReport, StepView};

/// Overwrites `step` with an update. `push` adds each tensor, and also gets those whose statistics are empty.
#[inline]
pub(crate) fn convert<'a>(
    update: &ReportView<'a>,
    step: &mut StepReport,
    mut push: impl FnMut(&mut Tensors, &'a str, TensorRole, &StatsView<'a>),
) {
    copy_all_but_tensors(update, step);
    for param in update.params() {
        if let Some(rate) = param.learning_rate {
            step.learning_rates.push(param.name, rate);
        }
        push(&mut step.tensors, param.name, TensorRole::PARAMETERS, &param.parameters);
        push(&mut step.tensors, param.name, TensorRole::GRADIENTS, &param.gradients);
        push(&mut step.tensors, param.name, TensorRole::UPDATES, &param.updates);
    }
    for layer in update.layers() {
        push(&mut step.tensors, layer.name, TensorRole::ACTIVATIONS, &layer.activations);
    }
}

/// For an update without details.
#[expect(
    clippy::redundant_closure,
    reason = "the function itself would be called through a shim, and not inlined"
)]
pub(crate) fn convert_alone(update: &ReportView<'_>, step: &mut StepReport) {
    convert(
        update,
        step,
        #[inline(always)]
        |tensors, name, role, stats| push_unless_empty(tensors, name, role, stats),
    );
}

/// The figures that an update gives or implies. The count comes from the histogram, and DL4J's figures mean
/// nothing once a value is not finite.
#[inline(always)]
pub(crate) fn implied(stats: &StatsView<'_>) -> TensorStats {
    let Stats { mean, stdev, mean_magnitude, histogram } = *stats;
    let given = TensorStats { mean, stdev, mean_magnitude, ..TensorStats::default() };
    let Some(Histogram { min, max, counts }) = histogram else { return given };
    let count: u64 = counts.iter().map(u64::from).sum();
    let is_finite = |figure: Option<f64>| figure.is_none_or(f64::is_finite);
    let has_finite_summaries = is_finite(mean) && is_finite(stdev) && is_finite(mean_magnitude);
    if count == 0 || !(has_finite_summaries && min.is_finite() && max.is_finite()) {
        return given;
    }
    let l2_norm = match (mean, stdev) {
        (Some(mean), Some(stdev)) => {
            Some(hypot(stdev * ((count - 1) as f64).sqrt(), mean * (count as f64).sqrt()))
        }
        _ => None,
    };
    TensorStats { count: Some(count), min: Some(min), max: Some(max), l2_norm, ..given }
}

/// Adds a tensor with `figures`, and with the histogram of `stats`.
#[inline(always)]
pub(crate) fn push<'t>(
    tensors: &'t mut Tensors,
    name: &str,
    role: TensorRole,
    figures: TensorStats,
    stats: &StatsView<'_>,
) -> crate::report::NewTensor<'t> {
    let mut tensor = tensors.push(name, role, figures);
    if let Some(Histogram { min, max, counts }) = stats.histogram {
        match counts.packed_bytes() {
            Some(bytes) => tensor.packed_histogram(min, max, bytes.as_chunks().0),
            None => _ = tensor.histogram(min, max, counts.iter().map(u64::from)),
        }
    }
    tensor
}

#[inline(always)]
pub(crate) fn push_unless_empty(tensors: &mut Tensors, name: &str, role: TensorRole, stats: &StatsView<'_>) {
    if !stats.is_empty() {
        push(tensors, name, role, implied(stats), stats);
    }
}

/// It leaves the tensors and the learning rates empty.
fn copy_all_but_tensors(update: &ReportView<'_>, step: &mut StepReport) {
    step.figures = StepFigures {
        iteration: update.iteration().into(),
        score: update.score(),
        // DL4J does not measure it, and leaves 0.
        delta_time_ms: Some(update.delta_time_ms()).filter(|&ms| ms != 0),
        collection_ms: Some(update.collection_ms()),
        ..StepFigures::default()
    };
    step.set_origin(update.origin());
    step.memory = HostMemory::default();
    step.devices.clear();
    if let Some(mut memory) = update.memory() {
        step.memory = HostMemory {
            heap_current: Some(memory.heap_current),
            heap_max: Some(memory.heap_max),
            off_heap_current: Some(memory.off_heap_current),
            off_heap_max: Some(memory.off_heap_max),
        };
        let devices = std::iter::repeat_with(|| DeviceMemory {
            current: memory.device_current.next(),
            max: memory.device_max.next(),
        });
        set_all(&mut step.devices, devices.take_while(|device| *device != DeviceMemory::default()));
    }
    step.performance = update.performance().map_or_else(Progress::default, |it| Progress {
        runtime_ms: Some(it.runtime_ms),
        examples: Some(it.examples),
        minibatches: Some(it.minibatches),
        examples_per_second: Some(it.examples_per_second),
        minibatches_per_second: Some(it.minibatches_per_second),
    });
    set_each(&mut step.gc, update.gc(), |gc, view| {
        set_text(&mut gc.name, view.name);
        gc.count = view.count;
        gc.time_ms = view.time_ms;
    });
    set_option(&mut step.metadata, update.metadata(), |metadata, view| {
        set_text(&mut metadata.class, view.class);
        set_each(&mut metadata.items, view.items, |item, blob| blob.copy_into(item));
    });
    step.learning_rates.clear();
    step.scalars.clear();
    step.norms.clear();
    step.tensors.clear();
}

/// Gives a tensor with NaN or infinite values the figures that DL4J would, since its layout cannot count them.
fn spoil(stats: &mut Stats) {
    *stats = Stats { histogram: stats.histogram.take(), ..Stats::new(f64::NAN, f64::NAN, f64::NAN) };
}

/// Spoils these tensors of a report, and adds those that it lacks.
pub(crate) fn spoil_all(report: &mut StatsReport, tensors: &[(&str, TensorRole)]) {
    if tensors.is_empty() {
        return;
    }
    let mut params = HashMap::<_, _>::from_iter(report.params.iter().map(|it| it.name.clone()).zip(0..));
    let mut layers = HashMap::<_, _>::from_iter(report.layers.iter().map(|it| it.name.clone()).zip(0..));
    for &(name, role) in tensors.iter().filter(|(_, role)| role.name().is_some()) {
        let stats = if role == TensorRole::ACTIVATIONS {
            let index = *layers.entry(name.into()).or_insert(report.layers.len());
            report.layers.extend((index == report.layers.len()).then(|| Layer::new(name, Stats::default())));
            report.layers.get_mut(index).map(|layer| &mut layer.activations)
        } else {
            let index = *params.entry(name.into()).or_insert(report.params.len());
            report.params.extend((index == report.params.len()).then(|| Param::new(name)));
            report
                .params
                .get_mut(index)
                .into_iter()
                .flat_map(|it| [&mut it.parameters, &mut it.gradients, &mut it.updates])
                .nth(role.0.into())
        };
        if let Some(stats) = stats {
            spoil(stats);
        }
    }
}

fn narrow<T: TryFrom<V>, V: TryInto<i64> + Copy>(
    value: V,
    element: &'static &'static str,
) -> Result<T, EncodeError> {
    let kind = || EncodeErrorKind::Over32Bits { value: value.try_into().unwrap_or(i64::MAX) };
    T::try_from(value).map_err(|_| EncodeError::new(element, kind()))
}

fn stats(tensor: &TensorView<'_>) -> Result<Stats, EncodeError> {
    let mut stats = Stats {
        mean: tensor.mean(),
        stdev: tensor.stdev(),
        mean_magnitude: tensor.mean_magnitude(),
        histogram: None,
    };
    if let Some((min, max)) = tensor.histogram_range() {
        let counts = tensor.bins().map(|count| narrow(count, &schema::counts::SPEC.element));
        stats.histogram = Some(Histogram { min, max, counts: counts.collect::<Result<_, _>>()? });
    }
    if tensor.nan().unwrap_or(0) | tensor.infinite().unwrap_or(0) > 0 {
        spoil(&mut stats);
    }
    Ok(stats)
}

/// A step in DL4J's layout, which has no place for the epoch, the named scalars, the loading time, or a
/// tensor's counts, norm and exponents. Memory and throughput that were not measured become 0, and a tensor
/// with NaN or infinite values gets NaN for its mean, deviation and magnitude.
///
/// It fails for an iteration or a bin's count that needs more than 32 bits.
impl TryFrom<StepView<'_>> for StatsReport {
    type Error = EncodeError;

    fn try_from(step: StepView<'_>) -> Result<Self, EncodeError> {
        let (figures, host, progress) = (step.figures(), step.memory(), step.performance());
        let mut report = Self {
            iteration: narrow(figures.iteration, &"Step.iteration")?,
            delta_time_ms: figures.delta_time_ms.unwrap_or(0),
            collection_ms: figures.collection_ms.unwrap_or(0),
            score: figures.score,
            memory: (host != HostMemory::default() || step.devices().len() > 0).then(|| Memory {
                heap_current: host.heap_current.unwrap_or(0),
                heap_max: host.heap_max.unwrap_or(0),
                off_heap_current: host.off_heap_current.unwrap_or(0),
                off_heap_max: host.off_heap_max.unwrap_or(0),
                device_current: step.devices().map(|device| device.current.unwrap_or(0)).collect(),
                device_max: step.devices().map(|device| device.max.unwrap_or(0)).collect(),
            }),
            performance: (progress != Progress::default()).then(|| Performance {
                runtime_ms: progress.runtime_ms.unwrap_or(0),
                examples: progress.examples.unwrap_or(0),
                minibatches: progress.minibatches.unwrap_or(0),
                examples_per_second: progress.examples_per_second.unwrap_or(0.0),
                minibatches_per_second: progress.minibatches_per_second.unwrap_or(0.0),
            }),
            gc: step
                .gc()
                .map(|Gc { name, count, time_ms }| Gc { name: name.into(), count, time_ms })
                .collect(),
            metadata: step
                .metadata()
                .map(|it| Metadata { class: it.class.into(), items: it.items.map(Vec::from).collect() }),
            ..Self::default()
        };
        report.set_origin(step.origin());
        let mut params = Params::default();
        for tensor in step.tensors() {
            let (name, stats) = (tensor.name(), stats(&tensor)?);
            match tensor.role() {
                TensorRole::PARAMETERS => params.set(name, stats, |param| &mut param.parameters),
                TensorRole::GRADIENTS => params.set(name, stats, |param| &mut param.gradients),
                TensorRole::UPDATES => params.set(name, stats, |param| &mut param.updates),
                TensorRole::ACTIVATIONS => report.layers.push(Layer::new(name, stats)),
                _ => {}
            }
        }
        step.learning_rates()
            .for_each(|(name, rate)| params.set(name, Some(rate), |param| &mut param.learning_rate));
        Ok(Self { params: params.list, ..report })
    }
}

#[derive(Default)]
struct Params<'a> {
    list: Vec<Param>,
    latest: HashMap<&'a str, usize>,
}

impl<'a> Params<'a> {
    /// Sets a part of the parameter of that name, or of a further one if that part is set already.
    fn set<T: Default + PartialEq>(&mut self, name: &'a str, value: T, part: fn(&mut Param) -> &mut T) {
        let known = self.latest.get(name).and_then(|&index| self.list.get_mut(index)).map(part);
        if let Some(place) = known.filter(|place| **place == T::default()) {
            *place = value;
            return;
        }
        let mut param = Param::new(name);
        *part(&mut param) = value;
        self.latest.insert(name, self.list.len());
        self.list.push(param);
    }
}

/// The bytes of a step as DL4J's update, or `None` if it only adds figures that DL4J has no place for. The
/// layout has a learning rate for every parameter or for none, so where only some have one, the others get NaN.
///
/// # Errors
///
/// The step does not fit the layout: a number needs more than 32 bits, or there are more than 65,534 tensors,
/// bins, or bytes in a blob.
pub fn encode_step(step: &StepView<'_>) -> Result<Option<Vec<u8>>, EncodeError> {
    if !step.is_training_step() && step.tensors().len() + step.learning_rates().len() == 0 {
        return Ok(None);
    }
    let mut report = StatsReport::try_from(*step)?;
    if step.learning_rates().len() > 0 {
        report.params.iter_mut().for_each(|param| _ = param.learning_rate.get_or_insert(f32::NAN));
    }
    report.to_vec().map(Some)
}
