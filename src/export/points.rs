//! A message as a flat list of named values, which all exporters share.

use crate::MessageView;
use crate::report::{
    LayerProfileView, MetricsView, OpProfileView, ReportView, StatsView, Tensor, TransferProfileView,
};

/// The first word of every metric, which a named scalar must not be mistaken for.
pub const FAMILIES: [&str; 17] = [
    "score",
    "throughput",
    "memory",
    "gc",
    "learning_rate",
    "update_ratio",
    "parameters",
    "gradients",
    "updates",
    "activations",
    "unknown",
    "epoch",
    "time",
    "op",
    "layer",
    "transfer",
    SCALAR,
];
pub const SCALAR: &str = "scalar";

#[derive(Clone, Copy)]
pub struct Point<'a> {
    /// The tensor, scalar, collector, device, op or layer. `None` for a figure of the whole step.
    pub name: Option<&'a str>,
    /// One of [`FAMILIES`], then what narrows it down.
    pub metric: &'a [&'a str],
    pub value: Value<'a>,
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Integer(i128),
    Single(f32),
    Double(f64),
    /// Statistics that have a histogram.
    Distribution(&'a StatsView<'a>),
}

macro_rules! value_from {
    ($variant:ident: $($number:ty),*) => {$(
        impl From<$number> for Value<'_> {
            fn from(number: $number) -> Self {
                Self::$variant(number.into())
            }
        }
    )*};
}

value_from!(Integer: i32, i64, u32, u64);
value_from!(Single: f32);
value_from!(Double: f64);

pub fn for_each_point(message: &MessageView<'_>, each: impl FnMut(Point<'_>)) {
    let mut points = Points(each);
    match message {
        MessageView::Update(report) => points.update(report),
        MessageView::Metrics(metrics) => points.metrics(metrics),
        MessageView::OpProfile(profile) => points.ops(profile),
        MessageView::LayerProfile(profile) => points.layers(profile),
        MessageView::TransferProfile(profile) => points.transfers(profile),
        MessageView::StaticInfo(_) | MessageView::StorageMetadata(_) => {}
    }
}

struct Points<F>(F);

/// Emits each `statistic => value` under a name and a prefix. A value may be an `Option`.
macro_rules! emit {
    ($points:ident, $name:expr, $prefix:tt, $($statistic:literal => $value:expr),* $(,)?) => {{
        $(emit!(@one $points, $name, $prefix, $statistic, $value);)*
    }};
    (@one $points:ident, $name:expr, [$($prefix:expr),*], $statistic:literal, $value:expr) => {
        if let Some(value) = $value.maybe() {
            ($points.0)(Point { name: $name, metric: &[$($prefix,)* $statistic], value });
        }
    };
}

trait Maybe {
    fn maybe(self) -> Option<Value<'static>>;
}

impl<T: Into<Value<'static>>> Maybe for T {
    fn maybe(self) -> Option<Value<'static>> {
        Some(self.into())
    }
}

impl<T: Into<Value<'static>>> Maybe for Option<T> {
    fn maybe(self) -> Option<Value<'static>> {
        self.map(Into::into)
    }
}

impl<F: FnMut(Point<'_>)> Points<F> {
    fn update(&mut self, report: &ReportView<'_>) {
        emit!(self, None, [], "score" => report.score());
        emit!(self, None, ["time"], "collection_ms" => report.collection_ms());
        if let Some(figures) = report.performance() {
            emit!(self, None, ["time"], "runtime_ms" => figures.runtime_ms);
            emit!(self, None, ["throughput"],
                "examples" => figures.examples,
                "minibatches" => figures.minibatches,
                "examples_per_second" => figures.examples_per_second,
                "minibatches_per_second" => figures.minibatches_per_second,
            );
        }
        if let Some(memory) = report.memory() {
            emit!(self, None, ["memory"],
                "heap_current" => memory.heap_current,
                "heap_max" => memory.heap_max,
                "off_heap_current" => memory.off_heap_current,
                "off_heap_max" => memory.off_heap_max,
            );
            for (device, bytes) in memory.device_current.enumerate() {
                emit!(self, Some(&device.to_string()), ["memory"], "device_current" => bytes);
            }
            for (device, bytes) in memory.device_max.enumerate() {
                emit!(self, Some(&device.to_string()), ["memory"], "device_max" => bytes);
            }
        }
        for gc in report.gc() {
            emit!(self, Some(gc.name), ["gc"], "count" => gc.count, "time_ms" => gc.time_ms);
        }
        for param in report.params() {
            emit!(self, Some(param.name), [], "learning_rate" => param.learning_rate, "update_ratio" => param.update_ratio());
            self.stats(param.name, Tensor::PARAMETERS, &param.parameters);
            self.stats(param.name, Tensor::GRADIENTS, &param.gradients);
            self.stats(param.name, Tensor::UPDATES, &param.updates);
        }
        for layer in report.layers() {
            self.stats(layer.name, Tensor::ACTIVATIONS, &layer.activations);
        }
    }

    fn stats(&mut self, name: &str, tensor: Tensor, stats: &StatsView<'_>) {
        emit!(self, Some(name), [role(tensor)], "mean" => stats.mean, "stdev" => stats.stdev, "mean_magnitude" => stats.mean_magnitude);
        if stats.histogram.is_some() {
            self.0(Point {
                name: Some(name),
                metric: &[role(tensor), "histogram"],
                value: Value::Distribution(stats),
            });
        }
    }

    fn metrics(&mut self, metrics: &MetricsView<'_>) {
        emit!(self, None, [], "epoch" => metrics.epoch());
        emit!(self, None, ["time"], "data_loading_ns" => metrics.data_loading_ns());
        for scalar in metrics.scalars() {
            self.0(Point { name: Some(scalar.name), metric: &[SCALAR], value: scalar.value.into() });
        }
        for entry in metrics.non_finite() {
            emit!(self, Some(entry.name), [role(entry.tensor)], "nan" => entry.nan, "infinite" => entry.infinite);
        }
    }

    fn ops(&mut self, profile: &OpProfileView<'_>) {
        for op in profile.ops() {
            let phase = op.phase.map_or("all", |phase| phase.name().unwrap_or("unknown"));
            emit!(self, Some(op.name), ["op", phase],
                "count" => op.count,
                "mean_ns" => op.mean_ns,
                "stdev_ns" => op.stdev_ns,
                "min_ns" => op.min_ns,
                "max_ns" => op.max_ns,
                "p50_ns" => op.p50_ns,
                "p90_ns" => op.p90_ns,
                "p99_ns" => op.p99_ns,
            );
        }
    }

    fn layers(&mut self, profile: &LayerProfileView<'_>) {
        for layer in profile.layers() {
            emit!(self, Some(layer.name), ["layer"],
                "forward_batches" => layer.forward_batches,
                "forward_items" => layer.forward_items,
                "forward_mean_ns" => layer.forward_mean_ns,
                "forward_median_ns" => layer.forward_median_ns,
                "backward_batches" => layer.backward_batches,
                "backward_items" => layer.backward_items,
                "backward_mean_ns" => layer.backward_mean_ns,
                "backward_median_ns" => layer.backward_median_ns,
            );
        }
        for signal in profile.signals() {
            emit!(self, Some(signal.name), ["layer", role(signal.tensor)],
                "count" => signal.count,
                "non_finite" => signal.non_finite,
                "zeros" => signal.zeros,
                "negative" => signal.negative,
                "positive" => signal.positive,
                "min" => signal.min,
                "max" => signal.max,
                "mean" => signal.mean,
                "stdev" => signal.stdev,
                "mean_exponent" => signal.mean_exponent,
                "p50" => signal.p50,
                "p75" => signal.p75,
                "p90" => signal.p90,
            );
        }
    }

    fn transfers(&mut self, profile: &TransferProfileView<'_>) {
        for entry in profile.transfers() {
            let direction = entry.direction.name().unwrap_or("unknown");
            emit!(self, Some(&entry.device.to_string()), ["transfer", direction],
                "count" => entry.count,
                "bytes" => entry.bytes,
                "duration_ns" => entry.duration_ns,
            );
        }
    }
}

fn role(tensor: Tensor) -> &'static str {
    tensor.name().unwrap_or("unknown")
}
