//! Writing a finished step.

use super::{NS_PER_MS, Output, Recorder};
use crate::StepReport;
use crate::collect::{Destination, host};

/// How often the resident memory is read. Reading it costs more than all the rest of a small step.
const MEMORY_INTERVAL_NS: u64 = 250 * NS_PER_MS;

impl<D: Destination> Recorder<D> {
    /// Writes what is due of the last step, and of what it has been given since it last ended.
    pub(super) fn end_step(&mut self) {
        self.start_if_stepped();
        self.pending.is_open = false;
        if self.pending.ended_ns.is_none() {
            let now_ns = self.clock.now_ns();
            self.throughput.count(now_ns);
            self.pending.ended_ns = Some(now_ns);
        }
        self.throughput.add_examples(self.pending.batch_size.take());
        if self.pending.due.scalars || self.pending.tensors.is_due {
            self.report_step();
        }
    }

    /// Ends a step that was [kept open](super::Step::keep_open).
    #[inline]
    pub(super) fn end_open_step(&mut self) {
        if self.pending.is_open {
            self.end_step();
        }
    }

    /// Writes the last step's figures, and its tensors if they are complete, as a further message.
    pub(super) fn report_addition(&mut self, with_tensors: bool) {
        self.start_if_stepped();
        if let Some(addition) = self.pending.take_addition(with_tensors) {
            write(&mut self.output, addition);
            self.output.flush();
        }
    }

    pub(super) fn report_step(&mut self) {
        if self.pending.is_reported {
            return self.report_addition(true);
        }
        let Self { pending, output, .. } = self;
        let Some(now_ns) = pending.ended_ns else { return };
        pending.complete();
        let step = &mut pending.step;
        if self.memory_read_ns.is_none_or(|read_ns| now_ns.saturating_sub(read_ns) >= MEMORY_INTERVAL_NS) {
            self.memory_read_ns = Some(now_ns);
            step.memory.heap_current = host::resident_memory();
        }
        step.performance = self.throughput.close_window(now_ns).unwrap_or_default();
        write(output, step);
        pending.reported();
        output.flush();
    }
}

/// If the tensors do not fit in one message, the step is written without them to save its scalars.
#[inline]
fn write(output: &mut Output<impl Destination>, step: &mut StepReport) {
    step.timestamp_ms = host::unix_time_ms();
    let has_tensors = !(step.tensors.is_empty() && step.learning_rates.is_empty());
    if !output.write_step(step) && has_tensors {
        step.tensors.clear();
        step.learning_rates.clear();
        output.write_step(step);
    }
}
