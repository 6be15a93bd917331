//! The figures of a tensor that an update implies, for writers that send no details.

use std::hash::BuildHasher;

use foldhash::HashMap;

use crate::MessageView;
use crate::report::StatsView;

#[derive(Clone, Copy, Default)]
pub struct Derived {
    pub count: Option<u64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub l2_norm: Option<f64>,
}

impl Derived {
    /// The count comes from the histogram. DL4J's figures mean nothing once a value is not finite.
    pub fn of(stats: &StatsView<'_>) -> Self {
        let is_sound = stats.summaries().into_iter().flatten().all(f64::is_finite);
        let Some(histogram) =
            stats.histogram.filter(|it| is_sound && it.min.is_finite() && it.max.is_finite())
        else {
            return Self::default();
        };
        let count: u64 = histogram.counts.iter().map(u64::from).sum();
        if count == 0 {
            return Self::default();
        }
        let norm = |(mean, stdev): (f64, f64)| {
            hypot(stdev * ((count - 1) as f64).sqrt(), mean * (count as f64).sqrt())
        };
        Self {
            count: Some(count),
            min: Some(histogram.min),
            max: Some(histogram.max),
            l2_norm: stats.mean.zip(stats.stdev).map(norm),
        }
    }
}

/// The standard one is slow, and needed only where the squares leave the range.
pub fn hypot(a: f64, b: f64) -> f64 {
    Some(a * a + b * b).filter(|sum| sum.is_normal()).map_or_else(|| a.hypot(b), f64::sqrt)
}

/// Knows which updates came after details of their own.
#[derive(Debug, Default)]
pub struct Detailed(HashMap<u64, i64>);

impl Detailed {
    /// Takes every message. For an update, says whether its figures have to be derived.
    pub fn lacks_details(&mut self, message: &MessageView<'_>) -> bool {
        let worker = |map: &HashMap<u64, i64>| {
            map.hasher().hash_one((message.origin().session_id, message.origin().worker_id))
        };
        match message {
            MessageView::TensorDetails(details) => {
                self.0.insert(worker(&self.0), details.iteration()).is_none()
            }
            MessageView::Update(report) => {
                self.0.is_empty() || self.0.remove(&worker(&self.0)) != Some(report.iteration().into())
            }
            _ => false,
        }
    }
}
