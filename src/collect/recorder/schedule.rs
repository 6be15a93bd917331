//! What is due at which step.

use super::Detail;
use crate::StepView;
use crate::collect::Reduction;

#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub scalars: u32,
    pub summaries: u32,
    pub histograms: u32,
    pub distributions: Reduction,
}

#[derive(Clone, Copy, Default)]
pub struct Due {
    pub scalars: bool,
    pub summaries: bool,
    pub histograms: bool,
}

impl Schedule {
    /// Chooses the steps that have every part, or in a run without tensors those that would have.
    pub fn steps_for_ui(self) -> impl FnMut(&StepView<'_>) -> bool + Send {
        let mut has_had_tensors = false;
        move |step| {
            let has_bins = self.histograms > 0 && self.distributions.bins() > 0;
            if !step.has_statistics() {
                let Due { summaries, histograms, .. } = self.due(None, step.iteration());
                return !has_had_tensors
                    && (summaries || self.summaries == 0)
                    && (histograms || self.histograms == 0);
            }
            has_had_tensors = true;
            (self.summaries == 0 || step.tensors().any(|tensor| tensor.mean().is_some()))
                && (!has_bins || step.tensors().any(|tensor| tensor.histogram_range().is_some()))
        }
    }

    /// A period is due when the counter reaches a multiple of it, or has passed one since `previous`.
    #[inline]
    pub fn due(&self, previous: Option<i64>, iteration: i64) -> Due {
        let stride = previous
            .filter(|&previous| previous < iteration)
            .map_or(1, |previous| iteration.abs_diff(previous));
        let is_due = |period: u32| {
            iteration.checked_rem_euclid(period.into()).is_some_and(|past| past.unsigned_abs() < stride)
        };
        Due {
            // Readers have to see where the counter went back, or a restart would abandon too much.
            scalars: is_due(self.scalars) || (self.scalars > 0 && previous > Some(iteration)),
            summaries: is_due(self.summaries),
            histograms: is_due(self.histograms),
        }
    }
}

impl Due {
    #[inline]
    pub fn has(self, detail: Detail) -> bool {
        match detail {
            Detail::Scalars => self.scalars,
            Detail::Summaries => self.summaries,
            Detail::Histograms => self.histograms,
            Detail::Tensors => self.summaries || self.histograms,
        }
    }
}
