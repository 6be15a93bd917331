//! Joining names to their statistics.

use super::flags::{LAYER_TENSORS, PARAM_TENSORS};
use super::usual;
use crate::messages::dl4j::types::{StatsType, SummaryType};
use crate::messages::dl4j::update::per_parameter_stats::{self, histograms, summary_stat};
use crate::messages::dl4j::update::{Visitor, layer_names, param_names};
use crate::report::{CountsView, Histogram, Layer, LayerView, Param, ParamView, Stats, StatsView};
use crate::wire::private::Fault;
use crate::wire::{Fixed, GroupIter};

type Entries<'a> = GroupIter<'a, per_parameter_stats::View<'a>>;

#[derive(Clone)]
pub struct Params<'a> {
    pub names: GroupIter<'a, param_names::View<'a>>,
    pub entries: Entries<'a>,
    pub all_usual: bool,
    pub has_rates: bool,
}

impl<'a> Iterator for Params<'a> {
    type Item = ParamView<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let name = self.names.next()?.param_name();
        let (rate, [parameters, gradients, updates]) =
            next_entry(&mut self.entries, self.all_usual, PARAM_TENSORS)?;
        Some(Param { name, learning_rate: self.has_rates.then_some(rate), parameters, gradients, updates })
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.names.size_hint()
    }
}

impl ExactSizeIterator for Params<'_> {}

#[derive(Clone)]
pub struct Layers<'a> {
    pub names: GroupIter<'a, layer_names::View<'a>>,
    pub entries: Entries<'a>,
    pub all_usual: bool,
}

impl<'a> Iterator for Layers<'a> {
    type Item = LayerView<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let name = self.names.next()?.layer_name();
        let (_, [activations]) = next_entry(&mut self.entries, self.all_usual, LAYER_TENSORS)?;
        Some(Layer { name, activations })
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.names.size_hint()
    }
}

impl ExactSizeIterator for Layers<'_> {}

/// The learning rate and the statistics of the next entry.
#[inline(always)]
fn next_entry<'a, const N: usize>(
    entries: &mut Entries<'a>,
    all_usual: bool,
    tensors: [StatsType; N],
) -> Option<(f32, [StatsView<'a>; N])> {
    let (cursor, block_len) = entries.cursor();
    if all_usual {
        return usual::read::<N, true>(cursor, block_len, tensors);
    }
    crate::wire::cold();
    let mut gather = Gather::new(tensors);
    Some((entries.read_with(&mut gather)?.learning_rate(), gather.stats))
}

/// Sorts the statistics of one entry by tensor, and passes over those of a newer schema.
struct Gather<'a, const N: usize> {
    tensors: [StatsType; N],
    stats: [StatsView<'a>; N],
}

impl<'a, const N: usize> Gather<'a, N> {
    #[inline(always)]
    fn new(tensors: [StatsType; N]) -> Self {
        Self { tensors, stats: [Stats::default(); N] }
    }

    #[inline(always)]
    fn stats_of(&mut self, tensor: StatsType) -> Option<&mut StatsView<'a>> {
        self.stats.get_mut(usize::from(tensor.0.wrapping_sub(self.tensors.first()?.0)))
    }
}

impl<'a, const N: usize> Visitor<'a> for Gather<'a, N> {
    #[inline(always)]
    fn summary_stat(&mut self, entries: Fixed<'a, summary_stat::Block>) -> Result<(), Fault> {
        if let Some(rows) = self.tensors.first().and_then(|&first| usual::all_summaries::<N>(entries, first))
        {
            for (stats, row) in self.stats.iter_mut().zip(rows) {
                [stats.mean, stats.stdev, stats.mean_magnitude] = row.map(|summary| Some(summary.value()));
            }
            return Ok(());
        }
        for entry in entries {
            let Some(stats) = self.stats_of(entry.stat_type()) else { continue };
            match entry.summary_type() {
                SummaryType::MEAN => stats.mean = Some(entry.value()),
                SummaryType::STDEV => stats.stdev = Some(entry.value()),
                SummaryType::MEAN_MAGNITUDE => stats.mean_magnitude = Some(entry.value()),
                _ => {}
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn histograms(&mut self, entry: &histograms::View<'a>) -> Result<(), Fault> {
        if let Some(stats) = self.stats_of(entry.stat_type()) {
            let counts = CountsView::new(entry.histogram_counts());
            stats.histogram = Some(Histogram { min: entry.min_value(), max: entry.max_value(), counts });
        }
        Ok(())
    }
}
