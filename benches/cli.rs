//! The command line on large logs: `info` beside a bare scan, and `decode` beside Python's
//! `json.dumps` of the same objects. It needs `python3`, and 3 GB of temporary space.
//! It also times `compare`, two exports and `serve`. `-- info`, `-- compare`, `-- parquet`, `-- page` or `-- serve`
//! chooses one.

mod support;

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use statwire::collect::Recorder;
use statwire::io::{Framing, Writer};
use statwire::{Input, Message};
use support::race::{Case, race};
use support::steps::{RESNET50, SHAPES, TENSORS_300};
use support::workloads::workloads;

/// Prints the seconds that `json.dumps` takes for the object in a file, at best.
const PYTHON: &str = "
import json, sys, timeit
report = json.load(open(sys.argv[1]))
timer = timeit.Timer(lambda: json.dumps(report))
times, _ = timer.autorange()
print(min(timer.repeat(3, times)) / times)";

/// Makes a run of one report, and gives its number of steps.
fn write_log(path: &Path, report: &Message, bytes: usize) -> usize {
    let (mut log, count) =
        (Writer::new(File::create(path).unwrap(), Framing::Log), bytes / report.encoded_len());
    let mut report = report.clone();
    for number in 0..count as i32 {
        match &mut report {
            Message::Step(step) => {
                (step.iteration, step.timestamp_ms, step.sequence) =
                    (number.into(), number.into(), Some(number as u64))
            }
            Message::Update(update) => (update.iteration, update.timestamp_ms) = (number, number.into()),
            _ => {}
        }
        log.write(&report).unwrap();
    }
    log.flush().unwrap();
    log.get_ref().sync_all().unwrap();
    count
}

fn statwire<'a>(command: &'a str, log: &'a Path) -> Case<'a> {
    Case::new(command, move || {
        let run = Command::new(env!("CARGO_BIN_EXE_statwire"))
            .args(command.split(' '))
            .arg(log)
            .stdout(Stdio::null())
            .status();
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

/// Prints the seconds and the peak kilobytes of a command.
const MEASURE: &str = "
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";

/// The CSV goes to the null device, which is in its favour.
fn parquet() {
    let folder = tempfile::tempdir().unwrap();
    let (log, tables) = (folder.path().join("log"), folder.path().join("tables"));
    let export = |options: &[&str], output: &Path| {
        let mut command = Command::new("python3");
        command.args(["-c", MEASURE, env!("CARGO_BIN_EXE_statwire"), "export", "--force"]).args(options);
        let text =
            String::from_utf8(command.arg(&log).arg("-o").arg(output).output().unwrap().stdout).unwrap();
        let (seconds, kilobytes) = text.trim().split_once(' ').unwrap();
        (seconds.parse::<f64>().unwrap(), kilobytes.parse::<u64>().unwrap() / 1000)
    };
    for count in [300, 3000] {
        RESNET50.record_run(Writer::new(File::create(&log).unwrap(), Framing::Log), count);
        let (seconds, peak) = export(&["--to", "parquet"], &tables);
        let csv = export(&["--to", "csv", "--histograms"], "/dev/null".as_ref()).0;
        let size: u64 = tables.read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum();
        let share = size as f64 / log.metadata().unwrap().len() as f64;
        println!(
            "{count:>6} steps  Parquet {seconds:.1} s, {:.1} x faster than CSV, {share:.2} of the log, peak {peak} MB",
            csv / seconds
        );
    }
}

fn page() {
    let (folder, step) = (tempfile::tempdir().unwrap(), Message::from(TENSORS_300.record()));
    let (log, export) = (folder.path().join("log"), "export --to html -o -");
    write_log(&log, &step, 20_000 * step.encoded_len());
    let times = race(&mut [statwire("info", &log), statwire(export, &log)], 3);
    let page =
        Command::new(env!("CARGO_BIN_EXE_statwire")).args(export.split(' ')).arg(&log).output().unwrap();
    println!(
        "20,000 steps of 300 tensors: a page of {:.1} MB in {:.2} x the {:.2} s of info",
        page.stdout.len() as f64 / 1e6,
        times[1] / times[0],
        times[0] / 1e9
    );
}

/// Prints the figures of a server on a folder, beside an export of it. It reads Linux's `/proc`.
const SERVE: &str = r#"
import http.client, os, subprocess, sys, time
def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start
def get(path):
    connection = http.client.HTTPConnection(address)
    connection.request("GET", path)
    return connection.getresponse().read()
busy = lambda: sum(map(int, open(f"/proc/{server.pid}/stat").read().split()[13:15])) / os.sysconf("SC_CLK_TCK")
export = [sys.argv[1], "export", sys.argv[2], "--to", "html", "-o", "-"]
export = min(timed(lambda: subprocess.run(export, stdout=subprocess.DEVNULL, check=True)) for _ in range(2))
start = time.perf_counter()
server = subprocess.Popen([sys.argv[1], "serve", sys.argv[2], "--port", "0"], stdout=subprocess.PIPE, text=True)
try:
    address = server.stdout.readline().strip().removeprefix("http://")
    page = get("/")
    first = time.perf_counter() - start
    update, zoom = timed(lambda: get("/data")), timed(lambda: get("/detail?from=50000&to=50200"))
    known, before = page.split(b'"live":[')[1].split(b",")[0].decode(), busy()
    seconds = timed(lambda: [(get(f"/data?known={known}"), time.sleep(0.5)) for _ in range(40)])
    peak = int(open(f"/proc/{server.pid}/status").read().split("VmHWM:")[1].split()[0])
    print(f"first page of {len(page) / 1e6:.1f} MB in {first / export:.2f} x an export of {export:.1f} s; an update {update:.2f} s;",
          f"a zoom {zoom:.1f} s; idle {(busy() - before) / seconds:.1%} of a core; peak {peak / 1000:.0f} MB")
finally:
    server.kill()"#;

/// 100 runs of 100,000 steps with a score and two scalars, and a parameter at every hundredth.
fn serve() {
    let folder = tempfile::tempdir().unwrap();
    for run in 0..100 {
        let log =
            Writer::new(File::create(folder.path().join(format!("{run}.statwire"))).unwrap(), Framing::Log);
        let mut recorder =
            Recorder::builder().setting("seed", run).summaries_every(100).histograms_every(100).build(log);
        for iteration in 0..100_000 {
            let loss =
                1.0 / f64::from(iteration + 1).sqrt() + f64::from((iteration * 7919 + run) % 101) / 1e4;
            let mut step = recorder.step(iteration);
            step.score(loss).batch_size(64).scalar("accuracy", 1.0 - loss).scalar("lr", 0.1);
            step.parameters("0_W", &[loss, 0.5]).gradients("0_W", &[loss, 0.1]);
        }
        recorder.finish().unwrap();
    }
    let mut python = Command::new("python3");
    assert!(
        python
            .args(["-c", SERVE, env!("CARGO_BIN_EXE_statwire")])
            .arg(folder.path())
            .status()
            .unwrap()
            .success()
    );
}

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    for (name, table) in
        [("info", info as fn()), ("compare", sweep), ("parquet", parquet), ("page", page), ("serve", serve)]
    {
        if filter.as_ref().is_none_or(|filter| filter == name) {
            table();
        }
    }
}

fn info() {
    let folder = tempfile::tempdir().unwrap();
    let (log, json) = (folder.path().join("log"), folder.path().join("report.json"));
    let steps = SHAPES[..4].iter().map(|shape| (shape.name, Message::from(shape.record())));
    for (workload, report) in steps.chain(workloads().into_iter().map(|(name, report)| (name, report.into())))
    {
        write_log(&log, &report, 1_000_000_000);
        let times = race(&mut [Case::new("scan", || scan(&log)), statwire("info", &log)], 3);

        let count = write_log(&log, &report, 50_000_000);
        let decode = race(&mut [statwire("decode", &log)], 3)[0] / 1e9 / count as f64;
        std::fs::write(&json, serde_json::to_string(&report).unwrap()).unwrap();
        let python = Command::new("python3").args(["-c", PYTHON]).arg(&json).output().unwrap();
        let python: f64 = str::from_utf8(&python.stdout).unwrap().trim().parse().unwrap();
        println!(
            "{workload:<18} info {:.2} x a scan of {:.2} s; decode {:.1} x json.dumps, {:.0} reports/s",
            times[1] / times[0],
            times[0] / 1e9,
            python / decode,
            1.0 / decode,
        );
    }
}
