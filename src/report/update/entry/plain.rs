//! The walk for any entry: statistics in any order, longer blocks, values from a newer schema.

use zerocopy::IntoBytes;

use super::super::flags::{LAYER_TENSORS, PARAM_TENSORS, histogram_flag, summary_flag, summary_flags};
use super::located::{Located, NO_ROWS, Rows, Tensor};
use crate::messages::dl4j::SCHEMA_VERSION;
use crate::messages::dl4j::types::{StatsType, UpdateFieldsPresent as Flags};
use crate::messages::dl4j::update::per_parameter_stats::histograms::{self, histogram_counts};
use crate::messages::dl4j::update::per_parameter_stats::{self, summary_stat};
use crate::report::CountsView;
use crate::wire::__private::{Check, Cursor, Fault, Walk};
use crate::wire::DecodeErrorKind as Kind;

const KINDS: usize = PARAM_TENSORS.len() + LAYER_TENSORS.len();

/// All statistics of an entry, by `StatsType`.
pub struct Found<'a> {
    entry: Located<'a, 'static, KINDS>,
    rows: [Rows; KINDS],
    present: Flags,
}

/// Checks the entry at the start of `bytes` and locates its statistics. Those of an unknown type, from a
/// newer schema, are skipped.
#[cold]
#[inline(never)]
pub fn find(bytes: &[u8], block_len: usize) -> Result<Found<'_>, Fault> {
    // The schema is frozen, so every version has the same fields.
    let mut cursor = Cursor::new(bytes, SCHEMA_VERSION);
    let block = cursor.block::<per_parameter_stats::Block>(block_len, &per_parameter_stats::SPEC.element)?;
    let (mut rows, mut tensors, mut present) =
        ([NO_ROWS; KINDS], [Tensor::default(); KINDS], Flags::default());
    let mut note = |flag, place, element| {
        if present.contains(flag) {
            return Err(Fault::at(place, element, Kind::Repeated));
        }
        present = present | flag;
        Ok(())
    };

    for row in cursor.fixed::<summary_stat::Block>(&summary_stat::SPEC)? {
        let (kind, summary) = (row.stat_type(), row.summary_type());
        if let Some(place) =
            rows.get_mut(usize::from(kind.0)).and_then(|rows| rows.get_mut(usize::from(summary.0)))
        {
            note(summary_flag(kind, summary), row.as_bytes(), &summary_stat::SPEC.element)?;
            *place = *row;
        }
    }

    let (histogram_len, count) = cursor.group_header(&histograms::SPEC)?;
    for _ in 0..count {
        let view = histograms::View::read::<Check>(&mut cursor, histogram_len)?;
        let bins = view.histogram_counts();
        if usize::try_from(view.n_bins()) != Ok(bins.len()) {
            let kind = Kind::count_mismatch(view.n_bins(), bins.len());
            return Err(Fault::at(bins.raw_bytes(), &histogram_counts::SPEC.element, kind));
        }
        if let Some(tensor) = tensors.get_mut(usize::from(view.stat_type().0)) {
            note(histogram_flag(view.stat_type()), view.as_bytes(), &histograms::SPEC.element)?;
            tensor.set_histogram(view.block(), CountsView::new(bins));
        }
    }
    Ok(Found { entry: Located { block, summaries: present, tensors, rest: cursor.rest() }, rows, present })
}

impl<'a> Found<'a> {
    #[inline]
    pub fn has_other_than<const N: usize>(&self, kinds: [StatsType; N]) -> bool {
        let own = kinds
            .into_iter()
            .fold(Flags::default(), |all, kind| all | summary_flags(kind) | histogram_flag(kind));
        !own.contains(self.present)
    }

    #[inline(always)]
    pub fn located<const N: usize>(&self, kinds: [StatsType; N]) -> Located<'a, '_, N> {
        let Located { block, summaries, rest, .. } = self.entry;
        let mut tensors = [Tensor::default(); N];
        for (place, StatsType(kind)) in tensors.iter_mut().zip(kinds) {
            if let (Some(&tensor), Some(rows)) =
                (self.entry.tensors.get(usize::from(kind)), self.rows.get(usize::from(kind)))
            {
                *place = Tensor { rows, ..tensor };
            }
        }
        Located { block, summaries, tensors, rest }
    }
}
