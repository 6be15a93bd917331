//! One axis for a run whose counter may go back.

use crate::StepView;

/// Gives each step its iteration, but counts on where the counter of the training steps goes back.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepAxis {
    last: Option<i64>,
    offset: i64,
}

impl StepAxis {
    #[inline]
    pub fn position(&mut self, step: &StepView<'_>) -> i64 {
        let iteration = step.iteration();
        if step.is_training_step()
            && let Some(last) = self.last.replace(iteration).filter(|&last| iteration < last)
        {
            self.offset = self.offset.saturating_add(last.saturating_sub(iteration)).saturating_add(1);
        }
        iteration.saturating_add(self.offset)
    }
}
