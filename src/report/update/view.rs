//! Reading an update in place.

use core::fmt;

use super::entry::Entries;
use super::join::{Layers, Params};
use super::names::NameList;
use super::parse::{Nobody, Visitor, parse};
use super::{Gc, Memory, Metadata, Performance, StatsReport, memory};
use crate::messages::dl4j::types::UpdateFieldsPresent as Flags;
use crate::messages::dl4j::update::{
    self, data_set_meta_data_bytes, gc_stats, memory_use, per_parameter_stats, performance,
};
use crate::report::{BlobView, LayerView, Origin, ParamView};
use crate::wire::{DecodeError, Fixed, Group};

/// The fixed fields of an update, from [`ReportView::peek`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Peek {
    /// Milliseconds since 1970.
    pub timestamp_ms: i64,
    /// The training step.
    pub iteration: i32,
    /// The loss.
    pub score: Option<f64>,
}

/// A checked [`StatsReport`], read in place. No accessor fails or allocates.
///
/// ```
/// use statwire::report::{Param, Stats};
/// use statwire::{ReportView, StatsReport};
///
/// let weights = Param { gradients: Stats::new(0.0, 0.5, 0.4), ..Param::new("0_W") };
/// let bytes = StatsReport { params: vec![weights], ..StatsReport::default() }.to_vec()?;
///
/// let view = ReportView::parse(&bytes)?;
/// assert_eq!(view.params().map(|param| param.name).collect::<Vec<_>>(), ["0_W"]);
/// assert_eq!(view.param("0_W").unwrap().gradients.stdev, Some(0.5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct ReportView<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) block: &'a update::Block,
    pub(super) memory: Fixed<'a, memory_use::Block>,
    pub(super) performance: Option<&'a performance::Block>,
    pub(super) gc: Group<'a, gc_stats::View<'a>>,
    pub(super) param_names: NameList<'a>,
    pub(super) layer_names: NameList<'a>,
    pub(super) entries: Group<'a, per_parameter_stats::View<'a>>,
    /// How many bytes the parameters' entries span.
    pub(super) params_len: usize,
    pub(super) needs_plain_walk: bool,
    pub(super) blobs: Group<'a, data_set_meta_data_bytes::View<'a>>,
    pub(super) session_id: &'a str,
    pub(super) type_id: &'a str,
    pub(super) worker_id: &'a str,
    pub(super) blob_class: &'a str,
}

impl<'a> ReportView<'a> {
    /// Checks the whole message at the start of `bytes`. What follows the message is ignored.
    ///
    /// # Errors
    ///
    /// The bytes are not an update, are cut short, or contradict themselves.
    #[inline(always)]
    pub fn parse(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        parse::<false>(bytes, &mut Nobody)
    }

    /// Like [`parse`](Self::parse), and shows each parameter and layer to `visitor` as it is checked.
    /// To read them all, this is faster than [`params`](Self::params) and [`layers`](Self::layers).
    ///
    /// # Errors
    ///
    /// As [`parse`](Self::parse). The error may be found after the visitor has seen some entries, so discard
    /// what it gathered.
    #[inline]
    pub fn parse_with(bytes: &'a [u8], visitor: &mut impl Visitor<'a>) -> Result<Self, DecodeError> {
        parse::<true>(bytes, visitor)
    }

    /// Reads the time, the iteration and the score in constant time, and checks nothing else.
    ///
    /// # Errors
    ///
    /// The bytes do not start with the header and the fixed block of an update.
    #[inline]
    pub fn peek(bytes: &[u8]) -> Result<Peek, DecodeError> {
        let block = update::peek(bytes)?;
        Ok(Peek { timestamp_ms: block.time(), iteration: block.iteration_count(), score: score(block) })
    }

    /// The bytes of the message, without what followed it.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Who wrote the message, and when.
    #[inline]
    pub fn origin(&self) -> Origin<'a> {
        Origin::of(self.session_id, self.type_id, self.worker_id, self.block.time())
    }

    /// The training step.
    #[inline]
    pub fn iteration(&self) -> i32 {
        self.block.iteration_count()
    }

    /// Milliseconds since the previous report. DL4J always writes 0.
    #[inline]
    pub fn delta_time_ms(&self) -> i32 {
        self.block.delta_time()
    }

    /// Milliseconds spent on collecting this report.
    #[inline]
    pub fn collection_ms(&self) -> i32 {
        self.block.stats_collection_duration()
    }

    /// The loss.
    #[inline]
    pub fn score(&self) -> Option<f64> {
        score(self.block)
    }

    /// Memory in use and its limits. A host figure that the message lacks is 0.
    #[inline]
    pub fn memory(&self) -> Option<Memory<impl Iterator<Item = i64> + Clone + use<'a>>> {
        memory::read(self.memory)
    }

    /// Progress and throughput.
    #[inline]
    pub fn performance(&self) -> Option<Performance> {
        self.performance.map(|entry| Performance {
            runtime_ms: entry.total_runtime_ms(),
            examples: entry.total_examples(),
            minibatches: entry.total_minibatches(),
            examples_per_second: entry.examples_per_second(),
            minibatches_per_second: entry.minibatches_per_second(),
        })
    }

    /// One entry per garbage collector.
    #[inline]
    pub fn gc(&self) -> impl ExactSizeIterator<Item = Gc<&'a str>> + Clone + use<'a> {
        let entries = self.gc.iter();
        entries.map(|entry| Gc {
            name: entry.gc_name(),
            count: entry.delta_gc_count(),
            time_ms: entry.delta_gc_time_ms(),
        })
    }

    /// The parameters, each joined to its statistics.
    #[inline]
    pub fn params(&self) -> impl ExactSizeIterator<Item = ParamView<'a>> + Clone + use<'a> {
        Params {
            names: self.param_names,
            entries: self.walk(self.split_entries().0),
            has_rates: self.has_rates(),
        }
    }

    /// The layers, each joined to its statistics.
    #[inline]
    pub fn layers(&self) -> impl ExactSizeIterator<Item = LayerView<'a>> + Clone + use<'a> {
        Layers { names: self.layer_names, entries: self.walk(self.split_entries().1) }
    }

    /// Whether any parameter or layer has statistics. A learning rate alone does not count.
    pub fn has_tensors(&self) -> bool {
        self.params()
            .any(|it| !(it.parameters.is_empty() && it.gradients.is_empty() && it.updates.is_empty()))
            || self.layers().any(|layer| !layer.activations.is_empty())
    }

    /// The first parameter of that name, by a linear search.
    pub fn param(&self, name: &str) -> Option<ParamView<'a>> {
        self.params().find(|param| param.name == name)
    }

    /// The first layer of that name, by a linear search.
    pub fn layer(&self, name: &str) -> Option<LayerView<'a>> {
        self.layers().find(|layer| layer.name == name)
    }

    /// Opaque data about the batch.
    #[inline]
    pub fn metadata(
        &self,
    ) -> Option<Metadata<&'a str, impl ExactSizeIterator<Item = BlobView<'a>> + Clone + use<'a>>> {
        self.block.fields_present().contains(Flags::DATA_SET_META_DATA).then(|| Metadata {
            class: self.blob_class,
            items: self.blobs.iter().map(|item| BlobView::new(item.meta_data_bytes())),
        })
    }

    #[inline]
    pub(super) fn has_rates(&self) -> bool {
        self.block.fields_present().contains(Flags::LEARNING_RATES)
    }

    #[inline]
    fn walk(&self, group: EntryGroup<'a>) -> Entries<'a, false> {
        Entries::new(group.as_bytes(), group.layout().0, self.needs_plain_walk)
    }

    /// The entries of the parameters, and those of the layers.
    #[inline]
    pub(super) fn split_entries(&self) -> (EntryGroup<'a>, EntryGroup<'a>) {
        self.entries.split(self.param_names.len(), self.params_len)
    }
}

type EntryGroup<'a> = Group<'a, per_parameter_stats::View<'a>>;

impl fmt::Debug for ReportView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        StatsReport::from(*self).fmt(f)
    }
}

#[inline]
fn score(block: &update::Block) -> Option<f64> {
    block.fields_present().contains(Flags::SCORE).then(|| block.score())
}
