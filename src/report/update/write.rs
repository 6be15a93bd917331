//! Sizing and writing an update.

use super::{Gc, Performance, StatsReport, entry, memory};
use crate::messages::dl4j::types::UpdateFieldsPresent as Flags;
use crate::messages::dl4j::update::data_set_meta_data_bytes::{self as blobs, meta_data_bytes};
use crate::messages::dl4j::update::{self, gc_stats, layer_names, param_names, performance};
use crate::report::Layer;
use crate::wire::{Encode, EncodeError, Sink};

impl Encode for StatsReport {
    fn encoded_len(&self) -> usize {
        let mut len = update::MIN_LEN + self.origin().text_len();
        len += self.memory.as_ref().map_or(0, memory::encoded_len);
        len += usize::from(self.performance.is_some()) * performance::MIN_LEN;
        len += self.gc.iter().map(|gc| gc_stats::MIN_LEN + gc.name.len()).sum::<usize>();
        for param in &self.params {
            len += param_names::MIN_LEN + param.name.len() + entry::encoded_len(param.tensors());
        }
        for Layer { name, activations } in &self.layers {
            len += layer_names::MIN_LEN + name.len() + entry::encoded_len([activations]);
        }
        if let Some(metadata) = &self.metadata {
            let items =
                metadata.items.iter().map(|item| blobs::MIN_LEN + item.len() * meta_data_bytes::MIN_LEN);
            len += metadata.class.len() + items.sum::<usize>();
        }
        len
    }

    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        let (class, items) = self.metadata.as_ref().map_or(("", &[][..]), |it| (&it.class, &it.items));
        let mut flags = self.flags();
        let message = update::encode(sink, update::Block::new())
            .memory_use(|group| memory::write(group, self.memory.as_ref()))
            .performance(|group| group.extend_from_slice(self.performance.map(performance_block).as_slice()))
            .gc_stats(|group| {
                for gc in &self.gc {
                    group.push(gc_block(gc), |entry| entry.gc_name(&gc.name));
                }
            })
            .param_names(|group| {
                for param in &self.params {
                    group.push(param_names::Block::new(), |entry| entry.param_name(&param.name));
                }
            })
            .layer_names(|group| {
                for layer in &self.layers {
                    group.push(layer_names::Block::new(), |entry| entry.layer_name(&layer.name));
                }
            })
            .per_parameter_stats(|group| {
                for param in &self.params {
                    flags = flags | entry::write_param(group, param);
                }
                for layer in &self.layers {
                    flags = flags | entry::write_layer(group, layer);
                }
            })
            .data_set_meta_data_bytes(|group| {
                for item in items {
                    group.push(blobs::Block::new(), |entry| {
                        entry.meta_data_bytes(|bytes| bytes.extend_from_bytes(item))
                    });
                }
            })
            .session_id(&self.session_id)
            .type_id(&self.type_id)
            .worker_id(&self.worker_id)
            .data_set_meta_data_class_name(class);
        // The flags are known only now, and patching them saves a pass over the tensors.
        message.with_block(self.block(flags)).finish()
    }
}

impl StatsReport {
    /// The flags of all but the tensors.
    #[inline]
    fn flags(&self) -> Flags {
        Flags::default()
            .with(Flags::SCORE, self.score.is_some())
            .with(Flags::MEMORY_USE, self.memory.is_some())
            .with(Flags::PERFORMANCE, self.performance.is_some())
            .with(Flags::GARBAGE_COLLECTION, !self.gc.is_empty())
            .with(Flags::DATA_SET_META_DATA, self.metadata.is_some())
    }

    #[inline]
    fn block(&self, flags: Flags) -> update::Block {
        update::Block::new()
            .with_time(self.timestamp_ms)
            .with_delta_time(self.delta_time_ms)
            .with_iteration_count(self.iteration)
            .with_fields_present(flags)
            .with_stats_collection_duration(self.collection_ms)
            .with_score(self.score.unwrap_or(0.0))
    }
}

#[inline]
fn performance_block(figures: Performance) -> performance::Block {
    performance::Block::new()
        .with_total_runtime_ms(figures.runtime_ms)
        .with_total_examples(figures.examples)
        .with_total_minibatches(figures.minibatches)
        .with_examples_per_second(figures.examples_per_second)
        .with_minibatches_per_second(figures.minibatches_per_second)
}

#[inline]
fn gc_block(gc: &Gc) -> gc_stats::Block {
    gc_stats::Block::new().with_delta_gc_count(gc.count).with_delta_gc_time_ms(gc.time_ms)
}
