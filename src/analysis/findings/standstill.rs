//! A model that has not changed since its run began.

use super::model::Model;
use super::spikes::Progress;
use super::{Finding, FindingKind, Moment, Streak};
use crate::analysis::Quantity;
use crate::analysis::shown::number;

/// A step of this share of the weights is a few units in the last place of an `f32`.
const LEAST_RATIO: f64 = 1e-6;

#[derive(Clone, Debug, Default)]
pub struct Standstill {
    has_had_gradients: bool,
    zero_gradients: Option<Streak>,
    has_moved: bool,
    still: Option<Streak>,
    ratio: f64,
    rate: Option<f64>,
}

impl Standstill {
    /// `rate` is the step's highest learning rate.
    pub fn check(&mut self, now: Moment, model: &Model, rate: Option<f64>) {
        let mut gradients = model.parameters().filter_map(|(_, it)| it.gradients).peekable();
        if !self.has_had_gradients && gradients.peek().is_some() {
            self.has_had_gradients = gradients.any(|it| it.magnitude != 0.0);
            Streak::follow(&mut self.zero_gradients, !self.has_had_gradients, now);
        }
        if self.has_moved {
            return;
        }
        let (mut updates, mut values) = (0.0, 0.0);
        for (update, value) in model.parameters().filter_map(|(_, it)| it.updates.zip(it.values)) {
            updates += update.magnitude * value.count.max(1.0);
            values += value.magnitude * value.count.max(1.0);
        }
        if values > 0.0 {
            let is_warming_up =
                std::mem::replace(&mut self.rate, rate).is_some_and(|before| rate > Some(before));
            self.ratio = self.ratio.max(updates / values);
            self.has_moved = self.ratio >= LEAST_RATIO;
            Streak::follow(&mut self.still, !self.has_moved && !is_warming_up, now);
        }
    }

    pub fn without_gradients(&self) -> Option<Finding> {
        let summary = "Every gradient has been exactly zero from the start.".into();
        let streak = self.zero_gradients.filter(Streak::has_lasted)?;
        Some(streak.finding(FindingKind::NotLearning, Quantity::Gradients, summary, CONSTANT_LOSS))
    }

    pub fn without_updates(&self, progress: Option<Progress>) -> Option<Finding> {
        let streak =
            self.still.filter(Streak::has_lasted).filter(|_| !progress.is_some_and(|it| it.has_learnt()))?;
        let (summary, advice) = match self.rate {
            Some(0.0) => ("The learning rate is 0.".into(), "Set a learning rate, or check its schedule."),
            rate => (
                format!("A step changes the weights by {} of their size", number(self.ratio))
                    + &rate.map_or(".".into(), |rate| format!(", at a learning rate of {}.", number(rate))),
                "Raise the learning rate, until a step is about a thousandth of the weights.",
            ),
        };
        let finding = streak.finding(FindingKind::NotLearning, Quantity::Updates, summary, advice);
        Some(Finding { value: Some(self.ratio), ..finding })
    }
}

pub const CONSTANT_LOSS: &str = "Check that the loss depends on the model: are all labels masked or ignored?";
