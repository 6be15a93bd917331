//! The command line on large logs: `info` beside a bare scan, and `decode` beside Python's
//! `json.dumps` of the same objects. It needs `python3`, and 1 GB of temporary space.
//! With `-- compare` it only times `compare` on a sweep.

mod support;

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use statwire::collect::Recorder;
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

fn scan(log: &Path) {
    let mut input = Input::open(log).unwrap();
    while input.next_event().unwrap().is_some() {}
}

/// Each run has 1,000 steps with a score and a scalar, and 4 parameters at every tenth.
fn sweep() {
    let (folder, values) = (tempfile::tempdir().unwrap(), [0.5f32, -0.01, 0.2, 0.003]);
    let logs = Vec::from_iter((0..1000).map(|run| folder.path().join(format!("{run}.statwire"))));
    for (run, log) in logs.iter().enumerate() {
        let mut recorder = Recorder::builder()
            .setting("seed", run)
            .build(Writer::new(File::create(log).unwrap(), Framing::Log));
        for iteration in 0..1000 {
            let mut step = recorder.step(iteration);
            step.score(1.0 / f64::from(iteration + 1)).batch_size(64).scalar("accuracy", 0.5);
            ["0_W", "0_b", "1_W", "1_b"]
                .iter()
                .for_each(|name| _ = step.parameters(name, &values).gradients(name, &values));
        }
        recorder.finish().unwrap();
    }
    let times = race(
        &mut [
            Case::new("scan", || logs.iter().for_each(|log| scan(log))),
            statwire("compare", folder.path()),
        ],
        5,
    );
    println!("1,000 runs   compare {:.2} x a scan of {:.2} s", times[1] / times[0], times[0] / 1e9);
}

fn main() {
    sweep();
    if std::env::args().any(|argument| argument == "compare") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (log, json) = (folder.path().join("log"), folder.path().join("report.json"));
    for (workload, report) in workloads() {
        write_log(&log, &report, 1_000_000_000);
        let times = race(&mut [Case::new("scan", || scan(&log)), statwire("info", &log)], 3);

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
