//! Layers that are in the optimiser, and that no gradient has ever reached.

use std::collections::HashSet;

use super::model::{Model, layer_of};
use super::stalls::others;
use super::{Finding, FindingKind, Moment, Streak};
use crate::analysis::Quantity;

/// Less than this share of the trained values, behind layers that are trained, is an output that is not needed, such
/// as a pooler.
const LEAST_SHARE: f64 = 0.1;

#[derive(Clone, Debug, Default)]
pub struct CutOff {
    streak: Option<Streak>,
    /// The last of them to run, their number, and their share of the trained values.
    found: Option<(String, usize, f64)>,
}

impl CutOff {
    pub fn check(&mut self, now: Moment, model: &Model) {
        if model.parameters().any(|(_, it)| it.gradients.is_some()) {
            self.found = find(model);
            Streak::follow(&mut self.streak, self.found.is_some(), now);
        }
    }

    pub fn finding(&self) -> Option<Finding> {
        let (name, count, share) = self.found.clone()?;
        let summary =
            format!("It is in the optimiser, and no gradient reaches it.{}", others(count, "layer"));
        let advice = "Look for a detach(), .data or no_grad after it, or freeze it if that is meant.";
        let streak = self.streak.filter(Streak::has_lasted)?;
        let finding = streak.finding(FindingKind::CutOff, Quantity::Gradients, summary, advice);
        Some(Finding { name: Some(name), value: Some(share), ..finding })
    }
}

/// A frozen layer has no updates, and an unused expert no output.
fn find(model: &Model) -> Option<(String, usize, f64)> {
    let optimised = || model.parameters().filter_map(|(name, it)| Some((name, it, it.updates?)));
    optimised().find(|(_, it, updates)| !it.is_trained() && updates.magnitude == 0.0)?;
    let layers = |is_trained: bool| -> HashSet<_> {
        optimised()
            .filter(|(_, it, _)| it.is_trained() == is_trained)
            .map(|(name, ..)| layer_of(name))
            .collect()
    };
    let (trained, untrained) = (layers(true), layers(false));
    let run = || model.layers().map(|(name, ..)| name);
    let is_cut = |name: &&str| untrained.contains(name) && !trained.contains(name);
    // Layers that run without gradients, as within a checkpoint, have no outputs either. They lead the model.
    let mut leading = Vec::from_iter(optimised().map(|(name, ..)| layer_of(name)).take_while(is_cut));
    leading.dedup();
    let cut = if leading.len() > trained.len() { leading } else { Vec::from_iter(run().filter(is_cut)) };
    let names = HashSet::<_>::from_iter(&cut);
    let values = optimised().filter(|(name, ..)| names.contains(&layer_of(name))).map(|it| it.2.count);
    let share = values.sum::<f64>() / optimised().map(|it| it.2.count).sum::<f64>();
    let has_first =
        run().find(|name| trained.contains(name) || untrained.contains(name)) == cut.first().copied();
    (has_first || share >= LEAST_SHARE).then_some((cut.last()?.to_string(), cut.len(), share))
}
