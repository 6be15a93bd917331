//! Choosing messages, and tensors within them.

use std::ops::RangeInclusive;

use super::patterns::Patterns;
use crate::io::{Error, Frame};
use crate::report::{Kind, ModelNorm, TensorRole};
use crate::{Message, MessageView, StepReport, StepView};

/// Which messages to read. By default all. A condition that is given several times passes what any
/// of its values passes.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Filter {
    sessions: Vec<String>,
    workers: Vec<String>,
    kinds: Vec<Kind>,
    iterations: Option<RangeInclusive<i64>>,
    names: Patterns,
    tensors_only: bool,
}

impl Filter {
    /// Only these sessions.
    pub fn with_sessions(mut self, ids: impl IntoIterator<Item: Into<String>>) -> Self {
        self.sessions.extend(ids.into_iter().map(Into::into));
        self
    }

    /// Only these workers.
    pub fn with_workers(mut self, ids: impl IntoIterator<Item: Into<String>>) -> Self {
        self.workers.extend(ids.into_iter().map(Into::into));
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

    #[inline]
    pub(super) fn passes_all(&self) -> bool {
        let lists = self.sessions.len() + self.workers.len() + self.kinds.len();
        lists == 0 && self.names.is_empty() && self.iterations.is_none() && !self.tensors_only
    }

    pub(super) fn passes(&self, message: &MessageView<'_>) -> bool {
        let allows = |ids: &[String], id: &str| ids.is_empty() || ids.iter().any(|allowed| allowed == id);
        let is_kind =
            |&kind: &Kind| kind == message.kind() || (kind, message.kind()) == (Kind::Update, Kind::Step);
        let has_tensors = || match message {
            MessageView::Step(step) => step.has_statistics() || !step.is_training_step(),
            MessageView::Update(report) => report.has_tensors(),
            _ => true,
        };
        let origin = message.origin();
        allows(&self.sessions, origin.session_id)
            && allows(&self.workers, origin.worker_id)
            && (self.kinds.is_empty() || self.kinds.iter().any(is_kind))
            && self
                .iterations
                .as_ref()
                .zip(message.iteration())
                .is_none_or(|(range, step)| range.contains(&step))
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
    // The norm of what is left must not pass for the model's. NaN states that the model has none.
    for role in (0..=u8::MAX).zip(is_cut).filter_map(|(role, is_cut)| is_cut.then_some(TensorRole(role))) {
        if whole.norms().all(|stated| stated.tensor != role) {
            step.norms.push(ModelNorm { tensor: role, l2_norm: whole.model_norm(role).unwrap_or(f64::NAN) });
        }
    }
    (is_cut.contains(&true) || step.learning_rates.iter().len() < whole.learning_rates().len())
        .then_some(step)
}
