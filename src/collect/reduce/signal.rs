//! The fuller statistics that a layer monitor keeps of a tensor.

use fearless_simd::Level;

use super::element::{Element, Values};
use super::moments::{self, Divisor};
use super::select::select;
use crate::report::Signal;

/// Magnitudes below this count as zeros.
const ZERO: f64 = 1e-20;

/// The statistics of all the parts together. The name and the tensor are left at their defaults.
pub(in crate::collect) fn describe<T: Element>(parts: &[&[T]]) -> Signal {
    describe_values(T::values(parts))
}

fn describe_values(values: Values<'_>) -> Signal {
    let summary = moments::measure(Level::new(), values, Divisor::Population, None);
    let count = summary.count;
    let counts = Signal { count, non_finite: summary.nan + summary.infinite, ..Signal::default() };
    if count == 0 {
        return counts;
    }

    let (mut non_zeros, mut negative, mut exponents) = (0, 0, 0.0);
    values.for_each_block(Level::new(), |block, _| {
        block.for_each(|value| {
            if (ZERO..f64::INFINITY).contains(&value.abs()) {
                non_zeros += 1;
                negative += u64::from(value < 0.0);
                exponents += value.abs().log10();
            }
        });
    });
    let [p50, p75, p90] = select(values, [50, 75, 90].map(|percent| count * percent / 100)).map(Some);
    Signal {
        zeros: count - non_zeros,
        negative,
        positive: non_zeros - negative,
        min: Some(summary.min),
        max: Some(summary.max),
        mean: Some(summary.mean),
        stdev: Some(summary.stdev),
        mean_exponent: (non_zeros > 0).then(|| exponents / non_zeros as f64),
        p50,
        p75,
        p90,
        ..counts
    }
}
