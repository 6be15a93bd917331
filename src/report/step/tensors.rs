//! The tensors of an owned step. They are held as on the wire, so encoding and decoding are a few copies.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use zerocopy::IntoBytes;

use super::counts::Words;
use super::schema::{extras, tensors};
use super::tensor::Lists;
use super::{TensorStats, TensorView, offset, part};
use crate::messages::native::SCHEMA_VERSION;
use crate::report::TensorRole;
use crate::wire::__private::Block;
use crate::wire::Fixed;

/// The statistics of a step's tensors, in the order that they were pushed.
#[derive(Clone, Default, PartialEq)]
pub struct Tensors {
    pub(super) rows: Vec<tensors::Block>,
    /// Empty, or as long as `rows`.
    pub(super) extras: Vec<extras::Block>,
    pub(super) counts: Words,
    pub(super) names: String,
}

/// Whether a tensor may be one more of the parameter whose last tensor had the role `previous`. So at most
/// three tensors share a name, and what is made of a message cannot be many times larger than it.
#[inline]
pub(super) fn continues(previous: TensorRole, role: TensorRole) -> bool {
    previous < role && role <= TensorRole::UPDATES
}

impl Tensors {
    /// Adds a tensor, to which the result can add distributions. A parameter's name is stored once if its
    /// values, gradients and updates follow each other in that order.
    #[inline(always)]
    pub fn push(&mut self, name: &str, role: TensorRole, stats: TensorStats) -> NewTensor<'_> {
        let shared = self.rows.last().filter(|last| {
            continues(last.role(), role) && part(&self.names, last.name_start(), last.name_end()) == name
        });
        let name_start = shared.map_or(offset(self.names.len()), tensors::Block::name_start);
        if shared.is_none() {
            self.names.push_str(name);
        }
        let start = self.counts.low.len();
        let row =
            stats.block().with_role(role).with_name_start(name_start).with_name_end(offset(self.names.len()));
        let end = offset(start);
        self.rows.push(row.with_bins_end(end).with_positive_end(end).with_negative_end(end));
        if !self.extras.is_empty() {
            self.extras.push(extras::Block::new());
        }
        NewTensor { tensors: self, offsets: [start; 4] }
    }

    /// Adds a copy of another step's tensor.
    pub fn push_copy(&mut self, tensor: &TensorView<'_>) {
        let mut copy = self.push(tensor.name(), tensor.role(), tensor.stats());
        if let Some((min, max)) = tensor.histogram_range() {
            copy.histogram(min, max, tensor.bins());
        }
        copy.exponents(tensor.first_exponent(), tensor.positive(), tensor.negative());
        copy.f16_losses(tensor.f16_losses());
    }

    #[cfg(feature = "std")]
    pub(crate) fn set_non_finite(&mut self, index: usize, nan: u64, infinite: u64) {
        if let Some(row) = self.rows.get_mut(index) {
            *row = row.with_nan(Some(nan)).with_infinite(Some(infinite));
        }
    }

    /// The tensors in order. `nth` takes constant time.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = TensorView<'_>> + Clone {
        self.lists().iter()
    }

    /// The first tensor of that name and role, by a linear search.
    pub fn get(&self, name: &str, role: TensorRole) -> Option<TensorView<'_>> {
        self.iter().find(|tensor| tensor.role() == role && tensor.name() == name)
    }

    /// Whether there are no tensors.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Removes all tensors, and keeps the allocations.
    #[inline]
    pub fn clear(&mut self) {
        self.rows.clear();
        self.extras.clear();
        self.counts.clear();
        self.names.clear();
    }

    #[inline]
    fn lists(&self) -> Lists<'_> {
        fn group<B: Block>(entries: &[B]) -> Fixed<'_, B> {
            Fixed::new(entries.as_bytes(), size_of::<B>(), entries.len(), SCHEMA_VERSION)
        }
        Lists {
            rows: group(&self.rows),
            extras: group(&self.extras),
            counts: self.counts.view(),
            text: &self.names,
        }
    }

    pub(super) fn copy_from(&mut self, lists: Lists<'_>) {
        self.clear();
        let Some((rows, extras)) = lists.rows.as_slice().zip(lists.extras.as_slice()) else {
            // Another version of the schema has entries of another size.
            return lists.iter().for_each(|tensor| self.push_copy(&tensor));
        };
        let Some(last) = rows.last() else { return };
        let (counts, len) = (lists.counts, last.negative_end() as usize);
        self.rows.extend_from_slice(rows);
        self.extras.extend_from_slice(extras);
        self.counts.low.extend_from_slice(counts.low.get(..len).unwrap_or_default());
        self.counts.high.extend_from_slice(counts.high.get(..len).unwrap_or_default());
        self.names.push_str(part(lists.text, 0, last.name_end()));
    }
}

impl fmt::Debug for Tensors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// The tensor that [`Tensors::push`] has just added.
#[derive(Debug)]
pub struct NewTensor<'t> {
    tensors: &'t mut Tensors,
    /// Where its bins start, and where its three lists end.
    offsets: [usize; 4],
}

impl NewTensor<'_> {
    /// Sets the counts of values in equally wide bins from `min` to `max`.
    #[inline]
    pub fn histogram(
        &mut self,
        min: f64,
        max: f64,
        bins: impl IntoIterator<Item = u64, IntoIter: Clone>,
    ) -> &mut Self {
        let has_bins = self.set_list(0, bins.into_iter()) > 0;
        self.set_range(min, max, has_bins);
        self
    }

    /// Like [`histogram`](Self::histogram) with one copy of little-endian `u32`, if no counts are set yet.
    #[cfg(feature = "std")]
    #[inline(always)]
    pub(crate) fn packed_histogram(&mut self, min: f64, max: f64, bins: &[[u8; 4]]) {
        let Words { low, high } = &mut self.tensors.counts;
        // DL4J's usual number of bins is copied without a call.
        match <&[_; crate::report::counts::DEFAULT_BINS]>::try_from(bins) {
            Ok(usual) => low.extend_from_slice(usual),
            Err(_) => low.extend_from_slice(bins),
        }
        if !high.is_empty() {
            high.resize(low.len(), [0; 4]);
        }
        self.offsets[1..].fill(low.len());
        self.store_offsets();
        self.set_range(min, max, !bins.is_empty());
    }

    #[inline(always)]
    fn set_range(&mut self, min: f64, max: f64, has_bins: bool) {
        let is_end =
            |end: Option<f64>, edge: f64| !edge.is_nan() && end.map(f64::to_bits) == Some(edge.to_bits());
        let is_implied = has_bins
            && self.tensors.rows.last().is_some_and(|row| is_end(row.min(), min) && is_end(row.max(), max));
        if !is_implied || !self.tensors.extras.is_empty() {
            let (min, max) = (!is_implied).then_some((min, max)).unzip();
            self.change_extra(|extra| extra.with_histogram_min(min).with_histogram_max(max));
        }
    }

    /// Sets the counts of positive and of negative values by binary exponent, from `first` upwards.
    #[inline]
    pub fn exponents(
        &mut self,
        first: i16,
        positive: impl IntoIterator<Item = u64, IntoIter: Clone>,
        negative: impl IntoIterator<Item = u64, IntoIter: Clone>,
    ) -> &mut Self {
        self.set_list(1, positive.into_iter());
        self.set_list(2, negative.into_iter());
        if let Some(row) = self.tensors.rows.last_mut() {
            *row = row.with_first_exponent(first);
        }
        self
    }

    /// States the shares that do not follow from the counts by exponent, which have to be set before.
    pub(crate) fn f16_losses(&mut self, [underflow, overflow]: [Option<f64>; 2]) {
        let last = self.tensors.iter().nth(self.tensors.rows.len().saturating_sub(1));
        let [counted_under, counted_over] = last.map(|it| it.counted_f16_losses()).unwrap_or_default();
        let unless = |share: Option<f64>, counted: Option<f64>| {
            share.filter(|share| Some(share.to_bits()) != counted.map(f64::to_bits))
        };
        let (underflow, overflow) = (unless(underflow, counted_under), unless(overflow, counted_over));
        self.change_extra(|extra| extra.with_f16_underflow(underflow).with_f16_overflow(overflow));
    }

    /// Replaces the bins (0), or the positive (1) or negative (2) counts. Gives their number.
    #[inline]
    fn set_list(&mut self, list: usize, counts: impl Iterator<Item = u64> + Clone) -> usize {
        let Some([start, ends @ ..]) = self.offsets.get_mut(list..) else { return 0 };
        let old = *start..ends.first().copied().unwrap_or(*start);
        let len = self.tensors.counts.replace(old.clone(), counts);
        ends.iter_mut().for_each(|end| *end = *end - old.len() + len);
        self.store_offsets();
        len
    }

    #[inline]
    fn store_offsets(&mut self) {
        let [_, bins, positive, negative] = self.offsets.map(offset);
        if let Some(row) = self.tensors.rows.last_mut() {
            *row = row.with_bins_end(bins).with_positive_end(positive).with_negative_end(negative);
        }
    }

    #[inline]
    fn change_extra(&mut self, change: impl FnOnce(extras::Block) -> extras::Block) {
        let Tensors { rows, extras, .. } = self.tensors;
        let changed = change(extras.last().copied().unwrap_or_default());
        if !extras.is_empty() || changed != extras::Block::new() {
            extras.resize(rows.len().saturating_sub(1), extras::Block::new());
            extras.push(changed);
        }
    }
}
