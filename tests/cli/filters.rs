//! The filters that the commands share.

use serde_json::Value;
use statwire::io::{Framing, Writer};
use statwire::report::{Histogram, Metadata, Param, Stats};
use statwire::{Input, StatsReport};

use crate::support::cli::Folder;

const RUN: &str = r#"
{"kind":"static_info","session_id":"a","worker_id":"-1","timestamp_ms":0}
{"session_id":"a","worker_id":"-1","timestamp_ms":1,"iteration":1,"params":[{"name":"0_W"},{"name":"0_b"}],"layers":[{"name":"out"}]}
{"session_id":"a","worker_id":"2","timestamp_ms":2,"iteration":2}
{"kind":"metrics","session_id":"b","worker_id":"2","timestamp_ms":3,"iteration":3}"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.pipe("encode - -o log", RUN).quiet();
    folder
}

fn decode(folder: &Folder, args: &str) -> Vec<Value> {
    folder.run(&format!("decode {args}")).quiet().text().lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn each_filter_selects_its_messages() {
    let folder = folder();
    for (filter, expected) in [
        ("--session b", &[3][..]),
        ("--session b --session a", &[0, 1, 2, 3]),
        ("--worker -1", &[0, 1]),
        ("--kind metrics,static_info", &[0, 3]),
        ("--iterations 2:3", &[0, 2, 3]),
        ("--iterations :1", &[0, 1]),
        ("--iterations 2 --kind update --session a", &[2]),
    ] {
        let times: Vec<_> = decode(&folder, &format!("log {filter}"))
            .iter()
            .map(|line| line["timestamp_ms"].clone())
            .collect();
        assert_eq!(times, expected, "{filter}");
    }
    folder.run("decode log --iterations 3:2").ends(2, "after the last");
}

#[test]
fn a_name_pattern_narrows_the_reports_that_are_copied() {
    let folder = folder();
    folder.run("convert log -o narrow --name *_W --name ou?").quiet();
    let lines = decode(&folder, "narrow");
    assert_eq!((lines.len(), lines[1]["params"].to_string()), (4, r#"[{"name":"0_W"}]"#.into()));
    assert_eq!(lines[1]["layers"][0]["name"], "out");
}

#[test]
fn filters_that_pass_nothing_say_so() {
    let outcome = folder().run("info log --worker nobody").ends(0, "the filters pass none of 4 reports");
    assert!(outcome.text().contains("Other messages: 4 filtered out"));
}

#[test]
fn only_a_pattern_that_matches_nothing_gets_a_warning() {
    let outcome = folder().run("decode log --name 0_* --name *_W --name gradients").ends(0, "warning");
    assert_eq!(
        outcome.stderr,
        "warning: log: no parameter or layer has a name that matches `gradients`; the nearest: `0_W`, `0_b`, `out`\n"
    );
}

#[test]
fn a_message_that_cannot_be_written_anew_costs_only_itself() {
    let metadata = Metadata { class: String::new(), items: vec![vec![7; 65_534]] };
    let params = vec![Param::new("a"), Param::new("b")];
    let mut report = StatsReport { params, metadata: Some(metadata), ..StatsReport::default() };
    let mut long = report.to_vec().unwrap();
    let blob = long.iter().position(|&byte| byte == 7).unwrap();
    long.splice(blob - 2..blob, [0xFF, 0xFF, 7]);
    (report.metadata, report.iteration) = (None, 9);

    let outcome = Folder::new().pipe("decode - --name a", [long, report.to_vec().unwrap()].concat());
    let outcome = outcome.ends(1, "cannot filter the update at byte 0");
    assert_eq!(outcome.text().parse::<Value>().unwrap()["iteration"], 9);
}

/// One run in the three messages of format version 2, and as steps.
fn old_and_new() -> Folder {
    let folder = Folder::new();
    folder.write("old", include_bytes!("../fixtures/format-2.statwire"));
    let mut new = Writer::new(Vec::new(), Framing::Log);
    for step in Input::open(folder.path("old")).unwrap().steps() {
        new.write(&step.unwrap()).unwrap();
    }
    folder.write("new", new.into_inner().unwrap());
    folder
}

#[test]
fn a_filter_acts_on_an_older_log_as_it_does_on_steps() {
    let folder = old_and_new();
    let tensor = Input::open(folder.path("old"))
        .unwrap()
        .steps()
        .find_map(|step| step.unwrap().tensors.iter().next().map(|tensor| tensor.name().to_owned()));
    let name = format!("--name {}", tensor.unwrap());
    for filter in
        ["--kind step", "--kind update", "--kind step --tensors-only", &format!("--kind step {name}")]
    {
        let export = |log| folder.run(&format!("export {log} --to csv --history all -o - {filter}")).quiet();
        assert!(export("old").text().contains(",score,"), "{filter}");
        assert_eq!(export("old").text(), export("new").text(), "{filter}");
    }
    for log in ["old", "new"] {
        folder.run(&format!("export {log} --to csv -o - --kind metrics")).ends(0, "the filters pass none");
    }
}

#[test]
fn a_filter_on_names_leaves_the_norm_of_a_whole_model_of_dl4js() {
    let param = |name: &str, mean: f64| {
        let gradients = Stats::new(mean, 0.0, mean).with_histogram(Histogram::new(mean, mean, [1]));
        Param { gradients, ..Param::new(name) }
    };
    let update = StatsReport { params: vec![param("a", 3.0), param("b", 4.0)], ..StatsReport::default() };
    let csv =
        Folder::new().pipe("export - --to csv -o - --kind step --name a", update.to_vec().unwrap()).quiet();
    assert!(csv.text().contains(",,gradients.l2_norm,5.0") && !csv.text().contains(",b,"), "{}", csv.text());
}

#[test]
fn the_norm_of_a_part_never_passes_for_the_models() {
    let folder = Folder::new();
    let params = serde_json::json!([{"name": "a", "gradients": {"mean": 1}}, {"name": "b", "gradients": {"l2_norm": 3}}]);
    super::runs::encode(&folder, "log", [serde_json::json!({"kind": "step", "params": params})]);
    let csv = folder.run("export log --to csv --name b -o -").quiet();
    assert!(csv.text().contains(",b,gradients.l2_norm,3") && !csv.text().contains(",,gradients.l2_norm"));
}
