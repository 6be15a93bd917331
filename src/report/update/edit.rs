//! Changing an update in place.

use core::fmt;

use zerocopy::IntoBytes;

use super::ReportView;
use super::flags::SUMMARIES;
use super::names::NamesPlace;
use crate::messages::dl4j::types::{StatsType, UpdateFieldsPresent as Flags};
use crate::messages::dl4j::update;
use crate::messages::dl4j::update::per_parameter_stats::histograms::{self, histogram_counts};
use crate::messages::dl4j::update::per_parameter_stats::{self, summary_stat};
use crate::report::{Stats, TensorRole};
use crate::wire::DecodeError;
use crate::wire::offsets::{GroupPlace, offset_in, update_block};

/// A checked update whose values can be changed where they lie.
///
/// A model's shape is the same at every step, so one message can serve for them all. No edit
/// moves a byte, and none can make the message invalid.
///
/// ```
/// use statwire::report::{Param, ReportMut, Stats, TensorRole};
/// use statwire::{ReportView, StatsReport};
///
/// let weights = Param { gradients: Stats::new(0.0, 0.0, 0.0), ..Param::new("0_W") };
/// let mut bytes = StatsReport { params: vec![weights], ..StatsReport::default() }.to_vec()?;
///
/// let mut report = ReportMut::parse(&mut bytes)?;
/// report.set_iteration(7);
/// report.set_score(Some(0.25));
/// for mut param in report.params() {
///     param.set_stats(TensorRole::GRADIENTS, &Stats::new(0.1, 0.5, 0.4))?;
/// }
///
/// let view = ReportView::parse(&bytes)?;
/// assert_eq!((view.score(), view.param("0_W").unwrap().gradients.stdev), (Some(0.25), Some(0.5)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ReportMut<'a> {
    bytes: &'a mut [u8],
    has_rates: bool,
    /// For parameters and for layers: the names, and the entries.
    params: (NamesPlace, GroupPlace),
    layers: (NamesPlace, GroupPlace),
}

/// An edit that would change the shape of a message. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The message has no place for the value.
    #[error("the message has no {what} to overwrite")]
    Absent {
        /// The value's name, such as `stdev`.
        what: &'static str,
    },
    /// The histogram in the message has another number of bins.
    #[error("the histogram has {bins} bins, not {given}")]
    BinCount {
        /// The bins in the message.
        bins: usize,
        /// The counts that were given.
        given: usize,
    },
}

impl<'a> ReportMut<'a> {
    /// Checks the whole message at the start of `bytes`.
    ///
    /// # Errors
    ///
    /// As [`ReportView::parse`].
    pub fn parse(bytes: &'a mut [u8]) -> Result<Self, DecodeError> {
        let view = ReportView::parse(bytes)?;
        let (params, layers) = view.split_entries();
        let params = (NamesPlace::of(view.param_names, bytes), GroupPlace::of(&params, bytes));
        let layers = (NamesPlace::of(view.layer_names, bytes), GroupPlace::of(&layers, bytes));
        let (has_rates, len) = (view.has_rates(), view.as_bytes().len());
        Ok(Self { bytes: bytes.get_mut(..len).unwrap_or_default(), has_rates, params, layers })
    }

    /// The message as it is now.
    pub fn as_bytes(&self) -> &[u8] {
        self.bytes
    }

    /// Sets the time, in constant time.
    #[inline]
    pub fn set_timestamp_ms(&mut self, timestamp_ms: i64) {
        self.update(|block| block.with_time(timestamp_ms));
    }

    /// Sets the training step, in constant time.
    #[inline]
    pub fn set_iteration(&mut self, iteration: i32) {
        self.update(|block| block.with_iteration_count(iteration));
    }

    /// Sets the milliseconds since the previous report, in constant time.
    #[inline]
    pub fn set_delta_time_ms(&mut self, delta_time_ms: i32) {
        self.update(|block| block.with_delta_time(delta_time_ms));
    }

    /// Sets the milliseconds spent on collecting, in constant time.
    #[inline]
    pub fn set_collection_ms(&mut self, collection_ms: i32) {
        self.update(|block| block.with_stats_collection_duration(collection_ms));
    }

    /// Sets or removes the loss, in constant time.
    #[inline]
    pub fn set_score(&mut self, score: Option<f64>) {
        self.update(|block| {
            let flags = block.fields_present().with(Flags::SCORE, score.is_some());
            block.with_fields_present(flags).with_score(score.unwrap_or(0.0))
        });
    }

    /// The parameters, in order.
    pub fn params(&mut self) -> impl Iterator<Item = EntryMut<'_>> {
        join(self.bytes, self.params, self.has_rates)
    }

    /// The layers, in order.
    pub fn layers(&mut self) -> impl Iterator<Item = EntryMut<'_>> {
        join(self.bytes, self.layers, false)
    }

    /// The first parameter of that name, by a linear search. To edit many, use [`params`](Self::params).
    pub fn param(&mut self, name: &str) -> Option<EntryMut<'_>> {
        self.params().find(|param| param.name == name)
    }

    /// The first layer of that name, by a linear search.
    pub fn layer(&mut self, name: &str) -> Option<EntryMut<'_>> {
        self.layers().find(|layer| layer.name == name)
    }

    #[inline]
    fn update(&mut self, change: impl FnOnce(update::Block) -> update::Block) {
        update_block(self.bytes, update::SPEC.header_bytes.len(), change);
    }
}

/// Encoding copies the message as it is now, so a [`ReportMut`] can go to any writer.
impl crate::Encode for ReportMut<'_> {
    fn encoded_len(&self) -> usize {
        self.bytes.len()
    }

    fn encode_to<S: crate::wire::Sink>(&self, sink: S) -> Result<usize, crate::EncodeError> {
        crate::wire::copy_message(self.bytes, sink)
    }
}

impl fmt::Debug for ReportMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReportMut").field("len", &self.bytes.len()).finish_non_exhaustive()
    }
}

/// All names come before all entries, so they can be read while the entries are written.
fn join(
    message: &mut [u8],
    (names, place): (NamesPlace, GroupPlace),
    has_rate: bool,
) -> impl Iterator<Item = EntryMut<'_>> {
    let (front, mut entries) = message.split_at_mut_checked(place.offset).unwrap_or_default();
    names.over(front).map_while(move |name| {
        let len = first_entry(entries, place)?.as_bytes().len();
        Some(EntryMut { name, bytes: entries.split_off_mut(..len)?, place, has_rate })
    })
}

fn first_entry(entries: &[u8], place: GroupPlace) -> Option<per_parameter_stats::View<'_>> {
    place.over(entries).iter().next()
}

/// A parameter or a layer of a [`ReportMut`].
pub struct EntryMut<'a> {
    name: &'a str,
    bytes: &'a mut [u8],
    place: GroupPlace,
    has_rate: bool,
}

impl<'a> EntryMut<'a> {
    /// The name of the parameter or layer.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Overwrites the learning rate.
    ///
    /// # Errors
    ///
    /// This is a layer, or the message has no learning rates.
    pub fn set_learning_rate(&mut self, rate: f32) -> Result<(), EditError> {
        if !self.has_rate {
            return Err(EditError::Absent { what: "learning_rate" });
        }
        update_block(self.bytes, 0, |block: per_parameter_stats::Block| block.with_learning_rate(rate));
        Ok(())
    }

    /// Overwrites those statistics of a tensor that `stats` has, and leaves the others.
    ///
    /// # Errors
    ///
    /// The message lacks one of them, or its histogram has another number of bins.
    pub fn set_stats(
        &mut self,
        tensor: TensorRole,
        stats: &Stats<impl AsRef<[u32]>>,
    ) -> Result<(), EditError> {
        let (kind, bytes) = (StatsType(tensor.0), &*self.bytes);
        let entry = first_entry(bytes, self.place).ok_or(EditError::Absent { what: "entry" })?;

        // Every place is found before anything is written.
        let mut summaries = [None; 3];
        let wanted = SUMMARIES.into_iter().zip(stats.summaries()).zip(["mean", "stdev", "mean_magnitude"]);
        for (edit, ((summary, value), what)) in summaries.iter_mut().zip(wanted) {
            let Some(value) = value else { continue };
            let found =
                entry.summary_stat().iter().find(|it| (it.stat_type(), it.summary_type()) == (kind, summary));
            *edit = Some((offset_in(bytes, found.ok_or(EditError::Absent { what })?.as_bytes()), value));
        }
        if let Some(histogram) = &stats.histogram {
            let found = entry.histograms().iter().find(|it| it.stat_type() == kind);
            let found = found.ok_or(EditError::Absent { what: "histogram" })?;
            let (bins, counts) = (found.histogram_counts(), histogram.counts.as_ref());
            if bins.len() != counts.len() {
                return Err(EditError::BinCount { bins: bins.len(), given: counts.len() });
            }
            let (start, first_bin, stride) =
                (offset_in(bytes, found.as_bytes()), offset_in(bytes, bins.raw_bytes()), bins.stride());
            update_block(self.bytes, start, |block: histograms::Block| {
                block.with_min_value(histogram.min).with_max_value(histogram.max)
            });
            for (index, &count) in counts.iter().enumerate() {
                update_block(self.bytes, first_bin + index * stride, |bin: histogram_counts::Block| {
                    bin.with_bin_count(count)
                });
            }
        }
        for (offset, value) in summaries.into_iter().flatten() {
            update_block(self.bytes, offset, |block: summary_stat::Block| block.with_value(value));
        }
        Ok(())
    }
}

impl fmt::Debug for EntryMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EntryMut").field("name", &self.name).finish_non_exhaustive()
    }
}
