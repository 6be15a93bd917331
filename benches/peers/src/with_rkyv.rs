//! rkyv, validated. It cannot deserialise into an existing value.
//!
//! The low-level API skips the tables for shared pointers, and `Failure` carries no error details.

use std::hint::black_box;

use rkyv::api::low::{
    LowDeserializer, LowSerializer, LowValidator, access, deserialize, to_bytes_in_with_alloc,
};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::{Arena, ArenaHandle};
use rkyv::ser::writer::Buffer;
use rkyv::vec::ArchivedVec;
use rkyv::{Archive, Archived, Deserialize, Serialize};
use statwire::StatsReport;

use crate::Row;
use crate::plain::{self, ArchivedReport, ArchivedStats, Counts, Report};
use crate::support::checksum::Checksum;
use crate::support::race::Case;

type Bins = ArchivedVec<Archived<u32>>;

pub fn row<C>(name: &'static str, report: &StatsReport) -> Row<'static>
where
    C: Counts + Archive<Archived = Bins>,
    Report<C>: for<'b, 'a> Serialize<LowSerializer<Buffer<'b>, ArenaHandle<'a>, Failure>>
        + Archive<Archived = ArchivedReport<C>>,
    ArchivedReport<C>:
        for<'a> CheckBytes<LowValidator<'a, Failure>> + Deserialize<Report<C>, LowDeserializer<Failure>>,
{
    // Ample, so that the writer is a plain slice that never has to grow.
    let (mut buffer, mut arena) = (vec![0; 2 * report.encoded_len()], Arena::new());
    let report = Report::<C>::from(report);
    let mut encode = move |buffer: &mut [u8]| {
        to_bytes_in_with_alloc(black_box(&report), Buffer::from(buffer), arena.acquire()).unwrap().len()
    };
    let size = encode(&mut buffer);
    let bytes: &[u8] = buffer[..size].to_vec().leak();

    let check = move || access::<ArchivedReport<C>, Failure>(black_box(bytes)).unwrap();
    let decode = move || deserialize::<Report<C>, Failure>(check()).unwrap();
    Row {
        name,
        size,
        checksums: vec![checksum(check()), plain::checksum(&decode())],
        cases: vec![
            Case::new("encode", move || encode(black_box(&mut buffer))),
            Case::new("check", check),
            Case::new("check and read", move || checksum(check())),
            Case::new("decode, fresh", decode),
        ],
    }
}

fn checksum(report: &ArchivedReport<impl Archive<Archived = Bins>>) -> Checksum {
    let mut sum = Checksum::default();
    [&report.session_id, &report.type_id, &report.worker_id].into_iter().for_each(|text| sum.text(text));
    sum.int(report.timestamp_ms.to_native());
    [report.iteration, report.delta_time_ms, report.collection_ms]
        .into_iter()
        .for_each(|value| sum.int(value.to_native()));
    sum.float(report.score.as_ref().map(|value| value.to_native()));
    if let Some(memory) = report.memory.as_ref() {
        let host = [memory.heap_current, memory.heap_max, memory.off_heap_current, memory.off_heap_max];
        let (current, max) = (memory.device_current.iter(), memory.device_max.iter());
        let native = |bytes: &Archived<i64>| bytes.to_native();
        sum.memory(host.each_ref().map(native), current.map(native), max.map(native));
    }
    if let Some(figures) = report.performance.as_ref() {
        [figures.runtime_ms, figures.examples, figures.minibatches]
            .into_iter()
            .for_each(|value| sum.int(value.to_native()));
        sum.single(Some(figures.examples_per_second.to_native()));
        sum.single(Some(figures.minibatches_per_second.to_native()));
    }
    for gc in report.gc.iter() {
        sum.text(&gc.name);
        sum.int(gc.count.to_native());
        sum.int(gc.time_ms.to_native());
    }
    for param in report.params.iter() {
        sum.text(&param.name);
        sum.single(param.learning_rate.as_ref().map(|value| value.to_native()));
        add_stats(&mut sum, &param.parameters);
        add_stats(&mut sum, &param.gradients);
        add_stats(&mut sum, &param.updates);
    }
    for layer in report.layers.iter() {
        sum.text(&layer.name);
        add_stats(&mut sum, &layer.activations);
    }
    if let Some(metadata) = report.metadata.as_ref() {
        sum.text(&metadata.class);
        metadata.items.iter().flat_map(|item| item.iter()).for_each(|&byte| sum.int(byte));
    }
    sum
}

#[inline(always)]
fn add_stats(sum: &mut Checksum, stats: &ArchivedStats<impl Archive<Archived = Bins>>) {
    sum.float(stats.mean.as_ref().map(|value| value.to_native()));
    sum.float(stats.stdev.as_ref().map(|value| value.to_native()));
    sum.float(stats.mean_magnitude.as_ref().map(|value| value.to_native()));
    if let Some(histogram) = stats.histogram.as_ref() {
        sum.histogram(
            histogram.min.to_native(),
            histogram.max.to_native(),
            histogram.counts.iter().map(|count| count.to_native()),
        );
    }
}
