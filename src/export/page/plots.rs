//! The charts, as the script is given them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::charts::{Charts, OWN};
use super::{layers, line};
use crate::analysis::Overview;
use crate::analysis::words::{is_of_validation, scalar_priority, without_split};
use crate::escape::controls;

#[derive(Serialize)]
pub struct Plots {
    charts: Vec<Chart>,
    models: Vec<layers::Encoded>,
}

#[derive(Serialize)]
struct Chart {
    key: String,
    title: String,
    unit: &'static str,
    lines: Vec<Series>,
}

#[derive(Serialize)]
struct Series {
    worker: usize,
    name: String,
    is_validation: bool,
    #[serde(flatten)]
    line: line::Encoded,
}

impl Plots {
    /// It has the tensors of the workers that `has_model` chooses.
    pub fn new(charts: &Charts, overview: &Overview, has_model: impl Fn(usize) -> bool) -> Self {
        let mut by_key = BTreeMap::<String, (u8, Vec<Series>)>::new();
        let mut models = Vec::new();
        for (number, worker) in overview.numbered() {
            let Some(drawn) = charts.drawn.get(&number) else { continue };
            let score_name = worker.score_name();
            // A score without a name is the loss, unless a scalar is.
            let has_loss =
                worker.scalars.keys().any(|it| !is_of_validation(it) && without_split(it) == "loss");
            let score_key = without_split(score_name.unwrap_or(if has_loss { "score" } else { "loss" }));
            let [score, others @ ..] = &drawn.own;
            let own = others.iter().zip(OWN.into_iter().skip(1)).zip(10..);
            let own = own.map(|((line, (title, _)), place)| (place, format!(":{title}"), title, line));
            let named = drawn.scalars.entries.iter().filter(|(name, _)| Some(&**name) != score_name);
            let named =
                named.map(|(name, line)| (1 + scalar_priority(name), without_split(name), &**name, line));
            let all =
                [(0, score_key, score_name.unwrap_or("score"), score)].into_iter().chain(named).chain(own);
            for (place, key, name, line) in all.filter(|(.., line)| !line.is_empty()) {
                let (first, lines) = by_key.entry(key).or_insert((place, Vec::new()));
                *first = place.min(*first);
                lines.push(Series {
                    worker: number,
                    name: controls(name).into(),
                    is_validation: is_of_validation(name),
                    line: line.encode(charts.max_stretches),
                });
            }
            if has_model(number) && drawn.layers.figures_per_column() > 0 {
                models.push(drawn.layers.encode(number, &worker.layer_order, charts.max_columns()));
            }
        }
        let mut sorted = Vec::from_iter(by_key);
        sorted.sort_by_key(|(_, (place, _))| *place);
        let chart = |(key, (_, lines)): (String, (_, Vec<Series>))| {
            let names = BTreeSet::from_iter(lines.iter().map(|it| (it.is_validation, &*it.name)));
            let unit = OWN.into_iter().find(|it| key.strip_prefix(':') == Some(it.0)).map_or("", |it| it.1);
            Chart { key, unit, title: Vec::from_iter(names.into_iter().map(|it| it.1)).join(", "), lines }
        };
        Self { charts: sorted.into_iter().map(chart).collect(), models }
    }
}
