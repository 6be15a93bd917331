//! Gradients that fade on their way back through the layers, or everywhere.

use super::model::{Model, layer_of};
use super::spikes::Progress;
use super::{Finding, FindingKind, Moment, Streak};
use crate::analysis::Quantity;
use crate::analysis::shown::number;

/// A gradient has vanished if it is below this size, and below this share of the largest.
const LEAST_SIZE: f64 = 1e-5;
const LEAST_SHARE: f64 = 1e-4;
/// Weights as small as this, as in LoRA or a layer scale, hold back the gradient on purpose.
const GATE: f64 = 1e-3;

#[derive(Clone, Debug, Default)]
pub struct Vanishing {
    greatest_ever: f64,
    faded: Option<Streak>,
    found: Option<Finding>,
}

/// A layer by its largest gradient, since a bias may have none by design.
#[derive(Clone, Copy)]
struct Layer<'a> {
    name: &'a str,
    parameter: &'a str,
    size: f64,
    weights: f64,
}

impl Vanishing {
    pub fn check(&mut self, now: Moment, model: &Model, progress: Option<Progress>) {
        let sizes =
            model.parameters().filter_map(|(_, it)| it.gradients).map(|it| it.size).filter(|&it| it > 0.0);
        let Some((least, any)) = sizes.map(|it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
            return;
        };
        let greatest = model.used_gradients().map(|(_, it)| it.size).reduce(f64::max).unwrap_or(any);
        self.greatest_ever = self.greatest_ever.max(greatest);
        // Gradients that fade everywhere are those of a run that has converged, unless it has learnt nothing.
        let is_stuck = progress.is_some_and(|it| it.first > 0.0 && it.last > 0.9 * it.first);
        let reference = if is_stuck && greatest < LEAST_SHARE * self.greatest_ever {
            self.greatest_ever
        } else {
            greatest
        };
        let limit = LEAST_SIZE.min(LEAST_SHARE * reference);
        let faintest = (least < limit).then(|| faintest(model, limit)).flatten();
        Streak::follow(&mut self.faded, faintest.is_some(), now);
        let Some((layer, streak)) = faintest.zip(self.faded.filter(Streak::has_lasted)) else { return };
        let found = self.found.get_or_insert_with(|| Finding {
            name: Some(layer.parameter.into()),
            value: Some(layer.size),
            reference: Some(reference),
            summary: format!(
                "Its gradients are {} in size, where the largest {} {}.",
                number(layer.size),
                if reference == greatest { "are" } else { "were" },
                number(reference)
            ),
            advice: "Add normalisation or skip connections, or replace saturating activations.",
            ..Finding::new(FindingKind::VanishingGradients, Quantity::Gradients, streak.since, 0)
        });
        found.until = now.position;
    }

    pub fn finding(&self) -> Option<Finding> {
        self.found.clone()
    }
}

/// The layer with the least gradient, if the fading reaches the input or half of the model. A faint layer between
/// sound ones is a side branch.
fn faintest(model: &Model, limit: f64) -> Option<Layer<'_>> {
    let mut layers: Vec<Layer<'_>> = Vec::new();
    for (parameter, it) in model.parameters() {
        let Some(size) = it.gradients.map(|it| it.size) else { continue };
        let weights = it.values.map_or(f64::NAN, |it| it.magnitude);
        let next = Layer { name: layer_of(parameter), parameter, size, weights };
        match layers.last_mut().filter(|last| last.name == next.name) {
            // Weights come before their bias, and have the better name.
            Some(last) => {
                last.size = last.size.max(size);
                last.weights = last.weights.max(weights);
            }
            None => layers.push(next),
        }
    }
    if layers.iter().any(|layer| layer.weights < GATE) {
        return None;
    }
    // Exact zeros come from freezing or from a dead layer.
    layers.retain(|layer| layer.size > 0.0);
    let faded = layers.iter().copied().filter(|layer| layer.size < limit);
    let is_widespread = layers.first()?.size < limit || 2 * faded.clone().count() >= layers.len();
    faded.min_by(|a, b| a.size.total_cmp(&b.size)).filter(|_| is_widespread)
}
