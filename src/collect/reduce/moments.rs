//! The first pass: counts, range and moments.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::element::{BLOCK, Block, Values};
use super::keys::WIDEST;
use super::prefetch::Ahead;
use super::tally::Tally;
use super::{Exponents, Summary, safe_scale};

/// Which standard deviation is wanted.
#[derive(Clone, Copy)]
pub(super) enum Divisor {
    Sample,
    Population,
}

/// Computes a summary without its distributions, and counts the exponents on the way.
pub(super) fn measure(
    level: Level,
    values: Values<'_>,
    divisor: Divisor,
    exponents: Option<&mut Exponents>,
) -> Summary {
    let mut tally = exponents.map(Tally::new);
    let mut sums = Sums::of(level, values, 1.0, tally.as_mut());
    if let Some(tally) = &mut tally {
        tally.finish(level, values, sums.zeros);
    }
    let Sums { count, zeros, nan, infinite, min, max, .. } = sums;
    let counts = Summary { count, zeros, nan, infinite, ..Summary::default() };
    if count == 0 {
        let none = f64::NAN;
        return Summary { mean: none, stdev: none, mean_magnitude: none, min: none, max: none, ..counts };
    }

    let peak = max.max(-min);
    let scale = safe_scale(peak);
    if scale != 1.0 {
        sums = Sums::of(level, values, scale, None);
    }

    let n = count as f64;
    let mean = sums.centre + sums.deviations / n;
    let spread = (sums.squares - sums.deviations * sums.deviations / n).max(0.0);
    let divisor = match divisor {
        Divisor::Sample => (n - 1.0).max(1.0),
        Divisor::Population => n,
    };
    Summary {
        // Rounding must not carry a mean out of the range, least of all to infinity.
        mean: (mean / scale).max(min).min(max),
        mean_magnitude: (sums.magnitudes / n / scale).min(peak),
        stdev: (spread / divisor).sqrt() / scale,
        l2_norm: (spread + n * mean * mean).sqrt() / scale,
        min,
        max,
        ..counts
    }
}

/// Sums of deviations from a centre, since plain sums of squares cancel when the mean is large.
///
/// The centre starts as the first finite value and moves to the mean after each block. So an outlier
/// as the centre magnifies rounding errors by at most the length of a block, not of the tensor.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// A power of two that multiplies the values, except in `min` and `max`.
    scale: f64,
    count: u64,
    zeros: u64,
    nan: u64,
    infinite: u64,
    centre: f64,
    deviations: f64,
    squares: f64,
    magnitudes: f64,
    min: f64,
    max: f64,
}

impl Sums {
    fn of(level: Level, values: Values<'_>, scale: f64, mut tally: Option<&mut Tally<'_>>) -> Self {
        let mut sums = Self { scale, min: f64::INFINITY, max: f64::NEG_INFINITY, ..Self::default() };
        values.for_each_block(level, |block, ahead| {
            match (block, &mut tally) {
                (Block::Single(block), Some(tally)) => {
                    dispatch!(level, simd => sums.add_and_tally(simd, block, ahead, tally));
                }
                (Block::Single(block), None) => {
                    _ = dispatch!(level, simd => sums.add_block(simd, block, ahead, |_| {}))
                }
                (Block::Double(block), _) => {
                    _ = dispatch!(level, simd => sums.add_block(simd, block, ahead, |_| {}))
                }
            }
            sums.recentre();
            tally.iter_mut().for_each(|tally| tally.end_block(block));
        });
        sums
    }

    #[inline(always)]
    fn add(&mut self, value: f64) {
        if !value.is_finite() {
            self.nan += u64::from(value.is_nan());
            self.infinite += u64::from(value.is_infinite());
            return;
        }
        self.zeros += u64::from(value == 0.0);
        self.min = self.min.min(value);
        self.max = self.max.max(value);
        let value = value * self.scale;
        if self.count == 0 {
            self.centre = value;
        }
        let deviation = value - self.centre;
        self.count += 1;
        self.deviations += deviation;
        self.squares += deviation * deviation;
        self.magnitudes += value.abs();
    }

    fn add_each<T: Lane>(&mut self, values: &[T]) {
        values.iter().for_each(|&value| self.add(value.into()));
    }

    /// Only the widest vectors count exponents faster than the integer units, which run beside the sums.
    #[inline(always)]
    fn add_and_tally<S: Simd>(&mut self, simd: S, block: &[f32], ahead: &mut Ahead, tally: &mut Tally<'_>) {
        if S::u8s::LEN < WIDEST || block.len() < BLOCK / 4 || !tally.suits_keys() {
            self.add_block(
                simd,
                block,
                ahead,
                #[inline(always)]
                |part| tally.add(part),
            );
        } else if let Some(peak) = self.add_block(simd, block, ahead, |_| {}) {
            tally.add_by_keys(simd, block, peak as f32, ahead);
        } else {
            tally.add(block);
        }
    }

    /// `also` gets all the values, a few at a time. It gives the greatest magnitude in the whole vectors, if they are
    /// all finite.
    #[inline(always)]
    fn add_block<S: Simd, T: Lane>(
        &mut self,
        simd: S,
        block: &[T],
        ahead: &mut Ahead,
        mut also: impl FnMut(&[T]),
    ) -> Option<f64> {
        if let (0, Some(&first)) = (self.count, block.first()) {
            self.centre = first.into() * self.scale;
        }
        let (scale, centre) = (S::f64s::splat(simd, self.scale), S::f64s::splat(simd, self.centre));
        let (mut low, mut high) = (Lanes::new(simd), Lanes::new(simd));
        let mut min = T::Native::<S>::splat(simd, T::INFINITY);
        let mut max = -min;
        let [zero, one] = [0_u8, 1].map(|number| T::Native::<S>::splat(simd, number.into()));
        let mut zeros = zero;
        let chunks = block.chunks_exact(S::f32s::LEN);
        let tail = chunks.remainder();
        also(tail);
        // Loading the values again is faster than taking them out of the vectors, as the compiler otherwise would.
        for (chunk, again) in chunks.zip(std::hint::black_box(block).chunks_exact(S::f32s::LEN)) {
            also(again);
            ahead.advance(simd, size_of_val(chunk) / 2);
            let values = T::load(simd, chunk);
            low.add(values.0, scale, centre);
            high.add(values.1, scale, centre);
            for native in chunk.chunks_exact(T::Native::<S>::LEN) {
                let native = T::Native::<S>::from_slice(simd, native);
                min = min.min(native);
                max = max.max(native);
                zeros = native.simd_eq(zero).select(zeros + one, zeros);
            }
        }

        // Any NaN or infinity shows in this sum, which spares the loop a test of each value.
        let magnitudes = (low.magnitudes + high.magnitudes).reduce_sum();
        if !magnitudes.is_finite() {
            self.add_each(block);
            return None;
        }
        self.count += (block.len() - tail.len()) as u64;
        self.deviations += (low.deviations + high.deviations).reduce_sum();
        self.squares += (low.squares + high.squares).reduce_sum();
        self.magnitudes += magnitudes;
        self.zeros += Into::<f64>::into(zeros.reduce_sum()) as u64;
        let min: f64 = min.reduce_min().into();
        let max: f64 = max.reduce_max().into();
        self.min = self.min.min(min);
        self.max = self.max.max(max);
        self.add_each(tail);
        Some(max.max(-min))
    }

    fn recentre(&mut self) {
        if self.count == 0 {
            return;
        }
        let n = self.count as f64;
        let mean = self.centre + self.deviations / n;
        // The step really taken, after the rounding of `mean`.
        let step = mean - self.centre;
        self.squares -= step * (2.0 * self.deviations - n * step);
        self.deviations -= n * step;
        self.centre = mean;
    }
}

/// The sums of one block, lane by lane. Sums in `f32` would miss a relative error of 1e-6.
struct Lanes<S: Simd> {
    deviations: S::f64s,
    squares: S::f64s,
    magnitudes: S::f64s,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = S::f64s::splat(simd, 0.0);
        Self { deviations: zero, squares: zero, magnitudes: zero }
    }

    /// Scaling is faster even when `scale` is 1: two additions become fused multiply-adds, which run on
    /// execution units that would otherwise be idle.
    #[inline(always)]
    fn add(&mut self, values: S::f64s, scale: S::f64s, centre: S::f64s) {
        let deviations = values.mul_sub(scale, centre);
        self.deviations += deviations;
        self.squares = deviations.mul_add(deviations, self.squares);
        self.magnitudes = values.abs().mul_add(scale, self.magnitudes);
    }
}

trait Lane: SimdFloatElement + Into<f64> {
    const INFINITY: Self;

    /// Loads as many values as a vector of `f32` holds.
    fn load<S: Simd>(simd: S, chunk: &[Self]) -> (S::f64s, S::f64s);
}

impl Lane for f32 {
    const INFINITY: Self = Self::INFINITY;

    #[inline(always)]
    fn load<S: Simd>(simd: S, chunk: &[Self]) -> (S::f64s, S::f64s) {
        S::f32s::from_slice(simd, chunk).widen()
    }
}

impl Lane for f64 {
    const INFINITY: Self = Self::INFINITY;

    #[inline(always)]
    fn load<S: Simd>(simd: S, chunk: &[Self]) -> (S::f64s, S::f64s) {
        let (low, high) = chunk.split_at(S::f64s::LEN);
        (S::f64s::from_slice(simd, low), S::f64s::from_slice(simd, high))
    }
}
