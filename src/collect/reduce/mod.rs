//! Reducing a tensor to its statistics: one pass for the moments and the exponents, and one for
//! the histogram.

mod element;
mod exponents;
mod histogram;
mod keys;
mod merge;
mod moments;
mod parallel;
mod prefetch;
mod select;
mod signal;
mod tally;
#[cfg(test)]
mod tests;

use fearless_simd::Level;

pub use element::Element;
use element::Values;
pub use exponents::Exponents;
pub use parallel::{AnyTensor, summarize_all};
pub(super) use signal::describe;

/// The statistics of a tensor. NaN and infinite values are counted apart and left out of the rest.
///
/// Without finite values, `mean`, `stdev`, `mean_magnitude`, `min` and `max` are NaN, and `l2_norm`
/// and the bins are 0. Otherwise a figure is infinite only if its true value reaches [`f64::MAX`].
/// The default value is all zeros: a blank for [`summarize_from`](Self::summarize_from), or to
/// fill in.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of finite values.
    pub count: u64,
    /// The mean of the finite values.
    pub mean: f64,
    /// The sample standard deviation, with divisor `count - 1`. It is 0 for a single value.
    pub stdev: f64,
    /// The mean of the absolute values.
    pub mean_magnitude: f64,
    /// The least finite value.
    pub min: f64,
    /// The greatest finite value.
    pub max: f64,
    /// The square root of the sum of the squared values.
    pub l2_norm: f64,
    /// The number of values that are exactly zero.
    pub zeros: u64,
    /// The number of NaN values.
    pub nan: u64,
    /// The number of infinite values, of either sign.
    pub infinite: u64,
    /// Counts in bins of equal width from `min` to `max`, which always sum to `count`.
    ///
    /// A value on an edge goes in the upper bin, `max` in the last, and a constant tensor in the first.
    pub histogram: Vec<u64>,
    /// Exact counts of the non-zero values by sign and binary exponent, if [`Reduction::with_exponents`]
    /// asked for them.
    pub exponents: Exponents,
}

/// Which distributions a [`Summary`] gets. By default it gets none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Reduction {
    bins: usize,
    exponents: bool,
}

impl Reduction {
    /// A histogram of that many equally wide bins, at most [`Summary::MAX_BINS`].
    pub fn with_bins(self, bins: usize) -> Self {
        Self { bins: bins.min(Summary::MAX_BINS), ..self }
    }

    /// Whether to count the values by sign and binary exponent.
    pub fn with_exponents(self, on: bool) -> Self {
        Self { exponents: on, ..self }
    }

    /// Whether it counts by exponent.
    pub fn has_exponents(self) -> bool {
        self.exponents
    }

    /// The number of bins.
    pub fn bins(self) -> usize {
        self.bins
    }
}

/// Reduces a tensor, with the widest SIMD instructions that the processor has.
///
/// With 0 `bins` there is no histogram, and the values are read once rather than twice. More than
/// [`Summary::MAX_BINS`] stands for that many.
///
/// ```
/// let summary = statwire::collect::summarize(&[0.0f32, 1.0, 2.0, 3.0, 4.0, f32::NAN], 4);
/// assert_eq!((summary.count, summary.nan, summary.mean), (5, 1, 2.0));
/// assert_eq!(summary.histogram, [1, 1, 1, 2]);
/// ```
#[must_use]
pub fn summarize<T: Element>(values: &[T], bins: usize) -> Summary {
    let mut summary = Summary::default();
    summary.summarize_from(values, bins);
    summary
}

impl Summary {
    /// The most bins that a histogram has.
    pub const MAX_BINS: usize = 1 << 20;

    /// Overwrites this summary with what [`summarize`] would give. It allocates only for more bins
    /// than it has held before.
    ///
    /// ```
    /// use statwire::collect::{Summary, bf16};
    ///
    /// let mut summary = Summary::default();
    /// summary.summarize_from(&[3.0, -4.0].map(bf16::from_f32), 0);
    /// assert_eq!((summary.l2_norm, summary.mean_magnitude), (5.0, 3.5));
    /// ```
    pub fn summarize_from<T: Element>(&mut self, values: &[T], bins: usize) {
        self.summarize_with(values, Reduction::default().with_bins(bins));
    }

    /// Like [`summarize_from`](Self::summarize_from), with a choice of distributions.
    pub fn summarize_with<T: Element>(&mut self, values: &[T], reduction: Reduction) {
        self.reduce(Level::new(), T::values(&[values]), reduction);
    }

    /// Not generic, so that the kernels are compiled once, with this crate's optimisation level.
    fn reduce(&mut self, level: Level, values: Values<'_>, reduction: Reduction) {
        let (mut histogram, mut exponents) =
            (std::mem::take(&mut self.histogram), std::mem::take(&mut self.exponents));
        histogram.clear();
        histogram.resize(reduction.bins, 0);
        exponents.clear();
        let wanted = reduction.exponents.then_some(&mut exponents);
        let summary = moments::measure(level, values, moments::Divisor::Sample, wanted);
        histogram::fill(level, values, &summary, &mut histogram);
        *self = Self { histogram, exponents, ..summary };
    }
}

/// A power of two to scale magnitudes up to `peak` by, so that their squares neither overflow nor underflow.
fn safe_scale(peak: f64) -> f64 {
    const fn two_to_the(power: i64) -> f64 {
        f64::from_bits(((1023 + power) as u64) << 52)
    }
    if peak > 1e100 {
        two_to_the(-600)
    } else if peak > 0.0 && peak < 1e-100 {
        two_to_the(600)
    } else {
        1.0
    }
}
