//! Percentiles of durations, in fixed memory.

use hdrhistogram::Histogram;

/// Counts in buckets less than 1% wide. All its memory is taken at the start: 1 KiB for each power of two up
/// to the limit.
#[derive(Clone, Debug)]
pub(super) struct Quantiles {
    /// `None` only for a limit below 2, which no caller has.
    buckets: Option<Histogram<u64>>,
    min: u64,
    max: u64,
}

impl Quantiles {
    /// Values above `limit` share its bucket.
    pub(super) fn up_to(limit: u64) -> Self {
        Self { buckets: Histogram::new_with_max(limit, 2).ok(), min: u64::MAX, max: 0 }
    }

    #[inline]
    pub(super) fn add(&mut self, value: u64, times: u64) {
        self.min = self.min.min(value);
        self.max = self.max.max(value);
        if let Some(buckets) = &mut self.buckets {
            buckets.saturating_record_n(value, times);
        }
    }

    pub(super) fn clear(&mut self) {
        self.min = u64::MAX;
        self.max = 0;
        self.buckets.iter_mut().for_each(Histogram::reset);
    }

    #[inline]
    pub(super) fn count(&self) -> u64 {
        self.buckets.as_ref().map_or(0, Histogram::len)
    }

    /// The least and the greatest value, exactly.
    pub(super) fn range(&self) -> Option<(u64, u64)> {
        (self.min <= self.max).then_some((self.min, self.max))
    }

    /// The sorted value at zero-based index `count * percent / 100`, to within 0.4%.
    pub(super) fn percentile(&self, percent: u8) -> Option<u64> {
        let (buckets, (min, max)) = (self.buckets.as_ref()?, self.range()?);
        let index = u128::from(buckets.len()) * u128::from(percent) / 100;
        let value = buckets.value_at_quantile((index as f64 + 0.5) / buckets.len() as f64);
        Some(buckets.median_equivalent(value).clamp(min, max))
    }

    /// Values and their counts which, added to an empty sketch, make it equal to this one.
    pub(super) fn entries(&self) -> Vec<(u64, u64)> {
        let (Some(buckets), Some((min, max))) = (&self.buckets, self.range()) else { return Vec::new() };
        let mut entries: Vec<_> = buckets
            .iter_recorded()
            .map(|bucket| (bucket.value_iterated_to().min(max), bucket.count_at_value()))
            .collect();
        // The last value is `max` already. One count of the first bucket carries `min`.
        if let Some((value, count)) = entries.first_mut().filter(|(value, _)| *value != min) {
            if *count == 1 {
                *value = min;
            } else {
                *count -= 1;
                entries.insert(0, (min, 1));
            }
        }
        entries
    }
}
