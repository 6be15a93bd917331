//! The JSON form, as `Serialize` and `Deserialize` for the owned types.
//!
//! The keys are the names of the fields. Those of DL4J's types are listed below, in the plain style that the
//! generator gives our own.

pub(super) mod message;

use alloc::vec::Vec;

use serde::{Deserializer, Serializer};

use super::{
    Counts, Device, Gc, Hardware, Histogram, Layer, Memory, Metadata, Model, Param, Performance, Software,
    StaticInfo, Stats, StatsReport, StorageMetadata,
};
use crate::wire::__private::{Absent, FromJson, Json};
pub(super) use message::any_message;

/// A shorthand for what the generator writes. Input may leave out any key that is not `required`, and output
/// leaves out an `optional` one that is absent.
macro_rules! object {
    (kind $kind:ident, $type:ty = $blank:expr, $($keys:tt)*) => {
        object!(@impl $type, $blank, usize::MAX, [$crate::report::Kind::$kind.name()] $($keys)*);
    };
    (@absent $value:expr, optional) => { $crate::wire::__private::Absent::is_absent(&$value) };
    (@absent $($rest:tt)*) => { false };
    (@store $place:expr, $value:ident, $key:ident, required) => {
        $place = $value.ok_or_else(|| serde::de::Error::missing_field(stringify!($key)))?
    };
    (@store $place:expr, $value:ident, $($rest:tt)*) => { if let Some(value) = $value { $place = value } };
    (
        @impl $type:ty, $blank:expr, $limit:expr, [$($kind:expr)?] { $($key:ident $(: $rule:ident)?),* }
        $(flatten [$($inner:ident),*])?
    ) => {
        $crate::wire::__private::serialize!(struct $type, stringify!($type), $(kind ($kind, 0),)? |this| {
            $(stringify!($key) => Some(&this.$key); unless object!(@absent this.$key $(, $rule)?),)*
        } $($(this.$inner,)*)?);
        $crate::wire::__private::deserialize!(struct $type, stringify!($type), $blank, $(kind $kind,)? |this, value| {
            $(stringify!($key), 0, Option<_> => object!(@store this.$key, value, $key $(, $rule)?),)*
        } $($(this.$inner,)*)?);
        $crate::wire::__private::deserialize!(plain $type, |deserializer| $crate::wire::__private::read_keys(deserializer), limit $limit);
    };
    ($type:ty, $limit:expr, $($keys:tt)*) => {
        object!(@impl $type, Self::default(), $limit, [] $($keys)*);
    };
}

pub(super) use object;

impl Absent for Stats {
    fn is_absent(&self) -> bool {
        self.is_empty()
    }
}

const MAX_COUNT: usize = crate::messages::dl4j::update::param_names::MAX_COUNT;

impl Json for Counts {
    fn json<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self)
    }
}

impl FromJson for Counts {
    fn from_json<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<u32>::from_json(deserializer).map(Self::from)
    }
}

object!(Histogram, MAX_COUNT, { min: required, max: required, counts: required });
object!(Stats, MAX_COUNT, { mean: optional, stdev: optional, mean_magnitude: optional, histogram: optional });
object!(Param, MAX_COUNT, {
    name: required,
    learning_rate: optional,
    parameters: optional,
    gradients: optional,
    updates: optional
});
object!(Layer, MAX_COUNT, { name: required, activations: optional });
object!(Memory, MAX_COUNT, { heap_current, heap_max, off_heap_current, off_heap_max, device_current, device_max });
object!(Performance, MAX_COUNT, { runtime_ms, examples, minibatches, examples_per_second, minibatches_per_second });
object!(Gc, MAX_COUNT, { name: required, count, time_ms });
object!(Metadata, MAX_COUNT, { class, items });
object!(Software, MAX_COUNT, {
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
object!(Hardware, MAX_COUNT, { processors, heap_max, off_heap_max, uid, devices });
object!(Device, MAX_COUNT, { memory_max, description });
object!(Model, MAX_COUNT, { class, config_json, param_names, layer_count, param_count });

object!(kind Update, StatsReport = Self::new("default", "0"), {
    session_id, type_id, worker_id, timestamp_ms,
    iteration, delta_time_ms, collection_ms, score: optional, memory: optional, performance: optional,
    gc: optional, params: optional, layers: optional, metadata: optional
});
object!(kind StaticInfo, StaticInfo = Self::new("default", "0"), {
    session_id, type_id, worker_id, timestamp_ms,
    software: optional, hardware: optional, model: optional
});
object!(kind StorageMetadata, StorageMetadata = Self::new("default", "0"), {
    session_id, type_id, worker_id, timestamp_ms,
    init_class, update_class, extra
});
