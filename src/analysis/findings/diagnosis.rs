//! Gathers the messages of each step, and shows the step to every rule.

use super::explosion::Explosion;
use super::model::Model;
use super::non_finite::NonFinite;
use super::spikes::Spikes;
use super::updates::LargeUpdates;
use super::vanishing::Vanishing;
use super::{Finding, Moment, causes, stalls};
use crate::StepView;
use crate::analysis::FirstNonFinite;
use crate::analysis::step_axis::StepAxis;
use crate::report::{TensorRole, TensorView};

/// One worker's findings, in memory that grows only with its tensors.
#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    /// If so, it only follows whether the parameters are finite.
    pub skips_rules: bool,
    axis: StepAxis,
    /// The step whose messages are coming, and its score.
    now: Option<Moment>,
    score: Option<f64>,
    /// The last step with tensors, and the greatest distance between two of them.
    measured: Option<i64>,
    period: i64,
    model: Model,
    non_finite: NonFinite,
    spikes: Spikes,
    explosion: Explosion,
    vanishing: Vanishing,
    large_updates: LargeUpdates,
}

impl Diagnosis {
    /// Takes all of a message but its tensors.
    #[inline(always)]
    pub fn add_step(&mut self, step: &StepView<'_>, attempt: u32) {
        let position = self.axis.position(step);
        let score = step.score();
        if score.is_none() && step.tensors().len() == 0 {
            return;
        }
        if self.now.is_some_and(|now| now.position != position) || score.and(self.score).is_some() {
            self.end_step();
        }
        let (iteration, timestamp_ms) = (step.iteration(), step.origin().timestamp_ms);
        self.now.get_or_insert(Moment { iteration, timestamp_ms, position, attempt });
        self.score = score.or(self.score);
    }

    /// Takes the tensors of that message, and shows each to `also` on the way.
    #[inline]
    pub fn add_tensors<'a>(&mut self, step: &StepView<'a>, mut also: impl FnMut(&TensorView<'a>)) {
        let mut counts_nan = false;
        for tensor in step.tensors() {
            also(&tensor);
            counts_nan |= tensor.nan().is_some();
            if !self.skips_rules || tensor.role() == TensorRole::PARAMETERS {
                self.model.add(&tensor, step.score());
            }
        }
        self.model.is_shuffled = step.writer().is_none() && !counts_nan;
        self.model.end_message(step);
    }

    pub fn has_spoilt_parameters(&self) -> bool {
        self.model.is_spoilt
    }

    #[cfg(feature = "html")]
    pub fn tensor_names(&self) -> (usize, usize) {
        (self.model.all_parameters.entries.len(), self.model.all_layers.entries.len())
    }

    /// What it has found so far. More steps may follow.
    pub fn conclude(&self) -> (Vec<Finding>, Option<FirstNonFinite>) {
        let mut all = self.clone();
        all.end_step();
        let progress = all.spikes.progress();
        let others = [
            all.spikes.finding(),
            all.large_updates.finding(progress),
            all.explosion.finding(),
            all.vanishing.finding(),
            stalls::dead_layer(&all.model).or_else(|| stalls::cut_off(&all.model)),
            stalls::not_updated(&all.model),
        ];
        let signs = all.non_finite.findings().chain(others.into_iter().flatten()).collect();
        (causes::join(signs, all.period, progress.map(|it| it.first)), all.non_finite.first())
    }

    #[inline(always)]
    fn end_step(&mut self) {
        let (Some(now), score) = (self.now.take(), self.score.take()) else { return };
        if self.skips_rules {
            return self.model.end_step();
        }
        if self.model.is_shuffled {
            self.model.sort();
        }
        let is_sound = self.non_finite.check(now, score, &mut self.model);
        if let Some(score) = score.filter(|score| score.is_finite()) {
            self.spikes.check(now, score);
        }
        if !self.model.is_empty() {
            self.check_tensors(now, is_sound);
        }
    }

    #[inline(never)]
    fn check_tensors(&mut self, now: Moment, is_sound: bool) {
        if let Some(before) = self.measured.replace(now.position) {
            self.period = self.period.max(now.position.saturating_sub(before));
        }
        if is_sound {
            let progress = self.spikes.progress();
            stalls::check(now, &mut self.model);
            self.large_updates.check(now, &mut self.model);
            self.explosion.check(now, &self.model, progress);
            self.vanishing.check(now, &self.model, progress);
        }
        self.model.end_step();
    }
}
