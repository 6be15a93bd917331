//! The messages of our own schema, for what DL4J's has no room for.

mod declare;

use alloc::string::String;
use alloc::vec::Vec;

use super::encode::owned_message;
#[cfg(feature = "serde")]
use super::json::object;
use super::reuse::{set_each, set_text};
use super::{Encode, Origin, STATS_LISTENER};
use crate::messages::extra as schema;
pub use crate::messages::extra::types::{Direction, Phase, Tensor};
use crate::wire::{DecodeError, EncodeError, FixedEncoder, Sink};
use declare::{entry, message};

message! {
    /// Further figures of one training step.
    ///
    /// ```
    /// use statwire::report::{Metrics, MetricsView, Scalar};
    ///
    /// let mut metrics = Metrics::new("run-1", "worker-0");
    /// metrics.epoch = Some(3);
    /// metrics.scalars.push(Scalar::new("accuracy", 0.97));
    ///
    /// let bytes = metrics.to_vec()?;
    /// let accuracy = MetricsView::parse(&bytes)?.scalars().next().unwrap();
    /// assert_eq!((accuracy.name, accuracy.value), ("accuracy", 0.97));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub struct Metrics, MetricsView in metrics {
        fields {
            /// The pass over the data. The greatest value stands for `None`.
            epoch: Option<u32> => with_epoch,
            /// The mean time that a step waited for its data, since the previous message. The
            /// greatest value stands for `None`.
            data_loading_ns: Option<u64> => with_data_loading_ns,
        }
        groups {
            /// Figures that the trainer names.
            scalars: Scalar<&'a str>,
            /// Tensors with values that their statistics leave out.
            non_finite: NonFinite<&'a str>,
        }
    }
}

entry! {
    /// A named figure, such as an accuracy.
    pub struct Scalar<T> in metrics::scalars {
        texts {
            /// Its name.
            name: required,
        }
        fields {
            /// The figure.
            value: f64 => with_value: required,
        }
    }
}

impl Scalar {
    /// A figure and its name.
    pub fn new(name: impl Into<String>, value: f64) -> Self {
        Self { name: name.into(), value }
    }
}

entry! {
    /// The values of one tensor that are not finite.
    pub struct NonFinite<T> in metrics::non_finite {
        texts {
            /// The parameter or layer.
            name: required,
        }
        fields {
            /// Which of its tensors.
            tensor: Tensor => with_tensor: required,
            /// How many values are NaN.
            nan: u64 => with_nan,
            /// How many are infinite.
            infinite: u64 => with_infinite,
        }
    }
}

message! {
    /// How long each op takes, since its profiler was last cleared.
    pub struct OpProfile, OpProfileView in op_profile {
        fields {
            /// Runs of ops beyond the profiler's limit so far, which no profile has.
            dropped: u64 => with_dropped,
        }
        groups {
            /// In the order that they first ran.
            ops: OpTiming<&'a str>,
        }
    }
}

entry! {
    /// The times of one op, in nanoseconds.
    pub struct OpTiming<T> in op_profile::ops {
        texts {
            /// The op's instance.
            name: required,
            /// Its first run: type, shapes and arguments.
            description,
        }
        fields {
            /// `None` if runs of several phases are included.
            phase: Option<Phase> => with_phase,
            /// The number of runs.
            count: u64 => with_count,
            /// Their mean.
            mean_ns: f64 => with_mean_ns,
            /// Their sample standard deviation.
            stdev_ns: f64 => with_stdev_ns,
            /// The shortest.
            min_ns: u64 => with_min_ns,
            /// The longest.
            max_ns: u64 => with_max_ns,
            /// The median.
            p50_ns: u64 => with_p50_ns,
            /// The 90th percentile.
            p90_ns: u64 => with_p90_ns,
            /// The 99th percentile.
            p99_ns: u64 => with_p99_ns,
        }
    }
}

message! {
    /// How long each layer takes since monitoring began, and what last passed through it.
    pub struct LayerProfile, LayerProfileView in layer_profile {
        fields {}
        groups {
            /// One entry per monitored layer.
            layers: LayerTiming<&'a str>,
            /// The latest outputs, gradients and weights.
            signals: Signal<&'a str>,
        }
    }
}

entry! {
    /// The times of one layer, in nanoseconds per item. NaN stands for `None`.
    pub struct LayerTiming<T> in layer_profile::layers {
        texts {
            /// The layer.
            name: required,
        }
        fields {
            /// The number of forward calls.
            forward_batches: u64 => with_forward_batches,
            /// The items in them.
            forward_items: u64 => with_forward_items,
            /// Their mean.
            forward_mean_ns: Option<f64> => with_forward_mean_ns,
            /// Their median.
            forward_median_ns: Option<f64> => with_forward_median_ns,
            /// The number of backward calls.
            backward_batches: u64 => with_backward_batches,
            /// The items in them.
            backward_items: u64 => with_backward_items,
            /// Their mean, without upstream layers.
            backward_mean_ns: Option<f64> => with_backward_mean_ns,
            /// Their median, without upstream layers.
            backward_median_ns: Option<f64> => with_backward_median_ns,
        }
    }
}

entry! {
    /// The latest outputs, gradients or weights of a layer. NaN stands for `None`.
    pub struct Signal<T> in layer_profile::signals {
        texts {
            /// The layer.
            name: required,
        }
        fields {
            /// Which of its tensors.
            tensor: Tensor => with_tensor: required,
            /// The number of finite values, which all the statistics cover.
            count: u64 => with_count,
            /// The number of other values.
            non_finite: u64 => with_non_finite,
            /// How many have a magnitude below 1e-20.
            zeros: u64 => with_zeros,
            /// How many of the rest are negative.
            negative: u64 => with_negative,
            /// How many of the rest are positive.
            positive: u64 => with_positive,
            /// The least.
            min: Option<f64> => with_min,
            /// The greatest.
            max: Option<f64> => with_max,
            /// The mean.
            mean: Option<f64> => with_mean,
            /// The population standard deviation.
            stdev: Option<f64> => with_stdev,
            /// The mean decimal logarithm of the magnitudes, without zeros.
            mean_exponent: Option<f64> => with_mean_exponent,
            /// The median.
            p50: Option<f64> => with_p50,
            /// The 75th percentile.
            p75: Option<f64> => with_p75,
            /// The 90th percentile.
            p90: Option<f64> => with_p90,
        }
    }
}

message! {
    /// Copies of memory, since their tracker was last cleared.
    pub struct TransferProfile, TransferProfileView in transfer_profile {
        fields {
            /// Copies beyond the tracker's limit so far, which no profile has.
            dropped: u64 => with_dropped,
        }
        groups {
            /// By device, then direction.
            transfers: Transfers,
        }
    }
}

entry! {
    /// The copies of one device in one direction.
    pub struct Transfers in transfer_profile::transfers {
        fields {
            /// The device's number.
            device: u32 => with_device,
            /// Where they went.
            direction: Direction => with_direction: required,
            /// The number of copies.
            count: u64 => with_count,
            /// Their total size.
            bytes: u64 => with_bytes,
            /// Their total time.
            duration_ns: u64 => with_duration_ns,
        }
    }
}

impl Transfers {
    /// All the bytes over all the time, unless no time passed.
    pub fn bytes_per_second(&self) -> Option<f64> {
        (self.duration_ns > 0).then(|| self.bytes as f64 * 1e9 / self.duration_ns as f64)
    }
}
