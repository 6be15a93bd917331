//! The throughput in a recorder's reports.

use super::{NS_PER_MS, saturate};
use crate::report::Performance;

/// Totals, and the window since the last report.
#[derive(Default)]
pub struct Progress {
    started_ns: u64,
    examples: u64,
    batches: u64,
    /// The time, `examples` and `batches` at the start of the window. The first window opens when the first
    /// step ends, because the start of that step is not known.
    window: Option<(u64, u64, u64)>,
}

impl Progress {
    pub fn new(started_ns: u64) -> Self {
        Self { started_ns, ..Self::default() }
    }

    pub fn count(&mut self, batch_size: u64, now_ns: u64) {
        self.examples = self.examples.saturating_add(batch_size);
        self.batches += 1;
        self.window.get_or_insert((now_ns, self.examples, self.batches));
    }

    /// `None` if no time has passed in the window, which then stays open.
    pub fn close_window(&mut self, now_ns: u64) -> Option<Performance> {
        let (start_ns, examples, batches) = self.window.filter(|(start_ns, ..)| *start_ns < now_ns)?;
        self.window = Some((now_ns, self.examples, self.batches));
        let rate = |count: u64| (count as f64 * 1e9 / (now_ns - start_ns) as f64) as f32;
        Some(Performance {
            runtime_ms: saturate(now_ns.saturating_sub(self.started_ns) / NS_PER_MS),
            examples: saturate(self.examples),
            minibatches: saturate(self.batches),
            examples_per_second: rate(self.examples - examples),
            minibatches_per_second: rate(self.batches - batches),
        })
    }
}
