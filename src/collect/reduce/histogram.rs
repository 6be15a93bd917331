//! The second pass: counting values in bins.
//!
//! The rule is Deeplearning4j's: `bin = trunc((x - min) / width)`, with every step rounded to the
//! block's type. Multiplying by a reciprocal instead would move values that lie on an edge.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::element::{Aligned, BLOCK, Block, Values};
use super::{Summary, safe_scale};

/// The number of bytes in the widest SIMD vector.
const WIDEST: usize = 64;

/// How many bins are counted in one pass over the packed bin numbers.
const GROUP: usize = 4;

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
    values.for_each_block(level, |block| match block {
        Block::Single(block) if single.width.is_normal() => {
            dispatch!(level, simd => count_block(simd, block, single, counts));
        }
        Block::Double(block) if double.width.is_normal() => {
            dispatch!(level, simd => count_block(simd, block, double, counts));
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
fn count_block<S: Simd, T: Lane>(simd: S, block: &[T], grid: Grid<T>, counts: &mut [u64]) {
    let (whole, tail) = block.split_at(block.len() - block.len() % WIDEST);
    count_vectors(simd, whole, grid, counts);
    if !tail.is_empty() {
        let mut padded = [T::NAN; WIDEST];
        padded.iter_mut().zip(tail).for_each(|(place, &value)| *place = value);
        count_vectors(simd, &padded, grid, counts);
    }
}

#[inline(always)]
fn count_vectors<S: Simd, T: Lane>(simd: S, values: &[T], grid: Grid<T>, counts: &mut [u64]) {
    // Summing costs a pass per bin, which wider vectors make cheaper.
    if counts.len() <= S::u8s::LEN + 16 {
        count_by_summing(simd, values, grid, counts);
    } else {
        count_by_indexing(simd, values, grid, counts);
    }
}

#[inline(always)]
fn count_by_summing<S: Simd, T: Lane>(simd: S, values: &[T], grid: Grid<T>, counts: &mut [u64]) {
    let mut buffer = Aligned([0; BLOCK]);
    let (packed, _) = buffer.0.split_at_mut(values.len());
    for (bytes, chunk) in packed.chunks_exact_mut(S::u8s::LEN).zip(values.chunks_exact(S::u8s::LEN)) {
        let (low, high) = chunk.split_at(S::u16s::LEN);
        short_bins(simd, low, grid).relaxed_narrow(short_bins(simd, high, grid)).store_slice(bytes);
    }
    count_bytes(simd, packed, counts);
}

/// Adds to `counts[i]` the number of bytes in `packed` that equal `i`. `packed` holds at most one block, in
/// whole vectors.
///
/// It sums the bytes capped at 1, at 2, and so on. Each sum exceeds the one before by the number of
/// bytes that reach its cap, and takes just two instructions a vector.
#[inline(always)]
fn count_bytes<S: Simd>(simd: S, packed: &[u8], counts: &mut [u64]) {
    // The sums wrap, but each lane's difference must fit its byte. The narrowest vector has 16 lanes.
    const { assert!(BLOCK / 16 <= u8::MAX as usize) };

    let mut previous = S::u8s::splat(simd, 0);
    let mut remaining = packed.len() as u64;
    for (first, counts) in (0_u8..).step_by(GROUP).zip(counts.chunks_mut(GROUP)) {
        let mut sums = [S::u8s::splat(simd, 0); GROUP];
        for bytes in packed.chunks_exact(S::u8s::LEN) {
            let bytes = S::u8s::from_slice(simd, bytes);
            for (offset, sums) in sums.iter_mut().enumerate() {
                *sums += bytes.min(first + offset as u8 + 1);
            }
        }
        for (count, sums) in counts.iter_mut().zip(sums) {
            let beyond = u64::from((sums - previous).pairwise_widening_add().reduce_sum());
            *count += remaining - beyond;
            previous = sums;
            remaining = beyond;
        }
    }
}

#[inline(always)]
fn short_bins<S: Simd, T: Lane>(simd: S, chunk: &[T], grid: Grid<T>) -> S::u16s {
    let (low, high) = chunk.split_at(S::u32s::LEN);
    bins(simd, low, grid).relaxed_narrow(bins(simd, high, grid))
}

#[inline(always)]
fn count_by_indexing<S: Simd, T: Lane>(simd: S, values: &[T], grid: Grid<T>, counts: &mut [u64]) {
    let mut buffer = [0; BLOCK];
    let (indexes, _) = buffer.split_at_mut(values.len());
    for (indexes, chunk) in indexes.chunks_exact_mut(S::u32s::LEN).zip(values.chunks_exact(S::u32s::LEN)) {
        bins(simd, chunk, grid).store_slice(indexes);
    }
    for &index in &*indexes {
        if let Some(count) = counts.get_mut(index as usize) {
            *count += 1;
        }
    }
}

#[inline(always)]
fn bins<S: Simd, T: Lane>(simd: S, chunk: &[T], grid: Grid<T>) -> S::u32s {
    // Only the signed conversion is a single instruction everywhere.
    T::positions(simd, chunk, grid).to_int::<S::i32s>().cast_unsigned()
}

#[derive(Clone, Copy)]
struct Grid<T> {
    min: T,
    width: T,
    bins: T,
}

impl<T: Lane> Grid<T> {
    /// Bin numbers with a fraction. What is not finite gets the number after the last, which nothing counts.
    #[inline(always)]
    fn positions<S: Simd, V: SimdFloat<S, Element = T>>(self, simd: S, chunk: &[T]) -> V {
        let values = V::from_slice(simd, chunk);
        let bins = V::splat(simd, self.bins);
        let positions = ((values - self.min) / self.width).min(bins - T::from(1_u8));
        values.is_finite().select(positions, bins)
    }
}

trait Lane: SimdFloatElement {
    const NAN: Self;

    /// The positions of as many values as a vector of `f32` holds.
    fn positions<S: Simd>(simd: S, chunk: &[Self], grid: Grid<Self>) -> S::f32s;
}

impl Lane for f32 {
    const NAN: Self = Self::NAN;

    #[inline(always)]
    fn positions<S: Simd>(simd: S, chunk: &[Self], grid: Grid<Self>) -> S::f32s {
        grid.positions(simd, chunk)
    }
}

impl Lane for f64 {
    const NAN: Self = Self::NAN;

    #[inline(always)]
    fn positions<S: Simd>(simd: S, chunk: &[Self], grid: Grid<Self>) -> S::f32s {
        let (low, high) = chunk.split_at(S::f64s::LEN);
        let (low, high): (S::f64s, S::f64s) = (grid.positions(simd, low), grid.positions(simd, high));
        // Narrowing could round a fraction up into the next bin.
        low.trunc().narrow(high.trunc())
    }
}
