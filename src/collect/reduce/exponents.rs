//! Exact counts of values by sign and binary exponent.

use fearless_simd::Level;

use super::element::{Block, Values};

/// The number of exponents that an `f32` can have. Reserving them at once keeps a reused summary from
/// allocating.
const USUAL_LEN: usize = 277;
/// Neighbours are counted in different tables, so that equal ones do not wait for each other.
const TABLES: usize = 4;
/// The sign and the biased exponent of an `f32` make a key.
const KEYS: usize = 512;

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
            *plus = plus.saturating_add(positive);
            *minus = minus.saturating_add(negative);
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
}

/// Counts `f32` values by their top bits. That takes only integer units, so it runs beside the sums of the moments.
pub(super) struct Tally<'a> {
    exponents: &'a mut Exponents,
    /// The padding keeps equal keys from lying a page apart.
    tables: [[u32; KEYS + 16]; TABLES],
    len: usize,
    /// Zeros and subnormal values, which share a key.
    tiny: u64,
}

impl<'a> Tally<'a> {
    pub fn new(exponents: &'a mut Exponents) -> Self {
        Self { exponents, tables: [[0; KEYS + 16]; TABLES], len: 0, tiny: 0 }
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

    /// Follows each block. One of `f32` has been [added](Self::add).
    pub fn end_block(&mut self, block: Block<'_>) {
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
            values.for_each_block(level, |block| block.for_each(&mut count));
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
