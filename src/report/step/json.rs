//! The JSON form of a step, which has the keys of an update at the same paths. It holds all that the bytes do,
//! the order of the tensors too. A compact format gets the bytes.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::de::Error;

use super::tensors::continues;
use super::{
    DeviceMemory, HostMemory, ModelNorm, Progress, StepFigures, StepReport, TensorStats, TensorView, Tensors,
};
use crate::report::json::object;
use crate::report::{Gc, Histogram, Metadata, NonFinite, STATS_LISTENER, Scalar, TensorRole};
use crate::wire::__private::{deserialize, deserialize_encoded, read_keys, serialize, serialize_encoded};

#[derive(Default)]
struct Step {
    session_id: String,
    type_id: String,
    worker_id: String,
    figures: StepFigures,
    lists: Lists,
}

#[derive(Default)]
struct Lists {
    memory: Option<Memory>,
    performance: Option<Progress>,
    gc: Vec<Gc>,
    scalars: Vec<Scalar>,
    /// It repeats what the tensors say, so that a reader need not search them.
    non_finite: Vec<NonFinite>,
    norms: Vec<ModelNorm>,
    params: Vec<Param>,
    layers: Vec<Layer>,
    metadata: Option<Metadata>,
}

#[derive(Default)]
struct Memory {
    device_current: Vec<Option<i64>>,
    device_max: Vec<Option<i64>>,
    host: HostMemory,
}

#[derive(Default)]
struct Param {
    name: String,
    learning_rate: Option<f32>,
    parameters: Option<Stats>,
    gradients: Option<Stats>,
    updates: Option<Stats>,
}

#[derive(Default)]
struct Layer {
    name: String,
    /// Its place among all tensors, if one of a parameter follows it.
    index: Option<u32>,
    /// A role from a newer schema.
    role: Option<TensorRole>,
    activations: Option<Stats>,
}

#[derive(Default)]
struct Stats {
    single: TensorStats,
    distributions: Distributions,
}

#[derive(Default)]
struct Distributions {
    histogram: Option<Histogram<Vec<u64>>>,
    f16_underflow: Option<f64>,
    f16_overflow: Option<f64>,
    first_exponent: Option<i16>,
    positive: Vec<u64>,
    negative: Vec<u64>,
}

const ANY: usize = usize::MAX;

object!(kind Step, Step = Step::blank(), { session_id, type_id, worker_id } flatten [figures, lists]);
object!(Lists, ANY, {
    memory: optional, performance: optional, gc: optional, scalars: optional, non_finite: optional,
    norms: optional, params: optional, layers: optional, metadata: optional
});
object!(Memory, ANY, { device_current, device_max } flatten [host]);
object!(Param, ANY, { name: required, learning_rate: optional, parameters: optional, gradients: optional, updates: optional });
object!(Layer, ANY, { name: required, index: optional, role: optional, activations: optional });
object!(Stats, ANY, {} flatten [single, distributions]);
object!(Distributions, ANY, {
    histogram: optional, f16_underflow: optional, f16_overflow: optional, first_exponent: optional,
    positive: optional, negative: optional
});
object!(Histogram<Vec<u64>>, ANY, { min: required, max: required, counts: required });

serialize!(impl StepReport, |this, serializer| match serializer.is_human_readable() {
    true => Step::of(this).serialize(serializer),
    false => serialize_encoded(this, serializer),
});

deserialize!(plain StepReport, |deserializer| match deserializer.is_human_readable() {
    true => read_keys::<Step, _>(deserializer)?.into_report().map_err(Error::custom),
    false => deserialize_encoded(deserializer, Self::decode),
});

impl Step {
    fn blank() -> Self {
        Self {
            session_id: "default".into(),
            type_id: STATS_LISTENER.into(),
            worker_id: "0".into(),
            ..Self::default()
        }
    }

    fn of(step: &StepReport) -> Self {
        let has_memory = step.memory != HostMemory::default() || !step.devices.is_empty();
        let (params, layers) = params_and_layers(&step.tensors);
        let lists = Lists {
            memory: has_memory.then(|| Memory {
                device_current: step.devices.iter().map(|device| device.current).collect(),
                device_max: step.devices.iter().map(|device| device.max).collect(),
                host: step.memory.clone(),
            }),
            performance: Some(step.performance.clone()).filter(|it| *it != Progress::default()),
            gc: step.gc.clone(),
            scalars: step.scalars.iter().map(|(name, value)| Scalar { name: name.into(), value }).collect(),
            non_finite: step.tensors.iter().filter_map(|tensor| non_finite(&tensor)).collect(),
            norms: step.norms.clone(),
            params: with_rates(params, step.learning_rates.iter().collect()),
            layers,
            metadata: step.metadata.clone(),
        };
        let [session_id, type_id, worker_id] =
            [&step.session_id, &step.type_id, &step.worker_id].map(String::clone);
        Self { session_id, type_id, worker_id, figures: step.figures.clone(), lists }
    }

    fn into_report(self) -> Result<StepReport, String> {
        let Self { session_id, type_id, worker_id, figures, lists } = self;
        let Memory { device_current, device_max, host } = lists.memory.unwrap_or_default();
        let device = |number| {
            let [current, max] = [&device_current, &device_max].map(|list| *list.get(number)?);
            DeviceMemory { current, max }
        };
        let learning_rates =
            lists.params.iter().filter_map(|it| Some((&it.name, it.learning_rate?))).collect();
        let mut all = in_order(lists.params, lists.layers);
        add_non_finite(&mut all, lists.non_finite)?;
        let mut tensors = Tensors::default();
        for (name, role, Stats { single, distributions: it }) in all {
            let mut tensor = tensors.push(&name, role, single);
            if let Some(Histogram { min, max, counts }) = it.histogram {
                tensor.histogram(min, max, counts.iter().copied());
            }
            tensor.exponents(
                it.first_exponent.unwrap_or(0),
                it.positive.iter().copied(),
                it.negative.iter().copied(),
            );
            tensor.f16_losses([it.f16_underflow, it.f16_overflow]);
        }
        Ok(StepReport {
            session_id,
            type_id,
            worker_id,
            figures,
            memory: host,
            devices: (0..device_current.len().max(device_max.len())).map(device).collect(),
            performance: lists.performance.unwrap_or_default(),
            gc: lists.gc,
            scalars: lists.scalars.iter().map(|scalar| (&scalar.name, scalar.value)).collect(),
            learning_rates,
            tensors,
            norms: lists.norms,
            metadata: lists.metadata,
        })
    }
}

impl Stats {
    fn of(tensor: &TensorView<'_>) -> Self {
        let [f16_underflow, f16_overflow] = tensor.f16_losses();
        let (positive, negative) = (Vec::from_iter(tensor.positive()), Vec::from_iter(tensor.negative()));
        let first_exponent =
            Some(tensor.first_exponent()).filter(|&it| it != 0 || positive.len() + negative.len() > 0);
        let histogram = tensor.histogram_range().map(|(min, max)| Histogram {
            min,
            max,
            counts: tensor.bins().collect(),
        });
        let distributions =
            Distributions { histogram, f16_underflow, f16_overflow, first_exponent, positive, negative };
        Self { single: tensor.stats(), distributions }
    }
}

fn non_finite(tensor: &TensorView<'_>) -> Option<NonFinite> {
    let [nan, infinite] = [tensor.nan(), tensor.infinite()].map(Option::unwrap_or_default);
    (nan | infinite > 0).then(|| NonFinite {
        name: tensor.name().into(),
        tensor: tensor.role(),
        nan,
        infinite,
    })
}

fn params_and_layers(tensors: &Tensors) -> (Vec<Param>, Vec<Layer>) {
    let (mut params, mut layers) = (Vec::<Param>::new(), Vec::new());
    let of_param = tensors.iter().enumerate().filter(|(_, tensor)| tensor.role() <= TensorRole::UPDATES);
    let (last_of_param, mut previous) = (of_param.last().map_or(0, |(index, _)| index), TensorRole::UPDATES);
    for (index, tensor) in tensors.iter().enumerate() {
        let (name, role, stats) = (tensor.name(), tensor.role(), Some(Stats::of(&tensor)));
        if role > TensorRole::UPDATES {
            let index = (index < last_of_param).then(|| super::offset(index));
            let role = (role != TensorRole::ACTIVATIONS).then_some(role);
            layers.push(Layer { name: name.into(), index, role, activations: stats });
            continue;
        }
        if !continues(core::mem::replace(&mut previous, role), role)
            || params.last().is_none_or(|it| it.name != name)
        {
            params.push(Param { name: name.into(), ..Param::default() });
        }
        match (params.last_mut(), role) {
            (Some(param), TensorRole::PARAMETERS) => param.parameters = stats,
            (Some(param), TensorRole::GRADIENTS) => param.gradients = stats,
            (Some(param), _) => param.updates = stats,
            (None, _) => {}
        }
    }
    (params, layers)
}

/// Puts each rate with the tensors of its name, as far as that keeps the order of both.
fn with_rates(params: Vec<Param>, rates: Vec<(&str, f32)>) -> Vec<Param> {
    let places: BTreeSet<_> = rates.iter().enumerate().map(|(index, (name, _))| (*name, index)).collect();
    let alone = |&(name, rate): &(&str, f32)| Param {
        name: name.into(),
        learning_rate: Some(rate),
        ..Param::default()
    };
    let (mut merged, mut next) = (Vec::with_capacity(params.len()), 0);
    for mut param in params {
        let name = param.name.as_str();
        if let Some(&(_, index)) = places.range((name, next)..=(name, usize::MAX)).next() {
            merged.extend(rates.get(next..index).into_iter().flatten().map(alone));
            (param.learning_rate, next) = (rates.get(index).map(|(_, rate)| *rate), index + 1);
        }
        merged.push(param);
    }
    merged.extend(rates.iter().skip(next).map(alone));
    merged
}

type Tensor = (String, TensorRole, Stats);

/// The parameters' tensors and then the layers', except where a layer says its index.
fn in_order(params: Vec<Param>, layers: Vec<Layer>) -> Vec<Tensor> {
    let (mut all, mut layers) = (Vec::new(), layers.into_iter().peekable());
    let of_layer = |it: Layer| Some((it.name, it.role.unwrap_or(TensorRole::ACTIVATIONS), it.activations?));
    for Param { name, parameters, gradients, updates, .. } in params {
        for (stats, role) in [parameters, gradients, updates].into_iter().zip(0..) {
            while let Some(layer) =
                layers.next_if(|layer| layer.index.is_some_and(|it| it as usize <= all.len()))
            {
                all.extend(of_layer(layer));
            }
            all.extend(stats.map(|stats| (name.clone(), TensorRole(role), stats)));
        }
    }
    all.extend(layers.filter_map(of_layer));
    all
}

/// Takes the counts that the tensors do not give themselves, and refuses those that contradict them.
fn add_non_finite(all: &mut Vec<Tensor>, entries: Vec<NonFinite>) -> Result<(), String> {
    if entries.is_empty() {
        return Ok(());
    }
    let counts = |stats: &Stats| [stats.single.nan, stats.single.infinite].map(Option::unwrap_or_default);
    let given: BTreeSet<_> =
        all.iter().map(|(name, role, stats)| (name.clone(), *role, counts(stats))).collect();
    let mut indexes: BTreeMap<_, _> =
        all.iter().enumerate().map(|(index, it)| ((it.0.clone(), it.1), index)).collect();
    for NonFinite { name, tensor: role, nan, infinite } in entries {
        if given.contains(&(name.clone(), role, [nan, infinite])) {
            continue;
        }
        let index = *indexes.entry((name.clone(), role)).or_insert(all.len());
        all.extend((index == all.len()).then(|| (name.clone(), role, Stats::default())));
        match all.get_mut(index).map(|(.., stats)| &mut stats.single) {
            Some(stats) if stats.nan.is_none() && stats.infinite.is_none() => {
                stats.nan = Some(nan);
                stats.infinite = Some(infinite);
            }
            _ => return Err(format!("`non_finite` contradicts the other counts of the {role} of `{name}`")),
        }
    }
    Ok(())
}
