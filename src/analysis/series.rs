//! A series of any length in constant memory.

pub const MAX_BUCKETS: u32 = 64;

/// A figure over a worker's steps, in constant memory.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Series {
    /// How many values there were.
    pub count: u64,
    /// The first that was written.
    pub first: f64,
    /// The last that was written.
    pub last: f64,
    /// Its iteration.
    pub last_iteration: i64,
    /// The least and the greatest of the finite values.
    pub range: Option<(f64, f64)>,
    /// The iteration of the greatest.
    pub peak_iteration: i64,
    /// That of the least.
    pub lowest_iteration: i64,
    /// The sum and count of equally long stretches. When there are too many, neighbours merge.
    buckets: Vec<(f64, u64)>,
    merges: u32,
}

impl Series {
    #[inline(always)]
    pub(super) fn push(&mut self, iteration: i64, value: f64) {
        self.push_within(iteration, value, MAX_BUCKETS);
    }

    /// `buckets` is even, and the same in each call.
    #[inline(always)]
    pub(super) fn push_within(&mut self, iteration: i64, value: f64, buckets: u32) {
        self.last = value;
        self.last_iteration = iteration;
        self.count += 1;
        match &mut self.range {
            _ if !value.is_finite() => {}
            Some((min, _)) if value < *min => {
                *min = value;
                self.lowest_iteration = iteration;
            }
            Some((_, max)) if value <= *max => {}
            range => {
                self.lowest_iteration = if range.is_none() { iteration } else { self.lowest_iteration };
                *range = Some((range.map_or(value, |(min, _)| min), value));
                self.peak_iteration = iteration;
            }
        }
        match self.buckets.last_mut() {
            Some((sum, count)) if *count >> self.merges == 0 => {
                *sum += value;
                *count += 1;
            }
            _ => self.begin_bucket(value, buckets as usize),
        }
    }

    #[cold]
    fn begin_bucket(&mut self, value: f64, most: usize) {
        if self.buckets.is_empty() {
            self.first = value;
        }
        if self.buckets.len() == most {
            self.buckets = merged(&self.buckets, most / 2);
            self.merges += 1;
        }
        self.buckets.push((value, 1));
    }

    /// Whether there were no values.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The means of at most `len` equally long stretches, up to 64, from first to last.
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
    let part = |index| {
        buckets.get(index * buckets.len() / len..(index + 1) * buckets.len() / len).unwrap_or_default()
    };
    (0..len)
        .map(|index| {
            part(index).iter().fold((0.0, 0), |total, bucket| (total.0 + bucket.0, total.1 + bucket.1))
        })
        .collect()
}

#[cfg(feature = "serde")]
impl serde::Serialize for Series {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;

        use crate::wire::__private::AsJson;

        let mut series = serializer.serialize_struct("Series", 7)?;
        series.serialize_field("count", &self.count)?;
        series.serialize_field("first", &AsJson(self.first))?;
        series.serialize_field("last", &AsJson(self.last))?;
        series.serialize_field("min", &self.range.map(|(min, _)| min))?;
        series.serialize_field("max", &self.range.map(|(_, max)| max))?;
        series.serialize_field("peak_iteration", &self.range.map(|_| self.peak_iteration))?;
        series.serialize_field("trend", &Vec::from_iter(self.means(usize::MAX).into_iter().map(AsJson)))?;
        series.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_becomes_the_means_of_equal_stretches() {
        let mut series = Series::default();
        (0..1024).for_each(|value| series.push(value.into(), f64::from(value)));
        assert_eq!(series.means(4), [127.5, 383.5, 639.5, 895.5]);
        assert_eq!((series.buckets.len(), series.range), (64, Some((0.0, 1023.0))));
    }
}
