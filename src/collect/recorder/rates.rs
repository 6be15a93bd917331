//! The throughput in a recorder's steps.

use super::{NS_PER_MS, saturate};
use crate::report::Progress;

/// Totals, and the window since the last report.
#[derive(Default)]
pub struct Rates {
    started_ns: u64,
    /// `None` until a step has a batch size.
    examples: Option<u64>,
    batches: u64,
    /// The first window opens when the first step ends, because the start of that step is not known.
    window: Option<Window>,
}

#[derive(Clone, Copy)]
struct Window {
    start_ns: u64,
    /// `None` if no step in it has a batch size.
    examples: Option<u64>,
    batches: u64,
}

impl Rates {
    pub fn new(started_ns: u64) -> Self {
        Self { started_ns, ..Self::default() }
    }

    #[inline]
    pub fn count(&mut self, now_ns: u64) {
        self.batches += 1;
        self.window = Some(match self.window {
            Some(it) => Window { batches: it.batches + 1, ..it },
            None => Window { start_ns: now_ns, examples: None, batches: 0 },
        });
    }

    /// Of the batch that was counted last.
    #[inline]
    pub fn add_examples(&mut self, batch_size: Option<u64>) {
        let add =
            |sum: &mut Option<u64>| *sum = batch_size.map(|it| it.saturating_add(sum.unwrap_or(0))).or(*sum);
        add(&mut self.examples);
        self.window.iter_mut().filter(|_| self.batches > 1).for_each(|window| add(&mut window.examples));
    }

    /// `None` if no time has passed in the window, which then stays open.
    #[inline]
    pub fn close_window(&mut self, now_ns: u64) -> Option<Progress> {
        let Window { start_ns, examples, batches } = self.window.filter(|window| window.start_ns < now_ns)?;
        self.window = Some(Window { start_ns: now_ns, examples: None, batches: 0 });
        let rate = |count: u64| (count as f64 * 1e9 / (now_ns - start_ns) as f64) as f32;
        Some(Progress {
            runtime_ms: Some(saturate(now_ns.saturating_sub(self.started_ns) / NS_PER_MS)),
            examples: self.examples.map(saturate),
            minibatches: Some(saturate(self.batches)),
            examples_per_second: examples.map(rate),
            minibatches_per_second: Some(rate(batches)),
        })
    }
}
