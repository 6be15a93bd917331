//! Turning a finished step into messages.

use super::{NS_PER_MS, Recorder, whole_ms};
use crate::collect::{Destination, host};
use crate::report::{Origin, ReportRef};

/// How often the resident memory is read. Reading it costs more than all the rest of a small step.
const MEMORY_INTERVAL_NS: u64 = 250 * NS_PER_MS;

impl<D: Destination> Recorder<D> {
    pub(super) fn end_step(&mut self) {
        let now_ns = self.clock.now_ns();
        self.progress.count(self.pending.batch_size, now_ns);
        self.pending.ended_ns = Some(now_ns);
        if self.pending.must_be_reported() {
            self.report_step();
        }
    }

    /// Does nothing if the last step has been reported.
    pub(super) fn report_step(&mut self) {
        let Some(now_ns) = self.pending.ended_ns.take() else { return };
        if self.memory_read_ns.is_none_or(|read_ns| now_ns.saturating_sub(read_ns) >= MEMORY_INTERVAL_NS) {
            self.memory_read_ns = Some(now_ns);
            self.memory.heap_current = host::resident_memory().unwrap_or(0);
        }

        let Self { pending, scribe, .. } = self;
        let origin = Origin { timestamp_ms: host::unix_time_ms(), ..self.info.origin() };
        if let Some(details) = pending.tensors.details(origin, pending.iteration) {
            scribe.write(details);
        }
        let mut report = ReportRef::new(origin);
        report.iteration = pending.iteration;
        report.collection_ms = whole_ms(pending.collection_ns);
        report.score = pending.score;
        report.memory = Some(self.memory.as_borrowed());
        report.performance = self.progress.close_window(now_ns);
        let (gc, gc_len) = pending.gc();
        report.gc = gc.get(..gc_len).unwrap_or_default();
        // If the tensors do not fit in one message, the update is written without them to save its scalars.
        let tensors = &pending.tensors;
        if tensors.is_empty()
            || !scribe.write(&report.clone().with_params(tensors.params()).with_layers(tensors.layers()))
        {
            scribe.write(&report);
        }
        if let Some(metrics) = pending.metrics(origin)
            && !scribe.write(&*metrics)
            && !metrics.non_finite.is_empty()
        {
            metrics.non_finite.clear();
            scribe.write(&*metrics);
        }
        pending.reported();
        scribe.flush();
    }
}
