//! Reading an update in place.

use core::fmt;

use super::join::{Layers, Params};
use super::{Gc, Memory, Metadata, Performance, StatsReport, check, memory};
use crate::messages::dl4j::types::UpdateFieldsPresent as Flags;
use crate::messages::dl4j::update::{self, per_parameter_stats};
use crate::report::reuse::{set_all, set_each, set_option, set_text};
use crate::report::{BlobView, LayerView, Origin, ParamView};
use crate::wire::{DecodeError, Group};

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
    pub(super) wire: update::View<'a>,
    findings: check::Findings,
}

type Entries<'a> = Group<'a, per_parameter_stats::View<'a>>;

impl<'a> ReportView<'a> {
    /// Checks the whole message at the start of `bytes`. What follows the message is ignored.
    ///
    /// # Errors
    ///
    /// The bytes are not an update, are cut short, or contradict themselves.
    // Inlined, the view is built in place. Copying it out would add a sixth to a small report.
    #[inline(always)]
    pub fn parse(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        check::parse(bytes).map(|(wire, findings)| Self { wire, findings })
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
        self.wire.as_bytes()
    }

    /// Who wrote the message, and when.
    #[inline]
    pub fn origin(&self) -> Origin<'a> {
        Origin::of(self.wire.session_id(), self.wire.type_id(), self.wire.worker_id(), self.wire.time())
    }

    /// The training step.
    #[inline]
    pub fn iteration(&self) -> i32 {
        self.wire.iteration_count()
    }

    /// Milliseconds since the previous report. DL4J always writes 0.
    #[inline]
    pub fn delta_time_ms(&self) -> i32 {
        self.wire.delta_time()
    }

    /// Milliseconds spent on collecting this report.
    #[inline]
    pub fn collection_ms(&self) -> i32 {
        self.wire.stats_collection_duration()
    }

    /// The loss.
    #[inline]
    pub fn score(&self) -> Option<f64> {
        score(&self.wire)
    }

    /// Memory in use and its limits. A host figure that the message lacks is 0.
    #[inline]
    pub fn memory(&self) -> Option<Memory<impl Iterator<Item = i64> + Clone + use<'a>>> {
        memory::read(self.wire.memory_use())
    }

    /// Progress and throughput.
    #[inline]
    pub fn performance(&self) -> Option<Performance> {
        self.wire.performance().get(0).map(|entry| Performance {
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
        let entries = self.wire.gc_stats().iter();
        entries.map(|entry| Gc {
            name: entry.gc_name(),
            count: entry.delta_gc_count(),
            time_ms: entry.delta_gc_time_ms(),
        })
    }

    /// The parameters, each joined to its statistics.
    #[inline(always)]
    pub fn params(&self) -> impl ExactSizeIterator<Item = ParamView<'a>> + Clone + use<'a> {
        Params {
            names: self.wire.param_names().iter(),
            entries: self.entries().0.iter(),
            all_usual: !self.findings.has_unusual_params,
            has_rates: self.wire.fields_present().contains(Flags::LEARNING_RATES),
        }
    }

    /// The layers, each joined to its statistics.
    #[inline(always)]
    pub fn layers(&self) -> impl ExactSizeIterator<Item = LayerView<'a>> + Clone + use<'a> {
        Layers {
            names: self.wire.layer_names().iter(),
            entries: self.entries().1.iter(),
            all_usual: !self.findings.has_unusual_layers,
        }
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
        self.wire.fields_present().contains(Flags::DATA_SET_META_DATA).then(|| Metadata {
            class: self.wire.data_set_meta_data_class_name(),
            items: self
                .wire
                .data_set_meta_data_bytes()
                .iter()
                .map(|item| BlobView::new(item.meta_data_bytes())),
        })
    }

    /// Overwrites `report`, reusing its allocations.
    pub fn copy_into(&self, report: &mut StatsReport) {
        report.set_origin(self.origin());
        report.iteration = self.iteration();
        report.delta_time_ms = self.delta_time_ms();
        report.collection_ms = self.collection_ms();
        report.score = self.score();
        set_option(&mut report.memory, self.memory(), |memory, view| {
            *memory = view.with_devices(
                core::mem::take(&mut memory.device_current),
                core::mem::take(&mut memory.device_max),
            );
            set_all(&mut memory.device_current, view.device_current);
            set_all(&mut memory.device_max, view.device_max);
        });
        report.performance = self.performance();
        set_each(&mut report.gc, self.gc(), |gc, view| {
            set_text(&mut gc.name, view.name);
            (gc.count, gc.time_ms) = (view.count, view.time_ms);
        });
        set_each(
            &mut report.params,
            self.params(),
            #[inline(always)]
            |param, view| param.copy_from(view),
        );
        set_each(
            &mut report.layers,
            self.layers(),
            #[inline(always)]
            |layer, view| layer.copy_from(view),
        );
        set_option(&mut report.metadata, self.metadata(), |metadata, view| {
            set_text(&mut metadata.class, view.class);
            set_each(&mut metadata.items, view.items, |item, blob| blob.copy_into(item));
        });
    }

    #[inline(always)]
    pub(super) fn entries(&self) -> (Entries<'a>, Entries<'a>) {
        self.wire.per_parameter_stats().split(self.wire.param_names().len(), self.findings.params_len)
    }
}

impl fmt::Debug for ReportView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        StatsReport::from(*self).fmt(f)
    }
}

#[inline(always)]
fn score(block: &update::Block) -> Option<f64> {
    block.fields_present().contains(Flags::SCORE).then(|| block.score())
}
