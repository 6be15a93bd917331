//! An overview in at most 24 lines of 80 columns.

use std::cmp::Reverse;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::overview::Overview;
use super::series::Series;
use super::worker::{Ranked, Worker};
use crate::terminal::{counted, printable};

const WIDTH: usize = 80;
const HEIGHT: usize = 24;
const LABEL: usize = 16;
const MAX_SCALARS: usize = 4;

pub fn render(name: &str, overview: &Overview) -> String {
    let mut lines = heading(name, overview);
    let mut workers: Vec<_> = overview.workers.iter().collect();
    workers.sort_by_key(|worker| Reverse(worker.updates));
    if let Some(busiest) = workers.first() {
        let details = details(busiest, &workers);
        lines.push(String::new());
        lines.extend(table(&workers, HEIGHT - lines.len() - details.len()));
        lines.extend(details);
    }
    lines.iter().map(|line| format!("{}\n", fit(line.trim_end(), WIDTH))).collect()
}

fn heading(name: &str, overview: &Overview) -> Vec<String> {
    let content = overview.content.map_or("an empty file".into(), |content| content.to_string());
    let reports = counted(overview.reports, "report");
    let mut lines = vec![format!("{}: {content}", fit(name, WIDTH - 2 - content.len()))];
    lines.push(match overview.damaged_ranges {
        0 => format!("Valid, {reports}"),
        ranges => format!(
            "Damaged: {} in {}; {reports} readable",
            counted(overview.damaged_bytes, "byte"),
            counted(ranges, "place")
        ),
    });
    let notes = [
        overview.cut_off.as_ref().map(|_| "the last is cut off".to_owned()),
        (overview.foreign > 0).then(|| format!("{} foreign skipped", overview.foreign)),
        (overview.filtered_out > 0).then(|| format!("{} filtered out", overview.filtered_out)),
        (overview.unlisted_reports > 0).then(|| format!("{} of further workers", overview.unlisted_reports)),
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    lines.extend((!notes.is_empty()).then(|| format!("Other messages: {}", notes.join("; "))));
    lines
}

/// Sessions and their workers, busiest first, in at most `height` lines.
fn table(workers: &[&Worker], height: usize) -> Vec<String> {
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
    let mut lines = vec![row(["worker", "host", "updates", "iterations", "duration", "score"])];
    let (mut sessions, mut shown) = (Vec::new(), 0);
    'sessions: for first in workers {
        if sessions.contains(&&first.session_id) {
            continue;
        }
        sessions.push(&first.session_id);
        let members = || workers.iter().filter(|worker| worker.session_id == first.session_id);
        let model = members().find_map(|worker| worker.model.as_deref()).map(short_class);
        let mut title = Some(format!(
            "session {}{}",
            fit(&first.session_id, 40),
            model.map(|model| format!(", {model}")).unwrap_or_default()
        ));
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
                &sparkline(&worker.score, 10),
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

fn details(worker: &Worker, all: &[&Worker]) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = |label: &str, text: String| lines.push(format!("{} {text}", pad(label, LABEL)));
    let scalars = worker.scalars.iter().take(MAX_SCALARS).map(|(name, series)| (name.as_str(), series));
    for (label, series) in
        [("score", &worker.score), ("examples/s", &worker.examples_per_second)].into_iter().chain(scalars)
    {
        if !series.is_empty() {
            line(
                label,
                format!("{}  {} to {}", sparkline(series, 36), number(series.first), number(series.last)),
            );
        }
    }
    if let Some(more @ 1..) = worker.scalars.len().checked_sub(MAX_SCALARS) {
        let at_least = if worker.has_unlisted_scalars { "over " } else { "" };
        line("", format!("and {at_least}{}", counted(more as u64, "more scalar")));
    }
    let rankings = [
        ("highest ratio", &worker.highest_update_ratios, number as fn(f64) -> String),
        ("lowest ratio", &worker.lowest_update_ratios, number),
        ("slowest ops", &worker.slowest_ops_ns, duration),
        ("slowest layers", &worker.slowest_layers_ns_per_item, |nanoseconds| {
            format!("{}/item", duration(nanoseconds))
        }),
    ];
    for (label, ranking, format) in rankings.into_iter().filter(|(_, ranking, _)| !ranking.is_empty()) {
        line(label, ranked(ranking, format));
    }

    // The first is sought among all workers, since it may well not be the busiest that failed.
    let faults = all.iter().filter_map(|worker| Some((worker, worker.first_non_finite.as_ref()?)));
    match faults.min_by_key(|(_, fault)| fault.iteration) {
        Some((culprit, fault)) => {
            let name = fault.name.as_ref().map(|name| format!(" {}", fit(name, 24))).unwrap_or_default();
            let place = if all.len() > 1 { format!(", {}", culprit.worker_id) } else { String::new() };
            line("first non-finite", format!("iteration {}: {}{name}{place}", fault.iteration, fault.what));
        }
        None if worker.updates > 0 => line("first non-finite", "none".into()),
        None => {}
    }
    if all.len() > 1 && !lines.is_empty() {
        lines.insert(
            0,
            format!("worker {} (--worker and --session choose another)", fit(&worker.worker_id, 30)),
        );
    }
    lines.insert(0, String::new());
    lines
}

/// As many entries as fit the line.
fn ranked(ranking: &[Ranked], format: fn(f64) -> String) -> String {
    let mut text = String::new();
    for Ranked { name, value } in ranking {
        let longer =
            format!("{text}{}{} {}", if text.is_empty() { "" } else { ", " }, fit(name, 44), format(*value));
        if longer.width() >= WIDTH - LABEL && !text.is_empty() {
            break;
        }
        text = longer;
    }
    text
}

/// `!` stands for a stretch with a value that is not finite.
fn sparkline(series: &Series, width: usize) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let means = series.means(width);
    let finite = || means.iter().copied().filter(|mean| mean.is_finite());
    let (min, max) = (finite().fold(f64::INFINITY, f64::min), finite().fold(f64::NEG_INFINITY, f64::max));
    let bar = |mean: f64| BARS[(((mean - min) / (max - min) * 8.0) as usize).min(7)];
    means.iter().map(|&mean| if mean.is_finite() { bar(mean) } else { '!' }).collect()
}

/// Four significant digits, or all before the point.
fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if (0.001..1e7).contains(&size) => {
            format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize)
        }
        _ => format!("{value:.2e}"),
    }
}

fn duration(nanoseconds: f64) -> String {
    let units = [("d", 86_400e9), ("h", 3600e9), ("min", 60e9), ("s", 1e9), ("ms", 1e6), ("µs", 1e3)];
    match units.into_iter().find(|(_, size)| nanoseconds >= *size) {
        Some((unit, size)) => format!("{:.1} {unit}", nanoseconds / size),
        None if nanoseconds == 0.0 => "0 s".into(),
        None => format!("{nanoseconds:.0} ns"),
    }
}

/// Printable, and at most `width` columns wide. The middle goes, since ids differ at either end.
fn fit(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text.into();
    }
    let within = |chars: &mut dyn Iterator<Item = char>, mut room: usize| -> Vec<char> {
        chars
            .take_while(|c| room.checked_sub(c.width().unwrap_or(0)).inspect(|left| room = *left).is_some())
            .collect()
    };
    let (front, back) =
        (within(&mut text.chars(), width / 2), within(&mut text.chars().rev(), (width - 1) / 2));
    front.into_iter().chain(['…']).chain(back.into_iter().rev()).collect()
}

fn pad(text: &str, width: usize) -> String {
    let text = fit(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}
