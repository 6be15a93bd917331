//! Writing a finished step.

use super::{NS_PER_MS, Recorder};
use crate::collect::{Destination, host};

/// How often the resident memory is read. Reading it costs more than all the rest of a small step.
const MEMORY_INTERVAL_NS: u64 = 250 * NS_PER_MS;

impl<D: Destination> Recorder<D> {
    pub(super) fn end_step(&mut self) {
        let now_ns = self.clock.now_ns();
        self.throughput.count(self.pending.batch_size, now_ns);
        self.pending.ended_ns = Some(now_ns);
        if self.pending.due.scalars || self.pending.tensors.is_due {
            self.report_step();
        }
    }

    /// Does nothing if the last step has been reported.
    pub(super) fn report_step(&mut self) {
        let Self { pending, output, .. } = self;
        let Some(now_ns) = pending.ended_ns.take() else { return };
        pending.complete();
        let step = &mut pending.step;
        if self.memory_read_ns.is_none_or(|read_ns| now_ns.saturating_sub(read_ns) >= MEMORY_INTERVAL_NS) {
            self.memory_read_ns = Some(now_ns);
            step.memory.heap_current = host::resident_memory();
        }
        step.timestamp_ms = host::unix_time_ms();
        step.performance = self.throughput.close_window(now_ns).unwrap_or_default();
        // If the tensors do not fit in one message, the step is written without them to save its scalars.
        let has_tensors = !(step.tensors.is_empty() && step.learning_rates.is_empty());
        if !output.write_step(step) && has_tensors {
            step.tensors.clear();
            step.learning_rates.clear();
            output.write_step(step);
        }
        pending.reported();
        output.flush();
    }
}
