//! All that the script is given, and the file that holds it.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::Runs;
use super::plots::Plots;
use super::table::Table;
use crate::analysis::{Finding, Quantity, Scan};
use crate::escape::controls;
use crate::io::Error;

const MAX_FINDINGS: usize = 1000;
const SCRIPT: &str = concat!(
    include_str!("script/basics.js"),
    include_str!("script/state.js"),
    include_str!("script/axes.js"),
    include_str!("script/figure.js"),
    include_str!("script/lines.js"),
    include_str!("script/tensors.js"),
    include_str!("script/table.js"),
    include_str!("script/live.js"),
    include_str!("script/page.js"),
);

/// `script/types.d.ts` describes its JSON.
#[derive(Serialize)]
pub struct View {
    title: String,
    /// What the page lacks.
    notes: Vec<String>,
    findings: Vec<Told>,
    /// What stands in the place of findings.
    no_findings: &'static str,
    table: Table,
    /// Those that are drawn.
    workers: Vec<Label>,
    #[serde(flatten)]
    plots: Plots,
    /// For a live page: what changes with any news, and what changes when old steps do.
    pub live: Option<[u64; 2]>,
}

#[derive(Serialize)]
struct Told {
    headline: String,
    label: String,
    summary: String,
    advice: &'static str,
    related: Vec<String>,
    worker: usize,
    position: i64,
    what: Quantity,
    kind: &'static str,
    name: Option<String>,
}

#[derive(Serialize)]
struct Label {
    number: usize,
    /// It stays the same in another reading of the same runs.
    id: String,
    run: String,
    label: String,
    has_tensors: bool,
}

fn text(users: &str) -> String {
    controls(users).into()
}

impl View {
    pub fn new(runs: &Runs, scan: &Scan, has_model: impl Fn(usize) -> bool) -> Self {
        let Runs { overview, charts, ranking, .. } = runs;
        let drawn =
            || overview.numbered().filter_map(|(number, it)| Some((number, it, charts.drawn.get(&number)?)));
        let (table, comparison) =
            Table::new(overview, ranking, &BTreeSet::from_iter(drawn().map(|it| &*it.1.session_id)));
        let by_id = HashMap::<_, _>::from_iter(comparison.runs.iter().map(|run| (&run.session_id, run)));
        let label = |it: &crate::analysis::Worker| match by_id.get(&it.session_id) {
            Some(run) if run.workers == 1 && !it.is_replaced => text(&run.label),
            run => text(&format!("{}, worker {}", run.map_or("", |run| &run.label), it.worker_id)),
        };

        let mut found = Vec::from_iter(
            overview.numbered().flat_map(|it| it.1.findings.iter().map(move |finding| (it, finding))),
        );
        // Ranks share their faults, which are told once, of a worker that is drawn.
        found.sort_by_key(|((number, _), _)| !charts.drawn.contains_key(number));
        let mut finders = HashMap::new();
        found.retain(|((number, worker), it)| {
            *finders.entry((&worker.session_id, it.kind, &it.name)).or_insert(*number) == *number
        });
        let untold = found.drain(found.len().min(MAX_FINDINGS)..).count();

        let mut notes = partiality(runs, scan);
        let no_findings = match (overview.workers.iter().any(|it| it.has_figures()), notes.is_empty()) {
            (false, _) if scan.is_following() => "No steps yet.",
            (false, _) => "There are no steps to look at.",
            (true, true) => "None.",
            (true, false) => "Nothing in the part that is shown. The rest may have some.",
        };
        let undrawn =
            overview.numbered().filter(|(number, it)| it.has_figures() && !charts.drawn.contains_key(number));
        notes.extend(counted([
            (undrawn.count() as u64, "Workers that are not drawn"),
            (untold as u64, "Further findings"),
        ]));
        notes.extend(
            charts.has_undrawn_scalars.then(|| "Only a worker's first 64 named scalars are drawn.".into()),
        );
        notes.extend(table.notes.iter().cloned());
        let unmatched = [scan.filter().warnings(), charts.choice.tags.warnings(), ranking.warnings(overview)];
        notes.extend(unmatched.iter().flatten().map(|it| text(&format!("Note: {it}."))));

        Self {
            title: if let [run] = &comparison.runs[..] {
                text(&run.label)
            } else {
                format!("{} runs", comparison.runs.len())
            },
            notes,
            findings: found
                .into_iter()
                .map(|((number, worker), it)| Told::new(it, number, label(worker)))
                .collect(),
            no_findings,
            table,
            workers: Vec::from_iter(drawn().map(|(number, it, drawn)| Label {
                number,
                id: format!("{}/{}", it.session_id, it.worker_id),
                run: it.session_id.clone(),
                label: label(it),
                has_tensors: drawn.layers.figures_per_column() > 0,
            })),
            plots: Plots::new(charts, overview, has_model),
            live: None,
        }
    }

    pub fn html(&self) -> Result<String, Error> {
        let title = self.title.replace('&', "&amp;").replace('<', "&lt;");
        let json = serde_json::to_string(self).map_err(std::io::Error::other)?;
        Ok(format!(
            include_str!("page.html"),
            title = title,
            connections = if self.live.is_some() { "'self'" } else { "'none'" },
            style = include_str!("page.css"),
            // Without a `<`, no text can end the element.
            data = json.replace('<', "\\u003c"),
            script = SCRIPT,
        ))
    }
}

impl Told {
    fn new(finding: &Finding, worker: usize, label: String) -> Self {
        Self {
            headline: text(&finding.to_string()),
            label,
            summary: finding.summary.clone(),
            advice: finding.advice,
            related: finding.related.iter().map(|sign| text(&format!("{sign}. {}", sign.summary))).collect(),
            worker,
            position: finding.began.position,
            what: finding.what,
            kind: finding.kind.name(),
            name: finding.name.as_deref().map(text),
        }
    }
}

fn counted<const N: usize>(counts: [(u64, &str); N]) -> impl Iterator<Item = String> {
    counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| format!("{what}: {count}."))
}

/// Why the page may not have all of its runs.
fn partiality(Runs { overview, .. }: &Runs, scan: &Scan) -> Vec<String> {
    let is_cut_off = overview.cut_off.is_some() && !scan.is_following();
    let counts = counted([
        (scan.unreadable.len() as u64, "Inputs that cannot be read"),
        (overview.damaged_ranges, "Damaged places in the inputs"),
        (overview.missing(), "Messages that are in no input"),
        (overview.unlisted_reports, "Messages of workers beyond the limit"),
    ]);
    let reasons = scan.filter().what_it_cuts().map(|what| format!("A filter keeps only {what}."));
    let reasons =
        reasons.chain(is_cut_off.then(|| "A log is cut off within a message.".into())).chain(counts);
    reasons.map(|reason| format!("This page is partial. {reason}")).collect()
}
