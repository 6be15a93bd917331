//! Counts the instructions of each main operation with callgrind, and divides them by those of a baseline in the
//! same run. It fails if a ratio is a tenth above the one in `recorded.tsv`. Counts do not depend on the load.
//!
//! `cargo run --release -p statwire-instructions [-- --record]`

mod operations;

#[allow(dead_code)]
#[path = "../../peers/src/market"]
mod market {
    pub mod by_hand;
    pub mod cases;
    pub mod inputs;
    pub mod with_statwire;
}

#[allow(dead_code)]
#[path = "../../support"]
mod support {
    pub mod checksum;
    pub mod race;
    pub mod workloads;
}

use std::collections::HashMap;
use std::error::Error;
use std::process::Command;
use std::{env, fs};

use operations::Operation;
use support::race::Case;

const RECORDED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recorded.tsv");
const TOLERANCE: f64 = 1.1;

/// Callgrind counts inside this function only, and writes a file after each call.
#[inline(never)]
fn counted(case: &mut Case<'_>) {
    (case.repeat)(std::hint::black_box(16));
    std::hint::black_box(());
}

fn run_cases(operations: Vec<Operation>) {
    for mut case in operations.into_iter().flat_map(|operation| [operation.case, operation.baseline]) {
        // The first run allocates what the others reuse.
        (case.repeat)(1);
        counted(&mut case);
    }
}

/// The ratio of each of the first `len` operations.
fn ratios(len: usize) -> Result<Vec<f64>, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let function = "statwire_instructions::counted";
    let mut callgrind = Command::new("valgrind");
    callgrind.args(["--quiet", "--tool=callgrind", "--callgrind-out-file=counts"]);
    callgrind.args([format!("--toggle-collect={function}"), format!("--dump-after={function}")]);
    let status = callgrind.arg(env::current_exe()?).arg("--run-cases").current_dir(&folder).status();
    if !status.map_err(|error| format!("cannot run valgrind: {error}"))?.success() {
        return Err("callgrind failed".into());
    }
    let count = |number: usize| -> Result<f64, Box<dyn Error>> {
        let dump = fs::read_to_string(folder.path().join(format!("counts.{number}")))?;
        let total =
            dump.lines().find_map(|line| line.strip_prefix("totals: ")).ok_or("a dump has no total")?;
        Ok(total.trim().parse()?)
    };
    (1..=len).map(|number| Ok(count(2 * number - 1)? / count(2 * number)?)).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let operations = operations::all();
    let mode = env::args().nth(1);
    if mode.as_deref() == Some("--run-cases") {
        run_cases(operations);
        return Ok(());
    }
    let measured = operations.iter().map(|operation| operation.name.as_str()).zip(ratios(operations.len())?);
    if mode.as_deref() == Some("--record") {
        let lines: String = measured.map(|(name, ratio)| format!("{name}\t{ratio:.3}\n")).collect();
        return Ok(fs::write(RECORDED, lines)?);
    }

    let text = fs::read_to_string(RECORDED)?;
    let recorded: HashMap<_, _> = text.lines().filter_map(|line| line.split_once('\t')).collect();
    let mut worse = 0;
    for (name, ratio) in measured {
        let recorded: f64 = recorded.get(name).ok_or(format!("`{name}` has no recorded ratio"))?.parse()?;
        let is_within = ratio > 0.0 && ratio <= recorded * TOLERANCE;
        worse += usize::from(!is_within);
        println!(
            "{name:<48}{ratio:>8.3}, recorded {recorded:>7.3}{}",
            if is_within { "" } else { "  WORSE" }
        );
    }
    match worse {
        0 => Ok(()),
        _ => Err(format!("{worse} operations take over a tenth more instructions than recorded").into()),
    }
}
