//! What is due at which step.

use super::Detail;
use crate::collect::Reduction;

#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub scalars: u32,
    pub summaries: u32,
    pub histograms: u32,
    pub distributions: Reduction,
    /// Whether closing reports a last step that was not due.
    pub reports_last_step: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Due {
    pub scalars: bool,
    pub summaries: bool,
    pub histograms: bool,
}

impl Schedule {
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
