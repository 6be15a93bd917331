//! The rules of an update that its schema cannot express, checked in the same pass as its
//! structure.

use zerocopy::IntoBytes;

use super::flags::{LAYER_FLAGS, LAYER_TENSORS, PARAM_TENSORS, histogram_flag, summary_flag, summary_flags};
use super::{memory, usual};
use crate::messages::dl4j::types::{StatsType, UpdateFieldsPresent as Flags};
use crate::messages::dl4j::update::per_parameter_stats::histograms::histogram_counts;
use crate::messages::dl4j::update::per_parameter_stats::{self, histograms, summary_stat};
use crate::messages::dl4j::update::{self, Visitor, memory_use, param_names, performance};
use crate::wire::private::{Cursor, Fault};
use crate::wire::{DecodeError, DecodeErrorKind as Kind, Fixed, Group};

/// What the check learns about the entries, and spares a reader finding out again.
#[derive(Clone, Copy, Default)]
pub struct Findings {
    /// How many bytes the parameters' entries span.
    pub params_len: usize,
    pub has_unusual_params: bool,
    pub has_unusual_layers: bool,
}

#[inline(always)]
pub fn parse(bytes: &[u8]) -> Result<(update::View<'_>, Findings), DecodeError> {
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
        None => Ok((view, rules.findings)),
    }
}

fn mismatch(expected: i32, found: usize) -> Kind {
    Kind::CountMismatch { expected, found: found.try_into().unwrap_or(u32::MAX) }
}

#[derive(Default)]
struct Rules<'a> {
    params_left: usize,
    findings: Findings,
    /// The statistics of the current entry so far.
    seen: Flags,
    /// Held back, because a wrong number of names is the likelier cause and the better message.
    misplaced: Option<&'a [u8]>,
}

impl<'a> Visitor<'a> for Rules<'a> {
    #[inline(always)]
    fn memory_use(&mut self, entries: Fixed<'a, memory_use::Block>) -> Result<(), Fault> {
        memory::check(entries)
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
    fn skim_per_parameter_stats(&mut self, cursor: &mut Cursor<'a>, block_len: usize, left: usize) -> usize {
        let (start, most) = (cursor.rest(), self.params_left.min(left));
        let mut count = 0;
        while count < most && usual::read::<3, false>(cursor, block_len, PARAM_TENSORS).is_some() {
            count += 1;
        }
        self.params_left -= count;
        self.findings.params_len += cursor.since(start).len();
        if self.params_left == 0 {
            while count < left && usual::read::<1, false>(cursor, block_len, LAYER_TENSORS).is_some() {
                count += 1;
            }
        }
        count
    }

    #[inline(always)]
    fn summary_stat(&mut self, entries: Fixed<'a, summary_stat::Block>) -> Result<(), Fault> {
        if usual::all_summaries::<3>(entries, StatsType::PARAMETERS).is_some() {
            self.seen = summary_flags(&PARAM_TENSORS);
            return Ok(());
        }
        self.seen = Flags(0);
        for entry in entries {
            if !self.is_new(summary_flag(entry.stat_type(), entry.summary_type())) {
                return Err(Fault::at(entry.as_bytes(), &summary_stat::SPEC.element, Kind::Repeated));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn histograms(&mut self, entry: &histograms::View<'a>) -> Result<(), Fault> {
        let counts = entry.histogram_counts();
        if entry.n_bins().cast_unsigned() as usize != counts.len() {
            let kind = mismatch(entry.n_bins(), counts.len());
            return Err(Fault::at(counts.place(), &histogram_counts::SPEC.element, kind));
        }
        if !self.is_new(histogram_flag(entry.stat_type())) {
            return Err(Fault::at(entry.block().as_bytes(), &histograms::SPEC.element, Kind::Repeated));
        }
        Ok(())
    }

    #[inline(always)]
    fn per_parameter_stats(&mut self, entry: &per_parameter_stats::View<'a>) -> Result<(), Fault> {
        let foreign = if self.params_left > 0 {
            self.params_left -= 1;
            self.findings.params_len += entry.as_bytes().len();
            self.findings.has_unusual_params = true;
            LAYER_FLAGS.0
        } else {
            self.findings.has_unusual_layers = true;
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
    fn is_new(&mut self, flag: Flags) -> bool {
        let before = self.seen;
        self.seen = before | flag;
        before.0 & flag.0 == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::StatsReport;
    use crate::report::{Histogram, Layer, Param, Stats};

    /// The general path gives the same values, so only this notices when the fast one is lost.
    #[test]
    fn full_entries_take_the_fast_path() {
        let stats = || Stats::new(1.0, 2.0, 3.0).with_histogram(Histogram::new(0.0, 1.0, [5, 6]));
        let param = Param { parameters: stats(), gradients: stats(), updates: stats(), ..Param::new("w") };
        let (params, layers) = (vec![param; 3], vec![Layer::new("out", stats()); 2]);
        let mut report = StatsReport { params, layers, ..StatsReport::default() };
        let unusual = |report: &StatsReport| {
            let (_, findings) = parse(&report.to_vec().unwrap()).unwrap();
            (findings.has_unusual_params, findings.has_unusual_layers)
        };
        assert_eq!(unusual(&report), (false, false));
        report.params[1].updates.mean = None;
        assert_eq!(unusual(&report), (true, false));
        report.layers[0].activations.histogram = None;
        assert_eq!(unusual(&report), (true, true));
    }
}
