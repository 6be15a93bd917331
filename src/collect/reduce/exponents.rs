//! Exact counts of values by sign and binary exponent.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::element::{Aligned, BLOCK, Block};
use super::histogram::{WIDEST, count_bytes};

/// The number of exponents that an `f32` can have. Reserving them at once keeps a reused summary from
/// allocating.
const USUAL_LEN: usize = 277;
/// How many of a block's greatest exponents are counted with SIMD. Each lower exponent typically holds half
/// as many values, so the rest are few and are counted one by one.
const TOP: u16 = 12;
/// The `depth` of a value below the `TOP` exponents. Zeros and non-finite values get `RARE + 1`.
const RARE: u8 = 2 * TOP as u8;

/// How many values of each sign have each binary exponent, `floor(log2(|x|))`.
///
/// Unlike equally wide bins, these resolve values of any size, and add up exactly across shards.
///
/// ```
/// use statwire::collect::{Reduction, Summary};
///
/// let mut summary = Summary::default();
/// summary.summarize_with(&[0.0f32, 0.75, -1.0, 1.5], Reduction::default().with_exponents(true));
/// assert!(summary.exponents.iter().eq([(-1, 1, 0), (0, 1, 1)]));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exponents {
    first: i16,
    /// The positive and negative counts for each exponent from `first` on. Neither end is all zeros.
    counts: Vec<[u64; 2]>,
}

impl Exponents {
    /// Each exponent from the least to the greatest, with its counts of positive and negative values.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (i16, u64, u64)> + Clone + '_ {
        let first = self.first;
        self.counts.iter().enumerate().map(move |(index, &[plus, minus])| (first + index as i16, plus, minus))
    }

    /// Adds counts that were made elsewhere. An exponent beyond those of `f64` counts as the nearest.
    pub fn add(&mut self, exponent: i16, positive: u64, negative: u64) {
        if positive == 0 && negative == 0 {
            return;
        }
        let exponent = exponent.clamp(-1074, 1023);
        if self.counts.is_empty() {
            self.counts.reserve(USUAL_LEN);
            self.first = exponent;
        } else if exponent < self.first {
            let more = (self.first - exponent) as usize;
            self.counts.resize(self.counts.len() + more, [0; 2]);
            self.counts.rotate_right(more);
            self.first = exponent;
        }
        let index = (exponent - self.first) as usize;
        if index >= self.counts.len() {
            self.counts.resize(index + 1, [0; 2]);
        }
        if let Some([plus, minus]) = self.counts.get_mut(index) {
            (*plus, *minus) = (plus.saturating_add(positive), minus.saturating_add(negative));
        }
    }

    /// How many values have an exponent in `range`.
    pub(super) fn count_in(&self, range: impl std::ops::RangeBounds<i16>) -> u64 {
        let within = self.iter().filter(|(exponent, ..)| range.contains(exponent));
        within.fold(0, |sum: u64, (_, plus, minus)| sum.saturating_add(plus).saturating_add(minus))
    }

    pub(super) fn clear(&mut self) {
        self.counts.clear();
        self.first = 0;
    }

    pub(super) fn count(&mut self, level: Level, block: Block<'_>) {
        match block {
            Block::Single(values) => {
                let (whole, tail) = values.split_at(values.len() - values.len() % WIDEST);
                if !whole.is_empty() {
                    dispatch!(level, simd => self.count_vectors(simd, whole));
                }
                tail.iter().for_each(|&value| self.count_one(value.into()));
            }
            Block::Double(values) => values.iter().for_each(|&value| self.count_one(value)),
        }
    }

    #[inline]
    fn count_one(&mut self, value: f64) {
        let magnitude = value.abs().to_bits();
        let exponent = match (magnitude >> 52) as i16 {
            0x7FF => return,
            0 => match magnitude.checked_ilog2() {
                Some(bit) => bit as i16 - 1074,
                None => return,
            },
            biased => biased - 1023,
        };
        let is_negative = value.is_sign_negative();
        match self.counts.get_mut((exponent - self.first) as usize) {
            Some([plus, minus]) => *if is_negative { minus } else { plus } += 1,
            None => self.add(exponent, (!is_negative).into(), is_negative.into()),
        }
    }

    #[inline(always)]
    fn count_vectors<S: Simd>(&mut self, simd: S, values: &[f32]) {
        let (mut keys, mut greatest) = (Aligned([0_u16; BLOCK]), S::u16s::splat(simd, 0));
        let (keys, _) = keys.0.split_at_mut(values.len());
        for (keys, chunk) in keys.chunks_exact_mut(S::u16s::LEN).zip(values.chunks_exact(S::u16s::LEN)) {
            let (low, high) = chunk.split_at(S::u32s::LEN);
            let key = key(simd, low).relaxed_narrow(key(simd, high));
            let key = key.simd_lt(512).select(key, S::u16s::splat(simd, 0));
            greatest = greatest.max(key);
            key.store_slice(keys);
        }
        // Subnormal values share a key, so they are never among the top.
        let top = (greatest.reduce_max() | 1).max(2 * TOP + 3);

        let mut packed = Aligned([0; BLOCK]);
        let (packed, _) = packed.0.split_at_mut(values.len());
        let vectors = packed.chunks_exact_mut(S::u8s::LEN).zip(keys.chunks_exact(S::u8s::LEN));
        for (bytes, keys) in vectors {
            let (low, high) = keys.split_at(S::u16s::LEN);
            depth(simd, low, top).relaxed_narrow(depth(simd, high, top)).store_slice(bytes);
        }
        let mut counts = [0; RARE as usize];
        count_bytes(simd, packed, &mut counts);
        for (&[minus, plus], below) in counts.as_chunks().0.iter().zip(0..) {
            self.add((top / 2) as i16 - 128 - below, plus, minus);
        }
        for (bytes, chunk) in packed.chunks_exact(S::u8s::LEN).zip(values.chunks_exact(S::u8s::LEN)) {
            let mut rare = S::u8s::from_slice(simd, bytes).simd_eq(RARE).to_bitmask();
            while let Some(&value) = chunk.get(rare.trailing_zeros() as usize) {
                self.count_one(value.into());
                rare &= rare - 1;
            }
        }
    }
}

/// Each value's key: twice its biased exponent, plus 2, plus its sign bit. The key is 512 or more for a
/// non-finite value, and 0 for a zero.
#[inline(always)]
fn key<S: Simd>(simd: S, chunk: &[f32]) -> S::u32s {
    let bits: S::u32s = S::f32s::from_slice(simd, chunk).bitcast();
    let magnitude = bits << 1;
    let key = ((magnitude >> 23) & 0x1FE | bits >> 31) + 2;
    magnitude.simd_eq(0).select(magnitude, key)
}

/// How far each key is below `top`, capped at `RARE`. A key of 0 gives `RARE + 1`.
#[inline(always)]
fn depth<S: Simd>(simd: S, keys: &[u16], top: u16) -> S::u16s {
    let keys = S::u16s::from_slice(simd, keys);
    let depth = (S::u16s::splat(simd, top) - keys).min(u16::from(RARE));
    keys.simd_eq(0).select(S::u16s::splat(simd, u16::from(RARE) + 1), depth)
}
