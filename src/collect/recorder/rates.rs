//! The throughput in a recorder's steps.

use super::{NS_PER_MS, saturate};
use crate::collect::window::Window;
use crate::report::Progress;

/// Totals, and the window since the last report.
#[derive(Default)]
pub struct Rates {
    started_ns: u64,
    /// `None` until a step has a batch size.
    examples: Option<u64>,
    batches: u64,
    window: Window,
}

impl Rates {
    pub fn new(started_ns: u64) -> Self {
        Self { started_ns, ..Self::default() }
    }

    #[inline]
    pub fn count(&mut self, now_ns: u64) {
        self.batches += 1;
        self.window.end_iteration(now_ns);
    }

    /// Of the batch that was counted last.
    #[inline]
    pub fn add_examples(&mut self, batch_size: Option<u64>) {
        let Some(batch_size) = batch_size else { return };
        self.examples = Some(batch_size.saturating_add(self.examples.unwrap_or(0)));
        // The start of the first step is not known, so the window leaves it out.
        if self.batches > 1 {
            self.window.add_samples(batch_size);
        }
    }

    /// `None` if no time has passed in the window, which then stays open.
    #[inline]
    pub fn close_window(&mut self, now_ns: u64) -> Option<Progress> {
        let window = (self.window.elapsed_ns > 0).then(|| self.window.take())?;
        let rate = |count| window.per_second(count).map(|rate| rate as f32);
        Some(Progress {
            runtime_ms: Some(saturate(now_ns.saturating_sub(self.started_ns) / NS_PER_MS)),
            examples: self.examples.map(saturate),
            minibatches: Some(saturate(self.batches)),
            examples_per_second: window.samples.and_then(rate),
            minibatches_per_second: rate(window.batches),
        })
    }
}
