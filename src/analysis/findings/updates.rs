//! Steps that replace much of a parameter.

use super::model::Model;
use super::spikes::Progress;
use super::{Finding, FindingKind, Moment, Streak};
use crate::analysis::Quantity;
use crate::analysis::shown::number;

/// Few values may all pass through zero, where any update is large beside them.
const LEAST_COUNT: f64 = 16.0;

#[derive(Clone, Debug, Default)]
pub struct LargeUpdates {
    /// A parameter's first measured step, which a run may well get over unless it is enormous.
    rough_start: Option<Finding>,
    found: Option<Finding>,
}

impl LargeUpdates {
    pub fn check(&mut self, now: Moment, model: &mut Model) {
        // A linear model may rightly leap to its solution.
        let is_deep = model.parameters().nth(2).is_some();
        model.each_parameter(|name, it| {
            let Some((values, updates)) = it.values.zip(it.updates) else { return };
            let (update, value) = (updates.magnitude, values.magnitude);
            let before = it.earlier_values.map(|it| it.magnitude);
            // Its values are those after the step, or else those before it.
            it.began_at_zero |= before.is_none() && (value == 0.0 || (update / value - 1.0).abs() < 1e-5);
            if it.began_at_zero || values.count < LEAST_COUNT {
                return;
            }
            let ratio = update / value;
            Streak::follow(&mut it.overshoots, ratio > 0.1 && update > 0.01, now);
            // Under Adam the values soon grow to suit the updates, so a leap between two measurements shows in them.
            let has_grown = before.is_some_and(|before| value > 5.0 * before);
            let has_leapt = update > 0.08 && (ratio > 0.5 || (has_grown && ratio > 0.02));
            if !has_leapt && !it.overshoots.is_some_and(|it| it.has_lasted()) {
                return;
            }
            let began = it.overshoots.map_or(now, |it| it.since);
            let is_rough_start = before.is_none() && !(is_deep && update > 0.5);
            let found = if is_rough_start { &mut self.rough_start } else { &mut self.found };
            let is_worse = |known: &Finding| {
                let known_ratio = known.value.zip(known.reference).map(|(update, value)| update / value);
                known.began == began && known.until == now.position && Some(ratio) > known_ratio
            };
            if found.as_ref().is_none_or(is_worse) {
                *found = Some(finding(name, update, value, began));
            }
            if let Some(found) = found {
                found.until = now.position;
            }
        });
    }

    pub fn finding(&self, progress: Option<Progress>) -> Option<Finding> {
        let has_learnt = progress.is_some_and(|it| it.is_rising || it.level < 0.9 * it.first);
        match (self.rough_start.clone(), self.found.clone()) {
            (Some(start), Some(later)) => Some(Finding { until: later.until, ..start }),
            (start, later) => later.or(start.filter(|_| !has_learnt)),
        }
    }
}

fn finding(name: &str, update: f64, value: f64, began: Moment) -> Finding {
    Finding {
        name: Some(name.into()),
        value: Some(update),
        reference: Some(value),
        summary: format!("One step moves values of {} by {}.", number(value), number(update)),
        advice: "Lower its learning rate, until a step is about a hundredth of the values.",
        ..Finding::new(FindingKind::UpdatesTooLarge, Quantity::Updates, began, 0)
    }
}
