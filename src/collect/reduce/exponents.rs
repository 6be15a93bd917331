//! Exact counts of values by sign and binary exponent.

/// The number of exponents that an `f32` can have. Reserving them at once keeps a reused summary from
/// allocating.
const USUAL_LEN: usize = 277;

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
    pub(super) fn count_one(&mut self, value: f64) {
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
