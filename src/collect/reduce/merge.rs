//! Joining the summaries of a tensor's parts.

use super::{Summary, safe_scale};

impl Summary {
    /// Makes this the summary of its own values and those of `other`, such as another shard of the tensor.
    ///
    /// Counts, range and exponents are exact, and the moments are right up to rounding. The
    /// histograms add up exactly only if they have the same range and bins. Otherwise each bin's
    /// count goes to the new bin that holds its centre, so a value can end up one bin off. A
    /// distribution that only one side has is dropped.
    ///
    /// ```
    /// use statwire::collect::summarize;
    ///
    /// let mut summary = summarize(&[3.0f32], 0);
    /// summary.merge(&summarize(&[4.0f32], 0));
    /// assert_eq!((summary.count, summary.mean, summary.l2_norm), (2, 3.5, 5.0));
    /// ```
    pub fn merge(&mut self, other: &Self) {
        self.nan = self.nan.saturating_add(other.nan);
        self.infinite = self.infinite.saturating_add(other.infinite);
        if self.count == 0 {
            return self.copy_finite_part(other);
        }
        if other.count == 0 {
            return;
        }
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        self.merge_histograms(other, min, max);

        let count = self.count.saturating_add(other.count);
        let (scale, n) = (safe_scale(max.max(-min)), count as f64);
        let (ours, theirs) = (self.count as f64, other.count as f64);
        let gap = other.mean * scale - self.mean * scale;
        let spread = |part: &Self| (part.stdev * scale).powi(2) * (part.count - 1) as f64;
        self.stdev =
            ((spread(self) + spread(other) + gap * gap * (ours * theirs / n)) / (n - 1.0)).sqrt() / scale;
        self.mean = ((self.mean * scale + gap * (theirs / n)) / scale).max(min).min(max);
        self.mean_magnitude += (other.mean_magnitude - self.mean_magnitude) * (theirs / n);
        self.l2_norm = self.l2_norm.hypot(other.l2_norm);
        self.count = count;
        self.zeros = self.zeros.saturating_add(other.zeros);
        self.min = min;
        self.max = max;

        other.exponents.iter().for_each(|(exponent, plus, minus)| self.exponents.add(exponent, plus, minus));
        if !self.has_exponents() {
            self.exponents.clear();
        }
    }

    /// Whether the exponents account for every value.
    fn has_exponents(&self) -> bool {
        self.exponents.count_in(..).saturating_add(self.zeros) == self.count
    }

    /// Copies all of `other` except its counts of NaN and infinite values, reusing the allocations.
    fn copy_finite_part(&mut self, other: &Self) {
        let (mut histogram, mut exponents) =
            (std::mem::take(&mut self.histogram), std::mem::take(&mut self.exponents));
        histogram.clone_from(&other.histogram);
        exponents.clear();
        other.exponents.iter().for_each(|(exponent, plus, minus)| exponents.add(exponent, plus, minus));
        *self = Self { histogram, exponents, nan: self.nan, infinite: self.infinite, ..*other };
    }

    fn merge_histograms(&mut self, other: &Self, min: f64, max: f64) {
        let bins = self.histogram.len();
        if bins == 0 || other.histogram.is_empty() {
            return self.histogram.clear();
        }
        let scale = safe_scale(max.max(-min));
        let place = |(low, high, len): (f64, f64, usize), bin: usize| {
            let centre = low * scale + (high * scale - low * scale) * ((bin as f64 + 0.5) / len as f64);
            (((centre - min * scale) / (max * scale - min * scale) * bins as f64) as usize).min(bins - 1)
        };
        // Rebins in place. The range only widens, so old bins move closer together, and in this order no
        // count lands on a bin that has yet to move.
        let ours = (self.min, self.max, bins);
        let down = (0..bins).filter(|&bin| place(ours, bin) < bin);
        for bin in down.chain((0..bins).rev().filter(|&bin| place(ours, bin) > bin)) {
            let count = self.histogram.get_mut(bin).map_or(0, std::mem::take);
            add(&mut self.histogram, place(ours, bin), count);
        }
        for (bin, &count) in other.histogram.iter().enumerate() {
            add(&mut self.histogram, place((other.min, other.max, other.histogram.len()), bin), count);
        }
    }
}

fn add(histogram: &mut [u64], bin: usize, count: u64) {
    if let Some(sum) = histogram.get_mut(bin) {
        *sum = sum.saturating_add(count);
    }
}
