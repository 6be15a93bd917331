//! The iterations since the previous report, from which the recorder and the throughput meter take their rates.

#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    /// When the current iteration began. An iteration without a known start is left out.
    pub began_ns: Option<u64>,
    pub batches: u64,
    /// `None` if no iteration gave a batch size.
    pub samples: Option<u64>,
    pub elapsed_ns: u64,
}

impl Window {
    /// Ends an iteration and begins the next. Returns whether the iteration was counted.
    #[inline]
    pub fn end_iteration(&mut self, now_ns: u64) -> bool {
        let Some(began_ns) = self.began_ns.replace(now_ns) else { return false };
        self.batches += 1;
        self.elapsed_ns = self.elapsed_ns.saturating_add(now_ns.saturating_sub(began_ns));
        true
    }

    #[inline]
    pub fn add_samples(&mut self, samples: u64) {
        self.samples = Some(samples.saturating_add(self.samples.unwrap_or(0)));
    }

    /// Gives the sums, and starts them again.
    #[inline]
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self { began_ns: self.began_ns, ..Self::default() })
    }

    /// `None` if no time has passed.
    #[inline]
    pub fn per_second(&self, count: u64) -> Option<f64> {
        (self.elapsed_ns > 0).then(|| count as f64 * 1e9 / self.elapsed_ns as f64)
    }
}
