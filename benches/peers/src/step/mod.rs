//! Whole steps in every codec.

mod arrow;
mod flattened;
mod nested;

use std::hint::black_box;

use statwire::{StepReport, StepView};

use crate::Row;
use crate::support::checksum::Checksum;
use crate::support::race::Case;
pub use flattened::NAME as FLATTENED;

pub fn rows<'a>(step: &'a StepReport, bytes: &'a [u8]) -> Vec<Row<'a>> {
    let plain = nested::Step::<String>::of(step);
    let (mut buffer, mut reused) = (bytes.to_vec(), StepReport::decode(bytes).unwrap());
    assert_eq!(&reused, step);
    let ours = Row {
        name: "statwire",
        size: bytes.len(),
        checksums: vec![read(bytes)],
        cases: vec![
            Case::new("encode", move || black_box(step).encode(black_box(&mut buffer)).unwrap()),
            Case::new("check", move || StepView::parse(black_box(bytes))),
            Case::new("check and read", move || read(black_box(bytes))),
            Case::new("decode, reused", move || {
                black_box(&mut reused).decode_from(black_box(bytes)).unwrap()
            }),
            Case::new("decode, fresh", move || StepReport::decode(black_box(bytes)).unwrap()),
        ],
    };
    let peers = [nested::rkyv_row, nested::wincode_row, nested::bitcode_row, arrow::row, flattened::row];
    [ours].into_iter().chain(peers.map(|row| row(&plain))).collect()
}

#[inline(always)]
fn sum(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, u64::wrapping_add)
}

/// What every codec makes of one tensor.
#[inline(always)]
fn tensor_sum(
    name: &str,
    role: u8,
    first_exponent: i16,
    tallies: [u64; 4],
    figures: [f64; 6],
    lists: [u64; 3],
) -> u64 {
    sum([
        name.len() as u64,
        role.into(),
        first_exponent as u64,
        sum(tallies),
        sum(figures.map(f64::to_bits)),
        sum(lists),
    ])
}

#[inline(always)]
fn named_sum<'a>(values: impl Iterator<Item = (&'a str, f64)>) -> u64 {
    sum(values.map(|(name, value)| value.to_bits().wrapping_add(name.len() as u64)))
}

/// The single figures that a recorder measures, as bits.
#[inline(always)]
fn singles(step: &StepView<'_>) -> [u64; 13] {
    let (it, memory, progress) = (step.figures(), step.memory(), step.performance());
    let whole = |value: Option<i64>| value.unwrap_or(0) as u64;
    let rate = |value: Option<f32>| value.map_or(0, f32::to_bits).into();
    [
        it.timestamp_ms as u64,
        it.iteration as u64,
        it.writer.unwrap_or(0),
        it.sequence.unwrap_or(0),
        it.score.map_or(0, f64::to_bits),
        whole(it.collection_ms.map(i64::from)),
        whole(memory.heap_current),
        whole(memory.heap_max),
        whole(progress.runtime_ms),
        whole(progress.examples),
        whole(progress.minibatches),
        rate(progress.examples_per_second),
        rate(progress.minibatches_per_second),
    ]
}

#[inline(never)]
fn read(bytes: &[u8]) -> Checksum {
    let step = StepView::parse(bytes).unwrap();
    let tensors = step.tensors().map(|it| {
        let tallies = [it.count(), it.zeros(), it.nan(), it.infinite()].map(|count| count.unwrap_or(0));
        let figures = [it.mean(), it.stdev(), it.mean_magnitude(), it.l2_norm(), it.min(), it.max()];
        let lists = [sum(it.bins()), sum(it.positive()), sum(it.negative())];
        tensor_sum(
            it.name(),
            it.role().0,
            it.first_exponent(),
            tallies,
            figures.map(|it| it.unwrap_or(0.0)),
            lists,
        )
    });
    let origin = step.origin();
    Checksum(sum([
        (origin.session_id.len() + origin.type_id.len() + origin.worker_id.len()) as u64,
        sum(singles(&step)),
        named_sum(step.scalars()),
        named_sum(step.learning_rates().map(|(name, rate)| (name, rate.into()))),
        sum(tensors),
    ]))
}
