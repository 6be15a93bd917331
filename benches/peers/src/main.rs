//! statwire beside `memcpy`, rkyv, bitcode and prost, as one Markdown table per workload.
//!
//! `cargo run --release --manifest-path benches/peers/Cargo.toml`

mod plain;
#[path = "../../support/mod.rs"]
mod support;
mod with_bitcode;
mod with_prost;
mod with_rkyv;
mod with_statwire;

use std::hint::black_box;

use plain::Inline;
use statwire::{ReportView, StatsReport};
use support::checksum::Checksum;
use support::race::{Case, race};
use support::workloads::workloads;

const ROUNDS: usize = 100;
const COLUMNS: [&str; 5] = ["encode", "check", "check and read", "decode, reused", "decode, fresh"];

/// One codec on one workload.
struct Row<'a> {
    name: &'static str,
    size: usize,
    /// One for each way in which the codec reads its message back.
    checksums: Vec<Checksum>,
    /// Named after their columns. What a codec does not offer is left out.
    cases: Vec<Case<'a>>,
}

fn main() {
    println!("Times are multiples of a memcpy of statwire's message, the best of {ROUNDS} rounds.");
    println!("\"Inline\" holds counts in an ArrayVec, which saves allocations but allows only 20 bins.");
    for (workload, report) in workloads() {
        print_table(workload, &report);
    }
}

fn print_table(workload: &str, report: &StatsReport) {
    let bytes = report.to_vec().unwrap();
    let expected = Checksum::of_view(&ReportView::parse(&bytes).unwrap());
    let mut copy = bytes.clone();
    let mut rows = [
        with_statwire::row(report, &bytes),
        with_rkyv::row::<Vec<u32>>("rkyv", report),
        with_rkyv::row::<Inline>("rkyv, inline", report),
        with_bitcode::row::<Vec<u32>>("bitcode", report),
        with_bitcode::row::<Inline>("bitcode, inline", report),
        with_prost::row(report),
    ];

    let mut cases = vec![Case::new("memcpy", || black_box(&mut copy).copy_from_slice(black_box(&bytes)))];
    let mut places = Vec::new();
    for row in &mut rows {
        row.checksums.iter().for_each(|&sum| assert_eq!(sum, expected, "{} on {workload}", row.name));
        let place = |column| Some(cases.len() + row.cases.iter().position(|case| case.name == column)?);
        places.push(COLUMNS.map(place));
        cases.append(&mut row.cases);
    }
    let times = race(&mut cases, ROUNDS);

    println!("\n### {workload} (memcpy: {:.1} ns)\n", times[0]);
    println!("| codec | bytes | {} |", COLUMNS.join(" | "));
    println!("|---|--:|{}", "--:|".repeat(COLUMNS.len()));
    for (row, places) in rows.iter().zip(places) {
        let cells = places.map(|place| place.map_or("-".into(), |at| format!("{:.2}", times[at] / times[0])));
        println!("| {} | {} | {} |", row.name, row.size, cells.join(" | "));
    }
}
