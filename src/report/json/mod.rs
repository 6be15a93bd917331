//! The JSON form, as `Serialize` and `Deserialize` for the owned types.
//!
//! The keys are the names of the fields. The keys of DL4J's types are listed below, and the build script
//! lists those of statwire's own schema.

mod lists;
pub(super) mod message;
pub(super) mod object;

use alloc::string::String;
use alloc::vec::Vec;

use super::{
    Device, Gc, Hardware, Histogram, Layer, Memory, Metadata, Model, Param, Performance, Software,
    StaticInfo, Stats, StatsReport, StorageMetadata,
};
pub(super) use message::any_message;
pub(super) use object::object;

pub(super) const MAX_DL4J_COUNT: usize = crate::messages::dl4j::update::param_names::MAX_COUNT;

macro_rules! dl4j_items {
    ($($item:ty),*) => {$(
        impl crate::wire::json::Item for $item {
            const LIMIT: usize = MAX_DL4J_COUNT;
        }
    )*};
}

dl4j_items!(String, Vec<u8>, u32, i64);

object!(Histogram { min: required, max: required, counts: required });
object!(Stats { mean: optional, stdev: optional, mean_magnitude: optional, histogram: optional });
object!(Param {
    name: required,
    learning_rate: optional,
    parameters: optional,
    gradients: optional,
    updates: optional
});
object!(Layer { name: required, activations: optional });
object!(Memory { heap_current, heap_max, off_heap_current, off_heap_max, device_current, device_max });
object!(Performance { runtime_ms, examples, minibatches, examples_per_second, minibatches_per_second });
object!(Gc { name: required, count, time_ms });
object!(Metadata { class, items });
object!(Software {
    arch,
    os,
    runtime_name,
    runtime_version,
    runtime_spec_version,
    backend,
    data_type,
    host,
    runtime_uid,
    environment
});
object!(Hardware { processors, heap_max, off_heap_max, uid, devices });
object!(Device { memory_max, description });
object!(Model { class, config_json, param_names, layer_count, param_count });

object!(Update: StatsReport {
    iteration, delta_time_ms, collection_ms, score: optional, memory: optional, performance: optional, gc: optional, params: optional, layers: optional, metadata: optional
});
object!(StaticInfo: StaticInfo { software: optional, hardware: optional, model: optional });
object!(StorageMetadata: StorageMetadata { init_class, update_class, extra });
