//! The usual entry: every summary and a histogram for each tensor, in order.
//!
//! Nearly all entries are like that, and testing for it first turns the walk over one into
//! straight-line code with constant offsets. Any other entry takes the general path.

use super::flags::SUMMARIES;
use crate::messages::dl4j::types::StatsType;
use crate::messages::dl4j::update::Visitor;
use crate::messages::dl4j::update::per_parameter_stats::{self, histograms, summary_stat};
use crate::report::{CountsView, Histogram, Stats, StatsView};
use crate::wire::private::{Cursor, Fault, GroupSpec, Pass};
use crate::wire::{Fixed, cold};

/// Reads the next entry if it is the usual one for `tensors`. It is then valid, too. With `PROVEN`,
/// the caller knows that it is, and the tests are left out.
#[inline(always)]
pub fn read<'a, const N: usize, const PROVEN: bool>(
    cursor: &mut Cursor<'a>,
    block_len: usize,
    tensors: [StatsType; N],
) -> Option<(f32, [StatsView<'a>; N])> {
    let mut usual = Usual::<N, PROVEN> {
        first: *tensors.first()?,
        seen: 0,
        rows: None,
        histograms: [Histogram::default(); N],
    };
    let entry: per_parameter_stats::View<'a> =
        cursor.attempt::<Shape<N, PROVEN>, _, _>(&per_parameter_stats::SPEC, block_len, &mut usual)?;
    let mut stats = [Stats::default(); N];
    for ((stats, [mean, stdev, magnitude]), histogram) in
        stats.iter_mut().zip(usual.rows?).zip(usual.histograms)
    {
        *stats = Stats {
            mean: Some(mean.value()),
            stdev: Some(stdev.value()),
            mean_magnitude: Some(magnitude.value()),
            histogram: Some(histogram),
        };
    }
    Some((entry.learning_rate(), stats))
}

/// Each tensor's summaries.
type Rows<const N: usize> = [[summary_stat::Block; 3]; N];

#[inline(always)]
fn rows<const N: usize>(entries: Fixed<'_, summary_stat::Block>) -> Option<&Rows<N>> {
    entries.as_slice().filter(|entries| entries.len() == SUMMARIES.len() * N)?.as_chunks().0.try_into().ok()
}

/// The entries, if they are all summaries of `first` and the tensors after it, in order. The
/// general path tests for that too, since many reports have summaries and no histograms.
#[inline(always)]
pub fn all_summaries<const N: usize>(
    entries: Fixed<'_, summary_stat::Block>,
    first: StatsType,
) -> Option<&Rows<N>> {
    let rows = rows(entries)?;
    for (row, tensor) in rows.iter().zip(first.0..) {
        for (entry, summary) in row.iter().zip(SUMMARIES) {
            if u16::from_le_bytes([entry.stat_type().0, entry.summary_type().0])
                != u16::from_le_bytes([tensor, summary.0])
            {
                cold();
                return None;
            }
        }
    }
    Some(rows)
}

/// The groups of an entry with `N` tensors.
enum Shape<const N: usize, const PROVEN: bool> {}

impl<const N: usize, const PROVEN: bool> Pass for Shape<N, PROVEN> {
    const READS_TEXT: bool = true;
    type Nested = Self;

    const IS_STRICT: bool = true;
    const IS_PROVEN: bool = PROVEN;

    #[inline(always)]
    fn expected_count(spec: &GroupSpec) -> Option<usize> {
        match spec.element {
            element if element == summary_stat::SPEC.element => Some(SUMMARIES.len() * N),
            element if element == histograms::SPEC.element => Some(N),
            _ => None,
        }
    }
}

struct Usual<'a, const N: usize, const PROVEN: bool> {
    /// The others follow it in the schema's enum.
    first: StatsType,
    seen: u8,
    rows: Option<&'a Rows<N>>,
    histograms: [Histogram<CountsView<'a>>; N],
}

impl<'a, const N: usize, const PROVEN: bool> Visitor<'a> for Usual<'a, N, PROVEN> {
    #[inline(always)]
    fn summary_stat(&mut self, entries: Fixed<'a, summary_stat::Block>) -> Result<(), Fault> {
        self.rows = if PROVEN { rows(entries) } else { all_summaries(entries, self.first) };
        if self.rows.is_none() {
            cold();
            return Err(Fault::UNEXPECTED);
        }
        Ok(())
    }

    #[inline(always)]
    fn histograms(&mut self, entry: &histograms::View<'a>) -> Result<(), Fault> {
        let counts = CountsView::new(entry.histogram_counts());
        let is_usual = entry.stat_type().0 == self.first.0 + self.seen
            && entry.n_bins().cast_unsigned() as usize == entry.histogram_counts().len();
        if !PROVEN && !is_usual {
            cold();
            return Err(Fault::UNEXPECTED);
        }
        if let Some(histogram) = self.histograms.get_mut(usize::from(self.seen)) {
            *histogram = Histogram { min: entry.min_value(), max: entry.max_value(), counts };
        }
        self.seen += 1;
        Ok(())
    }
}
