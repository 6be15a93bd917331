//! A message as a flat list of named values, which all exporters share.

use std::borrow::Cow;
use std::io;

use crate::input::join::PARTS;
use crate::io::Error;
use crate::report::{LayerProfile, OpProfile, TensorRole, TensorStats, TensorView, TransferProfile};
use crate::wire::rows::{Cell, Role, Rows, Table};
use crate::{MessageView, StepView};

/// The word for a value of an enum from a newer schema.
const UNKNOWN: &str = "unknown";
const SCALAR: &str = "scalar";

/// The first words of metrics, for which a named scalar could be mistaken. The list is fixed, since a further
/// word would change the tags of users' scalars.
const FAMILIES: [&str; 17] = [
    "score",
    "epoch",
    "time",
    "throughput",
    "memory",
    "gc",
    "learning_rate",
    "update_ratio",
    "parameters",
    "gradients",
    "updates",
    "activations",
    "op",
    "layer",
    "transfer",
    SCALAR,
    UNKNOWN,
];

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
    /// A tensor that has a histogram.
    Histogram(&'a TensorView<'a>),
    /// A tensor that has counts by exponent.
    Exponents(&'a TensorView<'a>),
}

/// Refuses the parts of a step, whose values would otherwise be left out without a word.
pub fn expect_joined(message: &MessageView<'_>) -> Result<(), Error> {
    if !PARTS.contains(&message.kind()) {
        return Ok(());
    }
    let problem = format!("an exporter takes steps, as a scan gives them, and no `{}`", message.kind());
    Err(io::Error::new(io::ErrorKind::InvalidInput, problem).into())
}

/// Shows `each` the rows of a profile: its own, and one for each entry.
pub fn for_each_profile_row(message: &MessageView<'_>, mut each: impl FnMut(&'static Table, &[Cell<'_>])) {
    match *message {
        MessageView::OpProfile(profile) => OpProfile::from(profile).rows(&mut each),
        MessageView::LayerProfile(profile) => LayerProfile::from(profile).rows(&mut each),
        MessageView::TransferProfile(profile) => TransferProfile::from(profile).rows(&mut each),
        _ => {}
    }
}

pub fn for_each_point(message: &MessageView<'_>, mut each: impl FnMut(Point<'_>)) {
    for_each_scalar(message, &mut each);
    let mut points = Points(each);
    if let MessageView::Step(step) = message {
        step.tensors().for_each(|tensor| points.tensor(&tensor));
    }
}

/// All the points but the statistics of single tensors.
pub fn for_each_scalar(message: &MessageView<'_>, each: impl FnMut(Point<'_>)) {
    let mut points = Points(each);
    match message {
        MessageView::Step(step) => points.step(step),
        other => for_each_profile_row(other, |table, cells| points.row(None, None, table, cells)),
    }
}

struct Points<F>(F);

impl<F: FnMut(Point<'_>)> Points<F> {
    #[inline]
    fn emit<'a>(&mut self, name: Option<&'a str>, metric: &'a [&'a str], value: Option<Value<'a>>) {
        if let Some(value) = value {
            self.0(Point { name, metric, value });
        }
    }

    fn step(&mut self, step: &StepView<'_>) {
        self.rows(None, None, &step.figures());
        self.rows(None, None, &step.performance());
        self.rows(None, None, &step.memory());
        for (number, device) in step.devices().enumerate() {
            self.rows(Some(&number.to_string()), None, &device);
        }
        for gc in step.gc() {
            self.emit(Some(gc.name), &["gc", "count"], Some(Value::Integer(gc.count.into())));
            self.emit(Some(gc.name), &["gc", "time_ms"], Some(Value::Integer(gc.time_ms.into())));
        }
        step.scalars().for_each(|(name, it)| self.emit(Some(name), &[SCALAR], Some(Value::Double(it))));
        step.learning_rates()
            .for_each(|(name, it)| self.emit(Some(name), &["learning_rate"], Some(Value::Single(it))));
        step.update_ratios()
            .for_each(|(name, it)| self.emit(Some(name), &["update_ratio"], Some(Value::Double(it))));
        let known = || (0..=TensorRole::ACTIVATIONS.0).map(TensorRole);
        for tensor in
            known().chain(step.norms().map(|it| it.tensor).filter(|it| it.name().is_none()).take(256))
        {
            self.emit(None, &[role(tensor), "l2_norm"], step.model_norm(tensor).map(Value::Double));
        }
    }

    fn tensor(&mut self, tensor: &TensorView<'_>) {
        let (name, role) = (Some(tensor.name()), role(tensor.role()));
        self.rows(name, Some(role), &stats(tensor));
        let [underflow, overflow] = tensor.f16_losses().map(|share| share.map(Value::Double));
        self.emit(name, &[role, "f16_underflow"], underflow);
        self.emit(name, &[role, "f16_overflow"], overflow);
        // For a healthy tensor, these would be two more charts of zeros.
        if tensor.nan().unwrap_or(0) | tensor.infinite().unwrap_or(0) > 0 {
            self.emit(name, &[role, "nan"], tensor.nan().map(|count| Value::Integer(count.into())));
            self.emit(name, &[role, "infinite"], tensor.infinite().map(|count| Value::Integer(count.into())));
        }
        self.emit(name, &[role, "histogram"], tensor.histogram_range().map(|_| Value::Histogram(tensor)));
        self.emit(
            name,
            &[role, "exponents"],
            (exponents(tensor).len() > 0).then_some(Value::Exponents(tensor)),
        );
    }

    #[inline]
    fn rows(&mut self, name: Option<&str>, family: Option<&'static str>, source: &impl Rows) {
        source.rows(&mut |table, cells| self.row(name, family, table, cells));
    }

    fn row(&mut self, name: Option<&str>, family: Option<&'static str>, table: &Table, cells: &[Cell<'_>]) {
        let columns = || table.columns.iter().map(|column| &column.role).zip(cells);
        let (mut name, mut metric) = (name.map(Cow::Borrowed), Vec::with_capacity(4));
        metric.extend(family.or(table.family));
        for column in columns() {
            match column {
                (Role::NamesRow, Cell::Text(text)) => name = Some(Cow::Borrowed(*text)),
                (Role::NamesRow, Cell::Integer(number)) => name = Some(number.to_string().into()),
                (Role::NamesMetric, Cell::Choice(_, word)) => metric.push(word.unwrap_or(UNKNOWN)),
                (Role::NamesMetric, _) => metric.push("all"),
                _ => {}
            }
        }
        let prefix = metric.len();
        for column in columns() {
            let (words, value) = match column {
                (Role::Figure(words), Cell::Integer(value) | Cell::Choice(value, _)) => {
                    (words, Value::Integer(*value))
                }
                (Role::Figure(words), Cell::Single(value)) => (words, Value::Single(*value)),
                (Role::Figure(words), Cell::Double(value)) => (words, Value::Double(*value)),
                _ => continue,
            };
            metric.truncate(prefix);
            metric.extend(*words);
            self.0(Point { name: name.as_deref(), metric: &metric, value });
        }
    }
}

/// Each exponent with its counts of positive and negative values.
pub fn exponents<'a>(tensor: &TensorView<'a>) -> impl ExactSizeIterator<Item = (i64, u64, u64)> + use<'a> {
    let (mut positive, mut negative, first) =
        (tensor.positive(), tensor.negative(), i64::from(tensor.first_exponent()));
    (0..positive.len().max(negative.len()))
        .map(move |index| (first + index as i64, positive.next().unwrap_or(0), negative.next().unwrap_or(0)))
}

pub fn role(tensor: TensorRole) -> &'static str {
    tensor.name().unwrap_or(UNKNOWN)
}

/// The figures cover a tensor's finite values, but the norm of gradients that hold NaN must not pass for a small one.
pub fn stats(tensor: &TensorView<'_>) -> TensorStats {
    let stats = tensor.stats();
    let spoilt = tensor.spoilt_norm().filter(|_| tensor.role() == TensorRole::GRADIENTS);
    TensorStats { l2_norm: spoilt.or(stats.l2_norm), ..stats }
}

impl<'a> Point<'a> {
    /// The name of a named scalar, unless that is the tag of a step's own figure.
    pub fn logged_name(self) -> Option<&'a str> {
        self.name.filter(|name| self.metric == [SCALAR] && !matches!(*name, "score" | "epoch"))
    }

    /// The name of its chart. TensorBoard groups charts by what comes before the first `/`.
    pub fn write_tag(self, tag: &mut String) {
        let is_free = |name: &str| {
            name.split(['.', '/']).next().is_some_and(|word| !word.is_empty() && !FAMILIES.contains(&word))
        };
        let joined = |separator| self.metric.iter().flat_map(move |&word| [separator, word]).skip(1);
        tag.clear();
        match (self.name, self.metric) {
            (None, _) => tag.extend(joined("/")),
            (Some(name), [SCALAR]) if is_free(name) => tag.push_str(name),
            (Some(name), _) => tag.extend(joined(".").chain(["/", name])),
        }
    }
}
