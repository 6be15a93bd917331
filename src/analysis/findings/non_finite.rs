//! NaN and infinity: whether they do harm, and where they were born.

use std::collections::HashSet;

use super::model::{Layer, Measure, Model, Parameter, layer_of};
use super::{Finding, FindingKind, Moment};
use crate::analysis::{FirstNonFinite, Quantity};

const ROLES: [Quantity; 3] = [Quantity::Gradients, Quantity::Updates, Quantity::Parameters];

#[derive(Clone, Debug, Default)]
pub struct NonFinite {
    /// The last steps without harm: any, and one that had the parameters' values.
    sound: Option<Moment>,
    sound_values: Option<Moment>,
    first: Option<FirstNonFinite>,
    /// The first fault that the run got over, and the one that it is in.
    past: Option<Episode>,
    present: Option<Episode>,
}

#[derive(Clone, Debug)]
struct Episode {
    finding: Finding,
    has_spoilt_score: bool,
    has_spoilt_values: bool,
    /// Only gradients have been touched, as when a gradient scaler skips a step.
    is_overflow: bool,
    /// Whether it began with infinities, and whether the finite values beside them were near the limit of `f16`.
    began_infinite: bool,
    began_at_f16_limit: bool,
}

impl Episode {
    fn told(&self, has_f16: bool) -> Finding {
        let mut finding = self.finding.clone();
        if self.began_at_f16_limit || (has_f16 && self.began_infinite) {
            finding.summary = "It is an overflow in f16, which ends at 65504.".into();
            finding.advice = "Use bf16, compute this part in f32, or normalise its input.";
        } else if has_f16 && finding.what == Quantity::Updates {
            finding.advice = "An epsilon below 6e-8 is zero in f16: keep the weights in f32, with autocast.";
        }
        finding
    }
}

fn is_harmful(layer: &Layer, output: &Measure) -> bool {
    if output.has_nan { !layer.may_have_nan } else { output.is_spoilt && !layer.is_mask }
}

fn spoilt(parameter: &Parameter, role: Quantity) -> Option<Measure> {
    match role {
        Quantity::Gradients => parameter.gradients.filter(|it| it.is_spoilt),
        // The difference of two infinities is NaN.
        Quantity::Updates => parameter.updates.filter(|it| it.is_spoilt && !parameter.is_mask),
        _ => parameter.values.filter(|_| parameter.has_spoilt_values()),
    }
}

impl NonFinite {
    /// Returns whether the step is sound.
    #[inline(always)]
    pub fn check(&mut self, now: Moment, score: Option<f64>, model: &mut Model) -> bool {
        let has_spoilt_score = score.is_some_and(|score| !score.is_finite());
        // Most steps have only a finite score.
        if model.is_empty() && !has_spoilt_score && self.present.is_none() {
            self.sound = Some(now);
            return true;
        }
        self.check_all(now, score, model)
    }

    fn check_all(&mut self, now: Moment, score: Option<f64>, model: &mut Model) -> bool {
        let has_spoilt_score = score.is_some_and(|score| !score.is_finite());
        let any_spoilt = |role| model.parameters().any(|(_, it)| spoilt(it, role).is_some());
        let gradients = any_spoilt(Quantity::Gradients);
        let updates = any_spoilt(Quantity::Updates);
        let values = any_spoilt(Quantity::Parameters);
        let mut outputs = false;
        model.each_layer(|layer, output| {
            if output.is_spoilt && !(has_spoilt_score || gradients || updates || values) {
                layer.is_mask = true;
                layer.may_have_nan |= output.has_nan && !layer.is_known && score.is_some();
            }
            outputs |= output.has_nan && !layer.may_have_nan;
        });
        let has_values = model.parameters().any(|(_, it)| it.values.is_some());
        if has_spoilt_score || gradients || updates || values || outputs {
            let episode = self.present.take().unwrap_or_else(|| self.begin(now, score, model));
            let episode = self.present.insert(episode);
            episode.finding.until = now.position;
            episode.has_spoilt_score |= has_spoilt_score;
            episode.has_spoilt_values |= values;
            episode.is_overflow &= !(has_spoilt_score || updates || values || outputs);
            return false;
        }
        self.sound = Some(now);
        if has_values {
            self.sound_values = Some(now);
        }
        let is_over = |episode: &mut Episode| {
            episode.has_spoilt_score &= score.is_none();
            episode.has_spoilt_values &= !has_values;
            !episode.has_spoilt_score && !episode.has_spoilt_values
        };
        if let Some(episode) = self.present.take_if(is_over).filter(|episode| !episode.is_overflow) {
            self.past.get_or_insert(episode);
        }
        true
    }

    #[cold]
    fn begin(&mut self, now: Moment, score: Option<f64>, model: &Model) -> Episode {
        let has_spoilt_score = score.is_some_and(|score| !score.is_finite());
        let were_values_sound =
            self.sound_values.is_some_and(|it| it.position.saturating_add(1) >= now.position);
        let blank = Finding::new(FindingKind::NonFinite, Quantity::Score, now, now.position);
        let place = match in_forward(model, were_values_sound || self.sound.is_none()) {
            Some(place) => Some(place).filter(|place| place.tensor.is_some()),
            None if has_spoilt_score && model.layers().any(|(.., output)| output.count > 0.0) => {
                Some(IN_LOSS)
            }
            None => in_parameters(model, has_spoilt_score),
        };
        let origin = place.as_ref().and_then(|it| it.tensor).map(|(_, it)| it);
        let began_infinite = origin.map_or(score.is_some_and(f64::is_infinite), |it| it.has_infinity);
        let began_at_f16_limit =
            began_infinite && origin.is_some_and(|it| (32768.0..=65504.0).contains(&it.peak));
        let finding = match place {
            Some(Birthplace { what, tensor, summary, advice }) => Finding {
                what,
                name: tensor.map(|(name, _)| name.into()),
                value: tensor.map(|(_, it)| it.non_finite).filter(|&count| count > 0.0),
                reference: tensor.map(|(_, it)| it.count + it.non_finite).filter(|count| count.is_finite()),
                summary: summary.into(),
                advice,
                ..blank
            },
            None => {
                let seen = ROLES
                    .into_iter()
                    .find(|&role| model.parameters().any(|(_, it)| spoilt(it, role).is_some()));
                let (what, since) = match (has_spoilt_score, seen) {
                    (true, _) => (Quantity::Score, self.sound),
                    (false, seen) => {
                        (seen.unwrap_or(Quantity::Activations), self.sound_values.or(self.sound))
                    }
                };
                let summary = match since {
                    Some(since) => {
                        format!("It was born between steps {} and {}", since.iteration, now.iteration)
                    }
                    None => "It was there from the start".into(),
                } + ". The place is unknown.";
                let advice = "Check the batches there, or record the tensors of every step around it.";
                Finding { what, summary, advice, ..blank }
            }
        };
        let Finding { iteration, what, ref name, .. } = finding;
        self.first.get_or_insert(FirstNonFinite { iteration, what, name: name.clone() });
        Episode {
            finding,
            has_spoilt_score: false,
            has_spoilt_values: false,
            is_overflow: true,
            began_infinite: began_infinite && what != Quantity::Updates,
            began_at_f16_limit,
        }
    }

    pub fn first(&self) -> Option<FirstNonFinite> {
        self.first.clone()
    }

    pub fn is_present(&self) -> bool {
        self.present.is_some()
    }

    pub fn findings(&self, has_f16: bool) -> impl Iterator<Item = Finding> {
        self.past.iter().chain(&self.present).map(move |episode| episode.told(has_f16))
    }
}

struct Birthplace<'a> {
    what: Quantity,
    tensor: Option<(&'a str, Measure)>,
    summary: &'static str,
    advice: &'static str,
}

const IN_LOSS: Birthplace<'static> = Birthplace {
    what: Quantity::Score,
    tensor: None,
    summary: "It was born in the loss, since the output of each layer is finite.",
    advice: "Check the targets, and any logarithm or division in the loss.",
};

/// The layer at which the outputs turn bad, if they do. It has no tensor if that may be only a victim.
fn in_forward(model: &Model, were_values_sound: bool) -> Option<Birthplace<'_>> {
    let layers = Vec::from_iter(model.layers());
    let is_bad = |(_, layer, output): &(&str, &Layer, Measure)| is_harmful(layer, output);
    let nan = layers.iter().position(|it| is_bad(it) && it.2.has_nan);
    let before = layers.get(..=nan.or(layers.iter().rposition(is_bad))?)?;
    // Infinities that a finite layer follows have done no harm.
    let &(name, _, output) = before.iter().rev().take_while(|it| is_bad(it)).last()?;
    // A NaN from an earlier backward pass has spoilt the weights of the first layer that is trained.
    let trained =
        model.all_parameters.entries.iter().filter(|(_, it)| it.is_trained()).map(|(name, _)| layer_of(name));
    let trained: HashSet<_> = trained.collect();
    let order = model.order();
    let is_first = match &order {
        Some(order) => order.iter().find(|name| trained.contains(*name)).or(order.first()) == Some(&name),
        None => true,
    };
    let may_be_victim =
        !were_values_sound && output.has_nan && (output.count == 0.0 || output.non_finite == 0.0);
    let is_alone_or_ordered = order.is_some() || layers.iter().filter(|it| is_bad(it)).count() == 1;
    Some(Birthplace {
        what: Quantity::Activations,
        tensor: (is_alone_or_ordered && !(is_first && may_be_victim)).then_some((name, output)),
        summary: match may_be_victim && trained.contains(name) {
            true => "It first shows here, from the input or from weights that were spoilt before.",
            false => "It was born in this layer's forward pass, or in what feeds it.",
        },
        advice: "Check its input, and any logarithm, root, division or exponential there.",
    })
}

/// The parameter that the fault is nearest to, if that can be told.
fn in_parameters(model: &Model, has_spoilt_score: bool) -> Option<Birthplace<'_>> {
    let of =
        |role| Vec::from_iter(model.parameters().filter_map(|(name, it)| Some((name, spoilt(it, role)?))));
    let (what, tensors) = ROLES.into_iter().map(|role| (role, of(role))).find(|(_, it)| !it.is_empty())?;
    let layers: HashSet<_> = tensors.iter().map(|(name, _)| layer_of(name)).collect();
    let is_backward = what == Quantity::Gradients && !has_spoilt_score;
    let has_gradients = model.parameters().any(|(_, it)| it.gradients.is_some());
    if what == Quantity::Updates && has_gradients && !has_spoilt_score {
        return Some(Birthplace {
            what,
            tensor: tensors.into_iter().next(),
            summary: "It was born in the optimiser: the gradients are finite, and the updates not.",
            advice: "Check the optimiser's epsilon, its learning rate and its loaded state.",
        });
    }
    let layer = match layers.len() {
        1 => layers.into_iter().next()?,
        // It spreads back to the layers that ran before, and leaves those after it finite.
        _ if is_backward
            && model.parameters().any(|(_, it)| it.gradients.is_some_and(|it| !it.is_spoilt)) =>
        {
            model.order()?.into_iter().rfind(|name| layers.contains(name))?
        }
        _ => return None,
    };
    let tensor = tensors.into_iter().find(|(name, _)| layer_of(name) == layer);
    let (summary, advice) = match is_backward {
        true => (
            "It was born in the backward pass, at this layer or just after it.",
            "Look there for a root, a norm or a logarithm of zero.",
        ),
        false => (
            "It showed in this layer alone.",
            "Check its gradients, its learning rate and the optimiser's epsilon.",
        ),
    };
    Some(Birthplace { what, tensor, summary, advice })
}
