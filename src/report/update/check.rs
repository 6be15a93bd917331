//! The rules of an update that its schema cannot express, checked in the same pass as its
//! structure.

use zerocopy::IntoBytes;

use super::flags::{
    LAYER_FLAGS, LAYER_TENSORS, PARAM_TENSORS, SUMMARIES, histogram_flag, summary_flag, summary_flags,
};
use crate::messages::dl4j::types::{MemoryType, StatsType, UpdateFieldsPresent as Flags};
use crate::messages::dl4j::update::per_parameter_stats::histograms::histogram_counts;
use crate::messages::dl4j::update::per_parameter_stats::{self, histograms, summary_stat};
use crate::messages::dl4j::update::{self, Visitor, memory_use, param_names, performance};
use crate::wire::private::Fault;
use crate::wire::{DecodeError, DecodeErrorKind as Kind, Fixed, Group};

/// Gives the view, and how many bytes the parameters' entries span.
#[inline(always)]
pub fn parse(bytes: &[u8]) -> Result<(update::View<'_>, usize), DecodeError> {
    let mut rules = Rules::default();
    let view = update::View::parse_with(bytes, &mut rules)?;
    let (names, entries) = (view.param_names().len() + view.layer_names().len(), view.per_parameter_stats());
    if names != entries.len() {
        let kind = mismatch(names.try_into().unwrap_or(i32::MAX), entries.len());
        return Err(Fault::at(entries.as_bytes(), &per_parameter_stats::SPEC.element, kind).within(bytes));
    }
    match rules.misplaced {
        Some(entry) => {
            Err(Fault::at(entry, &per_parameter_stats::SPEC.element, Kind::Misplaced).within(bytes))
        }
        None => Ok((view, rules.params_len)),
    }
}

fn mismatch(expected: i32, found: usize) -> Kind {
    Kind::CountMismatch { expected, found: found.try_into().unwrap_or(u32::MAX) }
}

#[derive(Default)]
struct Rules<'a> {
    params_left: usize,
    params_len: usize,
    /// The statistics of the current entry so far.
    seen: Flags,
    /// Held back, because a wrong number of names is the likelier cause and the better message.
    misplaced: Option<&'a [u8]>,
}

impl<'a> Visitor<'a> for Rules<'a> {
    #[inline(always)]
    fn memory_use(&mut self, entries: Fixed<'a, memory_use::Block>) -> Result<(), Fault> {
        let mut seen = 0u8;
        for entry in entries.iter().filter(|entry| entry.memory_type() < MemoryType::DEVICE_CURRENT) {
            let bit = 1 << entry.memory_type().0;
            if seen & bit != 0 {
                return Err(Fault::at(entry.as_bytes(), &memory_use::SPEC.element, Kind::Repeated));
            }
            seen |= bit;
        }
        Ok(())
    }

    #[inline(always)]
    fn performance(&mut self, entries: Fixed<'a, performance::Block>) -> Result<(), Fault> {
        match entries.get(1) {
            Some(second) => Err(Fault::at(second.as_bytes(), &performance::SPEC.element, Kind::Repeated)),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn param_names(&mut self, names: &Group<'a, param_names::View<'a>>) -> Result<(), Fault> {
        self.params_left = names.len();
        Ok(())
    }

    #[inline(always)]
    fn summary_stat(&mut self, entries: Fixed<'a, summary_stat::Block>) -> Result<(), Fault> {
        if complete(entries, PARAM_TENSORS).is_some() {
            self.seen = summary_flags(&PARAM_TENSORS);
        } else if complete(entries, LAYER_TENSORS).is_some() {
            self.seen = summary_flags(&LAYER_TENSORS);
        } else {
            self.seen = Flags(0);
            for entry in entries {
                let flag = summary_flag(entry.stat_type(), entry.summary_type());
                self.see(flag, entry.as_bytes(), &summary_stat::SPEC.element)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn histograms(&mut self, entry: &histograms::View<'a>) -> Result<(), Fault> {
        let counts = entry.histogram_counts();
        if usize::try_from(entry.n_bins()) != Ok(counts.len()) {
            let kind = mismatch(entry.n_bins(), counts.len());
            return Err(Fault::at(counts.place(), &histogram_counts::SPEC.element, kind));
        }
        self.see(histogram_flag(entry.stat_type()), entry.block().as_bytes(), &histograms::SPEC.element)
    }

    #[inline(always)]
    fn per_parameter_stats(&mut self, entry: &per_parameter_stats::View<'a>) -> Result<(), Fault> {
        let foreign = if self.params_left > 0 {
            self.params_left -= 1;
            self.params_len += entry.as_bytes().len();
            LAYER_FLAGS.0
        } else {
            !LAYER_FLAGS.0
        };
        if self.seen.0 & foreign != 0 {
            crate::wire::cold();
            self.misplaced.get_or_insert(entry.as_bytes());
        }
        Ok(())
    }
}

impl Rules<'_> {
    #[inline(always)]
    fn see(&mut self, flag: Flags, place: &[u8], element: &'static &'static str) -> Result<(), Fault> {
        if self.seen.0 & flag.0 != 0 {
            return Err(Fault::at(place, element, Kind::Repeated));
        }
        self.seen = self.seen | flag;
        Ok(())
    }
}

/// The usual case, in which every offset is a constant: all summaries of `tensors`, in order.
#[inline(always)]
pub fn complete<const N: usize>(
    entries: Fixed<'_, summary_stat::Block>,
    tensors: [StatsType; N],
) -> Option<&[[summary_stat::Block; 3]; N]> {
    let (rows, []) = entries.as_slice().filter(|entries| entries.len() == 3 * N)?.as_chunks() else {
        return None;
    };
    let rows: &[_; N] = rows.try_into().ok()?;
    let mut difference = 0;
    for (row, tensor) in rows.iter().zip(tensors) {
        for (entry, summary) in row.iter().zip(SUMMARIES) {
            difference |= u16::from_le_bytes([entry.stat_type().0, entry.summary_type().0])
                ^ u16::from_le_bytes([tensor.0, summary.0]);
        }
    }
    (difference == 0).then_some(rows)
}
