//! What named scalars tell: the facts that Python's `watch` records, and losses that stay NaN.

use super::FindingKind::{NonFinite, NotLearning, UnclearedGradients};
use super::{Finding, FindingKind, Moment, Streak};
use crate::analysis::by_name::clipped;
use crate::analysis::{Quantity, words};

const MAX_SPOILT: usize = 16;

/// A scalar that counts how often something has held in a row, and is 0 once that ends.
struct Fact {
    scalar: &'static str,
    least: f64,
    kind: FindingKind,
    summary: &'static str,
    advice: &'static str,
}

const FACTS: [Fact; 4] = [
    Fact {
        scalar: "watch/passes_without_step",
        least: 32.0,
        kind: NotLearning,
        summary: "An optimiser has never stepped, though backward passes reach its parameters.",
        advice: "Call optimizer.step() after backward().",
    },
    Fact {
        scalar: "watch/steps_without_gradients",
        least: 2.0,
        kind: NotLearning,
        summary: "The gradients are cleared before the optimiser's step can use them.",
        advice: "Call zero_grad() before backward() or after step(), and not between them.",
    },
    // A scaler takes up to 17 steps to come down from its first scale.
    Fact {
        scalar: "watch/skipped_steps",
        least: 32.0,
        kind: NotLearning,
        summary: "The gradient scaler skips step after step, as the gradients are not finite.",
        advice: "Look for a root, a norm or a logarithm of zero, or use bf16 in place of f16.",
    },
    Fact {
        scalar: "watch/steps_without_clearing",
        least: 2.0,
        kind: UnclearedGradients,
        summary: "The gradients are never cleared, so each step uses the sum of all before it.",
        advice: "Call optimizer.zero_grad() once for each step.",
    },
];

#[derive(Clone, Debug, Default)]
pub struct Logged {
    /// By the index of the fact, with its count.
    facts: Vec<(usize, Moment, f64)>,
    /// The launch that they are of.
    writer: Option<u64>,
    /// The losses and gradient norms whose last value is not finite.
    spoilt: Vec<(String, Option<Streak>)>,
    /// Whether a model that computes in `f16` has had values that are not finite.
    pub has_f16: bool,
}

impl Logged {
    /// What one launch has recorded of its loop says nothing about the next.
    #[inline]
    pub fn note_writer(&mut self, writer: impl FnOnce() -> Option<u64>) {
        if !self.facts.is_empty() && writer() != self.writer {
            self.facts.clear();
        }
    }

    #[cold]
    pub fn add_fact(&mut self, now: Moment, writer: Option<u64>, name: &str, count: f64) {
        self.has_f16 |= name == "watch/f16_faults";
        let Some(index) = FACTS.iter().position(|it| it.scalar == name) else { return };
        let since = self.facts.extract_if(.., |it| it.0 == index).next().map_or(now, |it| it.1);
        self.facts.extend((count > 0.0).then_some((index, since, count)));
        self.writer = writer;
    }

    #[inline]
    pub fn concerns(&self, value: f64) -> bool {
        !value.is_finite() || !self.spoilt.is_empty()
    }

    #[cold]
    pub fn add_figure(&mut self, now: Moment, name: &str, value: f64) {
        let name = clipped(name);
        let has_room = self.spoilt.len() < MAX_SPOILT;
        if let Some((_, streak)) = self.spoilt.iter_mut().find(|it| it.0 == name) {
            Streak::follow(streak, !value.is_finite(), now);
            self.spoilt.retain(|it| it.1.is_some());
        } else if !value.is_finite() && has_room && (words::is_loss(name) || words::is_gradient_norm(name)) {
            self.spoilt.push((name.into(), Some(Streak { since: now, until: now.position, len: 1 })));
        }
    }

    pub fn has_spoilt_loss(&self) -> bool {
        self.spoilt.iter().any(|(name, _)| words::is_loss(name))
    }

    /// Under a gradient scaler, a norm overflows now and then.
    pub fn non_finite(&self) -> Option<Finding> {
        let mut all = self.spoilt.iter().filter_map(|(name, streak)| Some((name, (*streak)?)));
        let (name, streak) = all.find(|(name, streak)| words::is_loss(name) || streak.len >= 3)?;
        let summary = "This logged figure is not finite from there to the end.".into();
        let advice = "Check its batches and any logarithm or division, or lower the learning rate.";
        Some(Finding {
            name: Some(name.clone()),
            ..streak.finding(NonFinite, Quantity::Scalar, summary, advice)
        })
    }

    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.facts.iter().filter_map(|&(index, since, count)| {
            let fact = FACTS.get(index).filter(|it| count >= it.least)?;
            let streak = Streak { since, until: i64::MAX, len: 1 };
            let finding = streak.finding(fact.kind, Quantity::Gradients, fact.summary.into(), fact.advice);
            Some(Finding { value: Some(count), ..finding })
        })
    }
}
