//! The table of runs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::charts::MAX_SCALARS;
use crate::analysis::shown::{duration, number};
use crate::analysis::words::{scalar_priority, setting_priority};
use crate::analysis::{Comparison, Outcome, Overview, Ranking, Run, Worker};
use crate::escape::controls;

const MAX_SETTINGS: usize = 200;

#[derive(Serialize)]
pub struct Table {
    heading: String,
    columns: Vec<String>,
    /// Best first.
    rows: Vec<Row>,
    #[serde(skip)]
    pub notes: Vec<String>,
}

#[derive(Serialize)]
struct Row {
    id: String,
    label: String,
    has_failed: bool,
    cells: Vec<Option<Cell>>,
    /// Empty unless the run is drawn.
    settings: Vec<[String; 2]>,
}

/// Its text, the number that it is sorted by, and its step.
#[derive(Serialize)]
struct Cell(String, Option<f64>, Option<i64>);

impl Table {
    /// The comparison has every scalar that there is room for.
    pub fn new(overview: &Overview, ranking: &Ranking, drawn: &BTreeSet<&str>) -> (Self, Comparison) {
        let names = overview.workers.iter().flat_map(|it| it.scalars.keys());
        let names = BTreeSet::from_iter(names.filter(|it| !it.starts_with(Worker::WATCH_PREFIX)));
        let names = BTreeSet::from_iter(names.into_iter().map(|it| (scalar_priority(it), it.as_str())));
        let ranking = ranking.with_further(names.iter().map(|it| it.1).take(MAX_SCALARS));
        let comparison = overview.compare(&ranking);
        let scalars = Vec::from_iter(ranking.scalars().filter(|&it| it != comparison.score_name));
        let mut settings = Vec::from_iter(&comparison.differing_settings);
        settings.sort_by_cached_key(|it| setting_priority(it));
        let excess = [
            ("Scalars that", names.len(), MAX_SCALARS),
            ("Differing settings that", settings.len(), MAX_SETTINGS),
        ];
        let notes = excess.into_iter().filter(|(_, count, most)| count > most);
        let notes =
            notes.map(|(what, count, most)| format!("{what} are not in the table: {}.", count - most));
        settings.truncate(MAX_SETTINGS);

        let ends = |name: &str| [format!("last {name}"), format!("best {name}")];
        let has_score = comparison.runs.iter().any(|run| run.score.is_some());
        let figures = has_score.then_some(&*comparison.score_name).into_iter().chain(scalars.iter().copied());
        let columns = ["status", "findings", "steps", "duration"].map(String::from).into_iter();
        let columns = columns.chain(figures.flat_map(ends)).chain(settings.iter().map(|&it| it.clone()));
        let row = |run: &Run| {
            let outcomes = scalars.iter().map(|&name| run.scalars.get(name).copied());
            let outcomes = has_score.then_some(run.score).into_iter().chain(outcomes);
            let values = settings.iter().map(|&name| run.settings.get(name).map(|it| setting(it)));
            let all: &BTreeMap<_, _> =
                if drawn.contains(&*run.session_id) { &run.settings } else { &BTreeMap::new() };
            Row {
                id: run.session_id.clone(),
                label: controls(&run.label).into(),
                has_failed: run.has_failed(),
                cells: facts(run).into_iter().chain(outcomes.flat_map(outcome)).chain(values).collect(),
                settings: all
                    .iter()
                    .map(|(name, value)| [name, value].map(|it| controls(it).into()))
                    .collect(),
            }
        };
        let table = Self {
            heading: controls(&comparison.heading()).into(),
            columns: columns.map(|it| controls(&it).into()).collect(),
            rows: comparison.runs.iter().map(row).collect(),
            notes: notes.collect(),
        };
        (table, comparison)
    }
}

fn facts(run: &Run) -> [Option<Cell>; 4] {
    let count = |count: u64| Some(Cell(count.to_string(), Some(count as f64), None));
    let time = run.duration_ms.map(|ms| Cell(duration(ms as f64 * 1e6), Some(ms as f64), None));
    [Some(Cell(run.status.to_string(), None, None)), count(run.findings.len() as u64), count(run.steps), time]
}

fn outcome(outcome: Option<Outcome>) -> [Option<Cell>; 2] {
    let cell = |(value, step): (f64, i64)| Cell(number(value), Some(value), Some(step));
    [outcome.map(|it| (it.last, it.last_iteration)), outcome.and_then(|it| it.best.zip(it.best_iteration))]
        .map(|it| it.map(cell))
}

fn setting(value: &str) -> Cell {
    Cell(controls(value).into(), value.parse().ok(), None)
}
