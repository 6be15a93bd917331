//! One axis for a run whose counter may go back.

use crate::StepView;

/// Gives each step its iteration, but counts on where the counter of the training steps goes back.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepAxis {
    last: Option<i64>,
    offset: i64,
    /// The last iteration and the offset from before the counter went back, until the step after that.
    before: Option<(i64, i64)>,
}

impl StepAxis {
    #[inline]
    pub fn position(&mut self, step: &StepView<'_>) -> i64 {
        let iteration = step.iteration();
        if step.is_training_step()
            && let Some(last) =
                self.last.replace(iteration).filter(|&last| iteration < last || self.before.is_some())
        {
            self.turn(last, iteration);
        }
        iteration.saturating_add(self.offset)
    }

    /// One step with another counter, such as the epoch, lies where it came and moves no other.
    #[cold]
    fn turn(&mut self, last: i64, iteration: i64) {
        if iteration < last {
            self.before = Some((last, self.offset));
            self.offset = self.offset.saturating_add(last.saturating_sub(iteration)).saturating_add(1);
        } else if let Some((earlier, offset)) = self.before.take_if(|_| iteration > last) {
            let goes_on_from_earlier =
                iteration > earlier && iteration.abs_diff(earlier) < iteration.abs_diff(last);
            self.offset = if goes_on_from_earlier { offset } else { self.offset };
        }
    }
}
