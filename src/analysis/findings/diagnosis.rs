//! Gathers the messages of each step, and shows the step to every rule.

use super::cut_off::CutOff;
use super::explosion::Explosion;
use super::initialisation::Initialisation;
use super::logged::Logged;
use super::model::Model;
use super::non_finite::NonFinite;
use super::rates::Rates;
use super::spikes::{Progress, Spikes};
use super::standstill::Standstill;
use super::units::Units;
use super::updates::LargeUpdates;
use super::vanishing::Vanishing;
use super::{Finding, FindingKind, Moment, causes, stalls};
use crate::StepView;
use crate::analysis::step_axis::StepAxis;
use crate::analysis::{FirstNonFinite, Worker, words};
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
    standstill: Standstill,
    cut_off: CutOff,
    units: Units,
    initialisation: Initialisation,
    logged: Logged,
    rates: Rates,
    /// The highest learning rate of the step whose messages are coming.
    rate: Option<f64>,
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
        self.logged.note_writer(|| step.writer());
        if self.now.is_some_and(|now| now.position != position) || score.and(self.score).is_some() {
            self.end_step();
        }
        let (iteration, timestamp_ms) = (step.iteration(), step.origin().timestamp_ms);
        self.now.get_or_insert(Moment { iteration, timestamp_ms, position, attempt });
        self.score = score.or(self.score);
    }

    /// Takes a named scalar of that message.
    #[inline(always)]
    pub fn add_scalar(&mut self, step: &StepView<'_>, attempt: u32, name: &str, value: f64) {
        if self.logged.concerns(value)
            || name.starts_with(Worker::WATCH_PREFIX)
            || words::may_be_learning_rate(name)
        {
            self.add_telling_scalar(step, attempt, name, value);
        }
    }

    #[inline(never)]
    fn add_telling_scalar(&mut self, step: &StepView<'_>, attempt: u32, name: &str, value: f64) {
        let (iteration, timestamp_ms) = (step.iteration(), step.origin().timestamp_ms);
        let now = Moment { iteration, timestamp_ms, position: { self.axis }.position(step), attempt };
        match name.strip_prefix(Worker::WATCH_PREFIX) {
            Some("rate_before_jump") => self.rates.add_end_of_jump(now.position, value, true),
            Some("rate_after_jump") => self.rates.add_end_of_jump(now.position, value, false),
            Some(_) => self.logged.add_fact(now, step.writer(), name, value),
            None if self.rates.has(name) || words::is_learning_rate(name) => {
                self.rates.add(name, now.position, value)
            }
            None => self.logged.add_figure(now, name, value),
        }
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
        self.rate = step.learning_rates().map(|(_, rate)| f64::from(rate)).chain(self.rate).reduce(f64::max);
    }

    /// By all but the score.
    pub fn has_diverged(&self, has_score: bool) -> bool {
        self.model.is_spoilt || (!has_score && self.logged.has_spoilt_loss())
    }

    /// What it has found so far. More steps may follow.
    pub fn conclude(&self, score_name: Option<&str>) -> (Vec<Finding>, Option<FirstNonFinite>) {
        let mut all = self.clone();
        all.end_step();
        let is_rising = score_name.is_some_and(words::is_better_higher)
            || (!score_name.is_some_and(words::is_loss) && all.spikes.is_rising());
        let progress = all.spikes.progress().map(|it| match is_rising {
            true => Progress { is_rising: true, has_stalled: false, ..it },
            false => it,
        });
        let mut facts = Vec::from_iter(all.logged.findings());
        let not_learning =
            facts.extract_if(.., |it| it.kind == FindingKind::NotLearning).min_by_key(|it| it.began.position);
        let still = all.standstill.without_updates(progress);
        let others = [
            not_learning
                .or_else(|| all.standstill.without_gradients())
                .or_else(|| still.clone().filter(|_| all.standstill.has_never_moved()))
                .or_else(|| all.spikes.nothing_to_learn().filter(|_| all.measured.is_none())),
            facts.pop(),
            all.logged.non_finite().filter(|_| !all.non_finite.is_present()),
            all.initialisation.finding(progress, all.measured.unwrap_or(0)),
            all.cut_off.finding(),
            all.spikes.finding().filter(|_| !is_rising),
            all.large_updates.finding(progress),
            all.explosion.finding(),
            all.vanishing.finding(),
            stalls::dead_layer(&all.model)
                .or_else(|| stalls::dead_between_layers(&all.model))
                .or_else(|| all.units.finding(progress)),
            stalls::not_updated(&all.model),
        ];
        let mut signs =
            Vec::from_iter(all.non_finite.findings(all.logged.has_f16).chain(others.into_iter().flatten()));
        // Other faults bring a model to a stop too.
        signs.extend(still.filter(|_| signs.is_empty()));
        (causes::join(signs, all.period, progress.map(|it| it.first), &all.rates), all.non_finite.first())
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
        let rate = self.rate.take();
        if let Some(rate) = rate {
            self.rates.add("", now.position, rate);
        }
        self.initialisation.check(now, &self.model);
        if is_sound {
            let progress = self.spikes.progress();
            self.standstill.check(now, &self.model, rate);
            self.cut_off.check(now, &self.model);
            self.units.check(now, &self.model);
            stalls::check(now, &mut self.model);
            self.large_updates.check(now, &mut self.model);
            self.explosion.check(now, &self.model, progress);
            self.vanishing.check(now, &self.model, progress);
        }
        self.model.end_step();
    }
}
