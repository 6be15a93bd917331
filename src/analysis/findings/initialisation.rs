//! Outputs that grow or shrink from layer to layer in a model that has not been trained yet.

use std::collections::HashSet;

use super::model::{Model, layer_of};
use super::spikes::Progress;
use super::{Finding, FindingKind, Moment};
use crate::analysis::Quantity;
use crate::analysis::shown::number;

/// Each of at least three layers in a row changes the size by the first factor, and all together by the second.
const EACH: f64 = 1.5;
const ALL: f64 = 100.0;
const LAST_EARLY_STEP: i64 = 10;

#[derive(Clone, Debug, Default)]
pub struct Initialisation {
    has_looked: bool,
    found: Option<Finding>,
}

impl Initialisation {
    pub fn check(&mut self, now: Moment, model: &Model) {
        if now.position <= LAST_EARLY_STEP
            && model.layers().next().is_some()
            && !std::mem::replace(&mut self.has_looked, true)
        {
            self.found = find(now, model).filter(|_| model.order().is_some());
        }
    }

    /// Small outputs do no harm to a run that learns all the same.
    pub fn finding(&self, progress: Option<Progress>, steps: i64) -> Option<Finding> {
        let is_stuck = steps >= 20 && !progress.is_some_and(|it| it.has_learnt());
        self.found.clone().filter(|it| it.value > it.reference || is_stuck)
    }
}

fn find(now: Moment, model: &Model) -> Option<Finding> {
    let weighted = HashSet::<_>::from_iter(model.parameters().map(|(name, _)| layer_of(name)));
    let layers =
        model.layers().filter(|(name, _, it)| weighted.contains(name) && it.magnitude > 0.0 && !it.is_spoilt);
    let sizes = Vec::from_iter(layers.map(|(name, _, it)| (name, it.magnitude)));
    let growing = sizes.chunk_by(|a, b| b.1 > EACH * a.1);
    let shrinking = sizes.chunk_by(|a, b| a.1 > EACH * b.1);
    let (first, last, count) = growing.chain(shrinking).find_map(|layers| match *layers {
        [first, _, _, .., last] if last.1 > ALL * first.1 || first.1 > ALL * last.1 => {
            Some((first, last, layers.len()))
        }
        _ => None,
    })?;
    let verb = if last.1 > first.1 { "grow" } else { "shrink" };
    Some(Finding {
        name: Some(last.0.into()),
        value: Some(last.1),
        reference: Some(first.1),
        summary: format!(
            "Outputs {verb} from {} to {} over {count} layers, up to here.",
            number(first.1),
            number(last.1)
        ),
        advice: "Initialise the weights with a standard deviation near 1 / sqrt(fan_in).",
        ..Finding::new(FindingKind::PoorInitialisation, Quantity::Activations, now, i64::MAX)
    })
}
