//! Messages made from random bytes, for property tests and fuzzing alike.

use arbitrary::{Result, Unstructured};
use statwire::report::*;

type Source<'a, 'b> = &'a mut Unstructured<'b>;

fn list<T>(u: Source, most: usize, item: impl Fn(Source) -> Result<T>) -> Result<Vec<T>> {
    (0..u.int_in_range(0..=most)?).map(|_| item(u)).collect()
}

fn maybe<T>(u: Source, value: impl Fn(Source) -> Result<T>) -> Result<Option<T>> {
    u.ratio(3, 4)?.then(|| value(u)).transpose()
}

/// Empty, ASCII, multi-byte, and long enough for a length prefix that is not ASCII.
fn text(u: Source) -> Result<String> {
    let pieces = ["0_W", "a", "畳", "é", "🚀", "\"\n\\", "\0", "-"];
    let repeats = if u.ratio(1, 16)? { 60 } else { 1 };
    Ok(list(u, 3, |u| u.choose(&pieces).copied())?.concat().repeat(repeats))
}

fn float(u: Source) -> Result<f64> {
    if u.ratio(1, 64)? { u.choose(&[f64::NAN, f64::INFINITY, -0.0, 5e-324]).copied() } else { u.arbitrary() }
}

/// With `full`, everything is present, as in what DL4J writes.
fn stats(u: Source, full: bool) -> Result<Stats> {
    let histogram = |u: Source| Ok(Histogram::new(float(u)?, float(u)?, list(u, 24, |u| u.arbitrary())?));
    if full {
        return Ok(Stats::new(float(u)?, float(u)?, float(u)?).with_histogram(histogram(u)?));
    }
    Ok(Stats {
        mean: maybe(u, float)?,
        stdev: maybe(u, float)?,
        mean_magnitude: maybe(u, float)?,
        histogram: maybe(u, histogram)?,
    })
}

pub fn report(u: Source) -> Result<StatsReport> {
    let (has_rates, full): (bool, bool) = u.arbitrary()?;
    let stats = |u: Source| {
        let full = full || u.ratio(1, 2)?;
        stats(u, full)
    };
    let devices = |u: Source| list(u, 3, |u| u.arbitrary());
    Ok(StatsReport {
        params: list(u, 5, |u| {
            let learning_rate = has_rates.then(|| u.arbitrary()).transpose()?;
            Ok(Param {
                name: text(u)?,
                learning_rate,
                parameters: stats(u)?,
                gradients: stats(u)?,
                updates: stats(u)?,
            })
        })?,
        layers: list(u, 4, |u| Ok(Layer::new(text(u)?, stats(u)?)))?,
        session_id: text(u)?,
        type_id: text(u)?,
        worker_id: text(u)?,
        timestamp_ms: u.arbitrary()?,
        iteration: u.arbitrary()?,
        delta_time_ms: u.arbitrary()?,
        collection_ms: u.arbitrary()?,
        score: maybe(u, float)?,
        memory: maybe(u, |u| {
            let [heap_current, heap_max, off_heap_current, off_heap_max] = u.arbitrary()?;
            let (device_current, device_max) = (devices(u)?, devices(u)?);
            Ok(Memory { heap_current, heap_max, off_heap_current, off_heap_max, device_current, device_max })
        })?,
        performance: maybe(u, |u| {
            let (runtime_ms, examples, minibatches, examples_per_second, minibatches_per_second) =
                u.arbitrary()?;
            Ok(Performance { runtime_ms, examples, minibatches, examples_per_second, minibatches_per_second })
        })?,
        gc: list(u, 3, |u| Ok(Gc { name: text(u)?, count: u.arbitrary()?, time_ms: u.arbitrary()? }))?,
        metadata: maybe(u, |u| {
            Ok(Metadata { class: text(u)?, items: list(u, 3, |u| list(u, 9, |u| u.arbitrary()))? })
        })?,
    })
}

fn static_info(u: Source) -> Result<StaticInfo> {
    Ok(StaticInfo {
        software: maybe(u, |u| {
            let values = list(u, 3, text)?;
            Ok(Software {
                arch: text(u)?,
                os: text(u)?,
                runtime_name: text(u)?,
                runtime_version: text(u)?,
                runtime_spec_version: text(u)?,
                backend: text(u)?,
                data_type: text(u)?,
                host: text(u)?,
                runtime_uid: text(u)?,
                environment: ["z", "größe", ""].map(String::from).into_iter().zip(values).collect(),
            })
        })?,
        hardware: maybe(u, |u| {
            let (processors, heap_max, off_heap_max) = u.arbitrary()?;
            let devices = list(u, 3, |u| Ok(Device { memory_max: u.arbitrary()?, description: text(u)? }))?;
            Ok(Hardware { processors, heap_max, off_heap_max, uid: text(u)?, devices })
        })?,
        model: maybe(u, |u| {
            let (layer_count, param_count) = u.arbitrary()?;
            Ok(Model {
                class: text(u)?,
                config_json: text(u)?,
                param_names: list(u, 4, text)?,
                layer_count,
                param_count,
            })
        })?,
        type_id: text(u)?,
        timestamp_ms: u.arbitrary()?,
        ..StaticInfo::new(text(u)?, text(u)?)
    })
}

fn storage_metadata(u: Source) -> Result<StorageMetadata> {
    Ok(StorageMetadata {
        type_id: text(u)?,
        timestamp_ms: u.arbitrary()?,
        init_class: text(u)?,
        update_class: text(u)?,
        extra: list(u, 9, |u| u.arbitrary())?,
        ..StorageMetadata::new(text(u)?, text(u)?)
    })
}

/// Builds a struct that may gain fields: `plain` ones are arbitrary, the others are given.
macro_rules! build {
    ($u:ident, $type:ident $({ $($plain:ident),* })? $(, $field:ident = $value:expr)*) => {{
        let mut built = $type::default();
        $($(built.$plain = $u.arbitrary()?;)*)?
        $(built.$field = $value;)*
        Ok(built)
    }};
}

/// An optional float of our own schema, in which NaN stands for `None`.
fn figure(u: Source) -> Result<Option<f64>> {
    Ok(maybe(u, float)?.filter(|value| !value.is_nan()))
}

fn metrics(u: Source) -> Result<Metrics> {
    let non_finite = |u: Source| {
        build!(u, NonFinite { nan, infinite }, name = text(u)?, tensor = Tensor(u.int_in_range(0..=5)?))
    };
    build!(
        u,
        Metrics { timestamp_ms, iteration },
        session_id = text(u)?,
        type_id = text(u)?,
        worker_id = text(u)?,
        epoch = maybe(u, |u| u.int_in_range(0..=u32::MAX - 1))?,
        data_loading_ns = maybe(u, |u| u.int_in_range(0..=u64::MAX - 1))?,
        scalars = list(u, 4, |u| Ok(Scalar::new(text(u)?, float(u)?)))?,
        non_finite = list(u, 3, non_finite)?
    )
}

fn op_profile(u: Source) -> Result<OpProfile> {
    let op = |u: Source| {
        build!(
            u,
            OpTiming { count, mean_ns, stdev_ns, min_ns, max_ns, p50_ns, p90_ns, p99_ns },
            name = text(u)?,
            description = text(u)?,
            phase = maybe(u, |u| u.int_in_range(0..=5).map(Phase))?
        )
    };
    build!(
        u,
        OpProfile { timestamp_ms, iteration, dropped },
        session_id = text(u)?,
        worker_id = text(u)?,
        ops = list(u, 4, op)?
    )
}

fn layer_profile(u: Source) -> Result<LayerProfile> {
    let layer = |u: Source| {
        build!(
            u,
            LayerTiming { forward_batches, forward_items, backward_batches, backward_items },
            name = text(u)?,
            forward_mean_ns = figure(u)?,
            forward_median_ns = figure(u)?,
            backward_mean_ns = figure(u)?,
            backward_median_ns = figure(u)?
        )
    };
    let signal = |u: Source| {
        build!(
            u,
            Signal { count, non_finite, zeros, negative, positive },
            name = text(u)?,
            tensor = Tensor(u.int_in_range(0..=5)?),
            min = figure(u)?,
            max = figure(u)?,
            mean = figure(u)?,
            stdev = figure(u)?,
            mean_exponent = figure(u)?,
            p50 = figure(u)?,
            p75 = figure(u)?,
            p90 = figure(u)?
        )
    };
    build!(
        u,
        LayerProfile { timestamp_ms, iteration },
        session_id = text(u)?,
        layers = list(u, 3, layer)?,
        signals = list(u, 3, signal)?
    )
}

fn transfer_profile(u: Source) -> Result<TransferProfile> {
    let transfers = |u: Source| {
        build!(
            u,
            Transfers { device, count, bytes, duration_ns },
            direction = Direction(u.int_in_range(0..=5)?)
        )
    };
    build!(
        u,
        TransferProfile { timestamp_ms, iteration, dropped },
        worker_id = text(u)?,
        transfers = list(u, 4, transfers)?
    )
}

pub fn message(u: Source) -> Result<Message> {
    Ok(match u.choose(Kind::ALL)? {
        Kind::Update => report(u)?.into(),
        Kind::StaticInfo => static_info(u)?.into(),
        Kind::StorageMetadata => storage_metadata(u)?.into(),
        Kind::Metrics => metrics(u)?.into(),
        Kind::OpProfile => op_profile(u)?.into(),
        Kind::LayerProfile => layer_profile(u)?.into(),
        Kind::TransferProfile => transfer_profile(u)?.into(),
        other => panic!("no generator for {other}"),
    })
}
