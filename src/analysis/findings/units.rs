//! A layer whose units are nearly all dead or saturated, while the loss has stalled.

use super::model::{Measure, Model};
use super::spikes::Progress;
use super::stalls::REVIVAL;
use super::{Finding, FindingKind, Moment, Streak};
use crate::analysis::Quantity;
use crate::analysis::shown::number;

const NEARLY_ALL: f64 = 0.97;
/// A tanh or a sigmoid is flat beyond this input.
const FLAT: f64 = 3.0;

#[derive(Clone, Debug, Default)]
pub struct Units {
    streak: Option<Streak>,
    found: Option<(String, FindingKind, f64)>,
}

/// Zeros that come in with the input are none of the layer's doing. Only zeros are another rule's matter, unless
/// the layer has been nearly dead before.
fn fault(input: &Measure, output: &Measure, has_begun: bool) -> Option<(FindingKind, f64)> {
    let zeros = output.zeros / output.count;
    if input.magnitude > FLAT && output.peak <= 1.0 && output.peak > 0.99 {
        let squares = output.norm * output.norm / output.count;
        // Outputs between 0 and 1 have that mean square only if they are all 0 or 1. A softmax is mostly 0.
        let is_binary =
            output.mean > 0.2 && output.mean == output.magnitude && squares > NEARLY_ALL * output.mean;
        if squares > 0.95 || is_binary {
            return Some((FindingKind::SaturatedLayer, input.magnitude));
        }
    }
    (zeros >= NEARLY_ALL && (zeros < 1.0 || has_begun) && input.zeros < input.count / 2.0)
        .then_some((FindingKind::DeadLayer, zeros))
}

impl Units {
    pub fn check(&mut self, now: Moment, model: &Model) {
        let mut layers = model.layers();
        let Some((.., mut input)) = layers.next() else { return };
        self.found = layers.find_map(|(name, _, output)| {
            let (kind, value) =
                fault(&std::mem::replace(&mut input, output), &output, self.streak.is_some())?;
            Some((name.into(), kind, value))
        });
        Streak::follow(&mut self.streak, self.found.is_some(), now);
    }

    pub fn finding(&self, progress: Option<Progress>) -> Option<Finding> {
        let (name, kind, value) = self.found.clone()?;
        progress.filter(|it| it.has_stalled)?;
        let (summary, advice) = match kind {
            FindingKind::DeadLayer => (format!("Its outputs are {:.1}% zeros", 100.0 * value), REVIVAL),
            _ => (
                format!("Inputs of {} hold its outputs at their limits", number(value)),
                "Normalise its input, start with smaller weights, or lower the learning rate.",
            ),
        };
        let streak = self.streak.filter(Streak::has_lasted)?;
        let finding =
            streak.finding(kind, Quantity::Activations, summary + ", and the loss has stalled.", advice);
        Some(Finding { name: Some(name), value: Some(value), ..finding })
    }
}
