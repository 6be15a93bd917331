//! The operations that are counted, each with its baseline.

use std::hint::black_box;

use statwire::report::{TensorRole, TensorStats};
use statwire::{ReportView, StatsReport, StepReport, StepView};

use crate::market::cases::{self, Contest};
use crate::support::checksum::Checksum;
use crate::support::race::Case;
use crate::support::workloads::report;

pub struct Operation {
    pub name: String,
    pub case: Case<'static>,
    pub baseline: Case<'static>,
}

pub fn all() -> Vec<Operation> {
    let mut all = Vec::new();
    all.extend(generated(cases::order));
    all.extend(generated(cases::book));
    all.extend(generated(cases::basket));
    all.extend(of_report("StatsReport, scalars", report(0, 0)));
    all.extend(of_report("StatsReport, lenet", report(8, 6)));
    all.extend(of_step("StepReport, 2 scalars", step(0)));
    all.extend(of_step("StepReport, 30 tensors", step(30)));
    all
}

/// The baseline is the code by hand: its decoder for what reads, and its encoder for the rest.
fn generated<Input>(contest: fn(usize) -> Contest<Input>) -> impl Iterator<Item = Operation> {
    let Contest { set, generated, others, .. } = contest(16);
    generated.into_iter().chain(others).map(move |case| {
        let [encode, decode] = contest(16).by_hand;
        let baseline = if case.name.starts_with("decode") { decode } else { encode };
        Operation { name: format!("{}: {}", set.name, case.name), case, baseline }
    })
}

/// The baseline reads the message a word at a time.
fn beside_reading(
    name: &str,
    bytes: &'static [u8],
    cases: Vec<Case<'static>>,
) -> impl Iterator<Item = Operation> {
    let read = move || {
        black_box(bytes).as_chunks().0.iter().for_each(|&word| _ = black_box(u64::from_le_bytes(word)))
    };
    cases.into_iter().map(move |case| Operation {
        name: format!("{name}: {}", case.name),
        case,
        baseline: Case::new("read", read),
    })
}

/// The cases that the two kinds of report share.
macro_rules! cases {
    ($message:ident, $bytes:ident, $owned:ident, $view:ident) => {{
        let message = &*Box::leak(Box::new($message));
        let mut buffer = $bytes.to_vec();
        let mut appended = Vec::new();
        let mut reused = message.clone();
        vec![
            Case::new("size", move || black_box(message).encoded_len()),
            Case::new("encode", move || black_box(message).encode(black_box(&mut buffer)).unwrap()),
            Case::new("append", move || {
                appended.clear();
                black_box(message).append_to(black_box(&mut appended)).unwrap()
            }),
            Case::new("validate", move || $view::parse(black_box($bytes))),
            Case::new("decode, reused", move || {
                black_box(&mut reused).decode_from(black_box($bytes)).unwrap()
            }),
            Case::new("decode, fresh", move || $owned::decode(black_box($bytes))),
        ]
    }};
}

fn of_report(name: &str, report: StatsReport) -> impl Iterator<Item = Operation> {
    let bytes = &*report.to_vec().unwrap().leak();
    let mut cases = cases!(report, bytes, StatsReport, ReportView);
    cases.push(Case::new("validate and read", move || Checksum::in_two_passes(black_box(bytes))));
    beside_reading(name, bytes, cases)
}

fn of_step(name: &str, step: StepReport) -> impl Iterator<Item = Operation> {
    let bytes = &*step.to_vec().unwrap().leak();
    let mut cases = cases!(step, bytes, StepReport, StepView);
    cases.push(Case::new("validate and read", move || {
        let step = StepView::parse(black_box(bytes)).unwrap();
        step.scalars().for_each(|scalar| _ = black_box(scalar));
        step.tensors().for_each(|it| _ = black_box((it.name(), it.stats(), it.bins().sum::<u64>())));
        (step.origin(), step.figures(), step.memory(), step.performance())
    }));
    beside_reading(name, bytes, cases)
}

fn step(tensors: usize) -> StepReport {
    let mut step = StepReport::new("2f0c7e0a-5d1b-4c7e-9a55-0b6f1c3d8e21", "worker-0");
    step.score = Some(0.5);
    step.memory.heap_current = Some(1 << 30);
    step.performance.examples_per_second = Some(1000.0);
    step.scalars.push("accuracy", 0.9);
    step.scalars.push("val/loss", 0.6);
    for index in 0..tensors {
        let stats =
            TensorStats { mean: Some(0.1), min: Some(-1.0), max: Some(1.0), ..TensorStats::default() };
        step.tensors
            .push(&format!("layers.{index}.weight"), TensorRole::GRADIENTS, stats)
            .histogram(-1.0, 1.0, [5; 20]);
    }
    step
}
