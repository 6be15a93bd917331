//! How floats serialise.

use serde::{Serialize, Serializer};

/// JSON has no number for NaN and the infinities. `wide` is `value` as an `f64`.
pub fn float<S: Serializer>(value: &impl Serialize, wide: f64, serializer: S) -> Result<S::Ok, S::Error> {
    match wide {
        _ if !serializer.is_human_readable() => value.serialize(serializer),
        f64::INFINITY => serializer.serialize_str("Infinity"),
        f64::NEG_INFINITY => serializer.serialize_str("-Infinity"),
        _ if wide.is_nan() => serializer.serialize_str("NaN"),
        _ => value.serialize(serializer),
    }
}
