//! A row for each run.

use crate::analysis::run_name::short_id;
use crate::analysis::shown::{duration, number};
use crate::analysis::{Comparison, Outcome, Ranking, Run};
use unicode_width::UnicodeWidthStr;

use super::text::{fit, pad};

const MAX_CELL: usize = 40;

pub fn render(comparison: &Comparison, ranking: &Ranking) -> String {
    let scalars = || ranking.scalars().filter(|&tag| tag != comparison.score_name);
    let settings = &comparison.differing_settings;
    let mut heading =
        ["session", "name", "status", "findings", "steps", "duration"].map(String::from).to_vec();
    heading.extend(settings.iter().cloned());
    heading.extend(
        [comparison.score_name.as_str()]
            .into_iter()
            .chain(scalars())
            .flat_map(|tag| [format!("last {tag}"), format!("best {tag}")]),
    );
    let row = |run: &Run| {
        let time = run.duration_ms.map(|milliseconds| duration(milliseconds as f64 * 1e6));
        let facts = [
            Some(short_id(&run.session_id).into()),
            Some(if run.label.ends_with(&format!("/{}", run.name)) { &run.label } else { &run.name }.clone()),
            Some(run.status.to_string()),
            Some(run.findings.len().to_string()),
            Some(run.steps.to_string()),
            time,
        ];
        let outcomes = [run.score].into_iter().chain(scalars().map(|tag| run.scalars.get(tag).copied()));
        let figures =
            outcomes.flat_map(|it: Option<Outcome>| [it.map(|it| it.last), it.and_then(|it| it.best)]);
        let cells = facts.into_iter().chain(settings.iter().map(|name| run.settings.get(name).cloned()));
        cells.chain(figures.map(|figure| figure.map(number))).map(|cell| cell.unwrap_or("-".into())).collect()
    };
    let rows: Vec<Vec<String>> = [heading].into_iter().chain(comparison.runs.iter().map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| fit(&row[column], MAX_CELL).width()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows[0].len()).map(width));
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| pad(cell, width));
        format!("{}\n", Vec::from_iter(cells).join("  ").trim_end())
    };
    let mut lines = Vec::from_iter(rows.iter().map(line));
    lines[0] = format!("{}  ({})\n", lines[0].trim_end(), fit(&comparison.heading(), 2 * MAX_CELL));
    lines.concat()
}
