//! One history, however a run was recorded and its log cut up.
#![cfg(feature = "collect")]

use std::collections::BTreeMap;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};
use statwire::analysis::{Inputs, Scan};
use statwire::collect::Recorder;
use statwire::export::{Batches, Table, Tags};
use statwire::io::{Event, Framing, SliceReader, Writer};
use statwire::{Message, MessageView};

use super::runs::{encode, json};
use crate::support::cli::{Folder, Running};

pub fn open(folder: &Folder, log: &str, worker: &str) -> Recorder {
    Recorder::builder().session_id("s").worker_id(worker).open(folder.path(log)).unwrap()
}

pub fn train(recorder: &mut Recorder, steps: Range<i64>, score: i32) {
    steps.for_each(|iteration| _ = recorder.step(iteration).score(score));
}

fn records(log: &[u8]) -> Vec<&[u8]> {
    let record = |event| match event {
        Event::Message(frame) => &log[frame.offset as usize..][..frame.bytes.len() + 16],
        other => panic!("{other}"),
    };
    SliceReader::new(log).unwrap().map(record).collect()
}

pub fn scores(folder: &Folder, inputs: &[&str]) -> Vec<(i64, i32)> {
    let scan = Scan::open(Inputs::find(inputs.iter().map(|name| folder.path(name))).unwrap()).unwrap();
    scan.steps().map(Result::unwrap).filter_map(|it| Some((it.iteration, it.score? as i32))).collect()
}

pub fn run_of(parts: &[(Range<i64>, i32)]) -> Vec<(i64, i32)> {
    parts.iter().flat_map(|(steps, score)| steps.clone().map(move |step| (step, *score))).collect()
}

#[test]
fn a_counter_that_goes_back_hides_nothing_and_a_start_only_its_last_lap() {
    let folder = Folder::new();
    let mut recorder = open(&folder, "log", "0");
    (1..=3).for_each(|epoch| train(&mut recorder, 0..20, epoch));
    recorder.record_scalar_at(0, "late", 5.0);
    drop(recorder);
    assert_eq!(scores(&folder, &["log"]), run_of(&[(0..20, 1), (0..20, 2), (0..20, 3)]));
    folder.run("export log --to tensorboard -o runs").ends(0, "to later steps, since a counter went back");

    let mut recorder = open(&folder, "log", "0");
    train(&mut recorder, 10..15, 4);
    recorder.rewind(12);
    train(&mut recorder, 12..13, 5);
    recorder.finish().unwrap();
    assert_eq!(
        scores(&folder, &["log"]),
        run_of(&[(0..20, 1), (0..20, 2), (0..10, 3), (10..12, 4), (12..13, 5)])
    );
    let run = &json(&folder, "compare log")["runs"][0];
    assert_eq!(
        [&run["score"]["last"], &run["steps"], &run["restarts"]],
        [&json!(5.0), &json!(53), &json!(2)]
    );
}

#[test]
fn a_start_in_a_later_epoch_abandons_nothing() {
    let folder = Folder::new();
    for (epoch, score) in [(0, 1), (1, 2), (1, 3)] {
        let mut recorder = open(&folder, "log", "0");
        (0..5).for_each(|iteration| _ = recorder.step(iteration).epoch(epoch).score(score));
    }
    assert_eq!(scores(&folder, &["log"]), run_of(&[(0..5, 1), (0..5, 3)]));
}

#[test]
fn the_step_at_which_a_counter_goes_back_is_reported_whatever_the_period() {
    let folder = Folder::new();
    let builder = || Recorder::builder().resume().scalars_every(10).open(folder.path("log")).unwrap();
    let mut recorder = builder();
    (1..=2).for_each(|epoch| train(&mut recorder, 1..21, epoch));
    drop(recorder);
    train(&mut builder(), 5..11, 3);
    assert_eq!(scores(&folder, &["log"]), [(10, 1), (20, 1), (1, 2), (10, 3)]);
}

#[test]
fn a_resumed_recorder_comes_later_even_if_its_clock_is_behind() {
    let folder = Folder::new();
    train(&mut open(&folder, "now", "0"), 0..10, 1);
    let mut ahead = Writer::new(Vec::new(), Framing::Log);
    for mut message in statwire::Input::open(folder.path("now")).unwrap().messages().map(Result::unwrap) {
        let copy = message.clone();
        let mut origin = copy.origin();
        origin.timestamp_ms += 3_600_000;
        message.set_origin(origin);
        ahead.write(&message).unwrap();
    }
    folder.write("log", ahead.into_inner().unwrap());
    train(&mut open(&folder, "log", "0"), 5..8, 2);
    assert_eq!(scores(&folder, &["log"]), run_of(&[(0..5, 1), (5..8, 2)]));
}

#[test]
fn a_gap_is_reported_until_another_input_fills_it() {
    let folder = Folder::new();
    train(&mut open(&folder, "log", "0"), 0..20, 1);
    let log = folder.read("log");
    let records = records(&log);
    folder.write("holed", [&records[..8], &records[11..]].concat().concat());
    folder.write("patch", records[7..12].concat());
    assert_eq!(json(&folder, "info holed")["workers"][0]["missing"], 3);
    assert!(folder.run("info holed").quiet().text().contains("3 missing"));
    assert_eq!(json(&folder, "info holed --kind run_start")["workers"][0]["missing"], 3);
    let scan = Scan::open(Inputs::find([folder.path("holed")]).unwrap()).unwrap();
    let runs = Batches::new(scan, Table::Runs).next().unwrap().unwrap();
    assert_eq!(runs["missing"].as_primitive::<Int64Type>().values()[..], [3]);

    let info = json(&folder, "info patch holed");
    assert_eq!([&info["workers"][0]["missing"], &info["workers"][0]["steps"], &info["repeated"]], [0, 20, 2]);
    assert_eq!(folder.run("convert patch holed -o -").quiet().stdout, log);
}

#[test]
fn a_filtered_copy_does_not_take_the_place_of_its_original() {
    let folder = Folder::new();
    open(&folder, "log", "0").step(0).parameters("a", &[1.0]).parameters("b", &[2.0]);
    folder.run("convert log --name a -o copy").quiet();
    assert_eq!(folder.run("convert copy log -o -").quiet().stdout, folder.read("log"));
}

#[test]
fn messages_without_a_writer_are_merged_by_time_and_count_once_however_late() {
    let folder = Folder::new();
    let step =
        |iteration: i64| json!({"iteration": iteration, "timestamp_ms": 1000 + iteration / 3, "score": 1});
    encode(&folder, "a", (0..20_000).filter(|it| it / 3 % 2 == 1).chain(3..6).map(step));
    encode(&folder, "b", (0..20_000).filter(|it| it / 3 % 2 == 0).map(step));
    encode(&folder, "c", (0..100).map(step));
    assert_eq!(scores(&folder, &["a", "b", "c"]), run_of(&[(0..20_000, 1)]));
}

#[test]
fn an_earlier_launch_has_no_part_in_a_run() {
    let folder = Folder::new();
    let launch = |worker: &str, time: i64, settings: Value, score: Value| {
        [
            json!({"kind": "static_info", "worker_id": worker, "timestamp_ms": time, "software": {"environment": settings}}),
            json!({"worker_id": worker, "timestamp_ms": time + 1, "iteration": 0, "score": score}),
            json!({"kind": "run_end", "worker_id": worker, "timestamp_ms": time + 2}),
        ]
    };
    let launches = [
        launch("best", 100, json!({"lr": "0.1", "old": "yes"}), json!(0.1)),
        launch("nan", 200, json!({"lr": "9"}), json!("NaN")),
        launch("0", 300, json!({"lr": "5"}), json!(7)),
        launch("1", 301, json!({"lr": "5"}), json!(9)),
        launch("evaluation", 400, json!({}), Value::Null),
    ];
    encode(&folder, "log", launches.concat());
    let run = &json(&folder, "compare log")["runs"][0];
    assert_eq!(
        [&run["status"], &run["score"], &run["settings"], &run["first_non_finite"], &run["workers"]],
        [
            &json!("finished"),
            &json!({"last": 8.0, "best": 7.0}),
            &json!({"lr": "5"}),
            &Value::Null,
            &json!(3)
        ]
    );
    assert!(folder.run("info log").quiet().text().contains("No findings"));
}

#[test]
fn settings_are_compared_whole() {
    let folder = Folder::new();
    let info = |session: &str| {
        let mut settings = serde_json::Map::from_iter((0..2000).map(|it| (format!("a{it}"), json!("same"))));
        settings.extend([("long".into(), json!("x".repeat(600) + session)), ("z".into(), json!(session))]);
        json!({"kind": "static_info", "session_id": session, "software": {"environment": settings}})
    };
    encode(&folder, "log", ["a", "b"].map(info));
    assert_eq!(json(&folder, "compare log")["differing_settings"], json!(["long", "z"]));
}

#[test]
fn two_thousand_files_need_no_more_than_a_few_open_at_once() {
    let folder = Folder::new();
    train(&mut open(&folder, "log", "0"), 0..4000, 1);
    std::fs::create_dir(folder.path("parts")).unwrap();
    let log = folder.read("log");
    let records = records(&log);
    for part in 0..2000 {
        let mine = records.iter().skip(part).step_by(2000);
        folder.write(&format!("parts/{}.statwire", part * 7 % 2000), Vec::from_iter(mine.copied()).concat());
    }
    let script = "ulimit -n 256 && \"$0\" convert parts -o all && \"$0\" compare parts --json";
    let comparison: Value = Running::start(folder.shell(script)).wait().quiet().text().parse().unwrap();
    assert_eq!((&comparison["runs"][0]["steps"], folder.read("all") == log), (&json!(4000), true));
}

/// A worker's surviving history, kept in the plainest way.
#[derive(Default)]
struct Model(Vec<Entry>);

#[derive(Clone, Copy)]
struct Entry {
    iteration: i64,
    /// A score or a named figure, unless it is abandoned. A start stands for the step before its own.
    value: Option<f64>,
    is_counter: bool,
    went_back: bool,
}

impl Model {
    fn counter(&self) -> Option<i64> {
        self.0.iter().rfind(|entry| entry.is_counter).map(|entry| entry.iteration)
    }

    fn push(&mut self, iteration: i64, value: Option<f64>, is_counter: bool) {
        let went_back = is_counter && value.is_some() && self.counter() > Some(iteration);
        self.0.push(Entry { iteration, value, is_counter, went_back });
    }

    fn start(&mut self, at: i64) {
        let mut since = self.0.len();
        for (index, entry) in self.0.iter().enumerate().rev().filter(|(_, entry)| entry.is_counter) {
            if entry.iteration < at {
                break;
            }
            since = index;
            if entry.went_back && entry.iteration == at {
                break;
            }
        }
        self.0[since..].iter_mut().filter(|entry| entry.iteration >= at).for_each(|entry| entry.value = None);
        self.push(at - 1, None, true);
    }

    fn values(&self) -> Vec<(i64, f64)> {
        self.0.iter().filter_map(|entry| Some((entry.iteration, entry.value?))).collect()
    }
}

fn record_at_random(folder: &Folder, worker: &str, random: &mut TestRng) -> Model {
    let (mut model, mut values) = (Model::default(), (1..).map(f64::from));
    for _ in 0..random.random_range(1..4) {
        let (mut recorder, mut next) = (
            Recorder::builder().session_id(worker).worker_id(worker).open(folder.path(worker)).unwrap(),
            random.random_range(0..30),
        );
        model.start(next);
        for _ in 0..random.random_range(1..6) {
            for _ in 0..random.random_range(1..12) {
                let score = values.next().unwrap();
                recorder.step(next).score(score);
                model.push(next, Some(score), true);
                next += random.random_range(1..3);
            }
            let (other, value) = (random.random_range(0..40), values.next().unwrap());
            match random.random_range(0..4) {
                0 => next = other,
                1 => {
                    recorder.rewind(other);
                    model.start(other);
                    next = other;
                }
                _ => {
                    recorder.record_scalar_at(other, "other", value);
                    model.push(other, Some(value), false);
                }
            }
        }
    }
    model
}

#[test]
fn every_reader_gives_the_history_of_a_plain_model() {
    type Histories = BTreeMap<String, Vec<(i64, f64)>>;

    for seed in 0..40 {
        let (folder, random) =
            (Folder::new(), &mut TestRng::from_seed(RngAlgorithm::XorShift, &[seed + 1; 16]));
        let (mut expected, mut pieces, mut stored) = (Histories::new(), Vec::new(), Vec::new());
        for worker in &["0", "1", "2"][..random.random_range(1..4)] {
            expected.insert(worker.to_string(), record_at_random(&folder, worker, random).values());
            let log = folder.read(worker);
            let (records, mut start) = (records(&log), 0);
            while start < records.len() {
                let end = records.len().min(start + random.random_range(1..40));
                let overlap = random.random_range(0..8) * usize::from(seed % 4 > 0);
                pieces.push(records[start.saturating_sub(overlap)..end].concat());
                start = end;
            }
            stored.extend(records.iter().map(|record| record.to_vec()));
        }
        let piped = Vec::from_iter(pieces.extract_if(.., |_| random.random_bool(0.3))).concat();
        pieces.sort_by_cached_key(|_| random.random::<u32>());
        let names = Vec::from_iter((0..pieces.len()).map(|number| format!("piece{number}")));
        names.iter().zip(&pieces).for_each(|(name, piece)| folder.write(name, piece));
        let run = |command: &str| folder.pipe(&format!("{command} - {}", names.join(" ")), &piped).quiet();
        let scan = || {
            let files = Inputs::find(names.iter().map(|name| folder.path(name))).unwrap();
            Scan::open(files.with_stream("pipe", std::io::Cursor::new(piped.clone()))).unwrap()
        };
        let check = |reader: &str, rows: &mut dyn Iterator<Item = (String, i64, f64)>| {
            let mut found = Histories::from_iter(expected.keys().map(|worker| (worker.clone(), Vec::new())));
            rows.for_each(|(worker, iteration, value)| {
                found.entry(worker).or_default().push((iteration, value))
            });
            assert_eq!(found, expected, "{reader} with seed {seed}");
        };
        let row = |step: statwire::StepReport| {
            (step.worker_id.clone(), step.iteration, step.score.or(step.scalars.get("other")).unwrap())
        };

        check("steps", &mut scan().steps().map(Result::unwrap).map(row));
        let csv = run("export --to csv -o -");
        let cells = csv.text().lines().map(|line| Vec::from_iter(line.split(',')));
        let cells = cells.filter(|it| ["score", "scalar"].contains(&it[5]));
        check("CSV", &mut cells.map(|it| (it[1].into(), it[2].parse().unwrap(), it[6].parse().unwrap())));
        let batches = Batches::new(scan(), Table::Scalars).with_tags(Tags::matching(["score", "other"]));
        let mut rows = batches.map(Result::unwrap).flat_map(|batch| {
            let workers = batch["worker_id"].as_any_dictionary();
            let names = workers
                .normalized_keys()
                .into_iter()
                .map(|key| workers.values().as_string::<i32>().value(key));
            let iterations = batch["iteration"].as_primitive::<Int64Type>().values().iter();
            let values = batch["value"].as_primitive::<Float64Type>().values().iter();
            Vec::from_iter(names.zip(iterations.zip(values)).map(|(name, (at, it))| (name.into(), *at, *it)))
        });
        check("Arrow", &mut rows);
        let decoded = run("decode --history surviving --kind step");
        let steps = decoded.text().lines().map(|line| match serde_json::from_str(line).unwrap() {
            Message::Step(step) => row(step),
            other => panic!("{other:?}"),
        });
        check("decode", &mut { steps });

        let info: Value = run("info --json").text().parse().unwrap();
        for worker in info["workers"].as_array().unwrap() {
            let count = |series: &Value| series["count"].as_u64().unwrap_or(0) as usize;
            let found = (count(&worker["score"]) + count(&worker["scalars"]["other"]), &worker["missing"]);
            assert_eq!(
                found,
                (expected[worker["worker_id"].as_str().unwrap()].len(), &json!(0)),
                "seed {seed}"
            );
        }
        if !names.is_empty() {
            let merged = run("convert -o -").stdout;
            let mut found = records(&merged);
            let worker =
                |record: &[u8]| MessageView::parse(&record[12..]).unwrap().origin().worker_id.to_owned();
            let is_numbered =
                |record: &[u8]| MessageView::parse(&record[12..]).unwrap().iteration().is_some();
            found.sort_by_key(|record| worker(record));
            found.retain(|record| is_numbered(record));
            stored.retain(|record| is_numbered(record));
            assert!(found == stored, "convert with seed {seed}");
        }
    }
}
