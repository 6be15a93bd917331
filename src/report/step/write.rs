//! Sizing and writing a step.

use super::schema::{self, Lengths, blobs, collectors, learning_rates, scalars};
use super::{StepReport, offset};
use crate::wire::__private::{canonical_f32, canonical_f64};
use crate::wire::{Encode, EncodeError, FixedEncoder, Sink};

impl StepReport {
    /// The groups `memory` and `performance` have one entry, unless it would say nothing.
    #[inline(always)]
    fn has_memory(&self) -> bool {
        self.memory != Default::default()
    }

    #[inline(always)]
    fn has_performance(&self) -> bool {
        self.performance != Default::default()
    }

    /// The parts of `text`, in order.
    #[inline(always)]
    fn each_text<const RARE: bool>(&self, mut each: impl FnMut(&str)) {
        if RARE {
            each(&self.tensors.names);
        }
        each(&self.scalars.names);
        if RARE {
            each(&self.learning_rates.names);
            for gc in &self.gc {
                each(&gc.name);
            }
        }
        each(&self.session_id);
        each(&self.type_id);
        each(&self.worker_id);
        if let Some(metadata) = self.metadata.as_ref().filter(|_| RARE) {
            each(&metadata.class);
        }
    }

    #[inline]
    fn blobs(&self) -> &[alloc::vec::Vec<u8>] {
        self.metadata.as_ref().map_or(&[], |metadata| &metadata.items)
    }
}

impl Encode for StepReport {
    #[inline]
    fn encoded_len(&self) -> usize {
        let mut text = 0;
        self.each_text::<true>(|part| text += part.len());
        schema::encoded_len(Lengths {
            memory: self.has_memory().into(),
            performance: self.has_performance().into(),
            devices: self.devices.len(),
            norms: self.norms.len(),
            tensors: self.tensors.rows.len(),
            extras: self.tensors.extras.len(),
            scalars: self.scalars.entries.len(),
            learning_rates: self.learning_rates.entries.len(),
            collectors: self.gc.len(),
            blobs: self.blobs().len(),
            counts: self.tensors.counts.low.len(),
            high_counts: self.tensors.counts.high.len(),
            blob_bytes: self.blobs().iter().map(|blob| blob.len()).sum(),
            text,
        })
    }

    #[inline]
    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        let lists = self.devices.len() | self.norms.len() | self.gc.len() | self.learning_rates.entries.len();
        match lists | self.tensors.rows.len() == 0 && self.metadata.is_none() {
            true => self.write::<false, S>(sink),
            false => self.write_any(sink),
        }
    }
}

impl StepReport {
    #[inline(never)]
    fn write_any<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        self.write::<true, S>(sink)
    }

    /// Without `RARE`, the step has no entry in a rare group, and the code for those is left out.
    #[inline(always)]
    fn write<const RARE: bool, S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        let if_rare = |len: usize| if RARE { len } else { 0 };
        let scalars_start = if_rare(self.tensors.names.len());
        let rates_start = scalars_start + self.scalars.names.len();
        let mut gc_end = rates_start + if_rare(self.learning_rates.names.len());
        let session_end =
            gc_end + if_rare(self.gc.iter().map(|gc| gc.name.len()).sum()) + self.session_id.len();
        let type_end = session_end + self.type_id.len();
        let worker_end = type_end + self.worker_id.len();
        let block = self
            .figures
            .block()
            .with_session_end(offset(session_end))
            .with_type_end(offset(type_end))
            .with_worker_end(offset(worker_end))
            .with_class_end(
                self.metadata
                    .as_ref()
                    .filter(|_| RARE)
                    .map(|metadata| offset(worker_end + metadata.class.len())),
            );

        let message = schema::encode(sink, block)
            .memory(|group| {
                if self.has_memory() {
                    group.push(self.memory.block());
                }
            })
            .performance(|group| {
                if self.has_performance() {
                    group.push(self.performance.block());
                }
            });
        let message = if !RARE {
            message.skip_rare()
        } else {
            message
                .devices(|group| self.devices.iter().for_each(|device| group.push(device.block())))
                .norms(|group| self.norms.iter().for_each(|norm| group.push(norm.block())))
                .tensors(|group| group.extend_from_slice(&self.tensors.rows))
                .extras(|group| group.extend_from_slice(&self.tensors.extras))
        };
        let message = message.scalars(|group| {
            for &(end, value) in &self.scalars.entries {
                let end = offset(scalars_start).wrapping_add(end);
                group.push(scalars::Block::new().with_name_end(end).with_value(canonical_f64(value)));
            }
        });
        let message = if !RARE {
            message.skip_rare()
        } else {
            let mut blob_end = 0;
            message
                .learning_rates(|group| {
                    for &(end, value) in &self.learning_rates.entries {
                        let entry = learning_rates::Block::new().with_value(canonical_f32(value));
                        group.push(entry.with_name_end(offset(rates_start).wrapping_add(end)));
                    }
                })
                .collectors(|group| {
                    for gc in &self.gc {
                        gc_end += gc.name.len();
                        let entry = collectors::Block::new().with_count(gc.count).with_time_ms(gc.time_ms);
                        group.push(entry.with_name_end(offset(gc_end)));
                    }
                })
                .blobs(|group| {
                    for blob in self.blobs() {
                        blob_end += blob.len();
                        group.push(blobs::Block::new().with_end(offset(blob_end)));
                    }
                })
                .counts(|group| group.extend_from_encoded(&self.tensors.counts.low))
                .high_counts(|group| group.extend_from_encoded(&self.tensors.counts.high))
                .blob_bytes(|group| self.blobs().iter().for_each(|blob| group.extend_from_values(blob)))
        };
        let write_text = |group: &mut FixedEncoder<'_, S, _>| {
            self.each_text::<RARE>(
                #[inline(always)]
                |text| group.extend_from_values(text.as_bytes()),
            );
        };
        message.text(write_text).finish()
    }
}
