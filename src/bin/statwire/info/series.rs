//! A series of any length in constant memory.

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

const MAX_BUCKETS: usize = 64;

/// The means of equally long stretches. When there are too many, neighbours merge.
#[derive(Default)]
pub struct Series {
    pub count: u64,
    pub first: f64,
    pub last: f64,
    /// Of the finite values.
    range: Option<(f64, f64)>,
    /// Each one's sum and count.
    buckets: Vec<(f64, u64)>,
    merges: u32,
}

impl Series {
    pub fn push(&mut self, value: f64) {
        if self.count == 0 {
            self.first = value;
        }
        (self.last, self.count) = (value, self.count + 1);
        if value.is_finite() {
            self.range =
                Some(self.range.map_or((value, value), |(min, max)| (min.min(value), max.max(value))));
        }
        if let Some((sum, count)) = self.buckets.last_mut().filter(|(_, count)| *count < 1 << self.merges) {
            (*sum, *count) = (*sum + value, *count + 1);
            return;
        }
        if self.buckets.len() == MAX_BUCKETS {
            self.buckets = merged(&self.buckets, MAX_BUCKETS / 2);
            self.merges += 1;
        }
        self.buckets.push((value, 1));
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// At most `len` means, from first to last.
    pub fn means(&self, len: usize) -> Vec<f64> {
        // Rounding would otherwise make a constant series wander, which a sparkline magnifies.
        let within_range = |mean: f64| match self.range {
            Some((min, max)) if mean.is_finite() => mean.clamp(min, max),
            _ => mean,
        };
        merged(&self.buckets, len).into_iter().map(|(sum, count)| within_range(sum / count as f64)).collect()
    }
}

fn merged(buckets: &[(f64, u64)], len: usize) -> Vec<(f64, u64)> {
    let len = len.min(buckets.len());
    let part = |index| &buckets[index * buckets.len() / len..(index + 1) * buckets.len() / len];
    (0..len)
        .map(|index| {
            part(index).iter().fold((0.0, 0), |total, bucket| (total.0 + bucket.0, total.1 + bucket.1))
        })
        .collect()
}

/// Spells NaN and the infinities as reports do.
struct Float(f64);

impl Serialize for Float {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        statwire::__private::float(&self.0, self.0, serializer)
    }
}

impl Serialize for Series {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut series = serializer.serialize_struct("Series", 6)?;
        series.serialize_field("count", &self.count)?;
        series.serialize_field("first", &Float(self.first))?;
        series.serialize_field("last", &Float(self.last))?;
        series.serialize_field("min", &self.range.map(|(min, _)| min))?;
        series.serialize_field("max", &self.range.map(|(_, max)| max))?;
        series
            .serialize_field("trend", &self.means(MAX_BUCKETS).into_iter().map(Float).collect::<Vec<_>>())?;
        series.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_becomes_the_means_of_equal_stretches() {
        let mut series = Series::default();
        (0..1024).for_each(|value| series.push(f64::from(value)));
        assert_eq!(series.means(4), [127.5, 383.5, 639.5, 895.5]);
        assert_eq!((series.buckets.len(), series.range), (MAX_BUCKETS, Some((0.0, 1023.0))));
    }
}
