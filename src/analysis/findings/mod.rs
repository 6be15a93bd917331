//! What went wrong with a run. `docs/findings.md` has the rules and their reasons.

mod causes;
mod cut_off;
mod diagnosis;
mod explosion;
mod initialisation;
mod logged;
mod model;
mod non_finite;
mod rates;
mod spikes;
mod stalls;
mod standstill;
mod units;
mod updates;
mod vanishing;

use std::fmt;

use super::Quantity;
pub(crate) use diagnosis::Diagnosis;
#[cfg(feature = "html")]
pub(crate) use model::{depth, layer_of};

/// A fault of a run. The fields are its JSON keys.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Finding {
    /// What went wrong.
    pub kind: FindingKind,
    /// The first step that shows it.
    pub iteration: i64,
    /// The time of that step.
    pub timestamp_ms: i64,
    /// The layer or the parameter, if the place is known.
    pub name: Option<String>,
    /// The part of the step that shows it.
    pub what: Quantity,
    /// The figure that shows it. [`FindingKind`] says which.
    pub value: Option<f64>,
    /// What that figure is held against.
    pub reference: Option<f64>,
    /// One sentence with those figures. It has no text from the run.
    pub summary: String,
    /// One sentence on what to try.
    pub advice: &'static str,
    /// Further signs of the same cause.
    pub related: Vec<Finding>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) began: Moment,
    /// The last [`Moment::position`] that shows it.
    #[cfg_attr(feature = "serde", serde(skip))]
    until: i64,
}

/// The kinds of [`Finding`], each with the meaning of its `value` and `reference`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// NaN or infinity: how many values of the named tensor are, and how many it has.
    NonFinite,
    /// The score leaps: its peak, and its level before.
    LossSpike,
    /// The norm of the gradients leaps or is huge: its peak, and its level before.
    ExplodingGradients,
    /// Hardly any gradient reaches a layer: the size of that gradient, and of the largest.
    VanishingGradients,
    /// A layer puts out only zeros, or nearly: its share of zeros, and that share before.
    DeadLayer,
    /// A parameter has gradients and does not change: the size of its gradients.
    NotUpdated,
    /// A step replaces much of a parameter: the mean magnitude of its updates, and of its values.
    UpdatesTooLarge,
    /// The model does not change: the count or the ratio that shows it, if there is one.
    NotLearning,
    /// Gradients are not cleared between steps: in how many measurements, at least.
    UnclearedGradients,
    /// The loss does not depend on some layers: their share of the trained values.
    CutOff,
    /// A layer's outputs nearly all lie at the ends of their range: the size of its input.
    SaturatedLayer,
    /// Outputs grow or shrink from layer to layer at the start: their size at the end of that, and at its beginning.
    PoorInitialisation,
}

impl FindingKind {
    /// Its name in JSON, such as `dead_layer`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::NonFinite => "non_finite",
            Self::LossSpike => "loss_spike",
            Self::ExplodingGradients => "exploding_gradients",
            Self::VanishingGradients => "vanishing_gradients",
            Self::DeadLayer => "dead_layer",
            Self::NotUpdated => "not_updated",
            Self::UpdatesTooLarge => "updates_too_large",
            Self::NotLearning => "not_learning",
            Self::UnclearedGradients => "uncleared_gradients",
            Self::CutOff => "cut_off",
            Self::SaturatedLayer => "saturated_layer",
            Self::PoorInitialisation => "poor_initialisation",
        }
    }

    const fn title(self) -> &'static str {
        match self {
            Self::NonFinite => "NaN or infinity",
            Self::LossSpike => "Loss spike",
            Self::ExplodingGradients => "Exploding gradients",
            Self::VanishingGradients => "Vanishing gradients",
            Self::DeadLayer => "Dead layer",
            Self::NotUpdated => "Not updated",
            Self::UpdatesTooLarge => "Updates too large",
            Self::NotLearning => "Not learning",
            Self::UnclearedGradients => "Gradients pile up",
            Self::CutOff => "Cut off from the loss",
            Self::SaturatedLayer => "Saturated layer",
            Self::PoorInitialisation => "Poor initialisation",
        }
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for FindingKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A headline, such as `Dead layer from step 50: relu1`.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} from step {}", self.kind.title(), self.iteration)?;
        self.name.as_ref().map_or(Ok(()), |name| write!(f, ": {name}"))
    }
}

impl Finding {
    fn new(kind: FindingKind, what: Quantity, began: Moment, until: i64) -> Self {
        Self {
            kind,
            iteration: began.iteration,
            timestamp_ms: began.timestamp_ms,
            name: None,
            what,
            value: None,
            reference: None,
            summary: String::new(),
            advice: "",
            related: Vec::new(),
            began,
            until,
        }
    }
}

/// A step of a worker.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Moment {
    pub iteration: i64,
    pub timestamp_ms: i64,
    /// By the [`StepAxis`](super::step_axis::StepAxis).
    pub position: i64,
    pub attempt: u32,
}

/// Measurements in a row that all show something.
#[derive(Clone, Copy, Debug)]
struct Streak {
    since: Moment,
    until: i64,
    len: u32,
}

impl Streak {
    fn finding(&self, kind: FindingKind, what: Quantity, summary: String, advice: &'static str) -> Finding {
        Finding { summary, advice, ..Finding::new(kind, what, self.since, self.until) }
    }

    fn follow(streak: &mut Option<Self>, holds: bool, now: Moment) {
        let (since, len) = streak.map_or((now, 0), |it| (it.since, it.len));
        *streak = holds.then(|| Self { since, until: now.position, len: len.saturating_add(1) });
    }

    /// Whether it is too long for chance, a warm-up, or optimisers that take turns.
    fn has_lasted(&self) -> bool {
        self.len >= 3 && self.until.saturating_sub(self.since.position) >= 20
    }
}
