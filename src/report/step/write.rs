//! Sizing and writing a step.

use super::schema::{self, blobs, collectors, devices, extras, learning_rates, memory, norms, performance};
use super::schema::{scalars, tensors};
use super::{StepReport, offset};
use crate::wire::__private::Value;
use crate::wire::{Encode, EncodeError, Sink};

impl StepReport {
    /// The entry of each of the two groups that have one at most. It is left out if it says nothing.
    #[inline]
    fn single_entries(&self) -> (Option<memory::Block>, Option<performance::Block>) {
        (
            (self.memory != Default::default()).then(|| self.memory.block()),
            (self.performance != Default::default()).then(|| self.performance.block()),
        )
    }

    /// The parts of `text`, in order.
    #[inline]
    fn each_text(&self, mut each: impl FnMut(&str)) {
        each(&self.tensors.names);
        each(&self.scalars.names);
        each(&self.learning_rates.names);
        self.gc.iter().for_each(|gc| each(&gc.name));
        each(&self.session_id);
        each(&self.type_id);
        each(&self.worker_id);
        if let Some(metadata) = &self.metadata {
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
        let (host, progress) = self.single_entries();
        let mut len = schema::MIN_LEN
            + host.map_or(0, |_| memory::MIN_LEN)
            + progress.map_or(0, |_| performance::MIN_LEN)
            + self.devices.len() * devices::MIN_LEN
            + self.norms.len() * norms::MIN_LEN
            + self.tensors.rows.len() * tensors::MIN_LEN
            + self.tensors.extras.len() * extras::MIN_LEN
            + self.scalars.entries.len() * scalars::MIN_LEN
            + self.learning_rates.entries.len() * learning_rates::MIN_LEN
            + self.gc.len() * collectors::MIN_LEN
            + self.blobs().iter().map(|blob| blobs::MIN_LEN + blob.len()).sum::<usize>()
            + size_of_val(&*self.tensors.counts.low)
            + size_of_val(&*self.tensors.counts.high);
        self.each_text(|text| len += text.len());
        len
    }

    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        let scalars_start = self.tensors.names.len();
        let rates_start = scalars_start + self.scalars.names.len();
        let mut gc_end = rates_start + self.learning_rates.names.len();
        let session_end =
            gc_end + self.gc.iter().map(|gc| gc.name.len()).sum::<usize>() + self.session_id.len();
        let type_end = session_end + self.type_id.len();
        let worker_end = type_end + self.worker_id.len();
        let block = self
            .figures
            .block()
            .with_session_end(offset(session_end))
            .with_type_end(offset(type_end))
            .with_worker_end(offset(worker_end))
            .with_class_end(self.metadata.as_ref().map(|metadata| offset(worker_end + metadata.class.len())));
        let ((host, progress), mut blob_end) = (self.single_entries(), 0);

        schema::encode(sink, block)
            .memory(|group| {
                if let Some(entry) = host {
                    group.push(entry);
                }
            })
            .performance(|group| {
                if let Some(entry) = progress {
                    group.push(entry);
                }
            })
            .devices(|group| self.devices.iter().for_each(|device| group.push(device.block())))
            .norms(|group| self.norms.iter().for_each(|norm| group.push(norm.block())))
            .tensors(|group| group.extend_from_slice(&self.tensors.rows))
            .extras(|group| group.extend_from_slice(&self.tensors.extras))
            .scalars(|group| {
                for &(end, value) in &self.scalars.entries {
                    let end = offset(scalars_start).saturating_add(end);
                    group.push(scalars::Block::new().with_name_end(end).with_value(value.canonical()));
                }
            })
            .learning_rates(|group| {
                for &(end, value) in &self.learning_rates.entries {
                    let end = offset(rates_start).saturating_add(end);
                    group.push(learning_rates::Block::new().with_name_end(end).with_value(value.canonical()));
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
            .text(|group| self.each_text(|text| group.extend_from_values(text.as_bytes())))
            .finish()
    }
}
