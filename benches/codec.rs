//! The codec on every shape of report, each beside a `memcpy` of the message.
//!
//! `cargo bench --bench codec` runs Criterion. With `-- --ratios` it prints one table instead.

mod support;

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use statwire::report::ReportMut;
use statwire::{ReportView, StatsReport};
use support::checksum::Checksum;
use support::race::{Case, race};
use support::workloads::all_shapes;

fn cases<'a>(report: &'a StatsReport, bytes: &'a [u8]) -> Vec<Case<'a>> {
    let (mut copy, mut buffer, mut appended) = (bytes.to_vec(), bytes.to_vec(), bytes.to_vec());
    let mut editable = ReportMut::parse(bytes.to_vec().leak()).unwrap();
    let mut reused = report.clone();
    vec![
        Case::new("memcpy", move || black_box(&mut copy).copy_from_slice(black_box(bytes))),
        Case::new("size", move || black_box(report).encoded_len()),
        Case::new("encode", move || black_box(report).encode(black_box(&mut buffer)).unwrap()),
        Case::new("append", move || {
            appended.clear();
            black_box(report).append_to(black_box(&mut appended)).unwrap()
        }),
        Case::new("peek", move || ReportView::peek(black_box(bytes)).unwrap()),
        Case::new("set_score", move || black_box(&mut editable).set_score(black_box(Some(0.5)))),
        Case::new("check", move || ReportView::parse(black_box(bytes))),
        Case::new("check and read", move || Checksum::in_two_passes(black_box(bytes))),
        Case::new("one pass", move || Checksum::in_one_pass(black_box(bytes))),
        Case::new("decode_from", move || black_box(&mut reused).decode_from(black_box(bytes)).unwrap()),
        Case::new("decode", move || StatsReport::decode(black_box(bytes)).unwrap()),
    ]
}

fn print_ratios() {
    for (workload, report) in all_shapes() {
        let bytes = report.to_vec().unwrap();
        let mut cases = cases(&report, &bytes);
        let times = race(&mut cases, 100);
        println!("{workload}, {} bytes", bytes.len());
        for (case, time) in cases.iter().zip(&times) {
            let (ratio, per_byte) = (time / times[0], time / bytes.len() as f64);
            println!("  {:<16}{ratio:>7.2} x memcpy{time:>12.1} ns{per_byte:>9.3} ns/byte", case.name);
        }
    }
}

fn main() {
    if std::env::args().any(|argument| argument == "--ratios") {
        return print_ratios();
    }
    let mut criterion = Criterion::default().configure_from_args();
    for (workload, report) in all_shapes() {
        let bytes = report.to_vec().unwrap();
        let mut group = criterion.benchmark_group(workload);
        group.throughput(Throughput::Bytes(bytes.len() as u64));
        for mut case in cases(&report, &bytes) {
            group.bench_function(case.name.clone(), |bencher| bencher.iter_custom(|times| case.time(times)));
        }
    }
    criterion.final_summary();
}
