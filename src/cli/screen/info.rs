//! An overview in at most 24 lines of 80 columns.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::iter::Peekable;

use crate::analysis::run_name::short_id;
use crate::analysis::shown::{NO_SCORE, duration, number};
use crate::analysis::words::{scalar_priority, setting_priority};
use crate::analysis::{FindingKind, Overview, Ranked, Ranking, Run, Worker};
use unicode_width::UnicodeWidthStr;

use super::findings;
use super::text::{fit, pad, sparkline};
use crate::cli::terminal::counted;

pub const WIDTH: usize = 80;
const HEIGHT: usize = 24;
const LABEL: usize = 16;
const SPARKLINE: usize = 16;
const MAX_SCALARS: usize = 4;

/// A heading, a session, a worker, and a line for the rest.
const LEAST_TABLE: usize = 4;

pub fn render(name: &str, overview: &Overview) -> String {
    let mut lines = heading(name, overview);
    let mut runs = overview.compare(&Ranking::default()).runs;
    let appearance = HashMap::<_, _>::from_iter(overview.workers.iter().map(|it| &it.session_id).zip(0..));
    runs.sort_by_cached_key(|run| {
        Reverse((run.timestamps_ms.map(|it| it.max), appearance.get(&run.session_id).copied()))
    });
    let mut workers: Vec<_> = overview.workers.iter().collect();
    workers.sort_by_key(|worker| (worker.is_replaced, Reverse(worker.updates)));
    if let Some(shown) =
        runs.first().and_then(|latest| workers.iter().find(|it| it.session_id == latest.session_id))
    {
        if workers.iter().any(|worker| worker.updates > 0) {
            lines.extend(findings::render(shown, &workers));
        }
        if shown.lacks_score() && runs.first().is_some_and(|it| it.score.is_none()) {
            lines.push(NO_SCORE.into());
        }
        lines.push(String::new());
        let details = details(shown, &workers, HEIGHT - lines.len() - LEAST_TABLE);
        lines.extend(table(&runs, &workers, HEIGHT - lines.len() - details.len()));
        lines.extend(details);
    }
    lines.iter().map(|line| format!("{}\n", fit(line.trim_end(), WIDTH))).collect()
}

fn heading(name: &str, overview: &Overview) -> Vec<String> {
    let content = overview.content.map_or("an empty file".into(), |content| content.to_string());
    let steps = Some(overview.steps())
        .filter(|&steps| steps > 0)
        .map(|steps| format!(" in {}", counted(steps, "step")));
    let reports = counted(overview.reports, "message");
    let mut lines = vec![match overview.inputs {
        1 => format!("{}: {content}", fit(name, WIDTH - 2 - content.len())),
        _ => name.into(),
    }];
    lines.push(match overview.damaged_ranges {
        0 => format!("Valid, {reports}{}", steps.unwrap_or_default()),
        ranges => format!(
            "Damaged: {} in {}; {reports} readable",
            counted(overview.damaged_bytes, "byte"),
            counted(ranges, "place")
        ),
    });
    let notes = [
        overview.cut_off.as_ref().map(|_| "the last is cut off".to_owned()),
        (overview.repeated > 0).then(|| format!("{} repeated", overview.repeated)),
        (overview.missing() > 0).then(|| format!("{} missing", overview.missing())),
        (overview.foreign > 0).then(|| format!("{} foreign skipped", overview.foreign)),
        (overview.filtered_out > 0).then(|| format!("{} filtered out", overview.filtered_out)),
        (overview.unlisted_reports > 0).then(|| format!("{} of further workers", overview.unlisted_reports)),
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    lines.extend((!notes.is_empty()).then(|| format!("Other messages: {}", notes.join("; "))));
    lines
}

/// Runs, latest first, and their workers, busiest first, in at most `height` lines.
fn table(runs: &[Run], workers: &[&Worker], height: usize) -> Vec<String> {
    let row = |cells: [&str; 6]| {
        let [worker, host, updates, iterations, duration, score] = cells;
        // A long number takes its room from the names, which can bear to be shortened.
        let numbers = format!("{updates:>8} {iterations:>15} {duration:>8}");
        let excess = numbers.width().saturating_sub(33).min(20);
        format!(
            "  {} {} {numbers}  {score}",
            pad(worker, 18 - excess / 2),
            pad(host, 13 - excess.div_ceil(2))
        )
    };
    let mut lines = vec![row(["worker", "host", "steps", "iterations", "duration", "score"])];
    let mut shown = 0;
    'sessions: for run in runs {
        let members = || workers.iter().filter(|worker| worker.session_id == run.session_id);
        let model = members().find_map(|worker| worker.model.as_deref()).map(short_class);
        let key = fit(members().find_map(|worker| worker.score_name()).unwrap_or("score"), 12);
        let score = run.score.map(|score| format!(", {key} {}", number(score.last))).unwrap_or_default();
        let outcome = format!(": {}{score}", run.status);
        let id = fit(short_id(&run.session_id), 36);
        let room = WIDTH.saturating_sub("session  ()".len() + id.width() + outcome.width());
        let id = if run.name == id || room < 3 { id } else { format!("{id} ({})", fit(&run.name, room)) };
        let room = WIDTH.saturating_sub("session , ".len() + id.width() + outcome.width());
        let model = model.filter(|_| room >= 5).map(|model| format!(", {}", fit(model, room)));
        let mut title = Some(format!("session {id}{}{outcome}", model.unwrap_or_default()));
        for worker in members() {
            let is_last = shown + 1 == workers.len();
            if lines.len() + usize::from(title.is_some()) + 1 + usize::from(!is_last) > height {
                break 'sessions;
            }
            let iterations =
                worker.iterations.map(|span| format!("{}-{}", span.min, span.max)).unwrap_or_default();
            let time = worker
                .duration_ms
                .map(|milliseconds| duration(milliseconds as f64 * 1e6))
                .unwrap_or_default();
            let host = worker.host.as_deref().unwrap_or_default();
            lines.extend(title.take());
            lines.push(row([
                &worker.worker_id,
                host,
                &worker.updates.to_string(),
                &iterations,
                &time,
                &if worker.is_replaced && worker.updates == 0 {
                    "(replaced)".into()
                } else {
                    sparkline(&worker.score, 10)
                },
            ]));
            shown += 1;
        }
    }
    if shown < workers.len() {
        lines.push(format!(
            "  and {}; --json lists all",
            counted((workers.len() - shown) as u64, "more worker")
        ));
    }
    lines
}

/// A Java class without its package.
fn short_class(class: &str) -> &str {
    class.strip_prefix("org.deeplearning4j.").and_then(|rest| rest.rsplit('.').next()).unwrap_or(class)
}

/// In at most `height` lines.
fn details(worker: &Worker, all: &[&Worker], height: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    if all.len() > 1 {
        lines.push(format!("{} (see --session, --worker)", identity(worker, 37)));
    }
    let mut line = |label: &str, text: String| lines.push(labelled(label, &text));
    if let Some(iteration) = worker.last_restart {
        let times =
            if worker.restarts > 1 { format!("{} times, last ", worker.restarts) } else { String::new() };
        // The steps may have been those of the worker that it took over from.
        let of_run = all.iter().filter(|it| it.session_id == worker.session_id);
        let abandoned = of_run.map(|it| it.abandoned_updates).max().unwrap_or(0);
        line(
            "restarted",
            format!("{times}at iteration {iteration}; {} abandoned", counted(abandoned, "step")),
        );
    }
    if let Some(period) = worker.scalars.get(Worker::WATCH_PERIOD) {
        line("tensors", format!("every {} steps, to bound the cost of watching", period.last));
    }
    let mut settings = Vec::from_iter(&worker.settings);
    settings.sort_by_cached_key(|(name, _)| (setting_priority(name), name.contains('/')));
    let mut settings =
        settings.into_iter().map(|(name, value)| format!("{}={}", fit(name, 30), fit(value, 24))).peekable();
    for label in ["settings", ""] {
        let text = as_many_as_fit(&mut settings, WIDTH - LABEL - 4);
        if !text.is_empty() {
            line(label, text + if label.is_empty() && settings.peek().is_some() { ", …" } else { "" });
        }
    }
    let score_name = worker.score_name();
    let is_own = |name: &str| Some(name) != score_name && !name.starts_with(Worker::WATCH_PREFIX);
    let mut named = Vec::from_iter(worker.scalars.iter().filter(|(name, _)| is_own(name)));
    named.sort_by_cached_key(|(name, _)| scalar_priority(name));
    let scalars = named.iter().take(MAX_SCALARS).map(|&(name, series)| (name.as_str(), series));
    let own = [(score_name.unwrap_or("score"), &worker.score), ("gradient norm", &worker.gradient_norm)];
    let series = own.into_iter().chain([("examples/s", &worker.examples_per_second)]).chain(scalars);
    for (index, (label, series)) in series.enumerate().filter(|(_, (_, series))| !series.is_empty()) {
        let ends = format!("{} to {}", number(series.first), number(series.last));
        let peak = series.range.filter(|_| index < own.len());
        let peak = peak.map(|(_, peak)| format!(", peak {} at {}", number(peak), series.peak_iteration));
        line(label, format!("{}  {ends}{}", sparkline(series, SPARKLINE), peak.unwrap_or_default()));
    }
    if let Some(more @ 1..) = named.len().checked_sub(MAX_SCALARS) {
        let at_least = if worker.has_unlisted_scalars { "over " } else { "" };
        line("", format!("and {at_least}{}", counted(more as u64, "more scalar")));
    }
    let date =
        worker.update_ratios_iteration.map(|iteration| format!("at {iteration}: ")).unwrap_or_default();
    let rankings = [
        ("highest ratio", &*date, &worker.highest_update_ratios, number as fn(f64) -> String),
        ("lowest ratio", &date, &worker.lowest_update_ratios, number),
        ("slowest ops", "", &worker.slowest_ops_ns, duration),
        ("slowest layers", "", &worker.slowest_layers_ns_per_item, |nanoseconds| {
            format!("{}/item", duration(nanoseconds))
        }),
    ];
    for (label, date, ranking, format) in
        rankings.into_iter().filter(|(_, _, ranking, _)| !ranking.is_empty())
    {
        let entries =
            ranking.iter().map(|Ranked { name, value, .. }| format!("{} {}", fit(name, 38), format(*value)));
        line(
            label,
            format!("{date}{}", as_many_as_fit(&mut entries.peekable(), WIDTH - LABEL - 1 - date.len())),
        );
    }
    // Such as a named scalar, or an overflow that a gradient scaler dealt with.
    let is_told = worker.findings.iter().any(|it| it.kind == FindingKind::NonFinite);
    if let Some(first) = worker.first_non_finite.as_ref().filter(|_| !is_told) {
        let name = fit(first.name.as_deref().unwrap_or_default(), 32);
        line("first non-finite", format!("iteration {}: {} {name}", first.iteration, first.what));
    }
    lines.truncate(height);
    lines
}

/// Both ids together take at most `width` columns.
pub fn identity(worker: &Worker, width: usize) -> String {
    let session = short_id(&worker.session_id);
    let session =
        if session == worker.session_id { session.into() } else { format!("{session} ({})", worker.name) };
    let id = fit(&worker.worker_id, (width / 3).max(width.saturating_sub(session.width())));
    format!("session {}, worker {id}", fit(&session, width - id.width()))
}

fn labelled(label: &str, text: &str) -> String {
    format!("{} {text}", pad(label, LABEL))
}

/// At least one, if there is any.
fn as_many_as_fit(entries: &mut Peekable<impl Iterator<Item = String>>, width: usize) -> String {
    let mut text = entries.next().unwrap_or_default();
    while let Some(entry) = entries.next_if(|entry| text.width() + 2 + entry.width() <= width) {
        text = format!("{text}, {entry}");
    }
    text
}
