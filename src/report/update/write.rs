//! Sizing and writing an update, from owned and borrowed data alike.

use core::borrow::Borrow;

use super::flags::{LAYER_TENSORS, PARAM_TENSORS, SUMMARIES, histogram_flag, summary_flag};
use super::{Gc, Memory, Metadata, Performance, StatsReport};
use crate::messages::dl4j::types::{MemoryType, StatsType, UpdateFieldsPresent as Flags};
use crate::messages::dl4j::update::data_set_meta_data_bytes::{self as blobs, meta_data_bytes};
use crate::messages::dl4j::update::per_parameter_stats::histograms::histogram_counts;
use crate::messages::dl4j::update::per_parameter_stats::{self as entries, histograms, summary_stat};
use crate::messages::dl4j::update::{self, gc_stats, layer_names, memory_use, param_names, performance};
use crate::report::{Encode, Layer, Origin, Param, Stats};
use crate::wire::{EncodeError, EncodeErrorKind, FixedEncoder, Sink};

/// An update with text of type `T` and blobs of type `B`, apart from its tensors.
pub struct Head<'a, T, B> {
    pub origin: Origin<'a>,
    pub iteration: i32,
    pub delta_time_ms: i32,
    pub collection_ms: i32,
    pub score: Option<f64>,
    pub memory: Option<Memory<&'a [i64]>>,
    pub performance: Option<Performance>,
    pub gc: &'a [Gc<T>],
    pub metadata: Option<Metadata<&'a str, &'a [B]>>,
}

impl StatsReport {
    #[inline(always)]
    fn head(&self) -> Head<'_, alloc::string::String, alloc::vec::Vec<u8>> {
        Head {
            origin: self.origin(),
            iteration: self.iteration,
            delta_time_ms: self.delta_time_ms,
            collection_ms: self.collection_ms,
            score: self.score,
            memory: self.memory.as_ref().map(Memory::as_borrowed),
            performance: self.performance,
            gc: &self.gc,
            metadata: self.metadata.as_ref().map(|all| Metadata { class: &*all.class, items: &*all.items }),
        }
    }
}

impl Encode for StatsReport {
    fn encoded_len(&self) -> usize {
        self.head().encoded_len(self.params.iter(), self.layers.iter())
    }

    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        self.head().encode_to(sink, self.params.iter(), self.layers.iter())
    }
}

impl<T: AsRef<str>, B: AsRef<[u8]>> Head<'_, T, B> {
    #[inline(always)]
    pub fn encoded_len<C: AsRef<[u32]>>(
        &self,
        params: impl Iterator<Item: Borrow<Param<T, C>>>,
        layers: impl Iterator<Item: Borrow<Layer<T, C>>>,
    ) -> usize {
        let mut len = update::MIN_LEN + self.origin.text_len();
        if let Some(memory) = &self.memory {
            len += (4 + memory.device_current.len() + memory.device_max.len()) * memory_use::MIN_LEN;
        }
        len += usize::from(self.performance.is_some()) * performance::MIN_LEN;
        len += self.gc.iter().map(|gc| gc_stats::MIN_LEN + gc.name.as_ref().len()).sum::<usize>();
        for param in params {
            let Param { name, parameters, gradients, updates, .. } = param.borrow();
            len += param_names::MIN_LEN + name.as_ref().len() + entries::MIN_LEN;
            len += stats_len(parameters) + stats_len(gradients) + stats_len(updates);
        }
        for layer in layers {
            let Layer { name, activations } = layer.borrow();
            len += layer_names::MIN_LEN + name.as_ref().len() + entries::MIN_LEN + stats_len(activations);
        }
        if let Some(Metadata { class, items }) = self.metadata {
            let item_len = |item: &B| blobs::MIN_LEN + item.as_ref().len() * meta_data_bytes::MIN_LEN;
            len += class.len() + items.iter().map(item_len).sum::<usize>();
        }
        len
    }

    #[inline(always)]
    pub fn encode_to<S: Sink, C: AsRef<[u32]>>(
        &self,
        sink: S,
        params: impl Iterator<Item: Borrow<Param<T, C>>> + Clone,
        layers: impl Iterator<Item: Borrow<Layer<T, C>>> + Clone,
    ) -> Result<usize, EncodeError> {
        let mut flags = Flags::default()
            .with(Flags::SCORE, self.score.is_some())
            .with(Flags::MEMORY_USE, self.memory.is_some())
            .with(Flags::PERFORMANCE, self.performance.is_some())
            .with(Flags::GARBAGE_COLLECTION, !self.gc.is_empty())
            .with(Flags::DATA_SET_META_DATA, self.metadata.is_some());
        let Metadata { class, items } = self.metadata.unwrap_or_default();
        let (mut named, mut written) = ([0usize; 2], [0usize; 2]);

        let message = update::encode(sink, update::Block::new())
            .memory_use(
                #[inline(always)]
                |group| write_memory(group, self.memory),
            )
            .performance(
                #[inline(always)]
                |group| write_performance(group, self.performance),
            )
            .gc_stats(
                #[inline(always)]
                |group| {
                    for gc in self.gc {
                        let block = gc_stats::Block::new()
                            .with_delta_gc_count(gc.count)
                            .with_delta_gc_time_ms(gc.time_ms);
                        group.push(
                            block,
                            #[inline(always)]
                            |entry| entry.gc_name(gc.name.as_ref()),
                        );
                    }
                },
            )
            .param_names(
                #[inline(always)]
                |group| {
                    for param in params.clone() {
                        let name = param.borrow().name.as_ref();
                        group.push(
                            param_names::Block::new(),
                            #[inline(always)]
                            |entry| entry.param_name(name),
                        );
                        named[0] += 1;
                    }
                },
            )
            .layer_names(
                #[inline(always)]
                |group| {
                    for layer in layers.clone() {
                        let name = layer.borrow().name.as_ref();
                        group.push(
                            layer_names::Block::new(),
                            #[inline(always)]
                            |entry| entry.layer_name(name),
                        );
                        named[1] += 1;
                    }
                },
            )
            .per_parameter_stats(
                #[inline(always)]
                |group| {
                    for param in params {
                        let param = param.borrow();
                        flags = flags
                            | Flags::default().with(Flags::LEARNING_RATES, param.learning_rate.is_some());
                        write_entry(group, param.learning_rate, PARAM_TENSORS, param.tensors(), &mut flags);
                        written[0] += 1;
                    }
                    for layer in layers {
                        write_entry(group, None, LAYER_TENSORS, [&layer.borrow().activations], &mut flags);
                        written[1] += 1;
                    }
                },
            )
            .data_set_meta_data_bytes(
                #[inline(always)]
                |group| {
                    for item in items {
                        group.push(
                            blobs::Block::new(),
                            #[inline(always)]
                            |entry| {
                                entry.meta_data_bytes(
                                    #[inline(always)]
                                    |bytes| bytes.extend_from_bytes(item.as_ref()),
                                )
                            },
                        );
                    }
                },
            )
            .session_id(self.origin.session_id)
            .type_id(self.origin.type_id)
            .worker_id(self.origin.worker_id)
            .data_set_meta_data_class_name(class);

        if named != written {
            return Err(EncodeError::new(&entries::SPEC.element, EncodeErrorKind::UnstableIterator));
        }
        // The flags are known only now, and patching them saves a pass over the tensors.
        message.with_block(self.block(flags)).finish()
    }

    #[inline(always)]
    fn block(&self, flags: Flags) -> update::Block {
        update::Block::new()
            .with_time(self.origin.timestamp_ms)
            .with_delta_time(self.delta_time_ms)
            .with_iteration_count(self.iteration)
            .with_fields_present(flags)
            .with_stats_collection_duration(self.collection_ms)
            .with_score(self.score.unwrap_or(0.0))
    }
}

#[inline(always)]
fn stats_len<C: AsRef<[u32]>>(stats: &Stats<C>) -> usize {
    let summaries: usize = stats.summaries().map(|summary| usize::from(summary.is_some())).iter().sum();
    let bins = stats.histogram.as_ref().map(|histogram| histogram.counts.as_ref().len());
    summaries * summary_stat::MIN_LEN
        + bins.map_or(0, |bins| histograms::MIN_LEN + bins * histogram_counts::MIN_LEN)
}

#[inline(always)]
fn write_memory<S: Sink>(group: &mut FixedEncoder<'_, S, memory_use::Block>, memory: Option<Memory<&[i64]>>) {
    let Some(memory) = memory else { return };
    let entry = |kind, bytes| memory_use::Block::new().with_memory_type(kind).with_memory_bytes(bytes);
    group.extend_from_slice(&[
        entry(MemoryType::JVM_CURRENT, memory.heap_current),
        entry(MemoryType::JVM_MAX, memory.heap_max),
        entry(MemoryType::OFF_HEAP_CURRENT, memory.off_heap_current),
        entry(MemoryType::OFF_HEAP_MAX, memory.off_heap_max),
    ]);
    for &bytes in memory.device_current {
        group.push(entry(MemoryType::DEVICE_CURRENT, bytes));
    }
    for &bytes in memory.device_max {
        group.push(entry(MemoryType::DEVICE_MAX, bytes));
    }
}

#[inline(always)]
fn write_performance<S: Sink>(
    group: &mut FixedEncoder<'_, S, performance::Block>,
    figures: Option<Performance>,
) {
    let Some(figures) = figures else { return };
    group.push(
        performance::Block::new()
            .with_total_runtime_ms(figures.runtime_ms)
            .with_total_examples(figures.examples)
            .with_total_minibatches(figures.minibatches)
            .with_examples_per_second(figures.examples_per_second)
            .with_minibatches_per_second(figures.minibatches_per_second),
    );
}

#[inline(always)]
fn write_entry<S: Sink, C: AsRef<[u32]>, const N: usize>(
    group: &mut entries::Encoder<'_, S>,
    learning_rate: Option<f32>,
    tensors: [StatsType; N],
    stats: [&Stats<C>; N],
    flags: &mut Flags,
) {
    let block = entries::Block::new().with_learning_rate(learning_rate.unwrap_or(0.0));
    group.push(
        block,
        #[inline(always)]
        |entry| {
            let entry = entry.summary_stat(
                #[inline(always)]
                |group| {
                    for (tensor, stats) in tensors.into_iter().zip(stats) {
                        write_summaries(group, tensor, stats, flags);
                    }
                },
            );
            entry.histograms(
                #[inline(always)]
                |group| {
                    for (tensor, stats) in tensors.into_iter().zip(stats) {
                        write_histogram(group, tensor, stats, flags);
                    }
                },
            )
        },
    );
}

#[inline(always)]
fn write_summaries<S: Sink, C>(
    group: &mut FixedEncoder<'_, S, summary_stat::Block>,
    tensor: StatsType,
    stats: &Stats<C>,
    flags: &mut Flags,
) {
    for (summary, value) in SUMMARIES.into_iter().zip(stats.summaries()) {
        if let Some(value) = value {
            group.push(
                summary_stat::Block::new()
                    .with_stat_type(tensor)
                    .with_summary_type(summary)
                    .with_value(value),
            );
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
    group.push(
        block,
        #[inline(always)]
        |entry| {
            entry.histogram_counts(
                #[inline(always)]
                |bins| bins.extend_from_values(counts),
            )
        },
    );
    *flags = *flags | histogram_flag(tensor);
}
