//! Choosing messages, and tensors within them.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::patterns::Patterns;
use super::run_name::{of_file, short_id};
use crate::io::{Error, Frame};
use crate::report::{Kind, ModelNorm, TensorRole};
use crate::{Message, MessageView, StepReport, StepView};

/// Which messages to read. By default all. A condition that is given several times passes what any
/// of its values passes.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Filter {
    sessions: Patterns,
    workers: Patterns,
    kinds: Vec<Kind>,
    iterations: Option<RangeInclusive<i64>>,
    names: Patterns,
    tensors_only: bool,
    /// Whether any message has been within `iterations`. Clones share it.
    has_met_iterations: Arc<AtomicBool>,
}

impl Filter {
    /// Only these runs, each by its session id, the first 8 digits of a random id, or its name. A file's name stands
    /// only for runs with a random id.
    pub fn with_sessions(mut self, ids: impl IntoIterator<Item: Into<String>>) -> Self {
        ids.into_iter().for_each(|id| self.sessions.add_exact(id.into()));
        self
    }

    /// Only these workers.
    pub fn with_workers(mut self, ids: impl IntoIterator<Item: Into<String>>) -> Self {
        ids.into_iter().for_each(|id| self.workers.add_exact(id.into()));
        self
    }

    /// Only these kinds of message. [`Kind::Update`] passes steps too.
    pub fn with_kinds(mut self, kinds: impl IntoIterator<Item = Kind>) -> Self {
        self.kinds.extend(kinds);
        self
    }

    /// Only these iterations. A message without one, such as static info, passes any range.
    pub fn with_iterations(self, range: RangeInclusive<i64>) -> Self {
        Self { iterations: Some(range), ..self }
    }

    /// Only the parameters and layers whose name matches a pattern, in which `*` and `?` are wildcards.
    pub fn with_names(mut self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        patterns.into_iter().for_each(|pattern| self.names.add(pattern.into()));
        self
    }

    /// Whether to leave out the steps and updates that have no statistics of tensors.
    pub fn with_tensors_only(self, on: bool) -> Self {
        Self { tensors_only: on, ..self }
    }

    /// The message written anew into `scratch`, if some of its tensors have to go.
    pub(super) fn narrow<'a>(
        &self,
        frame: &Frame<'_>,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Option<Frame<'a>>, Error> {
        let Some(message) = self.without_other_tensors(&frame.view) else { return Ok(None) };
        scratch.clear();
        message.append_to(scratch)?;
        Ok(Some(Frame { offset: frame.offset, ..Frame::parse(scratch)? }))
    }

    /// The patterns that no parameter or layer has matched so far.
    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        self.names.unmatched()
    }

    /// A sentence for each condition that nothing has met so far, with the nearest names. It leaves out those that
    /// had no chance, since an earlier one stopped everything.
    pub fn warnings(&self) -> Vec<String> {
        let is_unmet = !self.has_met_iterations.load(Relaxed);
        let range =
            self.iterations.iter().filter(|_| is_unmet).map(|_| "no step is within those iterations".into());
        let stages = [
            self.sessions.warnings("no run has the id or name"),
            self.workers.warnings("no worker has the id"),
            range.collect(),
            self.names.warnings("no parameter or layer has a name that matches"),
        ];
        stages.into_iter().find(|warnings| !warnings.is_empty()).unwrap_or_default()
    }

    /// What it keeps of a run, by each condition that may leave a part out.
    #[cfg(feature = "html")]
    pub(crate) fn what_it_cuts(&self) -> impl Iterator<Item = String> {
        let steps = self.iterations.as_ref().map(|range| match (*range.start(), *range.end()) {
            (i64::MIN, last) => format!("the steps up to {last}"),
            (first, i64::MAX) => format!("the steps from {first} on"),
            (first, last) => format!("the steps {first} to {last}"),
        });
        let others = [
            (!self.workers.is_empty(), "some workers"),
            (!self.kinds.is_empty(), "some kinds of message"),
            (!self.names.is_empty(), "some parameters and layers"),
            (self.tensors_only, "the steps with tensors"),
        ];
        steps.into_iter().chain(others.into_iter().filter(|it| it.0).map(|it| it.1.into()))
    }

    pub(super) fn has_sessions(&self) -> bool {
        !self.sessions.is_empty()
    }

    pub(super) fn passes_run(&self, id: &str, given_name: Option<&str>, input: &Path) -> bool {
        let short = Some(short_id(id)).filter(|&short| short != id);
        let name = given_name.or(short.and_then(|_| of_file(input)));
        [Some(id), short, name].into_iter().flatten().filter(|it| self.sessions.matches(it)).count() > 0
    }

    #[inline]
    pub(super) fn passes_all(&self) -> bool {
        self.sessions.is_empty()
            && self.workers.is_empty()
            && self.kinds.is_empty()
            && self.names.is_empty()
            && self.iterations.is_none()
            && !self.tensors_only
    }

    /// By all but its run.
    pub(super) fn passes(&self, message: &MessageView<'_>) -> bool {
        let is_within = |(range, step): (&RangeInclusive<i64>, i64)| {
            range.contains(&step).then(|| self.has_met_iterations.store(true, Relaxed)).is_some()
        };
        let is_kind =
            |&kind: &Kind| kind == message.kind() || (kind, message.kind()) == (Kind::Update, Kind::Step);
        let has_tensors = || match message {
            MessageView::Step(step) => step.has_statistics() || !step.is_training_step(),
            MessageView::Update(report) => report.has_tensors(),
            _ => true,
        };
        (self.workers.is_empty() || self.workers.matches(message.origin().worker_id))
            && self.iterations.as_ref().zip(message.iteration()).is_none_or(is_within)
            && (self.kinds.is_empty() || self.kinds.iter().any(is_kind))
            && (!self.tensors_only || has_tensors())
    }

    /// `None` if the message stays as it is.
    fn without_other_tensors(&self, view: &MessageView<'_>) -> Option<Message> {
        if self.names.is_empty() {
            return None;
        }
        let wanted = |name: &str| self.names.matches(name);
        if let MessageView::Step(step) = view {
            return narrowed(step, wanted).map(Message::Step);
        }
        let mut message = Message::from(*view);
        let len = message.encoded_len();
        match &mut message {
            Message::Update(report) => {
                report.params.retain(|param| wanted(&param.name));
                report.layers.retain(|layer| wanted(&layer.name));
            }
            Message::Metrics(metrics) => metrics.non_finite.retain(|entry| wanted(&entry.name)),
            Message::TensorDetails(details) => details.tensors.retain(|tensor| wanted(&tensor.name)),
            Message::LayerProfile(profile) => {
                profile.layers.retain(|layer| wanted(&layer.name));
                profile.signals.retain(|signal| wanted(&signal.name));
            }
            _ => {}
        }
        (message.encoded_len() < len).then_some(message)
    }
}

/// `None` if every tensor and learning rate is wanted.
fn narrowed(whole: &StepView<'_>, wanted: impl Fn(&str) -> bool) -> Option<StepReport> {
    let mut step = StepReport::from(*whole);
    step.learning_rates = whole.learning_rates().filter(|(name, _)| wanted(name)).collect();
    step.tensors.clear();
    let mut is_cut = [false; 256];
    for tensor in whole.tensors() {
        match is_cut.get_mut(usize::from(tensor.role().0)).filter(|_| !wanted(tensor.name())) {
            Some(is_cut) => *is_cut = true,
            None => step.tensors.push_copy(&tensor),
        }
    }
    // The norm of what is left must not pass for the model's. NaN states that the model has none, or
    // with its sign bit that the norm is NaN.
    for role in (0..=u8::MAX).zip(is_cut).filter_map(|(role, is_cut)| is_cut.then_some(TensorRole(role))) {
        if whole.norms().all(|stated| stated.tensor != role) {
            let known =
                whole.model_norm(role).map(|norm| if norm.is_nan() { norm.copysign(-1.0) } else { norm });
            step.norms.push(ModelNorm { tensor: role, l2_norm: known.unwrap_or(f64::NAN) });
        }
    }
    (is_cut.contains(&true) || step.learning_rates.iter().len() < whole.learning_rates().len())
        .then_some(step)
}
