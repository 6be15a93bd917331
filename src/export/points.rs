//! A message as a flat list of named values, which all exporters share.

use std::borrow::Cow;

use super::derived::{Derived, Detailed, hypot};
use crate::MessageView;
use crate::report::rows::{self, Cell, Role, Table, for_each_row};
use crate::report::{Numbers, ReportView, StatsView, Tensor, TensorDetail};

/// The first words of an update's metrics, apart from the roles of tensors.
const FAMILIES: [&str; 7] = ["score", "throughput", "memory", "gc", "learning_rate", "update_ratio", "time"];
/// The word for a value of an enum from a newer schema.
const UNKNOWN: &str = "unknown";
const SCALAR: &str = "scalar";

/// Whether some metric starts with `word`, so that a named scalar could be mistaken for it.
fn is_family(word: &str) -> bool {
    FAMILIES.contains(&word) || rows::FAMILIES.contains(&word) || word == UNKNOWN
}

#[derive(Clone, Copy)]
pub struct Point<'a> {
    /// The tensor, scalar, collector, device, op or layer. `None` for a figure of the whole step.
    pub name: Option<&'a str>,
    /// A family, then what narrows it down.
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
    /// Details that have counts by exponent.
    Exponents(&'a TensorDetail<&'a str, Numbers<'a>>),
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

/// `detailed` has to see all of an export's messages.
pub fn for_each_point(message: &MessageView<'_>, detailed: &mut Detailed, each: impl FnMut(Point<'_>)) {
    let derives = detailed.lacks_details(message);
    let mut points = Points(each);
    match message {
        MessageView::Update(report) => points.update(report, derives),
        other => for_each_row(other, |table, cells| points.row(table, cells)),
    }
    if let MessageView::TensorDetails(details) = message {
        for detail in details.tensors().filter(|detail| detail.positive.len() + detail.negative.len() > 0) {
            let metric = &[role(detail.tensor), "exponents"];
            points.0(Point { name: Some(detail.name), metric, value: Value::Exponents(&detail) });
        }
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
    fn update(&mut self, report: &ReportView<'_>, derives: bool) {
        emit!(self, None, [], "score" => report.score());
        emit!(self, None, ["time"], "collection_ms" => report.collection_ms());
        // A writer that does not measure it, such as DL4J, leaves 0.
        emit!(self, None, ["time"], "delta_time_ms" => Some(report.delta_time_ms()).filter(|&ms| ms != 0));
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
        // The norm of each role, while all its tensors have one.
        let mut norms = [None::<Option<f64>>; 4];
        let mut tensor = |points: &mut Self, name, tensor: Tensor, stats: &StatsView<'_>| {
            points.stats(name, tensor, stats);
            if let Some(norm) = norms.get_mut(usize::from(tensor.0)).filter(|_| derives && !stats.is_empty())
            {
                let Derived { count, min, max, l2_norm } = Derived::of(stats);
                emit!(points, Some(name), [role(tensor)], "count" => count, "l2_norm" => l2_norm, "min" => min, "max" => max);
                *norm = Some(norm.unwrap_or(Some(0.0)).zip(l2_norm).map(|(sum, part)| hypot(sum, part)));
            }
        };
        for param in report.params() {
            emit!(self, Some(param.name), [], "learning_rate" => param.learning_rate, "update_ratio" => param.update_ratio());
            tensor(self, param.name, Tensor::PARAMETERS, &param.parameters);
            tensor(self, param.name, Tensor::GRADIENTS, &param.gradients);
            tensor(self, param.name, Tensor::UPDATES, &param.updates);
        }
        for layer in report.layers() {
            tensor(self, layer.name, Tensor::ACTIVATIONS, &layer.activations);
        }
        for (norm, number) in norms.into_iter().zip(0..) {
            emit!(self, None, [role(Tensor(number))], "l2_norm" => norm.flatten());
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

    fn row(&mut self, table: &Table, cells: &[Cell<'_>]) {
        let columns = || table.columns.iter().map(|column| &column.role).zip(cells);
        let (mut name, mut metric) = (None, Vec::from_iter(table.family));
        for column in columns() {
            match column {
                (Role::NamesRow, Cell::Text(text)) => name = Some(Cow::Borrowed(*text)),
                (Role::NamesRow, Cell::Integer(number)) => name = Some(number.to_string().into()),
                (Role::NamesMetric, Cell::Choice(choice)) => metric.push(choice.name.unwrap_or(UNKNOWN)),
                (Role::NamesMetric, _) => metric.push("all"),
                _ => {}
            }
        }
        let prefix = metric.len();
        for column in columns() {
            let (words, value) = match column {
                (Role::Figure(words), Cell::Integer(value)) => (words, Value::Integer(*value)),
                (Role::Figure(words), Cell::Float(value)) => (words, Value::Double(*value)),
                (Role::Figure(words), Cell::Choice(choice)) => (words, Value::Integer(choice.number)),
                _ => continue,
            };
            metric.truncate(prefix);
            metric.extend(*words);
            self.0(Point { name: name.as_deref(), metric: &metric, value });
        }
    }
}

/// Each exponent with its counts of positive and negative values.
pub fn exponents<'a>(
    detail: &TensorDetail<&str, Numbers<'a>>,
) -> impl Iterator<Item = (i64, u64, u64)> + use<'a> {
    let (mut positive, mut negative) = (detail.positive.iter(), detail.negative.iter());
    let exponents = (i64::from(detail.first_exponent)..).take(positive.len().max(negative.len()));
    exponents.map(move |exponent| (exponent, positive.next().unwrap_or(0), negative.next().unwrap_or(0)))
}

pub fn role(tensor: Tensor) -> &'static str {
    tensor.name().unwrap_or(UNKNOWN)
}

impl Point<'_> {
    /// The name of its chart. TensorBoard groups charts by what comes before the first `/`.
    pub fn write_tag(self, tag: &mut String) {
        let is_free = |name: &str| {
            name.split(['.', '/']).next().is_some_and(|word| !word.is_empty() && !is_family(word))
        };
        let joined = |separator| self.metric.iter().flat_map(move |&word| [separator, word]).skip(1);
        tag.clear();
        match (self.name, self.metric) {
            (None, _) => tag.extend(joined("/")),
            (Some(name), [SCALAR]) if is_free(name) => tag.push_str(name),
            (Some(name), _) => tag.extend(joined(".").chain(["/", name])),
        }
    }

    #[cfg(feature = "arrow")]
    pub fn is_of_one_tensor(self) -> bool {
        self.name.is_some()
            && matches!(self.metric, ["parameters" | "gradients" | "updates" | "activations" | UNKNOWN, ..])
    }
}
