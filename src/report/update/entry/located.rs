//! Where an entry's statistics lie, as the ordered or the plain walk found them.
//!
//! An entry has some thirty values. If each walk loaded them, the compiler would copy them on the stack where
//! the two code paths join. So the walks give a few references, and the values are loaded afterwards without
//! a branch.

use zerocopy::transmute;

use super::super::flags::{SUMMARIES, summary_flag};
use crate::messages::dl4j::types::{StatsType, UpdateFieldsPresent as Flags};
use crate::messages::dl4j::update::per_parameter_stats::{self, histograms, summary_stat};
use crate::report::{CountsView, Histogram, Stats, StatsView};

/// A tensor's mean, standard deviation and mean magnitude.
pub type Rows = [summary_stat::Block; SUMMARIES.len()];

pub const NO_ROWS: Rows = transmute!([0u8; size_of::<Rows>()]);
const NO_HISTOGRAM: histograms::Block = transmute!([0u8; size_of::<histograms::Block>()]);

/// One entry of a message that lives for `'a`. Its summary rows may instead be copies that live for `'r`.
pub struct Located<'a, 'r, const N: usize> {
    pub block: &'a per_parameter_stats::Block,
    /// Which summaries the entry has.
    pub summaries: Flags,
    pub tensors: [Tensor<'a, 'r>; N],
    /// The bytes after the entry.
    pub rest: &'a [u8],
}

/// Where one tensor's statistics lie. Absent ones point to constant zeros, so loading needs no branch.
#[derive(Clone, Copy)]
pub struct Tensor<'a, 'r> {
    pub rows: &'r Rows,
    pub histogram: &'a histograms::Block,
    pub counts: Option<CountsView<'a>>,
}

impl Default for Tensor<'_, '_> {
    #[inline]
    fn default() -> Self {
        Self { rows: &NO_ROWS, histogram: &NO_HISTOGRAM, counts: None }
    }
}

impl<'a> Tensor<'a, '_> {
    #[inline]
    pub fn set_histogram(&mut self, histogram: &'a histograms::Block, counts: CountsView<'a>) {
        self.histogram = histogram;
        self.counts = Some(counts);
    }
}

impl<'a, const N: usize> Located<'a, '_, N> {
    #[inline(always)]
    pub fn stats(&self, kinds: [StatsType; N]) -> [StatsView<'a>; N] {
        let mut all = [Stats::default(); N];
        for ((stats, tensor), kind) in all.iter_mut().zip(self.tensors).zip(kinds) {
            let Tensor { rows: [mean, stdev, magnitude], histogram, counts } = tensor;
            let [first, second, third] = SUMMARIES;
            let has = |summary| self.summaries.contains(summary_flag(kind, summary));
            // Build `Some` and overwrite it: `then_some` compiles to extra copies.
            let (min, max) = (histogram.min_value(), histogram.max_value());
            let mut histogram = Some(Histogram { min, max, counts: counts.unwrap_or_default() });
            if counts.is_none() {
                histogram = None;
            }
            *stats = Stats {
                mean: has(first).then_some(mean.value()),
                stdev: has(second).then_some(stdev.value()),
                mean_magnitude: has(third).then_some(magnitude.value()),
                histogram,
            };
        }
        all
    }
}
