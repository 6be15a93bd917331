//! A model that has not changed for most of its run.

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
    first_position: Option<i64>,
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
        let (mut updates, mut values) = (0.0, 0.0);
        for (update, value) in model.parameters().filter_map(|(_, it)| it.updates.zip(it.values)) {
            updates += update.magnitude * value.count.max(1.0);
            values += value.magnitude * value.count.max(1.0);
        }
        if values > 0.0 {
            let is_warming_up =
                std::mem::replace(&mut self.rate, rate).is_some_and(|before| rate > Some(before));
            self.first_position.get_or_insert(now.position);
            self.ratio = updates / values;
            Streak::follow(&mut self.still, self.ratio < LEAST_RATIO && !is_warming_up, now);
        }
    }

    pub fn has_never_moved(&self) -> bool {
        self.still.map(|it| it.since.position) == self.first_position
    }

    pub fn without_gradients(&self) -> Option<Finding> {
        let summary = "Every gradient has been exactly zero from the start.".into();
        let streak = self.zero_gradients.filter(Streak::has_lasted)?;
        Some(streak.finding(FindingKind::NotLearning, Quantity::Gradients, summary, CONSTANT_LOSS))
    }

    pub fn without_updates(&self, progress: Option<Progress>) -> Option<Finding> {
        let streak =
            self.still.filter(Streak::has_lasted).filter(|_| !progress.is_some_and(|it| it.has_learnt()))?;
        let moving = streak.since.position.abs_diff(self.first_position?);
        if moving > streak.until.abs_diff(streak.since.position) / 3 {
            return None;
        }
        let (summary, advice) = match self.rate {
            Some(0.0) => ("The learning rate is 0.".into(), "Set a learning rate, or check its schedule."),
            _ if !self.has_had_gradients && self.ratio == 0.0 => (
                "No parameter has had a gradient, so the steps change nothing.".into(),
                "Call backward() on the loss, and look for a detach() or an argmax before it.",
            ),
            rate => (
                format!("A step changes the weights by {} of their size", number(self.ratio))
                    + &rate.map_or(".".into(), |rate| format!(", at a learning rate of {}.", number(rate))),
                "Raise the learning rate, or check that its schedule does not end too early.",
            ),
        };
        let finding = streak.finding(FindingKind::NotLearning, Quantity::Updates, summary, advice);
        Some(Finding { value: Some(self.ratio), ..finding })
    }
}

pub const CONSTANT_LOSS: &str = "Check that the loss depends on the model: are all labels masked or ignored?";
