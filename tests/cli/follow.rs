//! Following logs that are yet to appear, and that are rotated.

use serde_json::Value;

use super::history::{open, train};
use crate::support::cli::{Folder, Running};

/// Waits for the next steps of `decode`.
fn iterations(decode: &mut Running, count: usize) -> Vec<i64> {
    (0..count).map(|_| decode.line().parse::<Value>().unwrap()["iteration"].as_i64().unwrap()).collect()
}

#[test]
fn it_waits_for_a_log_and_carries_on_across_rotations() {
    for (input, begins_empty) in [("runs/log", false), ("runs/log", true), ("runs", false)] {
        let folder = Folder::new();
        std::fs::create_dir(folder.path("runs")).unwrap();
        if begins_empty {
            folder.write("runs/log", "");
        }
        let mut decode = Running::start(folder.command(&format!("decode {input} --follow --kind step")));
        if (input, begins_empty) == ("runs/log", false) {
            decode.says("waiting for runs/log");
        }
        let mut recorder = open(&folder, "runs/log", "0");
        for (round, rotation) in
            (0..).zip(["mv log log.1", "gzip log.1; mv log log.2", "cp log copy", "true"])
        {
            train(&mut recorder, 2 * round..2 * round + 2, 1);
            assert_eq!(iterations(&mut decode, 2), [2 * round, 2 * round + 1], "{input}");
            assert!(folder.shell(&format!("cd runs; {rotation}")).status().unwrap().success());
        }
    }
}

#[test]
fn it_finds_the_logs_that_were_rotated_between_two_searches() {
    let folder = Folder::new();
    let mut recorder = open(&folder, "log", "0");
    train(&mut recorder, 0..1, 1);
    let mut decode = Running::start(folder.command("decode log --follow --kind step"));
    assert_eq!(iterations(&mut decode, 1), [0]);
    // A file's time comes from a coarser clock.
    std::thread::sleep(std::time::Duration::from_millis(20));
    for step in 1..4 {
        std::fs::rename(folder.path("log"), folder.path(format!("log.{step}"))).unwrap();
        train(&mut recorder, step..step + 1, 1);
    }
    assert_eq!(iterations(&mut decode, 3), [1, 2, 3]);
}

#[test]
fn it_tells_of_steps_that_have_slipped_past() {
    let folder = Folder::new();
    let mut recorder = open(&folder, "log", "0");
    train(&mut recorder, 0..1, 1);
    std::fs::rename(folder.path("log"), folder.path("first")).unwrap();
    train(&mut recorder, 1..3, 1);
    std::fs::rename(folder.path("log"), folder.path("elsewhere")).unwrap();
    let mut export = Running::start(folder.command("export first log --follow --to csv -o -"));
    export.line();
    train(&mut recorder, 3..4, 1);
    export.says("no input has 2 messages");
}

#[test]
fn info_keeps_the_steps_of_a_rotated_log_when_it_has_to_start_over() {
    let folder = Folder::new();
    let mut recorder = open(&folder, "log", "0");
    train(&mut recorder, 0..10, 1);
    let mut info = Running::start(folder.command("info log --follow --json"));
    let mut wait_for =
        |steps: u64| while info.line().parse::<Value>().unwrap()["workers"][0]["steps"] != steps {};
    wait_for(10);
    assert!(folder.shell("mv log log.1; gzip log.1").status().unwrap().success());
    train(&mut recorder, 10..20, 1);
    wait_for(20);
    recorder.rewind(5);
    train(&mut recorder, 5..7, 2);
    wait_for(7);
    recorder.finish().unwrap();
}
