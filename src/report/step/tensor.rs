//! Reading tensors in place, from a message and from an owned step alike.

use alloc::vec::Vec;
use core::fmt;

use super::counts::Counts;
use super::schema::{extras, tensors};
use super::{TensorStats, part};
use crate::report::TensorRole;
use crate::wire::{Fixed, FixedIter};

/// The lists that make up a step's tensors.
#[derive(Clone, Copy)]
pub struct Lists<'a> {
    pub rows: Fixed<'a, tensors::Block>,
    pub extras: Fixed<'a, extras::Block>,
    pub counts: Counts<'a>,
    pub text: &'a str,
}

impl<'a> Lists<'a> {
    #[inline]
    pub fn iter(self) -> Iter<'a> {
        Iter { rows: self.rows.iter(), lists: self, start: 0, index: 0 }
    }
}

#[derive(Clone)]
pub struct Iter<'a> {
    rows: FixedIter<'a, tensors::Block>,
    lists: Lists<'a>,
    /// Where the counts of the next tensor start, and its index.
    start: u32,
    index: usize,
}

impl<'a> Iterator for Iter<'a> {
    type Item = TensorView<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<TensorView<'a>> {
        let row = self.rows.next()?;
        let view = TensorView { row, lists: self.lists, start: self.start, index: self.index };
        self.start = row.negative_end();
        self.index += 1;
        Some(view)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<TensorView<'a>> {
        if let Some(last_skipped) = skipped.checked_sub(1) {
            self.start = self.rows.nth(last_skipped)?.negative_end();
            self.index += skipped;
        }
        self.next()
    }
}

impl ExactSizeIterator for Iter<'_> {}

/// The statistics of one tensor of a step. NaN and infinite values are counted, and left out of every other
/// figure, so a tensor is healthy only if [`has_non_finite`](Self::has_non_finite) is false.
#[derive(Clone, Copy)]
pub struct TensorView<'a> {
    row: tensors::Ref<'a>,
    lists: Lists<'a>,
    start: u32,
    index: usize,
}

macro_rules! figures {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&self) -> Option<$type> {
            self.row.$name()
        }
    )*};
}

impl<'a> TensorView<'a> {
    /// The parameter or layer.
    #[inline]
    pub fn name(&self) -> &'a str {
        part(self.lists.text, self.row.name_start(), self.row.name_end())
    }

    #[cfg(feature = "analysis")]
    #[inline]
    pub(crate) fn name_range(&self) -> (u32, u32) {
        (self.row.name_start(), self.row.name_end())
    }

    /// Which tensor of that parameter or layer this is.
    #[inline]
    pub fn role(&self) -> TensorRole {
        self.row.role()
    }

    figures! {
        /// How many values are finite.
        count: u64,
        /// How many are exactly zero.
        zeros: u64,
        /// How many are NaN.
        nan: u64,
        /// How many are infinite.
        infinite: u64,
        /// The arithmetic mean.
        mean: f64,
        /// The sample standard deviation.
        stdev: f64,
        /// The mean of the absolute values.
        mean_magnitude: f64,
        /// The square root of the sum of the squares.
        l2_norm: f64,
        /// The least value.
        min: f64,
        /// The greatest value.
        max: f64,
    }

    /// All the single figures at once.
    #[inline]
    pub fn stats(&self) -> TensorStats {
        self.row.into()
    }

    /// Whether a value is known to be NaN or infinite: it was counted or, as in DL4J, it spoilt a figure.
    #[inline(always)]
    pub fn has_non_finite(&self) -> bool {
        let is_spoilt = |figure: Option<f64>| figure.is_some_and(|it| !it.is_finite());
        self.nan().unwrap_or(0) | self.infinite().unwrap_or(0) > 0
            || is_spoilt(self.mean())
            || is_spoilt(self.stdev())
            || is_spoilt(self.mean_magnitude())
            || self.histogram_range().is_some_and(|(low, high)| !low.is_finite() || !high.is_finite())
    }

    /// The histogram: counts in equally wide bins over [`histogram_range`](Self::histogram_range).
    #[inline]
    pub fn bins(&self) -> impl ExactSizeIterator<Item = u64> + Clone + use<'a> {
        self.lists()[0]
    }

    /// The lower edge of the first bin and the upper edge of the last, if there is a histogram.
    #[inline(always)]
    pub fn histogram_range(&self) -> Option<(f64, f64)> {
        let own = self.extra().and_then(|extra| extra.histogram_min().zip(extra.histogram_max()));
        let [min, max] = [self.min(), self.max()].map(|end| end.unwrap_or(f64::NAN));
        own.or((self.start < self.row.bins_end()).then_some((min, max)))
    }

    /// The binary exponent at which [`positive`](Self::positive) and [`negative`](Self::negative) start.
    #[inline]
    pub fn first_exponent(&self) -> i16 {
        self.row.first_exponent()
    }

    /// Item `i` counts the values from `2^(first_exponent + i)` up to twice that.
    #[inline]
    pub fn positive(&self) -> impl ExactSizeIterator<Item = u64> + Clone + use<'a> {
        self.lists()[1]
    }

    /// The same for the magnitudes of the negative values.
    #[inline]
    pub fn negative(&self) -> impl ExactSizeIterator<Item = u64> + Clone + use<'a> {
        self.lists()[2]
    }

    /// The bins, and the positive and the negative counts.
    #[inline]
    pub(crate) fn lists(&self) -> [Counts<'a>; 3] {
        let (bins, positive) = (self.row.bins_end(), self.row.positive_end());
        let part = |start, end| self.lists.counts.part(start, end);
        [part(self.start, bins), part(bins, positive), part(positive, self.row.negative_end())]
    }

    /// The shares of the values that `f16` would turn into zero (below 2^-25) and into infinity (from 2^16).
    /// They are known if the counts by exponent cover every value.
    #[inline]
    pub fn f16_losses(&self) -> [Option<f64>; 2] {
        let [underflow, overflow] = self.counted_f16_losses();
        let Some(extra) = self.extra() else { return [underflow, overflow] };
        [extra.f16_underflow().or(underflow), extra.f16_overflow().or(overflow)]
    }

    pub(super) fn counted_f16_losses(&self) -> [Option<f64>; 2] {
        let (Some(count @ 1..), Some(zeros)) = (self.count(), self.zeros()) else { return [None; 2] };
        let (start, middle, end) = (self.row.bins_end(), self.row.positive_end(), self.row.negative_end());
        // The counts of both signs from an exponent on.
        let from = |exponent: i16| {
            let skipped = u32::try_from(i32::from(exponent) - i32::from(self.first_exponent())).unwrap_or(0);
            let sum = |start: u32, end| {
                self.lists.counts.part(start.saturating_add(skipped), end).fold(0, u64::wrapping_add)
            };
            sum(start, middle).wrapping_add(sum(middle, end))
        };
        let all = self.lists.counts.part(start, end).fold(0, u64::wrapping_add);
        let share = |part: u64| (all.checked_add(zeros) == Some(count)).then(|| part as f64 / count as f64);
        [share(if self.first_exponent() < -25 { all.wrapping_sub(from(-25)) } else { 0 }), share(from(16))]
    }

    /// Whether it has more than counts of NaN and infinite values.
    pub fn has_statistics(&self) -> bool {
        let only_counts =
            TensorStats { nan: self.nan(), infinite: self.infinite(), ..TensorStats::default() };
        self.stats() != only_counts
            || self.start < self.row.negative_end()
            || self.histogram_range().is_some()
    }

    #[inline]
    fn extra(&self) -> Option<extras::Ref<'a>> {
        self.lists.extras.get(self.index)
    }
}

impl fmt::Debug for TensorView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TensorView")
            .field("name", &self.name())
            .field("role", &self.role())
            .field("stats", &self.stats())
            .field("histogram", &(self.histogram_range(), Vec::from_iter(self.bins())))
            .field("first_exponent", &self.first_exponent())
            .field("positive", &Vec::from_iter(self.positive()))
            .field("negative", &Vec::from_iter(self.negative()))
            .field("f16_losses", &self.f16_losses())
            .finish()
    }
}
