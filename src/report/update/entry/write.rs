//! Sizing and writing one entry, in the order that the `ordered` walk reads.

use super::super::flags::{SUMMARIES, histogram_flag, summary_flag, summary_flags};
use crate::messages::dl4j::types::{StatsType, UpdateFieldsPresent as Flags};
use crate::messages::dl4j::update::per_parameter_stats::histograms::{self, histogram_counts};
use crate::messages::dl4j::update::per_parameter_stats::{self, Encoder, summary_stat};
use crate::report::{Layer, Param, Stats};
use crate::wire::{FixedEncoder, Sink};

#[inline]
pub fn encoded_len<C: AsRef<[u32]>, const N: usize>(tensors: [&Stats<C>; N]) -> usize {
    let mut len = per_parameter_stats::MIN_LEN;
    for stats in tensors {
        len += stats.summaries().iter().flatten().count() * summary_stat::MIN_LEN;
        if let Some(histogram) = &stats.histogram {
            len += histograms::MIN_LEN + histogram.counts.as_ref().len() * histogram_counts::MIN_LEN;
        }
    }
    len
}

/// Writes one entry, and gives the `fieldsPresent` flags for the statistics in it.
#[inline(always)]
pub fn write_param<S: Sink, T, C: AsRef<[u32]>>(group: &mut Encoder<'_, S>, param: &Param<T, C>) -> Flags {
    let mut flags = Flags::default().with(Flags::LEARNING_RATES, param.learning_rate.is_some());
    let block = per_parameter_stats::Block::new().with_learning_rate(param.learning_rate.unwrap_or(0.0));
    group.push(block, |entry| {
        entry
            .summary_stat(|group| {
                write_summaries(group, StatsType::PARAMETERS, &param.parameters, &mut flags);
                write_summaries(group, StatsType::GRADIENTS, &param.gradients, &mut flags);
                write_summaries(group, StatsType::UPDATES, &param.updates, &mut flags);
            })
            .histograms(|group| {
                write_histogram(group, StatsType::PARAMETERS, &param.parameters, &mut flags);
                write_histogram(group, StatsType::GRADIENTS, &param.gradients, &mut flags);
                write_histogram(group, StatsType::UPDATES, &param.updates, &mut flags);
            })
    });
    flags
}

/// Writes one entry, and gives the `fieldsPresent` flags for the statistics in it.
#[inline(always)]
pub fn write_layer<S: Sink, T, C: AsRef<[u32]>>(group: &mut Encoder<'_, S>, layer: &Layer<T, C>) -> Flags {
    let mut flags = Flags::default();
    group.push(per_parameter_stats::Block::new(), |entry| {
        entry
            .summary_stat(|group| {
                write_summaries(group, StatsType::ACTIVATIONS, &layer.activations, &mut flags)
            })
            .histograms(|group| {
                write_histogram(group, StatsType::ACTIVATIONS, &layer.activations, &mut flags)
            })
    });
    flags
}

// This and the next are inlined so that the tensor is a constant and the sink stays in registers.
#[inline(always)]
fn write_summaries<S: Sink, C>(
    group: &mut FixedEncoder<'_, S, summary_stat::Block>,
    tensor: StatsType,
    stats: &Stats<C>,
    flags: &mut Flags,
) {
    let row = |summary, value| {
        summary_stat::Block::new().with_stat_type(tensor).with_summary_type(summary).with_value(value)
    };
    let [first, second, third] = SUMMARIES;
    // All three, as most tensors have, take one bounds check.
    if let [Some(mean), Some(stdev), Some(magnitude)] = stats.summaries() {
        group.extend_from_slice(&[row(first, mean), row(second, stdev), row(third, magnitude)]);
        *flags = *flags | summary_flags(tensor);
        return;
    }
    for (summary, value) in SUMMARIES.into_iter().zip(stats.summaries()) {
        if let Some(value) = value {
            group.push(row(summary, value));
            *flags = *flags | summary_flag(tensor, summary);
        }
    }
}

#[inline(always)]
fn write_histogram<S: Sink, C: AsRef<[u32]>>(
    group: &mut histograms::Encoder<'_, S>,
    tensor: StatsType,
    stats: &Stats<C>,
    flags: &mut Flags,
) {
    let Some(histogram) = &stats.histogram else { return };
    let counts = histogram.counts.as_ref();
    let block = histograms::Block::new()
        .with_stat_type(tensor)
        .with_min_value(histogram.min)
        .with_max_value(histogram.max)
        .with_n_bins(counts.len().try_into().unwrap_or(i32::MAX));
    group.push(block, |entry| entry.histogram_counts(|bins| bins.extend_from_values(counts)));
    *flags = *flags | histogram_flag(tensor);
}
