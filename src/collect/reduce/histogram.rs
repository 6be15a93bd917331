//! The second pass: counting values in bins.
//!
//! The rule is Deeplearning4j's: `bin = trunc((x - min) / width)`, with every step rounded to the
//! block's type. Multiplying by a reciprocal instead would move values that lie on an edge.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::element::{Aligned, BLOCK, Block, Values};
use super::keys::{self, WIDEST, WINDOW};
use super::prefetch::Ahead;
use super::{Summary, safe_scale};

/// Adds the finite values, which `summary` describes, to `counts`.
pub(super) fn fill(level: Level, values: Values<'_>, summary: &Summary, counts: &mut [u64]) {
    let &Summary { count, min, max, .. } = summary;
    let bins = counts.len();
    let Some(first) = counts.first_mut() else { return };
    if count == 0 || min == max || bins == 1 {
        *first = count;
        return;
    }

    let single = Grid { min: min as f32, width: (max as f32 - min as f32) / bins as f32, bins: bins as f32 };
    let double = Grid { min, width: (max - min) / bins as f64, bins: bins as f64 };
    let is_finite = summary.nan | summary.infinite == 0;
    values.for_each_block(level, |block, ahead| match block {
        Block::Single(block) if single.width.is_normal() => {
            dispatch!(level, simd => count_block(simd, block, single, is_finite, counts, ahead));
        }
        Block::Double(block) if double.width.is_normal() => {
            dispatch!(level, simd => count_block(simd, block, double, is_finite, counts, ahead));
        }
        _ => count_scaled(block, min, max, counts),
    });
}

/// For a range whose bin width overflows or underflows in the block's own type.
#[cold]
fn count_scaled(block: Block<'_>, min: f64, max: f64, counts: &mut [u64]) {
    let scale = safe_scale(max.max(-min));
    let (min, max) = (min * scale, max * scale);
    let width = (max - min) / counts.len() as f64;
    block.for_each(|value| {
        let bin = (((value * scale - min) / width) as usize).min(counts.len() - 1);
        if let Some(count) = counts.get_mut(bin) {
            *count += u64::from(value.is_finite());
        }
    });
}

#[inline(always)]
fn count_block<S: Simd, T: Lane>(
    simd: S,
    block: &[T],
    grid: Grid<T>,
    is_finite: bool,
    counts: &mut [u64],
    ahead: &mut Ahead,
) {
    let (whole, tail) = block.split_at(block.len() - block.len() % WIDEST);
    // Keys cost a pass for each window, which wider vectors make cheaper.
    match counts.len() <= 2 * S::u8s::LEN {
        true if is_finite => count_by_keys::<S, T, true>(simd, whole, grid, counts, ahead),
        true => count_by_keys::<S, T, false>(simd, whole, grid, counts, ahead),
        false => count_by_indexing(simd, whole, grid, counts),
    }
    if !tail.is_empty() {
        let mut padded = [T::NAN; WIDEST];
        padded.iter_mut().zip(tail).for_each(|(place, &value)| *place = value);
        count_by_indexing(simd, &padded, grid, counts);
    }
}

/// If all values are `FINITE`, the last bin has what the others leave.
#[inline(always)]
fn count_by_keys<S: Simd, T: Lane, const FINITE: bool>(
    simd: S,
    values: &[T],
    grid: Grid<T>,
    counts: &mut [u64],
    ahead: &mut Ahead,
) {
    let mut buffer = Aligned([0; BLOCK]);
    let (packed, _) = buffer.0.split_at_mut(values.len());
    for (bytes, chunk) in packed.chunks_exact_mut(S::u8s::LEN).zip(values.chunks_exact(S::u8s::LEN)) {
        ahead.advance(simd, 3 * S::u8s::LEN);
        let (low, high) = chunk.split_at(S::u16s::LEN);
        short_bins::<S, T, FINITE>(simd, low, grid)
            .relaxed_narrow(short_bins::<S, T, FINITE>(simd, high, grid))
            .store_slice(bytes);
    }
    let (counted, last) = counts.split_at_mut(counts.len() - usize::from(FINITE));
    let mut left = values.len() as u64;
    for (first, counts) in (0_u8..).step_by(WINDOW).zip(counted.chunks_mut(WINDOW)) {
        for (sum, count) in counts.iter_mut().zip(keys::count(simd, packed, first, ahead)) {
            *sum += count;
            left -= count;
        }
    }
    last.iter_mut().for_each(|sum| *sum += left);
}

#[inline(always)]
fn short_bins<S: Simd, T: Lane, const FINITE: bool>(simd: S, chunk: &[T], grid: Grid<T>) -> S::u16s {
    let (low, high) = chunk.split_at(S::u32s::LEN);
    bins::<S, T, FINITE>(simd, low, grid).relaxed_narrow(bins::<S, T, FINITE>(simd, high, grid))
}

#[inline(always)]
fn count_by_indexing<S: Simd, T: Lane>(simd: S, values: &[T], grid: Grid<T>, counts: &mut [u64]) {
    for values in values.chunks_exact(WIDEST) {
        let mut indexes = [0; WIDEST];
        for (indexes, chunk) in indexes.chunks_exact_mut(S::u32s::LEN).zip(values.chunks_exact(S::u32s::LEN))
        {
            bins::<S, T, false>(simd, chunk, grid).store_slice(indexes);
        }
        for index in indexes {
            if let Some(count) = counts.get_mut(index as usize) {
                *count += 1;
            }
        }
    }
}

#[inline(always)]
fn bins<S: Simd, T: Lane, const FINITE: bool>(simd: S, chunk: &[T], grid: Grid<T>) -> S::u32s {
    // Only the signed conversion is a single instruction everywhere.
    T::positions(simd, chunk, grid, FINITE).to_int::<S::i32s>().cast_unsigned()
}

#[derive(Clone, Copy)]
struct Grid<T> {
    min: T,
    width: T,
    bins: T,
}

impl<T: Lane> Grid<T> {
    /// Bin numbers with a fraction. What is not finite gets the number after the last, which nothing counts.
    /// If all is finite, the greatest value may get that too.
    #[inline(always)]
    fn positions<S: Simd, V: SimdFloat<S, Element = T>>(self, simd: S, chunk: &[T], is_finite: bool) -> V {
        let values = V::from_slice(simd, chunk);
        let bins = V::splat(simd, self.bins);
        let positions = (values - self.min) / self.width;
        if is_finite {
            positions
        } else {
            values.is_finite().select(positions.min(bins - T::from(1_u8)), bins)
        }
    }
}

trait Lane: SimdFloatElement {
    const NAN: Self;

    /// The positions of as many values as a vector of `f32` holds.
    fn positions<S: Simd>(simd: S, chunk: &[Self], grid: Grid<Self>, is_finite: bool) -> S::f32s;
}

impl Lane for f32 {
    const NAN: Self = Self::NAN;

    #[inline(always)]
    fn positions<S: Simd>(simd: S, chunk: &[Self], grid: Grid<Self>, is_finite: bool) -> S::f32s {
        grid.positions(simd, chunk, is_finite)
    }
}

impl Lane for f64 {
    const NAN: Self = Self::NAN;

    #[inline(always)]
    fn positions<S: Simd>(simd: S, chunk: &[Self], grid: Grid<Self>, is_finite: bool) -> S::f32s {
        let (low, high) = chunk.split_at(S::f64s::LEN);
        let (low, high): (S::f64s, S::f64s) =
            (grid.positions(simd, low, is_finite), grid.positions(simd, high, is_finite));
        // Narrowing could round a fraction up into the next bin.
        low.trunc().narrow(high.trunc())
    }
}
