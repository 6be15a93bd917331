//! What is gathered about one worker.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use super::by_name::{ByName, clipped};
use super::dl4j_config::Config;
use super::findings::Diagnosis;
use super::series::Series;
use super::top_three::{Ranked, TopThree};
use super::{Finding, Position, Standing, run_name, words};
use crate::report::{NormSum, Origin, RUN_NAME, StaticInfoView, TensorRole, UpdateRatios};
use crate::{MessageView, StepView};

/// One worker's history, summed up. Names within it are cut to 512 bytes. The fields are its JSON keys.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Worker {
    /// The run.
    pub session_id: String,
    /// The process or thread within the run.
    pub worker_id: String,
    /// The name that the run was given, or else that of its file.
    pub name: String,
    /// How it ended.
    pub status: Status,
    /// What went wrong, in the order that it began.
    pub findings: Vec<Finding>,
    /// Whether another worker has carried the run on. Its surviving steps still count, but not its status or its
    /// settings.
    pub is_replaced: bool,
    /// The model's class, from static info.
    pub model: Option<String>,
    /// The machine, from static info.
    pub host: Option<String>,
    /// The settings of static info. Later values replace earlier ones.
    pub settings: BTreeMap<String, String>,
    /// How many training steps count, however many messages each took.
    pub updates: u64,
    /// How many iterations those are of.
    pub steps: u64,
    /// The first and last of them.
    pub iterations: Option<Span>,
    /// The times of those updates.
    pub timestamps_ms: Option<Span>,
    /// From the earliest to the latest.
    pub duration_ms: Option<u64>,
    /// How often it went back to an earlier step.
    pub restarts: u32,
    /// The iteration that it last went back to.
    pub last_restart: Option<i64>,
    /// The updates that restarts abandoned.
    pub abandoned_updates: u64,
    /// How many of its messages are in no input, by their sequence numbers.
    pub missing: u64,
    /// The loss.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Series::is_empty"))]
    pub score: Series,
    /// The throughput, where it was measured.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Series::is_empty"))]
    pub examples_per_second: Series,
    /// The norm of all gradients, where it is known.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Series::is_empty"))]
    pub gradient_norm: Series,
    /// The first 64 named scalars, and those that were asked for.
    pub scalars: BTreeMap<String, Series>,
    /// Whether there are further ones.
    pub has_unlisted_scalars: bool,
    /// Where NaN or infinity first did harm or, failing that, showed in a named scalar.
    pub first_non_finite: Option<FirstNonFinite>,
    /// The latest step that has ratios of updates to values.
    pub update_ratios_iteration: Option<i64>,
    /// Up to three parameters of that step, greatest ratio first.
    pub highest_update_ratios: Vec<Ranked>,
    /// Up to three others, least ratio first.
    pub lowest_update_ratios: Vec<Ranked>,
    /// Up to three ops of the latest profile, by mean time.
    pub slowest_ops_ns: Vec<Ranked>,
    /// Up to three layers of the latest profile, by mean time forward and backward.
    pub slowest_layers_ns_per_item: Vec<Ranked>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) has_given_name: bool,
    /// The folder of its file, which tells runs apart whose files have one name.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) folder: Option<Box<str>>,
    #[cfg_attr(feature = "serde", serde(skip))]
    ending: Ending,
    #[cfg_attr(feature = "serde", serde(skip))]
    diagnosis: Box<Diagnosis>,
    /// The scalars while steps are being added, since a name is found faster here.
    #[cfg_attr(feature = "serde", serde(skip))]
    open_scalars: ByName<Series>,
    /// Its steps in each job of the run.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) shares: Vec<Share>,
    /// The layers of a DL4J model, in the order that they run.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) layer_order: Vec<String>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) is_concluded: bool,
}

#[derive(Clone, Debug, Default)]
struct Ending {
    is_marked: bool,
    surviving: StepCounter,
    abandoned: StepCounter,
    abandoned_attempt: u32,
    has_scored: bool,
    first_spoilt_scalar: Option<FirstNonFinite>,
}

/// A worker's steps within one job.
#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    /// It tells the jobs of a run apart.
    pub successors: u32,
    pub iterations: Span,
    pub steps: u64,
}

/// How much a worker keeps of its named scalars.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room<'a> {
    pub scalars: usize,
    pub buckets: u32,
    /// The scalars to keep beyond the limit.
    pub wanted: &'a [String],
}

#[cfg(feature = "arrow")]
impl Room<'_> {
    pub const NONE: Self = Self { scalars: 0, buckets: 0, wanted: &[] };
    /// The findings depend on the name of the score.
    pub const FOR_FINDINGS: Self = Self { scalars: super::overview::MAX_SCALARS, buckets: 2, wanted: &[] };
}

/// Tells a further message of a step from the next step.
#[derive(Clone, Copy, Debug, Default)]
struct StepCounter {
    iteration: Option<i64>,
    has_score: bool,
}

impl StepCounter {
    /// Whether the message has another iteration, and whether it begins a step. A second score does that too.
    #[inline(always)]
    fn add(&mut self, step: &StepView<'_>) -> (bool, bool) {
        let has_moved = self.iteration.replace(step.iteration()) != Some(step.iteration());
        let is_new = has_moved || (self.has_score && step.score().is_some());
        self.has_score = step.score().is_some() || (self.has_score && !is_new);
        (has_moved, is_new)
    }
}

/// How a run or a worker ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
pub enum Status {
    /// Its recorder marked a clean end.
    Finished,
    /// Its last score, or the last values of a parameter, are not finite. Without a score, any logged loss
    /// counts. A run that recovered from
    /// an overflow, as under a gradient scaler, has not diverged.
    Diverged,
    /// It is still running, was stopped, or comes from a writer that marks no end, such as DL4J.
    #[default]
    Unfinished,
}

/// A range with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Span {
    /// The least value.
    pub min: i64,
    /// The greatest value.
    pub max: i64,
}

impl Span {
    #[inline]
    pub(crate) fn widen(span: &mut Option<Self>, value: i64) -> Self {
        let span = span.get_or_insert(Self { min: value, max: value });
        span.min = span.min.min(value);
        span.max = span.max.max(value);
        *span
    }
}

/// The first value of a worker that is NaN or infinite.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct FirstNonFinite {
    /// The step.
    pub iteration: i64,
    /// The part of that step that is nearest to the cause.
    pub what: Quantity,
    /// The parameter, layer or scalar, if the place is known.
    pub name: Option<String>,
}

/// The parts of a step, in the order that a fault spreads through them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
pub enum Quantity {
    /// A layer's output.
    Activations,
    /// A parameter's gradients.
    Gradients,
    /// The optimiser's step for a parameter.
    Updates,
    /// A parameter's values.
    Parameters,
    /// A named figure.
    Scalar,
    /// The loss.
    Score,
}

macro_rules! display_in_lower_case {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&format!("{self:?}").to_lowercase())
            }
        }
    )*};
}

display_in_lower_case!(Status, Quantity);

impl Worker {
    /// The scalar in which Python's `watch` records its period, when it changes that to bound its cost.
    pub const WATCH_PERIOD: &str = "watch/period";
    /// How the names of all the scalars begin that `watch` records.
    pub const WATCH_PREFIX: &str = "watch/";

    pub(crate) fn new(origin: Origin<'_>, input: &Path) -> Self {
        Self {
            session_id: origin.session_id.into(),
            worker_id: origin.worker_id.into(),
            name: run_name::of_file(input).unwrap_or(origin.session_id).into(),
            folder: input.parent().and_then(|folder| Some(folder.file_name()?.to_str()?.into())),
            ..Self::default()
        }
    }

    /// The named scalar that the score was logged as, if any.
    pub fn score_name(&self) -> Option<&str> {
        let outline = |it: &Series| (it.count, it.first.to_bits(), it.last.to_bits(), it.range);
        let twins = self.scalars.iter().filter(|(_, it)| outline(it) == outline(&self.score));
        // Where the score is always zero, other figures may be so too.
        twins.map(|(name, _)| name.as_str()).min_by_key(|name| !words::is_loss(name))
    }

    #[cfg(feature = "html")]
    pub(crate) fn has_figures(&self) -> bool {
        self.updates > 0 || !self.scalars.is_empty()
    }

    /// Whether it has named figures, and none of them is its score.
    pub fn lacks_score(&self) -> bool {
        self.score.is_empty() && self.scalars.keys().any(|name| !name.starts_with(Self::WATCH_PREFIX))
    }

    /// For a caller that needs only the status, and no findings.
    #[cfg(feature = "arrow")]
    pub(crate) fn without_findings(mut self) -> Self {
        self.diagnosis.skips_rules = true;
        self
    }

    /// Takes note of any message that passes the filter, whether it counts or not.
    #[inline(always)]
    pub(super) fn note(&mut self, message: &MessageView<'_>, at: &Position) {
        self.restarts = at.attempt;
        self.last_restart = at.restart.or(self.last_restart);
        self.missing = at.missing;
        // An evaluation under the id of a worker that has trained says nothing about that.
        let has_score = matches!(message, MessageView::Step(step) if step.score().is_some());
        let speaks =
            has_score || !(self.ending.has_scored || matches!(message, MessageView::StorageMetadata(_)));
        if speaks && at.standing != Standing::Repeated {
            self.is_replaced = at.successors > 0;
            self.ending.has_scored |= has_score;
        }
    }

    pub(super) fn add_abandoned(&mut self, message: &MessageView<'_>, at: &Position) {
        if let Some(step) = message.step().filter(|_| at.has_training_step(message)) {
            // The next attempt may begin with the same iteration.
            if std::mem::replace(&mut self.ending.abandoned_attempt, at.attempt) != at.attempt {
                self.ending.abandoned = StepCounter::default();
            }
            self.abandoned_updates += u64::from(self.ending.abandoned.add(&step).1);
        }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, message: &MessageView<'_>, at: &Position, room: &Room<'_>) {
        if let MessageView::Step(step) = message {
            if at.has_training_step(message) {
                self.training_step(step, at.successors);
            }
            if !at.is_evaluation {
                self.diagnosis.add_step(step, at.attempt);
            }
            if step.tensors().len() > 0 && !at.is_evaluation {
                self.tensors(step);
            }
            self.scalars(step, at, room);
        } else {
            self.other(message, at);
        }
    }

    pub(crate) fn update_status(&mut self) {
        self.status = if !self.score.last.is_finite() || self.diagnosis.has_diverged(!self.score.is_empty()) {
            Status::Diverged
        } else if self.ending.is_marked {
            Status::Finished
        } else {
            Status::Unfinished
        };
    }

    #[inline(never)]
    fn other(&mut self, message: &MessageView<'_>, at: &Position) {
        match message {
            MessageView::StaticInfo(_) | MessageView::RunStart(_) | MessageView::RunEnd(_)
                if at.is_evaluation => {}
            MessageView::StaticInfo(info) => self.static_info(info),
            MessageView::RunStart(_) => self.ending.is_marked = false,
            MessageView::RunEnd(_) => self.ending.is_marked = true,
            MessageView::OpProfile(profile) => {
                let mut slowest = TopThree::new();
                profile.ops().iter().for_each(|op| slowest.offer(op.name(), op.mean_ns()));
                slowest.store(&mut self.slowest_ops_ns, 1.0, usize::MAX);
            }
            MessageView::LayerProfile(profile) => {
                let mut slowest = TopThree::new();
                for layer in profile.layers() {
                    slowest.offer(
                        layer.name(),
                        layer.forward_mean_ns().unwrap_or(0.0) + layer.backward_mean_ns().unwrap_or(0.0),
                    );
                }
                slowest.store(&mut self.slowest_layers_ns_per_item, 1.0, usize::MAX);
            }
            _ => {}
        }
    }

    /// Lets more steps be added after [`conclude`](Self::conclude).
    #[cold]
    pub(super) fn reopen(&mut self) {
        self.is_concluded = false;
        for (name, series) in std::mem::take(&mut self.scalars) {
            if let Some((_, open)) = self.open_scalars.entry(&name) {
                *open = series;
            }
        }
    }

    /// Brings up to date what need not follow each message.
    pub(crate) fn conclude(&mut self) {
        self.update_status();
        self.is_concluded = true;
        self.duration_ms = self.timestamps_ms.map(|time| time.max.abs_diff(time.min));
        // Built in one go, its nodes are full.
        self.scalars.append(&mut BTreeMap::from_iter(std::mem::take(&mut self.open_scalars).entries));
        let (findings, first) = self.diagnosis.conclude(self.score_name());
        self.findings = findings;
        self.first_non_finite = first.or(self.ending.first_spoilt_scalar.clone());
    }

    fn static_info(&mut self, info: &StaticInfoView<'_>) {
        let text = |text: &str| Some(clipped(text.trim()).to_owned()).filter(|text| !text.is_empty());
        self.model = info.model().and_then(|model| text(model.class)).or(self.model.take());
        self.host = info.software().and_then(|software| text(software.host)).or(self.host.take());
        if let Some(config) = info.model().and_then(|model| Config::parse(model.config_json)) {
            self.settings.extend(config.settings());
            self.layer_order = config.layers.into_iter().map(|it| it.name).collect();
        }
        let settings = info.software().into_iter().flat_map(|software| software.environment);
        self.settings.extend(settings.map(|(key, value)| (key.into(), value.into())));
        if let Some(name) = self.settings.remove(RUN_NAME) {
            self.name = clipped(&name).into();
            self.has_given_name = true;
        }
    }

    #[inline(always)]
    fn training_step(&mut self, step: &StepView<'_>, successors: u32) {
        let iteration = step.iteration();
        let (has_moved, is_new) = self.ending.surviving.add(step);
        self.updates += u64::from(is_new);
        self.steps += u64::from(has_moved);
        match self.shares.last_mut().filter(|share| share.successors == successors) {
            Some(share) => {
                share.iterations = Span::widen(&mut Some(share.iterations), iteration);
                share.steps += u64::from(has_moved);
            }
            None => self.shares.push(Share {
                successors,
                iterations: Span::widen(&mut None, iteration),
                steps: 1,
            }),
        }
        self.ending.is_marked = false;
        Span::widen(&mut self.iterations, iteration);
        Span::widen(&mut self.timestamps_ms, step.origin().timestamp_ms);
        if let Some(rate) = step.measured_rate() {
            self.examples_per_second.push(iteration, rate);
        }
        if let Some(score) = step.score() {
            self.score.push(iteration, score);
        }
    }

    /// The one walk over a step's tensors, for the summary and the findings.
    #[inline(never)]
    fn tensors(&mut self, step: &StepView<'_>) {
        let mut norm = NormSum::new(TensorRole::GRADIENTS);
        let mut ratios = UpdateRatios::default();
        let mut highest = TopThree::new();
        let mut lowest = TopThree::new();
        self.diagnosis.add_tensors(step, |tensor| {
            norm.add(tensor);
            if let Some((name, ratio)) = ratios.add(tensor) {
                highest.offer(name, ratio);
                lowest.offer(name, -ratio);
            }
        });
        if let Some(norm) = norm.total(step) {
            self.gradient_norm.push(step.iteration(), norm);
        }
        if highest.offered > 0 {
            self.update_ratios_iteration = Some(step.iteration());
            highest.store(&mut self.highest_update_ratios, 1.0, highest.offered.div_ceil(2));
            lowest.store(&mut self.lowest_update_ratios, -1.0, lowest.offered / 2);
            // Equal ratios could put a name in both.
            self.lowest_update_ratios
                .retain(|low| self.highest_update_ratios.iter().all(|high| high.name != low.name));
        }
    }

    #[inline(always)]
    fn scalars(&mut self, step: &StepView<'_>, at: &Position, room: &Room<'_>) {
        let iteration = step.iteration();
        for (name, value) in step.scalars() {
            self.diagnosis.add_scalar(step, at.attempt, name, value);
            let has_room =
                |len| len < room.scalars || room.wanted.iter().any(|wanted| wanted == clipped(name));
            match self.open_scalars.entry_if(name, has_room) {
                Some((_, series)) => series.push_within(iteration, value, room.buckets),
                None => self.has_unlisted_scalars = true,
            }
            if !value.is_finite() && self.ending.first_spoilt_scalar.is_none() {
                let first =
                    FirstNonFinite { iteration, what: Quantity::Scalar, name: Some(clipped(name).into()) };
                self.ending.first_spoilt_scalar = Some(first);
            }
        }
    }
}
