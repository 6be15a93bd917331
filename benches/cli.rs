//! The command line on large logs: `info` beside a bare scan, and `decode` beside Python's
//! `json.dumps` of the same objects. It needs `python3`, and 1 GB of temporary space.

mod support;

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use statwire::io::{Framing, Writer};
use statwire::{Input, StatsReport};
use support::race::{Case, race};
use support::workloads::workloads;

/// Prints the seconds that `json.dumps` takes for the object in a file, at best.
const PYTHON: &str = "
import json, sys, timeit
report = json.load(open(sys.argv[1]))
timer = timeit.Timer(lambda: json.dumps(report))
times, _ = timer.autorange()
print(min(timer.repeat(3, times)) / times)";

/// Gives the number of reports.
fn write_log(path: &Path, report: &StatsReport, bytes: usize) -> usize {
    let (mut log, count) =
        (Writer::new(File::create(path).unwrap(), Framing::Log), bytes / report.encoded_len());
    (0..count).for_each(|_| log.write(report).unwrap());
    log.flush().unwrap();
    log.get_ref().sync_all().unwrap();
    count
}

fn statwire<'a>(command: &'a str, log: &'a Path) -> Case<'a> {
    Case::new(command, move || {
        let run =
            Command::new(env!("CARGO_BIN_EXE_statwire")).arg(command).arg(log).stdout(Stdio::null()).status();
        assert!(run.unwrap().success());
    })
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let (log, json) = (folder.path().join("log"), folder.path().join("report.json"));
    for (workload, report) in workloads() {
        write_log(&log, &report, 1_000_000_000);
        let scan = Case::new("scan", || {
            let mut input = Input::open(&log).unwrap();
            while input.next_event().unwrap().is_some() {}
        });
        let times = race(&mut [scan, statwire("info", &log)], 3);

        let count = write_log(&log, &report, 50_000_000);
        let decode = race(&mut [statwire("decode", &log)], 3)[0] / 1e9 / count as f64;
        std::fs::write(&json, serde_json::to_string(&report).unwrap()).unwrap();
        let python = Command::new("python3").args(["-c", PYTHON]).arg(&json).output().unwrap();
        let python: f64 = str::from_utf8(&python.stdout).unwrap().trim().parse().unwrap();
        println!(
            "{workload:<12} info {:.2} x a scan of {:.2} s; decode {:.1} x json.dumps, {:.0} reports/s",
            times[1] / times[0],
            times[0] / 1e9,
            python / decode,
            1.0 / decode,
        );
    }
}
