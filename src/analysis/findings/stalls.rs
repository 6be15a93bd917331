//! Parts of a model that stand still to the end of the run: dead layers, and parameters that are not updated.

use std::collections::HashMap;

use super::model::{Model, layer_of};
use super::{Finding, FindingKind, Moment, Streak};
use crate::analysis::Source;
use crate::analysis::shown::number;

/// A gradient below this share of the largest is rounding noise, as that of a bias before a normalisation.
const NOISE: f64 = 1e-4;
/// A step below this share of a value may be lost in rounding.
const ROUNDING: f64 = 1e-6;

pub fn check(now: Moment, model: &mut Model) {
    let mut gradients = model.parameters().filter_map(|(_, it)| it.gradients).peekable();
    // A dead layer takes all gradient from some parameter. Zeros that do not are meant to be.
    let is_cut = gradients.peek().is_none() || gradients.any(|it| it.magnitude == 0.0);
    drop(gradients);
    model.each_layer(|layer, output| {
        Streak::follow(&mut layer.dead, is_cut && output.magnitude == 0.0, now);
        if output.magnitude > 0.0 {
            layer.living_zeros = Some(output.zeros / output.count).filter(|share| share.is_finite());
        }
    });
    let greatest = model.used_gradients().fold(0.0, |greatest: f64, (_, it)| greatest.max(it.size));
    model.each_parameter(|_, it| {
        let (is_unchanged, gradient) = (it.is_unchanged(), it.gradients.map_or(0.0, |it| it.size));
        let Some(values) = it.values else { return };
        if !is_unchanged {
            (it.unchanged, it.first_unchanged_gradient, it.ignored_gradient) = (None, gradient, None);
        }
        // Without updates to go by, the streak begins with the values that the later ones equal.
        Streak::follow(&mut it.unchanged, is_unchanged || it.updates.is_none(), now);
        // A gradient that stays the same is only left over from before the parameter was frozen.
        let is_fresh = gradient != it.first_unchanged_gradient;
        let should_move = it.rate.is_none_or(|rate| rate * gradient > ROUNDING * values.magnitude);
        if is_unchanged {
            it.ignored_gradient =
                (is_fresh && should_move && gradient > NOISE * greatest).then_some(gradient);
        }
    });
}

/// The one that died first, and of those the first to run.
pub fn dead_layer(model: &Model) -> Option<Finding> {
    let mut has_weights = HashMap::new();
    for (name, it) in &model.all_parameters.entries {
        *has_weights.entry(layer_of(name)).or_insert(false) |=
            it.earlier_values.is_none_or(|it| it.magnitude != 0.0);
    }
    let layers = model.all_layers.entries.iter().filter(|(name, _)| has_weights.get(&**name) != Some(&false));
    let dead =
        layers.filter_map(|(name, it)| Some((name, it.living_zeros, it.dead.filter(Streak::has_lasted)?)));
    let (name, zeros, streak) = dead.clone().min_by_key(|(.., streak)| streak.since.position)?;
    let before = zeros.map(|share| format!(", against {:.0}% before", 100.0 * share)).unwrap_or_default();
    Some(Finding {
        name: Some(name.clone()),
        value: Some(1.0),
        reference: zeros,
        summary: format!("Its outputs are 100% zeros{before}.{}", others(dead.count(), "layer")),
        advice: "Lower the learning rate, check the biases, or use a leaky activation.",
        ..Finding::new(FindingKind::DeadLayer, Source::Activations, streak.since, streak.until)
    })
}

/// The one that has stood still the longest, and of those the largest.
pub fn not_updated(model: &Model) -> Option<Finding> {
    let ignored = model.all_parameters.entries.iter().filter_map(|(name, it)| {
        Some((name, it.ignored_gradient?, it.unchanged.filter(Streak::has_lasted)?, it.earlier_values?.count))
    });
    let (name, gradient, streak, _) =
        ignored.clone().min_by_key(|&(.., streak, count)| (streak.since.position, -(count as i64)))?;
    Some(Finding {
        name: Some(name.clone()),
        value: Some(gradient),
        summary: format!(
            "It stays the same under gradients of {}.{}",
            number(gradient),
            others(ignored.count(), "parameter")
        ),
        advice: "Give it to the optimiser, or turn its gradient off if it is to be frozen.",
        ..Finding::new(FindingKind::NotUpdated, Source::Updates, streak.since, streak.until)
    })
}

fn others(count: usize, noun: &str) -> String {
    match count {
        0 | 1 => String::new(),
        2 => format!(" Likewise 1 more {noun}."),
        _ => format!(" Likewise {} more {noun}s.", count - 1),
    }
}
