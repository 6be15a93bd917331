//! The fast walk, for entries whose statistics are in the usual order: by tensor, then mean, deviation and
//! magnitude. Any of them may be missing, but their types must be known and their blocks of this version's
//! lengths.
//!
//! For each tensor in turn, the walk takes the next statistic if it belongs to that tensor. Branches then
//! repeat from entry to entry, and nothing is indexed by a value from the wire. If the summaries and the
//! histograms are both used up at the end, nothing was repeated or misplaced, so the entry is valid.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::super::flags::{SUMMARIES, summary_flag, summary_flags};
use super::located::{Located, NO_ROWS, Rows, Tensor};
use crate::messages::dl4j::types::{StatsType, SummaryType, UpdateFieldsPresent as Flags};
use crate::messages::dl4j::update::per_parameter_stats::histograms::{self, histogram_counts};
use crate::messages::dl4j::update::per_parameter_stats::summary_stat::{self, Block as Row};
use crate::report::CountsView;
use crate::wire::__private::{Block, GroupSpec, cold};

const HEADER_LEN: usize = summary_stat::SPEC.header_bytes.len();

type GroupHeader = [u8; HEADER_LEN];

/// A block and the header of the group that follows it, which take one bounds check together.
#[derive(FromBytes, IntoBytes, KnownLayout, Immutable)]
#[repr(C)]
struct Start<B>(B, GroupHeader);

/// The state of the ordered walk. Without `CHECK`, the entries have passed this walk before, so it tests only
/// what it needs to locate their statistics.
#[derive(Clone)]
pub struct Walk<const CHECK: bool> {
    applies: bool,
    summaries: LastSize,
    bins: LastSize,
}

impl<const CHECK: bool> Walk<CHECK> {
    /// If `applies` is false, every entry is left to the plain walk.
    #[inline]
    pub fn new(applies: bool) -> Self {
        let no_bins = histogram_counts::SPEC.header_bytes.try_into().unwrap_or_default();
        let no_bins =
            bins_key(&Start(histograms::Block::new().with_stat_type(StatsType::PARAMETERS), no_bins));
        // No header has this key, so the first entry gets to the test of `applies`.
        let summaries = LastSize { key: u64::MAX, byte_len: 0 };
        Self { applies, summaries, bins: LastSize { key: no_bins, byte_len: 0 } }
    }

    /// Locates the entry at the start of `bytes`, or gives `None` to leave it to the plain walk. If a tensor
    /// has only some of its three summary rows, those are copied into `spare`.
    #[inline(always)]
    pub fn locate<'a: 'r, 'r, const N: usize>(
        &mut self,
        bytes: &'a [u8],
        kinds: [StatsType; N],
        spare: &'r mut [Option<Rows>; N],
    ) -> Option<Located<'a, 'r, N>> {
        let (mut tensors, mut summaries) = ([Tensor::default(); N], Flags::default());
        let (Start(block, _), body, mut rest) = self.summaries.split::<_, HEADER_LEN>(
            bytes,
            |Start(_, header)| {
                Some(count(header, &summary_stat::SPEC).filter(|_| self.applies)? * summary_stat::MIN_LEN)
            },
            |Start(_, header)| u32::from_le_bytes(*header).into(),
        )?;
        let (mut rows, header) = body.split_last_chunk()?;

        for ((tensor, kind), spare) in tensors.iter_mut().zip(kinds).zip(spare) {
            if let Some(all) = Self::take(&mut rows, kind, SUMMARIES) {
                tensor.rows = all;
                summaries = summaries | summary_flags(kind);
            } else if <Row>::ref_from_prefix(rows).is_ok_and(|(row, _)| row.stat_type() == kind) {
                let spare = spare.insert(NO_ROWS);
                for (place, summary) in spare.iter_mut().zip(SUMMARIES) {
                    if let Some(&[row]) = Self::take(&mut rows, kind, [summary]) {
                        *place = row;
                        summaries = summaries | summary_flag(kind, summary);
                    }
                }
                tensor.rows = spare;
            }
        }
        if CHECK && (!rows.is_empty() || count(header, &histograms::SPEC).is_none()) {
            return None;
        }

        let mut left = histograms::SPEC.count.read(header);
        for (tensor, kind) in tensors.iter_mut().zip(kinds) {
            if left > 0 {
                let (Start(histogram, _), counts, after) =
                    self.bins.split::<_, 0>(rest, counts_len, bins_key)?;
                if histogram.stat_type() == kind {
                    rest = after;
                    tensor.set_histogram(histogram, CountsView::packed(counts));
                    left -= 1;
                }
            }
        }
        (!CHECK || left == 0).then_some(Located { block, summaries, tensors, rest })
    }

    /// Takes the rows that come next, if they are exactly those summaries of the tensor.
    #[inline(always)]
    fn take<'a, const N: usize>(
        rest: &mut &'a [u8],
        kind: StatsType,
        summaries: [SummaryType; N],
    ) -> Option<&'a [Row; N]> {
        // As one number, the two bytes take one comparison.
        let pair = |kind: StatsType, summary: SummaryType| u16::from_le_bytes([kind.0, summary.0]);
        let (rows, after) = <[Row; N]>::ref_from_prefix(rest).ok()?;
        for (row, summary) in rows.iter().zip(summaries) {
            // Rows that are known to be in order are all there if the last one is.
            let matters = CHECK || Some(&summary) == summaries.last();
            if matters && pair(row.stat_type(), row.summary_type()) != pair(kind, summary) {
                return None;
            }
        }
        *rest = after;
        Some(rows)
    }
}

/// The header (as `key`) and size of the last group seen. The next group usually has the same header, so one
/// comparison checks it, and the processor runs ahead without waiting for the count to load.
#[derive(Clone)]
struct LastSize {
    key: u64,
    byte_len: u32,
}

impl LastSize {
    /// Splits `bytes` into a `Start`, the entries of its group plus `TAIL` more bytes, and the rest.
    /// `measure` checks and sizes the group, and runs only if the cached size does not apply.
    #[inline(always)]
    fn split<'a, B: Block, const TAIL: usize>(
        &mut self,
        bytes: &'a [u8],
        measure: impl FnOnce(&Start<B>) -> Option<usize>,
        key: impl Fn(&Start<B>) -> u64,
    ) -> Option<(&'a Start<B>, &'a [u8], &'a [u8])> {
        let len = |byte_len: u32| size_of::<Start<B>>() + byte_len as usize + TAIL;
        let fits = bytes.get(..len(self.byte_len)).and_then(|whole| Start::ref_from_prefix(whole).ok());
        if fits.is_none_or(|(start, _)| key(start) != self.key) {
            cold();
            let (start, _) = Start::ref_from_prefix(bytes).ok()?;
            *self = Self { key: key(start), byte_len: measure(start)?.try_into().ok()? };
        }
        let (whole, rest) = bytes.split_at_checked(len(self.byte_len))?;
        let (start, body) = Start::ref_from_prefix(whole).ok()?;
        Some((start, body, rest))
    }
}

#[inline]
fn counts_len(Start(histogram, header): &Start<histograms::Block>) -> Option<usize> {
    let bins = count(header, &histogram_counts::SPEC)?;
    (histogram.n_bins().try_into() == Ok(bins)).then_some(bins * histogram_counts::MIN_LEN)
}

/// `nBins` and the header after it: both places in which a histogram gives its number of bins.
#[inline]
fn bins_key(start: &Start<histograms::Block>) -> u64 {
    u64::from_le_bytes(start.as_bytes().last_chunk().copied().unwrap_or_default())
}

/// The number of entries of a group that has this version's block length.
#[inline(always)]
fn count(header: &GroupHeader, spec: &GroupSpec) -> Option<usize> {
    (spec.block_length.read(header) == spec.block_len).then(|| spec.count.read(header))
}
