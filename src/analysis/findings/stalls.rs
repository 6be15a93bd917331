//! Parts of a model that stand still to the end of the run: dead layers, and parameters that are not updated.

use std::collections::HashMap;

use super::model::{Model, depth, layer_of};
use super::{Finding, FindingKind, Moment, Streak};
use crate::analysis::Quantity;
use crate::analysis::shown::number;

/// A gradient below this share of the largest is rounding noise, as that of a bias before a normalisation.
const NOISE: f64 = 1e-4;

pub const REVIVAL: &str = "Lower the learning rate, check the biases, or use a leaky activation.";

pub fn check(now: Moment, model: &mut Model) {
    let mut gradients = model.parameters().filter_map(|(_, it)| it.gradients).peekable();
    // A dead layer takes all gradient from some parameter. Zeros that do not are meant to be.
    let is_cut = gradients.peek().is_none() || gradients.any(|it| it.magnitude == 0.0);
    drop(gradients);
    model.each_layer(|layer, output| {
        Streak::follow(&mut layer.dead, is_cut && output.magnitude == 0.0, now);
        if output.magnitude > 0.0 {
            layer.has_lived = true;
            layer.living_zeros = Some(output.zeros / output.count).filter(|share| share.is_finite());
        }
    });
    let last = is_cut.then(|| last_without_gradients(model)).flatten().map(str::to_owned);
    let greatest = model.used_gradients().fold(0.0, |greatest: f64, (_, it)| greatest.max(it.size));
    model.each_parameter(|name, it| {
        if it.gradients.is_some() {
            Streak::follow(&mut it.passes_only_zeros, last.as_deref() == Some(name), now);
        }
        let (is_unchanged, gradient) = (it.is_unchanged(), it.gradients.map_or(0.0, |it| it.size));
        if it.values.is_none() {
            return;
        }
        if !is_unchanged {
            it.unchanged = None;
            it.first_unchanged_gradient = gradient;
            it.ignored_gradient = None;
        }
        // Without updates to go by, the streak begins with the values that the later ones equal.
        Streak::follow(&mut it.unchanged, is_unchanged || it.updates.is_none(), now);
        // A gradient that stays the same is only left over from before the parameter was frozen.
        let is_fresh = gradient != it.first_unchanged_gradient;
        // One with a rate is in the optimiser, and stands still by design or through rounding.
        let should_move = !it.has_rate;
        if is_unchanged {
            it.ignored_gradient =
                (is_fresh && should_move && gradient > NOISE * greatest).then_some(gradient);
        }
    });
}

/// A dead activation that is no layer of its own shows in its neighbours. The layer before it has no gradient at all,
/// and the one after it has some for its bias, but none for the weights that the zeros meet.
fn last_without_gradients(model: &Model) -> Option<&str> {
    let zeros = model.parameters().filter_map(|(name, it)| Some((name, it.gradients?.magnitude == 0.0)));
    let zeros = Vec::from_iter(zeros);
    let layers = Vec::from_iter(zeros.chunk_by(|a, b| layer_of(a.0) == layer_of(b.0)));
    let count = |layer: &[(&str, bool)]| layer.iter().filter(|(_, is_zero)| *is_zero).count();
    let mut pairs = layers.iter().zip(layers.iter().skip(1));
    let (before, _) = pairs
        .find(|(before, after)| count(before) == before.len() && (1..after.len()).contains(&count(after)))?;
    before.first().map(|&(name, _)| name)
}

pub fn dead_between_layers(model: &Model) -> Option<Finding> {
    let all = model.all_parameters.entries.iter();
    let (name, streak) =
        all.filter_map(|(name, it)| Some((name, it.passes_only_zeros.filter(Streak::has_lasted)?))).next()?;
    Some(Finding {
        name: Some(name.clone()),
        value: Some(1.0),
        summary: "Only zeros get past this layer, and its gradients are 100% zeros.".into(),
        advice: REVIVAL,
        ..Finding::new(FindingKind::DeadLayer, Quantity::Gradients, streak.since, streak.until)
    })
}

/// The one that died first, and of those the first to run.
pub fn dead_layer(model: &Model) -> Option<Finding> {
    let mut has_weights = HashMap::new();
    for (name, it) in &model.all_parameters.entries {
        *has_weights.entry(layer_of(name)).or_insert(false) |=
            it.earlier_values.is_none_or(|it| it.magnitude != 0.0);
    }
    // One with weights that never put out anything has had only padding, unless it includes its activation, as in DL4J.
    let layers = model.all_layers.entries.iter().filter(|(name, it)| {
        has_weights.get(&**name).is_none_or(|&has_weights| has_weights && (it.has_lived || model.is_shuffled))
    });
    let dead =
        layers.filter_map(|(name, it)| Some((name, it.living_zeros, it.dead.filter(Streak::has_lasted)?)));
    let (name, zeros, streak) = dead
        .clone()
        .min_by_key(|(name, _, streak)| (streak.since.position, depth(name).filter(|_| model.is_shuffled)))?;
    let before = zeros.map(|share| format!(", against {:.0}% before", 100.0 * share)).unwrap_or_default();
    Some(Finding {
        name: Some(name.clone()),
        value: Some(1.0),
        reference: zeros,
        summary: format!("Its outputs are 100% zeros{before}.{}", others(dead.count(), "layer")),
        advice: REVIVAL,
        ..Finding::new(FindingKind::DeadLayer, Quantity::Activations, streak.since, streak.until)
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
        ..Finding::new(FindingKind::NotUpdated, Quantity::Updates, streak.since, streak.until)
    })
}

pub fn others(count: usize, noun: &str) -> String {
    match count {
        0 | 1 => String::new(),
        2 => format!(" Likewise 1 more {noun}."),
        _ => format!(" Likewise {} more {noun}s.", count - 1),
    }
}
