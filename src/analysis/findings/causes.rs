//! One cause gives one finding.

use super::Finding;
use super::FindingKind::*;
use super::rates::Rates;
use crate::analysis::Quantity;

/// Signs that lie this close are simultaneous, however often tensors are measured.
const LEAST_PERIOD: i64 = 10;

/// Keeps the signs that are nearest to a cause, and makes the others their `related`.
pub fn join(mut signs: Vec<Finding>, period: i64, first_score: Option<f64>, rates: &Rates) -> Vec<Finding> {
    let period = period.max(LEAST_PERIOD);
    // A score that only falls back to where it began is what any other fault does to it.
    let is_relapse = |sign: &Finding| sign.value <= first_score.map(|first| 3.0 * first.abs());
    signs.sort_by_key(|sign| match sign.kind {
        NotLearning => (-1, 0),
        NonFinite => (0, sign.began.position),
        UnclearedGradients | CutOff => (1, i64::MIN),
        PoorInitialisation => (1, i64::MIN + 1),
        LossSpike if is_relapse(sign) => (4, 0),
        LossSpike | ExplodingGradients => (1, sign.began.position),
        // A spike that follows at once says the same, and is what users see.
        UpdatesTooLarge => (1, sign.began.position.saturating_add(period)),
        DeadLayer | SaturatedLayer => (2, 0),
        VanishingGradients | NotUpdated => (3, 0),
    });
    let mut findings: Vec<Finding> = Vec::new();
    for sign in signs {
        let is_cause =
            |it: &&mut Finding| [&**it].into_iter().chain(&it.related).any(|it| explains(it, &sign, period));
        match findings.iter_mut().find(is_cause) {
            Some(cause) => cause.related.push(sign),
            None => findings.push(sign),
        }
    }
    for finding in &mut findings {
        finding.related.sort_by_key(|sign| sign.began.position);
        let is_unstable =
            |sign: &Finding| matches!(sign.kind, LossSpike | ExplodingGradients | UpdatesTooLarge);
        if finding.kind == NonFinite && finding.related.iter().any(is_unstable) {
            finding.advice = "Training blew up first: lower the learning rate, or clip the gradients.";
        }
        if finding.kind == DeadLayer && finding.iteration <= 0 {
            finding.advice = "It is dead from the start: check the initial weights and biases before it.";
        }
        let root =
            finding.related.iter().find(|it| matches!(it.kind, UnclearedGradients | PoorInitialisation));
        match root.filter(|_| finding.kind == NonFinite) {
            Some(root) => finding.advice = root.advice,
            None => rates.explain(finding, period),
        }
    }
    findings.sort_by_key(|finding| finding.began.position);
    findings
}

fn explains(cause: &Finding, sign: &Finding, period: i64) -> bool {
    let begins_during = |first: &Finding, second: &Finding| {
        let end = first.until.saturating_add(period.saturating_mul(2));
        (first.began.position.saturating_sub(period)..=end).contains(&second.began.position)
    };
    match (cause.kind, sign.kind) {
        // A scaler skips the steps whose gradients are not finite, and a model that stands still has no updates.
        (NotLearning, NonFinite) => matches!(sign.what, Quantity::Gradients | Quantity::Scalar),
        (NotLearning, _) | (NonFinite, UnclearedGradients | PoorInitialisation) => true,
        (NotUpdated | CutOff, _) | (_, NonFinite | NotUpdated | CutOff) => false,
        (UnclearedGradients, _) => true,
        (DeadLayer | SaturatedLayer, VanishingGradients) => {
            begins_during(cause, sign) || begins_during(sign, cause)
        }
        (DeadLayer | SaturatedLayer | VanishingGradients, _) => {
            cause.began.position.abs_diff(sign.began.position) <= period.unsigned_abs()
        }
        (_, DeadLayer | SaturatedLayer | VanishingGradients) => begins_during(cause, sign),
        _ => begins_during(cause, sign) || begins_during(sign, cause),
    }
}
