//! The messages of our own schema, for what DL4J's has no room for. The build script generates
//! their types from `schema/statwire.xml`.

use alloc::string::String;
use alloc::vec::Vec;

#[cfg(feature = "serde")]
use super::json::object;
use super::owned::owned_message;
use super::{Encode, Numbers, Origin, STATS_LISTENER};
use crate::messages::native as schema;
pub use crate::messages::native::types::{Direction, Phase, Tensor};
use crate::wire::reuse::{set_each, set_text};
use crate::wire::{DecodeError, EncodeError, Sink, private as wire};

include!(concat!(env!("OUT_DIR"), "/native_types.rs"));

/// The role of a tensor, under a name that does not collide with the frameworks' `Tensor`.
pub type TensorRole = Tensor;

macro_rules! enums {
    ($($name:ident),*) => {$(
        wire::serialize!(enum $name);
        wire::deserialize!(enum $name);
        wire::arbitrary!($name, |u| wire::any_choice(u));
    )*};
}

enums!(Direction, Phase, Tensor);

impl Scalar {
    /// A figure and its name.
    ///
    /// ```
    /// use statwire::report::{Metrics, MetricsView, Scalar};
    ///
    /// let metrics = Metrics::new("run-1", "worker-0").with_epoch(3).with_scalars([Scalar::new("accuracy", 0.97)]);
    ///
    /// let bytes = metrics.to_vec()?;
    /// let view = MetricsView::parse(&bytes)?;
    /// assert!(view.scalars().map(|scalar| (scalar.name, scalar.value)).eq([("accuracy", 0.97)]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new(name: impl Into<String>, value: f64) -> Self {
        Self { name: name.into(), value }
    }
}

impl Transfers {
    /// The total bytes divided by the total time, or `None` if that time is 0.
    pub fn bytes_per_second(&self) -> Option<f64> {
        (self.duration_ns > 0).then(|| self.bytes as f64 * 1e9 / self.duration_ns as f64)
    }
}
