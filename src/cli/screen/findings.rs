//! The findings at the top of `info`.

use crate::analysis::{Finding, Worker};

use super::info::{WIDTH, identity};
use crate::cli::terminal::counted;

const HEIGHT: usize = 8;

/// Those of the run that is shown, and then those of the others, since one of them may be the one that failed.
pub fn render(shown: &Worker, workers: &[&Worker]) -> Vec<String> {
    let mut all =
        Vec::from_iter(workers.iter().flat_map(|&worker| worker.findings.iter().map(move |it| (worker, it))));
    all.sort_by_key(|(worker, _)| worker.session_id != shown.session_id);
    if all.is_empty() {
        return vec!["No findings".into()];
    }
    let mut lines = vec![String::new()];
    for (index, &(worker, finding)) in all.iter().enumerate() {
        let mut told = told(finding, (workers.len() > 1).then_some(worker));
        let (left, room) = (all.len() - index, HEIGHT + 1 - lines.len());
        if left > 1 && room == 1 {
            lines.push(format!("! and {}; --json lists all", counted(left as u64, "more finding")));
            break;
        }
        // The first is told in full, and the others as far as each of them keeps a line.
        told.truncate(if index == 0 { HEIGHT - 1 } else { (room + 1).saturating_sub(left).max(1) });
        lines.extend(told);
    }
    lines
}

fn told(finding: &Finding, worker: Option<&Worker>) -> Vec<String> {
    let mut lines = vec![format!("! {finding}")];
    lines.extend(worker.map(|worker| format!("  in {}", identity(worker, 56))));
    let sentences = finding.summary.split_inclusive(". ");
    match finding.summary.len() + 2 <= WIDTH {
        true => lines.push(format!("  {}", finding.summary)),
        false => lines.extend(sentences.map(|it| format!("  {it}"))),
    }
    lines.push(format!("  {}", finding.advice));
    lines.extend(finding.related.iter().take(2).map(|sign| format!("  With it: {sign}")));
    lines
}
