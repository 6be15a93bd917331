//! The table of tensors, whose rows join up to three messages of a step.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::columns::{Columns, Row, Type};
use super::rows::step_row;
use crate::MessageView;
use crate::analysis::Position;
use crate::export::derived::Derived;
use crate::export::points::role;
use crate::report::{Kind, MetricsView, Numbers, StatsView, Tensor, TensorDetail};

pub const COLUMNS: [(&str, Type); 20] = [
    ("name", Type::Name),
    ("role", Type::Name),
    ("count", Type::Integer),
    ("mean", Type::Float),
    ("stdev", Type::Float),
    ("mean_magnitude", Type::Float),
    ("l2_norm", Type::Float),
    ("min", Type::Float),
    ("max", Type::Float),
    ("zeros", Type::Integer),
    ("nan", Type::Integer),
    ("infinite", Type::Integer),
    ("f16_underflow", Type::Float),
    ("f16_overflow", Type::Float),
    ("histogram", Type::Counts),
    ("histogram_min", Type::Float),
    ("histogram_max", Type::Float),
    ("first_exponent", Type::Integer),
    ("positive", Type::Counts),
    ("negative", Type::Counts),
];

/// The most bytes of messages that wait for the rest of their step.
const MAX_WAITING: usize = 16 << 20;

/// Each worker's latest step, until it is known to be complete.
#[derive(Default)]
pub struct Steps {
    waiting: BTreeMap<usize, Step>,
    bytes: usize,
}

#[derive(Default)]
struct Step {
    attempt: u32,
    iteration: Option<i64>,
    details: Vec<u8>,
    update: Vec<u8>,
}

struct Joined<'a> {
    name: &'a str,
    role: Tensor,
    stats: StatsView<'a>,
    detail: Option<TensorDetail<&'a str, Numbers<'a>>>,
    non_finite: Option<(u64, u64)>,
}

impl Steps {
    /// A step's messages come as details, update and metrics, and any may be missing.
    pub fn add(&mut self, message: &MessageView<'_>, at: Position, columns: &mut Columns) {
        let mut step = self.waiting.remove(&at.worker).unwrap_or_default();
        self.bytes -= step.details.len() + step.update.len();
        let is_same = (step.attempt, step.iteration) == (at.attempt, message.iteration());
        if !is_same
            || !matches!((message.kind(), step.update.is_empty()), (Kind::Update, true) | (Kind::Metrics, _))
        {
            step.write(None, columns);
            step = Step { attempt: at.attempt, iteration: message.iteration(), ..Step::default() };
        }
        match message {
            MessageView::TensorDetails(details) => step.details = details.as_bytes().into(),
            MessageView::Update(report) if report.params().len() + report.layers().len() > 0 => {
                step.update = report.as_bytes().into()
            }
            MessageView::Metrics(metrics) => return step.write(Some(*metrics), columns),
            _ => return step.write(None, columns),
        }
        self.bytes += step.details.len() + step.update.len();
        self.waiting.insert(at.worker, step);
        if self.bytes > MAX_WAITING && self.waiting.len() > 1 {
            // Details still have their update to come.
            let (complete, open): (BTreeMap<_, _>, _) =
                std::mem::take(&mut self.waiting).into_iter().partition(|(_, step)| !step.update.is_empty());
            complete.into_values().for_each(|step| step.write(None, columns));
            self.waiting = open;
            self.bytes = self.waiting.values().map(|step| step.details.len()).sum();
        }
    }

    pub fn flush(&mut self, columns: &mut Columns) {
        std::mem::take(self).waiting.into_values().for_each(|step| step.write(None, columns));
    }
}

impl Step {
    fn write(&self, metrics: Option<MetricsView<'_>>, columns: &mut Columns) {
        let [details, update] = [&self.details, &self.update]
            .map(|bytes| (!bytes.is_empty()).then(|| MessageView::parse(bytes).ok())?);
        let metrics = metrics.filter(|metrics| metrics.non_finite().len() > 0);
        let Some(message) = update.or(details).or(metrics.map(MessageView::Metrics)) else { return };
        let mut tensors = Vec::new();
        if let Some(report) = message.report() {
            let of_params = report.params().flat_map(|it| {
                [
                    (it.name, Tensor::PARAMETERS, it.parameters),
                    (it.name, Tensor::GRADIENTS, it.gradients),
                    (it.name, Tensor::UPDATES, it.updates),
                ]
            });
            let all = of_params
                .chain(report.layers().map(|layer| (layer.name, Tensor::ACTIVATIONS, layer.activations)));
            tensors.extend(
                all.filter(|(.., stats)| !stats.is_empty())
                    .map(|(name, role, stats)| Joined::new(name, role, stats)),
            );
        }
        if details.is_some() || metrics.is_some() {
            let mut indexes: HashMap<_, _> =
                tensors.iter().enumerate().map(|(index, it)| ((it.name, it.role), index)).collect();
            let details =
                if let Some(MessageView::TensorDetails(details)) = details { Some(details) } else { None };
            let details = details
                .into_iter()
                .flat_map(|it| it.tensors())
                .map(|it| (it.name, it.tensor, (it.nan, it.infinite), Some(it)));
            let counts = metrics
                .into_iter()
                .flat_map(|it| it.non_finite())
                .map(|it| (it.name, it.tensor, (it.nan, it.infinite), None));
            for (name, role, non_finite, detail) in details.chain(counts) {
                let index = *indexes.entry((name, role)).or_insert(tensors.len());
                tensors
                    .extend((index == tensors.len()).then(|| Joined::new(name, role, StatsView::default())));
                if let Some(tensor) = tensors.get_mut(index) {
                    (tensor.non_finite, tensor.detail) = (Some(non_finite), detail.or(tensor.detail.take()));
                }
            }
        }
        tensors.iter().for_each(|tensor| tensor.write(&mut step_row(columns, &message, self.attempt)));
    }
}

impl<'a> Joined<'a> {
    fn new(name: &'a str, role: Tensor, stats: StatsView<'a>) -> Self {
        Self { name, role, stats, detail: None, non_finite: None }
    }

    fn write(&self, row: &mut Row<'_>) {
        let (Self { stats, non_finite, .. }, detail) = (self, self.detail.as_ref());
        let Derived { count, min, max, l2_norm } = match detail {
            Some(it) => Derived { count: Some(it.count), min: it.min, max: it.max, l2_norm: it.l2_norm },
            None => Derived::of(stats),
        };
        row.name(Some(self.name)).name(Some(role(self.role))).integer(count);
        row.float(stats.mean)
            .float(stats.stdev)
            .float(stats.mean_magnitude)
            .float(l2_norm)
            .float(min)
            .float(max);
        row.integer(detail.map(|it| it.zeros))
            .integer(non_finite.map(|it| it.0))
            .integer(non_finite.map(|it| it.1));
        row.float(detail.and_then(|it| it.f16_underflow)).float(detail.and_then(|it| it.f16_overflow));
        let histogram = stats.histogram;
        row.counts(histogram.map(|it| it.counts.iter()))
            .float(histogram.map(|it| it.min))
            .float(histogram.map(|it| it.max));
        let counted = detail.filter(|it| it.positive.len() + it.negative.len() > 0);
        row.integer(counted.map(|it| it.first_exponent))
            .counts(counted.map(|it| it.positive.iter()))
            .counts(counted.map(|it| it.negative.iter()));
    }
}
