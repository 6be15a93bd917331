//! What `info` gathers about one worker. The fields are its JSON keys.

use std::collections::BTreeMap;

use serde::Serialize;
use statwire::MessageView;
use statwire::report::{MetricsView, ReportView, StatsView, Tensor};

use super::series::Series;

const MAX_SCALARS: usize = 64;
const MAX_TEXT: usize = 512;
const RANKED: usize = 3;

/// Bounds the memory that a name can take.
pub fn clipped(text: &str) -> &str {
    (0..=MAX_TEXT).rev().find_map(|len| text.get(..len.min(text.len()))).unwrap_or_default()
}

#[derive(Default, Serialize)]
pub struct Worker {
    pub session_id: String,
    pub worker_id: String,
    pub model: Option<String>,
    pub host: Option<String>,
    pub updates: u64,
    pub iterations: Option<Span>,
    pub timestamps_ms: Option<Span>,
    pub duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Series::is_empty")]
    pub score: Series,
    #[serde(skip_serializing_if = "Series::is_empty")]
    pub examples_per_second: Series,
    pub scalars: BTreeMap<String, Series>,
    /// Whether there are named scalars beyond the limit.
    pub has_unlisted_scalars: bool,
    pub first_non_finite: Option<NonFinite>,
    /// These four are from the latest message that has any.
    pub highest_update_ratios: Vec<Ranked>,
    pub lowest_update_ratios: Vec<Ranked>,
    pub slowest_ops_ns: Vec<Ranked>,
    pub slowest_layers_ns_per_item: Vec<Ranked>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Span {
    pub min: i64,
    pub max: i64,
}

fn widen(span: &mut Option<Span>, value: i64) -> Span {
    let Span { min, max } = span.unwrap_or(Span { min: value, max: value });
    *span.insert(Span { min: min.min(value), max: max.max(value) })
}

#[derive(Serialize)]
pub struct NonFinite {
    pub iteration: i64,
    /// `score`, `scalar`, or the role of a tensor.
    pub what: &'static str,
    pub name: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Ranked {
    pub name: String,
    pub value: f64,
}

/// The entries with the greatest values so far, greatest first.
struct Podium<'a>([(&'a str, f64); RANKED]);

impl<'a> Podium<'a> {
    fn new() -> Self {
        Self([("", f64::NEG_INFINITY); RANKED])
    }

    #[inline]
    fn offer(&mut self, name: &'a str, value: f64) {
        if value > self.0[RANKED - 1].1 && value.is_finite() {
            self.0[RANKED - 1] = (name, value);
            self.0.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
    }

    /// Leaves `ranking` alone if nothing was offered.
    fn store(&self, ranking: &mut Vec<Ranked>, sign: f64) {
        let len = self.0.iter().take_while(|(_, value)| value.is_finite()).count();
        if len > 0 {
            ranking.resize_with(len, Ranked::default);
            for (place, (name, value)) in ranking.iter_mut().zip(self.0) {
                clipped(name).clone_into(&mut place.name);
                place.value = sign * value;
            }
        }
    }
}

impl Worker {
    pub fn new(session: &str, worker: &str) -> Self {
        Self { session_id: session.into(), worker_id: worker.into(), ..Self::default() }
    }

    pub fn add(&mut self, message: &MessageView<'_>) {
        let text = |text: &str| Some(clipped(text.trim()).to_owned()).filter(|text| !text.is_empty());
        let mut slowest = Podium::new();
        match message {
            MessageView::Update(report) => self.update(report),
            MessageView::Metrics(metrics) => self.metrics(metrics),
            MessageView::StaticInfo(info) => {
                self.model = info.model().and_then(|model| text(model.class)).or(self.model.take());
                self.host = info.software().and_then(|software| text(software.host)).or(self.host.take());
            }
            MessageView::OpProfile(profile) => {
                profile.ops().for_each(|op| slowest.offer(op.name, op.mean_ns));
                slowest.store(&mut self.slowest_ops_ns, 1.0);
            }
            MessageView::LayerProfile(profile) => {
                for layer in profile.layers() {
                    slowest.offer(
                        layer.name,
                        layer.forward_mean_ns.unwrap_or(0.0) + layer.backward_mean_ns.unwrap_or(0.0),
                    );
                }
                slowest.store(&mut self.slowest_layers_ns_per_item, 1.0);
            }
            _ => {}
        }
    }

    fn update(&mut self, report: &ReportView<'_>) {
        let iteration = report.iteration().into();
        self.updates += 1;
        widen(&mut self.iterations, iteration);
        let time = widen(&mut self.timestamps_ms, report.origin().timestamp_ms);
        self.duration_ms = Some(time.max.abs_diff(time.min));
        if let Some(figures) = report.performance() {
            self.examples_per_second.push(figures.examples_per_second.into());
        }

        let (mut highest, mut lowest) = (Podium::new(), Podium::new());
        for param in report.params() {
            self.check(iteration, Tensor::PARAMETERS, param.name, &param.parameters);
            self.check(iteration, Tensor::GRADIENTS, param.name, &param.gradients);
            self.check(iteration, Tensor::UPDATES, param.name, &param.updates);
            if let Some(ratio) = param.update_ratio() {
                highest.offer(param.name, ratio);
                lowest.offer(param.name, -ratio);
            }
        }
        highest.store(&mut self.highest_update_ratios, 1.0);
        lowest.store(&mut self.lowest_update_ratios, -1.0);
        for layer in report.layers() {
            self.check(iteration, Tensor::ACTIVATIONS, layer.name, &layer.activations);
        }

        if let Some(score) = report.score() {
            self.score.push(score);
            if !score.is_finite() {
                self.went_non_finite(iteration, "score", None);
            }
        }
    }

    #[inline(always)]
    fn check(&mut self, iteration: i64, tensor: Tensor, name: &str, stats: &StatsView<'_>) {
        let (min, max) = stats.histogram.map(|histogram| (histogram.min, histogram.max)).unwrap_or_default();
        let values = [
            stats.mean.unwrap_or(0.0),
            stats.stdev.unwrap_or(0.0),
            stats.mean_magnitude.unwrap_or(0.0),
            min,
            max,
        ];
        if !values.iter().fold(true, |all, value| all & value.is_finite()) {
            self.went_non_finite(iteration, tensor.name().unwrap_or("tensor"), Some(name));
        }
    }

    fn metrics(&mut self, metrics: &MetricsView<'_>) {
        for entry in metrics.non_finite().filter(|entry| entry.nan > 0 || entry.infinite > 0) {
            self.went_non_finite(
                metrics.iteration(),
                entry.tensor.name().unwrap_or("tensor"),
                Some(entry.name),
            );
        }
        for scalar in metrics.scalars() {
            let name = clipped(scalar.name);
            if let Some(series) = self.scalars.get_mut(name) {
                series.push(scalar.value);
            } else if self.scalars.len() < MAX_SCALARS {
                self.scalars.entry(name.into()).or_default().push(scalar.value);
            } else {
                self.has_unlisted_scalars = true;
            }
            if !scalar.value.is_finite() {
                self.went_non_finite(metrics.iteration(), "scalar", Some(name));
            }
        }
    }

    /// Within one step a name says more than the score does.
    #[cold]
    fn went_non_finite(&mut self, iteration: i64, what: &'static str, name: Option<&str>) {
        let known = self.first_non_finite.as_ref();
        if known.is_none_or(|known| (iteration, name.is_none()) < (known.iteration, known.name.is_none())) {
            self.first_non_finite =
                Some(NonFinite { iteration, what, name: name.map(|name| clipped(name).into()) });
        }
    }
}
