//! Gradients that leap, or are huge from the start.

use super::model::Model;
use super::spikes::Progress;
use super::{Finding, FindingKind, Moment, Streak};
use crate::analysis::Quantity;
use crate::analysis::shown::number;

#[derive(Clone, Debug, Default)]
pub struct Explosion {
    /// The highest norm that was no leap.
    highest: f64,
    /// A moving geometric mean of the norm.
    usual: Option<f64>,
    raised: Option<Streak>,
    found: Option<Finding>,
}

impl Explosion {
    pub fn check(&mut self, now: Moment, model: &Model, progress: Option<Progress>) {
        let gradients = model.used_gradients().filter(|(_, it)| it.norm > 0.0);
        let norm = gradients.clone().map(|(_, it)| it.norm * it.norm).sum::<f64>().sqrt().min(f64::MAX);
        if norm <= 0.0 {
            return;
        }
        // A run that has converged has small gradients, and a hard batch may take them back to where they began.
        let has_leapt =
            self.usual.is_some_and(|usual| norm > (100.0 * usual).max(30.0 * self.highest).max(10.0));
        let is_huge = progress.is_some_and(|it| norm > 1e4 * it.first.abs().max(it.last.abs()).max(1.0));
        let has_exploded = has_leapt || is_huge;
        Streak::follow(
            &mut self.raised,
            has_exploded || self.usual.is_some_and(|usual| norm > 10.0 * usual),
            now,
        );
        if self.raised.is_none() {
            self.highest = self.highest.max(norm);
        }
        if !has_exploded {
            self.usual = Some(self.usual.map_or(norm, |usual| usual * (norm / usual).powf(1.0 / 8.0)));
            return;
        }
        let found = self.found.get_or_insert_with(|| {
            let began = self.raised.map_or(now, |it| it.since);
            Finding {
                name: gradients.max_by(|a, b| a.1.size.total_cmp(&b.1.size)).map(|(name, _)| name.into()),
                reference: self.usual,
                advice: "Clip the gradients, lower the learning rate, or start with smaller weights.",
                ..Finding::new(FindingKind::ExplodingGradients, Quantity::Gradients, began, 0)
            }
        });
        found.until = now.position;
        found.value = Some(found.value.map_or(norm, |peak| peak.max(norm)));
    }

    pub fn finding(&self) -> Option<Finding> {
        let found = self.found.clone()?;
        let peak = number(found.value?);
        let summary = match found.reference {
            Some(usual) => format!("The gradient norm rose from {} to {peak}.", number(usual)),
            None => format!("The gradient norm was huge from the start, and reached {peak}."),
        };
        Some(Finding { summary, ..found })
    }
}
