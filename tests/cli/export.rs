//! `statwire export`. TensorBoard's own reader checks the event files in `.ci/exports.py`.

use statwire::StatsReport;
use statwire::io::LogWriter;

use crate::support::cli::{Folder, Running, wait_until};

const RUN: &str = r#"{"session_id":"=cmd,1","worker_id":"-12","timestamp_ms":5,"iteration":7,"score":-1e-9,
 "params":[{"name":" @w","learning_rate":0.001,"gradients":{"mean":"NaN","histogram":{"min":0,"max":1,"counts":[3,4]}}}]}
{"kind":"metrics","session_id":"..","worker_id":"/x/../y","iteration":8,"scalars":[{"name":"val/acc","value":1}]}"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.pipe("encode - -o log", RUN).quiet();
    folder
}

#[test]
fn csv_has_a_row_per_value_and_no_formula() {
    let expected = "\
session_id,worker_id,iteration,timestamp_ms,name,metric,value
\"'=cmd,1\",'-12,7,5,,score,-1e-9
\"'=cmd,1\",'-12,7,5,,time.collection_ms,0
\"'=cmd,1\",'-12,7,5,' @w,learning_rate,0.001
\"'=cmd,1\",'-12,7,5,' @w,gradients.mean,NaN
..,/x/../y,8,0,val/acc,scalar,1.0
";
    let folder = folder();
    assert_eq!(folder.run("export log --to csv -o -").quiet().text(), expected);
    assert_eq!(folder.run("export log --to csv -o - --no-escape").quiet().text(), expected.replace('\'', ""));
    let with_bins = folder.run("export log --to csv -o - --histograms").quiet();
    let rows: Vec<_> = with_bins
        .text()
        .lines()
        .filter_map(|line| Some(line.split_once("gradients.histogram.")?.1))
        .collect();
    assert_eq!(rows, ["min,0.0", "max,1.0", "bin_0,3", "bin_1,4"]);
}

#[test]
fn csv_through_a_pipe_has_no_control_character_and_no_formula_after_a_semicolon() {
    let folder = Folder::new();
    let json = r#"{"kind":"metrics","scalars":[{"name":"a\n\u001b[2J\u202e","value":1},{"name":"b;=1;c","value":1},{"name":"＝1","value":1}]}"#;
    folder.pipe("encode - -o log", json).quiet();
    let csv = folder.run("export log --to csv -o -").quiet();
    let names: Vec<_> = csv.text().lines().skip(1).map(|row| row.split(',').nth(4).unwrap()).collect();
    assert_eq!(names, [r"a\n\u{1b}[2J\u{202e}", "b;'=1;c", "'＝1"]);
    let exact = folder.run("export log --to csv -o - --no-escape").quiet();
    assert!(exact.text().contains("\"a\n\u{1b}[2J\u{202e}\""));
}

#[test]
fn runs_stay_inside_the_folder_and_are_not_replaced_unasked() {
    let folder = folder();
    let file = |run: &str| folder.read(&format!("runs/{run}/events.out.tfevents.0.statwire"));
    folder.run("export log --to tensorboard -o runs").ends(0, "wrote 2 runs");
    let first = [file("%3Dcmd%2C1/%2D12"), file("%2E%2E/%2Fx%2F..%2Fy")];
    assert_eq!(folder.names(), ["log", "runs"]);
    folder.pipe("decode -", &first[0]).ends(1, "TensorBoard");

    folder.run("export log --to tensorboard -o runs").ends(1, "--force");
    folder.run("export log --to tensorboard -o runs --force").ends(0, "");
    // A TensorBoard that is running reads only a name that sorts after the last.
    let latest = folder.path("runs/%3Dcmd%2C1/%2D12").read_dir().unwrap().map(|it| it.unwrap().path()).max();
    assert_eq!([file("%3Dcmd%2C1/%2D12"), std::fs::read(latest.unwrap()).unwrap()], [&[], &first[0][..]]);
    folder.run("export log --to tensorboard -o -").ends(2, "folder");
}

#[cfg(unix)]
#[test]
fn a_link_in_the_folder_is_not_followed() {
    let folder = folder();
    ["runs", "elsewhere"].iter().for_each(|name| std::fs::create_dir(folder.path(name)).unwrap());
    std::os::unix::fs::symlink(folder.path("elsewhere"), folder.path("runs/%2E%2E")).unwrap();
    folder.run("export log --to tensorboard -o runs --force").ends(1, "symbolic link");
    assert_eq!(folder.path("elsewhere").read_dir().unwrap().count(), 0);
}

#[test]
fn more_runs_than_open_files_lose_no_event() {
    let folder = Folder::new();
    let lines: String =
        (0..400).map(|index| format!(r#"{{"worker_id":"{}","score":1}}"#, index % 200)).collect();
    folder.pipe("encode - -o log", lines).quiet();
    folder.run("export log --to tensorboard -o runs").ends(0, "wrote 200 runs");
    for worker in [0, 199] {
        let file = folder.read(&format!("runs/default/{worker}/events.out.tfevents.0.statwire"));
        assert_eq!(file.windows(5).filter(|text| text == b"score").count(), 2);
    }
}

#[test]
fn following_keeps_up_with_a_live_log() {
    let folder = Folder::new();
    let mut log = LogWriter::open(folder.path("log")).unwrap();
    let _running = ["tensorboard -o runs", "csv -o csv"]
        .map(|to| Running::start(folder.command(&format!("export log -f --to {to}"))));
    for count in 1..=3 {
        log.write(&StatsReport { score: Some(1.0), ..StatsReport::new("s", "w") }).unwrap();
        log.flush().unwrap();
        for path in ["runs/s/w/events.out.tfevents.0.statwire", "csv"] {
            let scores = || {
                std::fs::read(folder.path(path))
                    .unwrap_or_default()
                    .windows(5)
                    .filter(|text| text == b"score")
                    .count()
            };
            wait_until(|| scores() == count);
        }
    }
}

#[test]
fn following_a_pipe_fills_the_file_while_the_pipe_is_open() {
    let folder = Folder::new();
    let mut running = Running::start(folder.command("export - -f --to csv -o csv"));
    let mut pipe = running.stdin();
    std::io::Write::write_all(&mut pipe, &crate::support::reading::update("w", 1)).unwrap();
    wait_until(|| std::fs::read_to_string(folder.path("csv")).unwrap_or_default().contains("score"));
}

#[test]
fn every_number_of_a_message_is_exported() {
    let json =
        r#"{"delta_time_ms":11} {"kind":"op_profile","dropped":12} {"kind":"transfer_profile","dropped":13}"#;
    let folder = Folder::new();
    folder.pipe("encode - -o log", json).quiet();
    let csv = folder.run("export log --to csv -o -").quiet();
    for row in [",time.delta_time_ms,11\n", ",op.dropped,12\n", ",transfer.dropped,13\n"] {
        assert!(csv.text().contains(row), "{}", csv.text());
    }
}
