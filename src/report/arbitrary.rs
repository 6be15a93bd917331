//! `Arbitrary` for DL4J's messages. Each is valid, and equals itself after a round trip.

use alloc::string::String;
use alloc::vec::Vec;

use arbitrary::{Result, Unstructured};

use super::{
    Device, Gc, Hardware, Histogram, Layer, Memory, Metadata, Model, Param, Performance, Software,
    StaticInfo, Stats, StatsReport, StorageMetadata,
};
use crate::wire::__private::{any_bytes, any_float, any_list, any_text, arbitrary};

pub fn text(u: &mut Unstructured<'_>) -> Result<String> {
    any_text(u, 0..=usize::MAX, false)
}

pub fn double(u: &mut Unstructured<'_>) -> Result<f64> {
    any_float(u, f64::NEG_INFINITY..=f64::INFINITY, f64::NAN)
}

pub fn single(u: &mut Unstructured<'_>) -> Result<f32> {
    any_float(u, f32::NEG_INFINITY..=f32::INFINITY, f32::NAN)
}

pub fn few<'a, T: arbitrary::Arbitrary<'a>>(u: &mut Unstructured<'a>) -> Result<Vec<T>> {
    any_list(u, 0..=4, Unstructured::arbitrary)
}

fn mostly<'a, T>(
    u: &mut Unstructured<'a>,
    value: impl Fn(&mut Unstructured<'a>) -> Result<T>,
) -> Result<Option<T>> {
    u.ratio(3, 4)?.then(|| value(u)).transpose()
}

/// Implements `Arbitrary`. The fields before the `;` use their own impls, and each one after it the given
/// function.
macro_rules! draw {
    ($($type:ident { $($plain:ident),* ; $($field:ident: $draw:expr),* })*) => {$(
        arbitrary!($type, |u| Ok(Self { $($plain: u.arbitrary()?,)* $($field: $draw(u)?,)* }));
    )*};
}

draw! {
    Stats { ; mean: |u| mostly(u, double), stdev: |u| mostly(u, double), mean_magnitude: |u| mostly(u, double),
        histogram: |u| mostly(u, Unstructured::arbitrary) }
    Param { parameters, gradients, updates; name: text, learning_rate: |u| mostly(u, single) }
    Layer { activations; name: text }
    Memory { heap_current, heap_max, off_heap_current, off_heap_max; device_current: few, device_max: few }
    Performance { runtime_ms, examples, minibatches; examples_per_second: single, minibatches_per_second: single }
    Gc { count, time_ms; name: text }
    Metadata { ; class: text, items: |u| any_list(u, 0..=3, |u| any_bytes(u, 0..=9)) }
    Software { ; arch: text, os: text, runtime_name: text, runtime_version: text, runtime_spec_version: text,
        backend: text, data_type: text, host: text, runtime_uid: text, environment: environment }
    Device { memory_max; description: text }
    Hardware { processors, heap_max, off_heap_max; uid: text, devices: few }
    Model { layer_count, param_count; class: text, config_json: text, param_names: |u| any_list(u, 0..=4, text) }
    StaticInfo { timestamp_ms, software, hardware, model; session_id: text, type_id: text, worker_id: text }
    StorageMetadata { timestamp_ms; session_id: text, type_id: text, worker_id: text, init_class: text,
        update_class: text, extra: |u| any_bytes(u, 0..=9) }
}

/// JSON cannot repeat a key.
fn environment(u: &mut Unstructured<'_>) -> Result<Vec<(String, String)>> {
    Ok(["z", "größe", ""].map(String::from).into_iter().zip(any_list(u, 0..=3, text)?).collect())
}

arbitrary!(Histogram, |u| {
    let counts: Result<Vec<u32>> = (0..u.int_in_range(0..=24)?).map(|_| u.arbitrary()).collect();
    Ok(Self::new(double(u)?, double(u)?, counts?))
});

arbitrary!(StatsReport, |u| {
    // A message holds a learning rate for every parameter or for none.
    let (mut params, has_rates) = (few::<Param>(u)?, u.arbitrary::<bool>()?);
    for param in &mut params {
        param.learning_rate = has_rates.then_some(param.learning_rate.unwrap_or_default());
    }
    Ok(Self {
        params,
        layers: few(u)?,
        session_id: text(u)?,
        type_id: text(u)?,
        worker_id: text(u)?,
        timestamp_ms: u.arbitrary()?,
        iteration: u.arbitrary()?,
        delta_time_ms: u.arbitrary()?,
        collection_ms: u.arbitrary()?,
        score: mostly(u, double)?,
        memory: u.arbitrary()?,
        performance: u.arbitrary()?,
        gc: few(u)?,
        metadata: u.arbitrary()?,
    })
});
