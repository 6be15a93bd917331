//! Counting a tensor's values by sign and exponent.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::Exponents;
use super::element::{Aligned, BLOCK, Block, Values};
use super::keys::{self, WIDEST, WINDOW};
use super::prefetch::Ahead;

/// Neighbours are counted in different tables, so that equal ones do not wait for each other.
const TABLES: usize = 4;
/// The sign and the biased exponent of an `f32` index a table.
const KEYS: usize = 512;
/// The key of zeros and subnormal values, and the greatest distance from the top exponent that a key tells.
const TINY: u8 = u8::MAX;
const FAR: u8 = 120;
/// Once fewer than one value in so many are left, they are counted one by one.
const RARE: u64 = 160;
/// More passes over the keys take longer than counting one by one.
const MOST_WINDOWS: usize = 6;

/// Counts `f32` values by their top bits.
pub(super) struct Tally<'a> {
    exponents: &'a mut Exponents,
    /// The padding keeps equal counters from lying a page apart.
    tables: [[u32; KEYS + 16]; TABLES],
    len: usize,
    /// Zeros and subnormal values, which share a counter.
    tiny: u64,
    /// So many blocks are counted without keys, since an earlier one was spread too widely for those to pay.
    wide_blocks: u32,
}

impl<'a> Tally<'a> {
    pub fn new(exponents: &'a mut Exponents) -> Self {
        Self { exponents, tables: [[0; KEYS + 16]; TABLES], len: 0, tiny: 0, wide_blocks: 0 }
    }

    #[inline(always)]
    pub fn add(&mut self, values: &[f32]) {
        for group in values.chunks(TABLES) {
            for (table, value) in self.tables.iter_mut().zip(group) {
                if let Some(count) = table.get_mut((value.to_bits() >> 23) as usize) {
                    *count = count.wrapping_add(1);
                }
            }
        }
    }

    pub fn suits_keys(&self) -> bool {
        self.wide_blocks == 0
    }

    /// Nearly all values lie a few exponents below the top one. So a key is twice that distance, plus the sign.
    #[inline(always)]
    pub fn add_by_keys<S: Simd>(&mut self, simd: S, block: &[f32], peak: f32, ahead: &mut Ahead) {
        let (values, tail) = block.split_at(block.len() - block.len() % WIDEST);
        self.add(tail);
        let top = (peak.abs().to_bits() >> 23) as u8;
        let mut buffer = Aligned([0; BLOCK]);
        let (packed, _) = buffer.0.split_at_mut(values.len());
        let mut tiny = 0;
        for (bytes, chunk) in packed.chunks_exact_mut(S::u8s::LEN).zip(values.chunks_exact(S::u8s::LEN)) {
            ahead.advance(simd, S::u8s::LEN);
            let (front, back) = chunk.split_at(S::u16s::LEN);
            let (front, back) = (top_bits(simd, front), top_bits(simd, back));
            let biased: S::u8s = (front & 0xFF).relaxed_narrow(back & 0xFF);
            let sign: S::u8s = (front >> 8).relaxed_narrow(back >> 8);
            let distance = (S::u8s::splat(simd, top) - biased).min(FAR);
            let is_tiny = biased.simd_eq(0);
            tiny += u64::from(is_tiny.to_bitmask().count_ones());
            is_tiny.select(S::u8s::splat(simd, TINY), distance + distance + sign).store_slice(bytes);
        }
        self.add_count(0, tiny);
        let (mut left, mut first) = (values.len() as u64 - tiny, 0);
        while left * RARE > values.len() as u64 && first < 2 * FAR {
            for (key, count) in (usize::from(first)..).zip(keys::count(simd, packed, first, ahead)) {
                self.add_count(key % 2 * KEYS / 2 + usize::from(top).saturating_sub(key / 2), count);
                left -= count;
            }
            first += WINDOW as u8;
        }
        self.wide_blocks = if usize::from(first) > MOST_WINDOWS * WINDOW { 64 } else { 0 };
        for (bytes, chunk) in packed.chunks_exact(S::u8s::LEN).zip(values.chunks_exact(S::u8s::LEN)) {
            // The sum wraps for the tiny ones.
            let mut rare = (S::u8s::from_slice(simd, bytes) + 1).simd_gt(first).to_bitmask();
            while let Some(value) = chunk.get(rare.trailing_zeros() as usize) {
                self.add_count((value.to_bits() >> 23) as usize, 1);
                rare &= rare - 1;
            }
        }
    }

    #[inline(always)]
    fn add_count(&mut self, index: usize, count: u64) {
        if let Some(sum) = self.tables[0].get_mut(index) {
            *sum = sum.wrapping_add(count as u32);
        }
    }

    /// Follows each block. One of `f32` has been [added](Self::add).
    pub fn end_block(&mut self, block: Block<'_>) {
        self.wide_blocks = self.wide_blocks.saturating_sub(1);
        match block {
            Block::Single(values) => self.len += values.len(),
            Block::Double(values) => values.iter().for_each(|&value| self.exponents.count_one(value)),
        }
        if self.len > 1 << 30 {
            self.pass_on();
            (self.tables, self.len) = ([[0; KEYS + 16]; TABLES], 0);
        }
    }

    pub fn finish(&mut self, level: Level, values: Values<'_>, zeros: u64) {
        if self.len > 0 {
            self.pass_on();
        }
        if self.tiny > zeros {
            let is_subnormal = |value: f64| value.abs() < f32::MIN_POSITIVE.into();
            let mut count = |value| {
                Some(value).filter(|&it| is_subnormal(it)).map_or((), |it| self.exponents.count_one(it))
            };
            values.for_each_block(level, |block, _| block.for_each(&mut count));
        }
    }

    fn pass_on(&mut self) {
        const STRIDE: usize = 16;

        let mut sums = [0_u32; KEYS];
        for table in &self.tables {
            sums.iter_mut().zip(table).for_each(|(sum, count)| *sum = sum.wrapping_add(*count));
        }
        let (plus, minus) = sums.split_at(KEYS / 2);
        let stretches = plus.chunks_exact(STRIDE).zip(minus.chunks_exact(STRIDE)).zip((0..).step_by(STRIDE));
        for ((plus, minus), first) in stretches {
            let counts = plus.iter().zip(minus);
            if counts.clone().fold(0, |any, (plus, minus)| any | plus | minus) == 0 {
                continue;
            }
            for ((&plus, &minus), biased) in counts.zip(first..) {
                match biased {
                    0 => self.tiny += u64::from(plus) + u64::from(minus),
                    255 => {}
                    _ => self.exponents.add(biased - 127, plus.into(), minus.into()),
                }
            }
        }
    }
}

/// The sign and the biased exponent of two vectors of values.
#[inline(always)]
fn top_bits<S: Simd>(simd: S, values: &[f32]) -> S::u16s {
    let (front, back) = values.split_at(S::f32s::LEN);
    let front = S::f32s::from_slice(simd, front).bitcast::<S::u32s>();
    (front >> 23).relaxed_narrow(S::f32s::from_slice(simd, back).bitcast::<S::u32s>() >> 23)
}
