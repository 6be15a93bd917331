//! What a step knows about one tensor.

use crate::collect::Summary;
use crate::collect::reduce::USUAL_EXPONENTS;
use crate::report::{Counts, Histogram, Stats, TensorDetail};

use super::schedule::Due;

/// The statistics of one tensor in the current step. Clearing it keeps its allocations.
#[derive(Default)]
pub struct Slot {
    summaries: [Option<f64>; 3],
    range: Option<(f64, f64)>,
    counts: Counts,
    /// The merged summary of every part given for this tensor. It is valid only while `is_merged` is set,
    /// which `replace` clears.
    merged: Summary,
    is_merged: bool,
    /// The tensor's index in the step's list of tensors with NaN or infinite values.
    pub non_finite_index: Option<usize>,
}

impl Slot {
    pub fn clear(&mut self) {
        (self.summaries, self.range, self.is_merged, self.non_finite_index) = ([None; 3], None, false, None);
    }

    pub fn add(&mut self, part: &Summary, due: Due) {
        let merged = &mut self.merged;
        if !std::mem::replace(&mut self.is_merged, true) {
            (merged.count, merged.nan, merged.infinite) = (0, 0, 0);
        }
        merged.merge(part);
        // A tensor without finite values has no statistics, only its non-finite counts.
        let has_values = merged.count > 0;
        let summaries = [merged.mean, merged.stdev, merged.mean_magnitude];
        self.summaries = summaries.map(|value| (has_values && due.summaries).then_some(value));
        self.range = (has_values && due.histograms && !merged.histogram.is_empty())
            .then_some((merged.min, merged.max));
        self.counts.reset(merged.histogram.len());
        for (place, &count) in self.counts.iter_mut().zip(&merged.histogram) {
            *place = count.try_into().unwrap_or(u32::MAX);
        }
    }

    pub fn replace(&mut self, stats: &Stats<impl AsRef<[u32]>>, due: Due) {
        self.is_merged = false;
        self.summaries = if due.summaries { stats.summaries() } else { [None; 3] };
        self.range = stats.histogram.as_ref().filter(|_| due.histograms).map(|histogram| {
            self.counts.reset(histogram.counts.as_ref().len());
            self.counts.iter_mut().zip(histogram.counts.as_ref()).for_each(|(place, count)| *place = *count);
            (histogram.min, histogram.max)
        });
    }

    pub fn stats(&self) -> Stats<&[u32]> {
        let [mean, stdev, mean_magnitude] = self.summaries;
        let histogram = self.range.map(|(min, max)| Histogram { min, max, counts: &*self.counts });
        Stats { mean, stdev, mean_magnitude, histogram }
    }

    pub fn summary(&self) -> Option<&Summary> {
        self.is_merged.then_some(&self.merged)
    }
}

/// Fills in `detail` from `summary`, except for the name and the role.
pub fn describe(summary: &Summary, detail: &mut TensorDetail) {
    let Summary { count, zeros, nan, infinite, ref exponents, .. } = *summary;
    (detail.count, detail.zeros, detail.nan, detail.infinite) = (count, zeros, nan, infinite);
    [detail.l2_norm, detail.min, detail.max] =
        [summary.l2_norm, summary.min, summary.max].map(|it| (count > 0).then_some(it));
    let share = |part: u64| (count > 0 && summary.has_exponents()).then(|| part as f64 / count as f64);
    (detail.f16_underflow, detail.f16_overflow) =
        (share(exponents.count_in(..-25)), share(exponents.count_in(16..)));
    detail.first_exponent = exponents.iter().next().map_or(0, |(first, ..)| first);
    for list in [&mut detail.positive, &mut detail.negative] {
        list.clear();
        list.reserve(if exponents.iter().len() > 0 { USUAL_EXPONENTS } else { 0 });
    }
    detail.positive.extend(exponents.iter().map(|(_, positive, _)| positive));
    detail.negative.extend(exponents.iter().map(|(.., negative)| negative));
}
