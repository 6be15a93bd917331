//! Figures that follow from several tensors. They take a tensor at a time, so that one walk can serve them all.

use super::TensorView;
use super::tensors::continues;
use crate::report::TensorRole;

/// Gives what [`StepView::update_ratios`](super::StepView::update_ratios) does.
#[derive(Default)]
pub struct UpdateRatios<'a> {
    /// The latest parameter, and the mean magnitude of its values.
    values: Option<(&'a str, f64)>,
}

impl<'a> UpdateRatios<'a> {
    #[inline]
    pub fn add(&mut self, tensor: &TensorView<'a>) -> Option<(&'a str, f64)> {
        if !continues(TensorRole::PARAMETERS, tensor.role()) {
            let magnitude =
                tensor.mean_magnitude().filter(|&it| it != 0.0 && tensor.role() == TensorRole::PARAMETERS);
            self.values = magnitude.map(|magnitude| (tensor.name(), magnitude));
        }
        let (name, magnitude) = self.values.take_if(|_| tensor.role() == TensorRole::UPDATES)?;
        Some((name, tensor.mean_magnitude().filter(|_| tensor.name() == name)? / magnitude))
    }
}

/// Gives what [`StepView::model_norm`](super::StepView::model_norm) does.
#[cfg(feature = "std")]
pub struct NormSum {
    role: TensorRole,
    sum: Option<f64>,
    is_complete: bool,
    /// NaN or infinity, which no other part changes.
    spoilt: Option<f64>,
}

#[cfg(feature = "std")]
impl NormSum {
    pub fn new(role: TensorRole) -> Self {
        Self { role, sum: None, is_complete: true, spoilt: None }
    }

    #[inline]
    pub fn add(&mut self, tensor: &TensorView<'_>) {
        if tensor.role() != self.role {
            return;
        }
        if let Some(spoilt) = tensor.spoilt_norm() {
            self.spoilt = Some(self.spoilt.unwrap_or(0.0) + spoilt);
        } else if tensor.count() != Some(0) {
            match tensor.l2_norm() {
                Some(norm) => self.sum = Some(self.sum.map_or(norm, |sum| hypot(sum, norm))),
                None => self.is_complete &= !{ *tensor }.has_statistics(),
            }
        }
    }

    /// A norm that the step states takes the place of the sum. A NaN there says that it is not known, unless its sign
    /// bit is set.
    pub fn total(&self, step: &super::StepView<'_>) -> Option<f64> {
        match step.norms().find(|norm| norm.tensor == self.role) {
            _ if self.spoilt.is_some() => self.spoilt,
            Some(stated) => Some(stated.l2_norm).filter(|norm| !norm.is_nan() || norm.is_sign_negative()),
            None => self.sum.filter(|_| self.is_complete),
        }
    }
}

#[cfg(feature = "std")]
impl TensorView<'_> {
    /// The norm of all its values, if that is not finite. Infinities count only in gradients, since a mask has them too.
    #[inline]
    pub(crate) fn spoilt_norm(&self) -> Option<f64> {
        let has_overflowed = self.role() == TensorRole::GRADIENTS && self.infinite() > Some(0);
        if self.nan() > Some(0) { Some(f64::NAN) } else { has_overflowed.then_some(f64::INFINITY) }
    }
}

/// The standard one is slow, and needed only where the squares leave the range.
#[cfg(feature = "std")]
#[inline(always)]
pub fn hypot(a: f64, b: f64) -> f64 {
    let sum = a * a + b * b;
    if (f64::MIN_POSITIVE..=f64::MAX).contains(&sum) { sum.sqrt() } else { a.hypot(b) }
}
