//! Sizing and writing an update, from owned and borrowed data alike.

use core::borrow::Borrow;

use super::entry;
use super::{Gc, Memory, Metadata, Performance, StatsReport, memory};
use crate::messages::dl4j::types::UpdateFieldsPresent as Flags;
use crate::messages::dl4j::update::data_set_meta_data_bytes::{self as blobs, meta_data_bytes};
use crate::messages::dl4j::update::{
    self, gc_stats, layer_names, param_names, per_parameter_stats, performance,
};
use crate::report::{Encode, Layer, Origin, Param};
use crate::wire::{EncodeError, EncodeErrorKind, Sink};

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
    #[inline]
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
    #[inline]
    pub fn encoded_len<C: AsRef<[u32]>>(
        &self,
        params: impl Iterator<Item: Borrow<Param<T, C>>>,
        layers: impl Iterator<Item: Borrow<Layer<T, C>>>,
    ) -> usize {
        let mut len = update::MIN_LEN + self.origin.text_len();
        len += self.memory.as_ref().map_or(0, memory::encoded_len);
        len += usize::from(self.performance.is_some()) * performance::MIN_LEN;
        len += self.gc.iter().map(|gc| gc_stats::MIN_LEN + gc.name.as_ref().len()).sum::<usize>();
        for param in params {
            let param = param.borrow();
            len += param_names::MIN_LEN + param.name.as_ref().len() + entry::encoded_len(param.tensors());
        }
        for layer in layers {
            let Layer { name, activations } = layer.borrow();
            len += layer_names::MIN_LEN + name.as_ref().len() + entry::encoded_len([activations]);
        }
        if let Some(Metadata { class, items }) = self.metadata {
            let item_len = |item: &B| blobs::MIN_LEN + item.as_ref().len() * meta_data_bytes::MIN_LEN;
            len += class.len() + items.iter().map(item_len).sum::<usize>();
        }
        len
    }

    #[inline]
    pub fn encode_to<S: Sink, C: AsRef<[u32]>>(
        &self,
        sink: S,
        params: impl Iterator<Item: Borrow<Param<T, C>>> + Clone,
        layers: impl Iterator<Item: Borrow<Layer<T, C>>> + Clone,
    ) -> Result<usize, EncodeError> {
        let Metadata { class, items } = self.metadata.unwrap_or_default();
        let (mut named, mut written) = ((0, 0), (0, 0));
        let mut flags = self.flags();

        let message = update::encode(sink, update::Block::new())
            .memory_use(|group| memory::write(group, self.memory))
            .performance(|group| group.extend_from_slice(self.performance.map(performance_block).as_slice()))
            .gc_stats(|group| {
                for gc in self.gc {
                    group.push(gc_block(gc), |entry| entry.gc_name(gc.name.as_ref()));
                }
            })
            .param_names(|group| {
                for param in params.clone() {
                    group.push(param_names::Block::new(), |entry| {
                        entry.param_name(param.borrow().name.as_ref())
                    });
                    named.0 += 1;
                }
            })
            .layer_names(|group| {
                for layer in layers.clone() {
                    group.push(layer_names::Block::new(), |entry| {
                        entry.layer_name(layer.borrow().name.as_ref())
                    });
                    named.1 += 1;
                }
            })
            .per_parameter_stats(|group| {
                for param in params {
                    flags = flags | entry::write_param(group, param.borrow());
                    written.0 += 1;
                }
                for layer in layers {
                    flags = flags | entry::write_layer(group, layer.borrow());
                    written.1 += 1;
                }
            })
            .data_set_meta_data_bytes(|group| {
                for item in items {
                    group.push(blobs::Block::new(), |entry| {
                        entry.meta_data_bytes(|bytes| bytes.extend_from_bytes(item.as_ref()))
                    });
                }
            })
            .session_id(self.origin.session_id)
            .type_id(self.origin.type_id)
            .worker_id(self.origin.worker_id)
            .data_set_meta_data_class_name(class);

        if named != written {
            return Err(EncodeError::new(
                &per_parameter_stats::SPEC.element,
                EncodeErrorKind::UnstableIterator,
            ));
        }
        // The flags are known only now, and patching them saves a pass over the tensors.
        message.with_block(self.block(flags)).finish()
    }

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
            .with_time(self.origin.timestamp_ms)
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
fn gc_block<T>(gc: &Gc<T>) -> gc_stats::Block {
    gc_stats::Block::new().with_delta_gc_count(gc.count).with_delta_gc_time_ms(gc.time_ms)
}
