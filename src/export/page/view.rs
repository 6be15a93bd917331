//! What the template and the script are given.

use std::collections::BTreeMap;

use serde::Serialize;

use super::charts::{Charts, Drawn};
use super::layers::Encoded;
use super::line::Line;
use crate::analysis::shown::{duration, number};
use crate::analysis::{Comparison, Finding, Overview, Quantity, Run, Status};
use crate::escape::controls;

const MAX_SETTING_COLUMNS: usize = 8;
const OWN_CHARTS: [&str; 3] = ["Score", "Gradient norm", "Examples per second"];

#[derive(Serialize)]
pub struct View {
    title: String,
    notes: Vec<String>,
    findings: Vec<Told>,
    setting_columns: Vec<String>,
    runs: Vec<Ranked>,
    data: Data,
    style: &'static str,
    scripts: [&'static str; 2],
}

#[derive(Serialize)]
struct Told {
    headline: String,
    worker: Option<String>,
    summary: String,
    advice: &'static str,
    related: Vec<String>,
    /// Into [`Data::places`].
    place: usize,
}

#[derive(Serialize)]
struct Ranked {
    name: String,
    status: Status,
    findings: usize,
    /// The steps, the duration, the differing settings, and the last and the best score.
    cells: Vec<String>,
    /// Empty unless it is drawn.
    settings: Vec<[String; 2]>,
}

#[derive(Serialize)]
struct Data {
    workers: Vec<Label>,
    charts: Vec<Chart>,
    models: Vec<Encoded>,
    places: Vec<FindingMark>,
}

#[derive(Serialize)]
struct Label {
    name: String,
    rank: usize,
}

#[derive(Serialize)]
struct Chart {
    title: String,
    /// Each with its worker.
    lines: Vec<(usize, String)>,
}

#[derive(Serialize)]
struct FindingMark {
    worker: usize,
    position: i64,
    what: Quantity,
    kind: &'static str,
    name: Option<String>,
}

fn text(users: &str) -> String {
    controls(users).into()
}

impl View {
    pub fn new(overview: &Overview, comparison: &Comparison, charts: Charts<'_>, unreadable: usize) -> Self {
        let Comparison { runs, differing_settings, .. } = comparison;
        let is_one_of_several =
            |it: &Drawn<'_>| runs.get(it.rank).is_some_and(|run| run.workers > 1) || it.worker.is_replaced;
        let label = |it: &Drawn<'_>| match is_one_of_several(it) {
            true => text(&format!(
                "{}, worker {}",
                runs.get(it.rank).map_or("", |run| &run.label),
                it.worker.worker_id
            )),
            false => text(runs.get(it.rank).map_or("", |run| &run.label)),
        };
        let drawn = || charts.drawn.iter().enumerate();
        let found = || {
            drawn().flat_map(|(index, it)| it.worker.findings.iter().map(move |finding| (index, it, finding)))
        };
        let tell = |(place, (_, it, finding)): (usize, (_, _, &Finding))| Told {
            headline: text(&finding.to_string()),
            worker: (charts.drawn.len() > 1).then(|| label(it)),
            summary: finding.summary.clone(),
            advice: finding.advice,
            related: finding.related.iter().map(|sign| text(&format!("{sign}. {}", sign.summary))).collect(),
            place,
        };
        let place = |(worker, _, it): (_, _, &Finding)| {
            let name = it.name.as_deref().map(text);
            FindingMark { worker, position: it.began.position, what: it.what, kind: it.kind.name(), name }
        };
        let columns = Vec::from_iter(differing_settings.iter().take(MAX_SETTING_COLUMNS));
        let rank = |(rank, run)| ranked(run, &columns, charts.drawn.iter().any(|it| it.rank == rank));
        Self {
            title: if let [run] = &runs[..] { text(&run.label) } else { format!("{} runs", runs.len()) },
            notes: notes(overview, &charts, unreadable),
            findings: found().enumerate().map(tell).collect(),
            setting_columns: columns.iter().map(|name| text(name)).collect(),
            runs: runs.iter().enumerate().map(rank).collect(),
            data: Data {
                workers: charts.drawn.iter().map(|it| Label { name: label(it), rank: it.rank }).collect(),
                charts: line_charts(&charts.drawn),
                models: drawn()
                    .filter(|(_, it)| it.worker.measurements > 0)
                    .map(|(at, it)| it.layers.encode(at))
                    .collect(),
                places: found().map(place).collect(),
            },
            style: include_str!("page.css"),
            scripts: [include_str!("draw.js"), include_str!("page.js")],
        }
    }
}

fn ranked(run: &Run, columns: &[&String], is_drawn: bool) -> Ranked {
    let facts = [Some(run.steps.to_string()), run.duration_ms.map(|ms| duration(ms as f64 * 1e6))];
    let settings = columns.iter().map(|&name| run.settings.get(name).map(|value| text(value)));
    let scores = [run.score.map(|it| it.last), run.score.and_then(|it| it.best)].map(|it| it.map(number));
    Ranked {
        name: text(&run.label),
        status: run.status,
        findings: run.findings.len(),
        cells: facts
            .into_iter()
            .chain(settings)
            .chain(scores)
            .map(|cell| cell.unwrap_or("-".into()))
            .collect(),
        settings: run
            .settings
            .iter()
            .filter(|_| is_drawn)
            .map(|(name, value)| [text(name), text(value)])
            .collect(),
    }
}

fn line_charts(drawn: &[Drawn<'_>]) -> Vec<Chart> {
    // The throughput goes last, behind the named scalars.
    let mut charts = BTreeMap::<(usize, &str), Vec<_>>::new();
    for (index, it) in drawn.iter().enumerate() {
        let named = it.scalars.entries.iter().map(|(name, line)| ((2, name.as_str()), line));
        let own = [0, 1, 3].into_iter().zip(OWN_CHARTS).zip(&it.own);
        // The score is often logged under a name too.
        let [score, ..] = it.own.each_ref().map(Line::to_string);
        for (key, line) in own.chain(named).filter(|(_, line)| !line.is_empty()) {
            let points = line.to_string();
            if key.0 != 2 || points != score {
                charts.entry(key).or_default().push((index, points));
            }
        }
    }
    charts.into_iter().map(|((_, title), lines)| Chart { title: text(title), lines }).collect()
}

/// What the page lacks.
fn notes(overview: &Overview, charts: &Charts<'_>, unreadable: usize) -> Vec<String> {
    let counts = [
        (unreadable as u64, "Inputs that cannot be read"),
        (overview.damaged_ranges, "Damaged places in the inputs"),
        (overview.missing(), "Messages that are in no input"),
        (charts.undrawn_workers as u64, "Workers that are not drawn"),
    ];
    let counts =
        counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| format!("{what}: {count}."));
    counts
        .chain(charts.has_undrawn_scalars.then(|| "Only the first 64 named scalars are drawn.".into()))
        .collect()
}
