//! `statwire decode`.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::Stdio;

use statwire::io::{Frame, Framing, LogWriter};

use crate::support::cli::{Folder, Running};
use crate::support::reading::{FRAMINGS, foreign, framed, update};
use crate::support::{canonical, canonical_lines, vector, vectors};

fn updates(framing: Framing, count: i32) -> Vec<u8> {
    framed(framing, &(0..count).map(|iteration| update("worker-0", iteration)).collect::<Vec<_>>())
}

fn iterations(lines: &str) -> Vec<i64> {
    let iteration = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["iteration"].as_i64();
    lines.lines().map(|line| iteration(line).unwrap()).collect()
}

#[test]
fn every_framing_is_read_from_a_file_and_from_standard_input() {
    let names = ["everything", "static-full", "storage-metadata", "unicode"];
    let json = |name| canonical(&fs::read_to_string(vectors().join(format!("exact/{name}.json"))).unwrap());
    for framing in FRAMINGS {
        let (folder, bytes) = (Folder::new(), framed(framing, &names.map(vector)));
        folder.write("in", &bytes);
        for outcome in [folder.run("decode in"), folder.pipe("decode -", bytes)] {
            assert_eq!(canonical_lines(outcome.quiet().text()), names.map(json));
        }
    }
}

#[test]
fn an_empty_input_prints_nothing() {
    assert_eq!(Folder::new().run("decode -").quiet().text(), "");
}

#[test]
fn damage_is_named_after_which_reading_goes_on() {
    let mut log = updates(Framing::Log, 4);
    (log[0], log[300]) = (1, 0xFF);
    let outcome = Folder::new().pipe("decode -", log).ends(1, "bytes 0..126 are damaged");
    assert_eq!(iterations(outcome.ends(1, "bytes 252..378 are damaged: the checksum").text()), [1, 3]);
}

#[test]
fn a_cut_off_tail_is_only_a_warning() {
    for bytes in FRAMINGS.map(|framing| updates(framing, 3)) {
        let outcome = Folder::new().pipe("decode -", &bytes[..300]);
        assert_eq!(
            iterations(outcome.ends(0, "warning: standard input: the last message is cut off").text()),
            [0, 1]
        );
    }
}

#[test]
fn foreign_messages_are_counted() {
    let log = framed(Framing::Log, &[foreign(), update("w", 5), foreign()]);
    let outcome = Folder::new().pipe("decode -", log).ends(0, "skipped 2 messages of an unknown kind");
    assert_eq!(iterations(outcome.text()), [5]);
}

#[test]
fn failures_exit_with_1_and_wrong_usage_with_2() {
    let folder = Folder::new();
    folder.write("in", "{\"iteration\": 1}\n");
    folder.run("decode in").ends(1, "looks like JSON");
    folder.run("decode --follow in").ends(1, "looks like JSON");
    folder.run("decode missing").ends(1, "cannot open missing");
    folder.pipe("decode - --max-message-bytes 100", updates(Framing::Log, 1)).ends(1, "limit of 100");
    folder.run("decode").ends(2, "Usage");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    folder.write("raw", updates(Framing::Raw, 20_000));
    folder.write("json", "{}\n".repeat(20_000));
    for args in ["decode raw", "encode json -o - --framing raw"] {
        let mut child = folder.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{args}");
    }
}

#[test]
fn a_message_from_a_pipe_is_printed_before_the_next_arrives() {
    for framing in FRAMINGS {
        let folder = Folder::new();
        let mut decode = Running::start(folder.command("decode -"));
        let mut stdin = decode.stdin();
        for iteration in 0..3 {
            stdin.write_all(&framed(framing, &[update("w", iteration)])).unwrap();
            assert_eq!(iterations(&decode.line()), [i64::from(iteration)]);
        }
    }
}

#[test]
fn follow_tails_a_log_across_a_restart_of_its_writer() {
    let folder = Folder::new();
    folder.write("log", &updates(Framing::Log, 2)[..200]);
    let mut decode = Running::start(folder.command("decode --follow log"));
    assert_eq!(iterations(&decode.line()), [0]);
    let mut log = LogWriter::open(folder.path("log")).unwrap();
    for iteration in [7, 8] {
        log.write(&Frame::parse(&update("restarted", iteration)).unwrap()).unwrap();
        log.flush().unwrap();
        assert_eq!(iterations(&decode.line()), [i64::from(iteration)]);
    }
    File::create(folder.path("log")).unwrap();
    decode.wait().ends(1, "shrank");
}
