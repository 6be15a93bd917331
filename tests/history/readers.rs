//! What each reader gives for a story.

use std::io::Cursor;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{ArrayRef, RecordBatch};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::{Value, json};
use statwire::analysis::{Inputs, Overview, Ranking, Scan};
use statwire::export::{Batches, CsvExporter, CsvOptions, Table, Tags};
use statwire::io::{Framing, RecordEvent, SliceReader};

use super::model::Row;
use super::storage::{File, logs, with_copies};
use super::story::{Route, Story};
use crate::support::cli::Folder;
use crate::support::reading::framed;

fn expected_rows(story: &Story) -> Vec<Row> {
    let mut rows = [story.model.rows(|it| &it.scores), story.model.rows(|it| &it.evaluations)].concat();
    rows.sort_by(|a, b| a.2.total_cmp(&b.2));
    sorted(rows)
}

/// By worker, and otherwise in the order that they came in.
fn sorted(rows: impl IntoIterator<Item = Row>) -> Vec<Row> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by(|a, b| a.0.cmp(&b.0));
    rows
}

#[track_caller]
fn assert_rows(story: &Story, found: impl IntoIterator<Item = Row>, reader: &str, seed: u64) {
    assert_eq!(sorted(found), expected_rows(story), "{reader}, seed {seed}, {:?}", story.route);
}

/// Takes the JSON of `info` and of `compare`.
#[track_caller]
fn assert_summaries(story: &Story, info: &Value, comparison: &Value, seed: u64) {
    let scores = story.model.rows(|it| &it.scores);
    for worker in info["workers"].as_array().unwrap() {
        let own = scores.iter().filter(|it| it.0 == worker["worker_id"]).count();
        assert_eq!(
            (worker["score"]["count"].as_u64().unwrap_or(0), &worker["missing"]),
            (own as u64, &json!(0)),
            "seed {seed}"
        );
        assert!(own == 0 || worker["updates"] == own, "seed {seed}: {worker}");
    }
    let run = &comparison["runs"][0];
    assert_eq!(run["steps"], story.model.steps.len(), "seed {seed}");
    if let Some(last) = story.model.steps.last() {
        let mean = last.scores.iter().map(|it| it.1).sum::<f64>() / last.scores.len() as f64;
        assert_eq!(run["score"], json!({"last": mean, "best": scores[0].2}), "seed {seed}");
    }
    if let Some(is_finished) = story.is_finished {
        assert_eq!(run["status"] == "finished", is_finished, "seed {seed}");
    }
}

fn csv_rows(csv: &str) -> impl Iterator<Item = Row> {
    let cells = csv
        .lines()
        .map(|line| Vec::from_iter(line.split(',')))
        .filter(|it| ["score", "scalar"].contains(&it[5]));
    cells.map(|it| (it[1].into(), it[2].parse().unwrap(), it[6].parse().unwrap()))
}

fn table_rows(batch: RecordBatch) -> Vec<Row> {
    let text = |column: &ArrayRef, row: usize| match column.as_any_dictionary_opt() {
        Some(names) => names.values().as_string::<i32>().value(names.normalized_keys()[row]).to_owned(),
        None => column.as_string::<i32>().value(row).to_owned(),
    };
    let iterations = batch["iteration"].as_primitive::<Int64Type>();
    let values = batch["value"].as_primitive::<Float64Type>();
    (0..batch.num_rows())
        .map(|row| (text(&batch["worker_id"], row), iterations.value(row), values.value(row)))
        .collect()
}

/// Each event with a value ends with that, as an `f32`.
fn tensorboard_values(run: &Path) -> Vec<f64> {
    let bytes = std::fs::read(run.read_dir().unwrap().next().unwrap().unwrap().path()).unwrap();
    let mut events = SliceReader::framed(&bytes, Framing::Log);
    let value = |event| match event {
        RecordEvent::Record(record) => record
            .bytes
            .split_last_chunk()
            .filter(|(rest, _)| rest.ends_with(b"score\x15") || rest.ends_with(b"accuracy\x15"))
            .map(|(_, value)| f64::from(f32::from_le_bytes(*value))),
        _ => None,
    };
    std::iter::from_fn(|| events.next_record()).filter_map(value).collect()
}

#[test]
fn the_library_agrees_with_the_model() {
    let stories = if std::env::var_os("STATWIRE_FULL").is_some() { 100_000 } else { 300 };
    let fails = |&seed: &u64| std::panic::catch_unwind(|| check_the_library(seed)).is_err();
    // In these, a listener's log is rotated while senders repeat themselves, and the clocks are hours apart.
    let hard = [27528, 40208, 44583, 52472, 53448, 55857, 60972, 84845, 90015, 93337, 94335];
    assert_eq!(
        Vec::from_iter((0..stories).chain(hard).filter(fails).take(10)),
        [0; 0],
        "the seeds that fail"
    );
}

fn check_the_library(seed: u64) {
    let mut story = Story::new(seed);
    let logs = logs(&mut story);
    let files = Vec::from_iter(with_copies(&mut story, logs).iter().map(|file| framed(Framing::Log, file)));
    let inputs =
        files.into_iter().fold(Inputs::default(), |all, file| all.with_stream("log", Cursor::new(file)));
    let (mut scan, mut overview) = (Scan::open(inputs).unwrap(), Overview::default());
    overview.read(&mut scan, |_| {}).unwrap();
    assert_summaries(&story, &json!(overview), &json!(overview.compare(&Ranking::default())), seed);

    let mut csv = Vec::new();
    let mut exporter = CsvExporter::new(&mut csv, CsvOptions::default()).unwrap();
    scan.replay().for_each(|it| {
        if let statwire::analysis::Found::Message(frame, _) = it.found {
            exporter.write(&frame.view).unwrap();
        }
    });
    exporter.flush().unwrap();
    drop(exporter);
    assert_rows(&story, csv_rows(str::from_utf8(&csv).unwrap()), "CSV", seed);
    let batches =
        Batches::new(scan.replay(), Table::Scalars).with_tags(Tags::matching(["score", "accuracy"]));
    assert_rows(&story, batches.map(Result::unwrap).flat_map(table_rows), "Arrow", seed);
}

/// Sends the logs through a real listener, which makes one of them.
fn through_listener(folder: &Folder, logs: &[File]) {
    let listener = folder.listen("--unix socket -o runs/listened.statwire");
    logs.iter().for_each(|log| drop(folder.pipe("send - unix://socket", framed(Framing::Log, log)).quiet()));
    listener.stop().ends(0, "rejected 0");
}

/// With `STATWIRE_STORIES`, it leaves the stories and their rows in that folder, for the tests of Python.
#[test]
fn the_commands_agree_with_the_model() {
    for seed in 0..if std::env::var_os("STATWIRE_FULL").is_some() { 300 } else { 20 } {
        let (folder, mut story) = (Folder::new(), Story::new(seed));
        std::fs::create_dir(folder.path("runs")).unwrap();
        let logs = logs(&mut story);
        if story.route == Route::Listener {
            through_listener(&folder, &logs);
        } else {
            for (number, file) in with_copies(&mut story, logs).iter().enumerate() {
                folder.write(&format!("runs/{number}.statwire"), framed(Framing::Log, file));
            }
        }
        let run = |command: &str| folder.run(command).ends(0, "").text().to_owned();
        let json = |command: &str| run(command).parse::<Value>().unwrap();
        assert_summaries(&story, &json("info runs --json"), &json("compare runs --json"), seed);
        assert_rows(&story, csv_rows(&run("export runs --to csv -o -")), "CSV", seed);
        run("convert runs -o merged");
        assert_rows(&story, csv_rows(&run("export merged --to csv -o -")), "convert", seed);

        run("export runs --to parquet -o tables --tag score --tag accuracy");
        let table = std::fs::File::open(folder.path("tables/scalars.parquet")).unwrap();
        let batches = ParquetRecordBatchReaderBuilder::try_new(table).unwrap().build().unwrap();
        assert_rows(&story, batches.map(Result::unwrap).flat_map(table_rows), "Parquet", seed);

        run("export runs --to tensorboard -o board --tag score --tag accuracy");
        let workers = folder.path("board/run").read_dir().into_iter().flatten();
        let mut found = Vec::from_iter(workers.flat_map(|it| tensorboard_values(&it.unwrap().path())));
        let mut expected = Vec::from_iter(expected_rows(&story).iter().map(|row| row.2));
        [&mut found, &mut expected].into_iter().for_each(|values| values.sort_by(f64::total_cmp));
        assert_eq!(found, expected, "TensorBoard, seed {seed}");

        let steps = format!(r#"null],["{0}",{0}.0,null]"#, story.model.steps.len());
        assert!(run("export runs --to html -o -").contains(&steps), "page, seed {seed}");

        if let Some(kept) =
            std::env::var_os("STATWIRE_STORIES").map(|it| Path::new(&it).join(seed.to_string()))
        {
            std::fs::create_dir_all(&kept).unwrap();
            for log in folder.path("runs").read_dir().unwrap().map(Result::unwrap) {
                std::fs::copy(log.path(), kept.join(log.file_name())).unwrap();
            }
            std::fs::write(kept.join("rows.json"), json!(expected_rows(&story)).to_string()).unwrap();
        }
    }
}
