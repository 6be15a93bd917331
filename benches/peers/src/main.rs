//! statwire beside `memcpy` and its peers, on steps and in DL4J's layout, and generated code beside other
//! generators and code by hand, as Markdown tables.
//!
//! `cargo run --release --manifest-path benches/peers/Cargo.toml [PART OF A WORKLOAD'S NAME]...`

mod market;
mod plain;
mod run_time;
mod step;
#[path = "../../support/mod.rs"]
mod support;
mod with_bitcode;
mod with_prost;
mod with_rkyv;
mod with_statwire;

use std::hint::black_box;

use plain::Inline;
use statwire::{StatsReport, StepReport};
use support::checksum::Checksum;
use support::race::{Case, race};
use support::steps::SHAPES;
use support::workloads::all_shapes;

const ROUNDS: usize = 100;
const COLUMNS: [&str; 6] =
    ["encode", "check", "check and read", "one pass", "decode, reused", "decode, fresh"];

/// Nanoseconds for each column that a codec offers.
type Times = [Option<f64>; COLUMNS.len()];

/// One codec on one workload.
struct Row<'a> {
    name: &'static str,
    size: usize,
    /// One for each way in which the codec reads its message back.
    checksums: Vec<Checksum>,
    /// Named after their columns. What a codec does not offer is left out.
    cases: Vec<Case<'a>>,
}

/// Where the cases of one workload stand in the race.
struct Table {
    workload: &'static str,
    memcpy: usize,
    /// Each codec's name, size and cases. statwire comes first.
    rows: Vec<(&'static str, usize, [Option<usize>; COLUMNS.len()])>,
}

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|part| name.contains(part));
    if is_wanted("generated") {
        market::report(ROUNDS);
    }
    if is_wanted("run time") {
        run_time::report(ROUNDS);
    }
    let mut workloads = all_shapes();
    workloads.retain(|(name, _)| is_wanted(name));
    let steps =
        Vec::from_iter(SHAPES.iter().filter(|it| is_wanted(it.name)).map(|it| (it.name, it.record())));

    // One race for all, so that a busy spell of the machine cannot cover every round of a case.
    let mut cases = Vec::new();
    let mut tables = Vec::from_iter(steps.iter().map(|(name, step)| Table::of_step(name, step, &mut cases)));
    tables.extend(workloads.iter().map(|(name, report)| Table::of_report(name, report, &mut cases)));
    let times = race(&mut cases, ROUNDS);

    println!("Times are multiples of a memcpy of statwire's message, the best of {ROUNDS} rounds.");
    println!("\"Inline\" holds counts in an ArrayVec, which saves allocations but limits the bins.");
    tables.iter().for_each(|table| table.print(&times));
    println!("\n### statwire's time as a share of the best peer's\n");
    print_header("workload");
    for table in &tables {
        println!(
            "| {} | {} |",
            table.workload,
            cells(table.shares(&times, |name| name != step::FLATTENED), 1.0)
        );
    }
    println!("\n### The same beside rkyv with hand-flattened lists, which is not counted above\n");
    print_header("workload");
    for table in tables.iter().take(steps.len()) {
        println!(
            "| {} | {} |",
            table.workload,
            cells(table.shares(&times, |name| name == step::FLATTENED), 1.0)
        );
    }
}

impl Table {
    fn of_step<'a>(workload: &'static str, step: &'a StepReport, cases: &mut Vec<Case<'a>>) -> Self {
        let bytes: &[u8] = step.to_vec().unwrap().leak();
        Self::enter(workload, bytes, step::rows(step, bytes), cases)
    }

    fn of_report<'a>(workload: &'static str, report: &'a StatsReport, cases: &mut Vec<Case<'a>>) -> Self {
        let bytes: &[u8] = report.to_vec().unwrap().leak();
        let [rkyv_inline, bitcode_inline] = match most_bins(report) {
            0..=20 => inline_rows::<20>(report),
            21..=32 => inline_rows::<32>(report),
            _ => inline_rows::<64>(report),
        };
        let rows = vec![
            with_statwire::row(report, bytes),
            with_rkyv::row::<Vec<u32>>("rkyv", report),
            rkyv_inline,
            with_bitcode::row::<Vec<u32>>("bitcode", report),
            bitcode_inline,
            with_prost::row(report),
        ];
        Self::enter(workload, bytes, rows, cases)
    }

    fn enter<'a>(
        workload: &'static str,
        bytes: &'a [u8],
        rows: Vec<Row<'a>>,
        cases: &mut Vec<Case<'a>>,
    ) -> Self {
        let expected = rows[0].checksums[0];
        let (memcpy, mut copy) = (cases.len(), bytes.to_vec());
        cases.push(Case::new("memcpy", move || black_box(&mut copy).copy_from_slice(black_box(bytes))));
        let rows = rows.into_iter().map(|row| {
            row.checksums.iter().for_each(|&sum| assert_eq!(sum, expected, "{} on {workload}", row.name));
            let place = |column| Some(cases.len() + row.cases.iter().position(|case| case.name == column)?);
            let places = COLUMNS.map(place);
            cases.extend(row.cases);
            (row.name, row.size, places)
        });
        Self { workload, memcpy, rows: rows.collect() }
    }

    fn print(&self, times: &[f64]) {
        println!("\n### {} (memcpy: {:.1} ns)\n", self.workload, times[self.memcpy]);
        print_header("codec | bytes");
        for (name, size, places) in &self.rows {
            let row = places.map(|place| Some(times[place?]));
            println!("| {name} | {size} | {} |", cells(row, times[self.memcpy]));
        }
    }

    fn shares(&self, times: &[f64], counts: impl Fn(&str) -> bool) -> Times {
        let time = |row: usize, column: usize| Some(times[self.rows[row].2[column]?]);
        std::array::from_fn(|column| {
            // The peers have one way to check and read.
            let theirs = if COLUMNS[column] == "one pass" { column - 1 } else { column };
            let peers = (1..self.rows.len()).filter(|&peer| counts(self.rows[peer].0));
            let best = peers.filter_map(|peer| time(peer, theirs)).reduce(f64::min);
            Some(time(0, column)? / best?)
        })
    }
}

fn inline_rows<const BINS: usize>(report: &StatsReport) -> [Row<'static>; 2] {
    [
        with_rkyv::row::<Inline<BINS>>("rkyv, inline", report),
        with_bitcode::row::<Inline<BINS>>("bitcode, inline", report),
    ]
}

fn most_bins(report: &StatsReport) -> usize {
    let params = report.params.iter().flat_map(|param| [&param.parameters, &param.gradients, &param.updates]);
    let tensors = params.chain(report.layers.iter().map(|layer| &layer.activations));
    tensors.filter_map(|stats| Some(stats.histogram.as_ref()?.counts.len())).max().unwrap_or(0)
}

fn print_header(first: &str) {
    let header = format!("| {first} | {} |", COLUMNS.join(" | "));
    println!("{header}\n|---|{}", "--:|".repeat(header.matches('|').count() - 2));
}

fn cells(times: Times, unit: f64) -> String {
    times.map(|time| time.map_or("-".into(), |time| format!("{:.2}", time / unit))).join(" | ")
}
