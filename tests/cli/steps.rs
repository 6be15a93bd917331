//! Steps on the command line, and the logs that were written before there were any.

use std::collections::BTreeSet;

use statwire::collect::Recorder;

use crate::support::cli::Folder;

/// Twelve steps from `first` on, with tensors at every tenth and a figure between steps.
fn recorded(first: i64) -> Folder {
    let folder = Folder::new();
    let mut recorder = Recorder::builder().session_id("s").worker_id("w").open(folder.path("log")).unwrap();
    for iteration in first..first + 12 {
        let mut step = recorder.step(iteration);
        step.score(0.5)
            .scalar("accuracy", 0.25)
            .activations("out", &[1.0f32, -0.0])
            .learning_rate("a", 0.001);
        step.gradients("a", &[3.0, f32::NAN]).gradients("b", &[4.0f32]).parameters("b", &[-f32::NAN]);
    }
    recorder.record_scalar("late", -f64::NAN);
    recorder.finish().unwrap();
    folder
}

#[test]
fn a_step_is_one_line_that_gives_back_its_bytes() {
    let folder = recorded(1 << 40);
    let json = folder.run("decode log").quiet();
    assert_eq!(json.text().matches(r#"{"kind":"step","session_id":"s","#).count(), 13);
    folder.pipe("encode - -o again", &json.stdout).quiet();
    assert_eq!(folder.read("again"), folder.read("log"));
    for kind in ["update", "step"] {
        assert_eq!(folder.run(&format!("decode log --kind {kind}")).quiet().text().lines().count(), 13);
    }
    assert!(folder.run("export log --to csv -o -").quiet().text().contains("s,w,1099511627787,"));
}

#[test]
fn a_filter_on_names_leaves_the_norm_of_the_whole_model() {
    let folder = recorded(0);
    folder.run("convert log --name b -o part").quiet();
    for input in ["log --name b", "part"] {
        let csv = folder.run(&format!("export {input} --to csv -o - --iterations 0")).quiet();
        let ends = |end: &str| csv.text().lines().filter(|line| line.ends_with(end)).count();
        assert_eq!(
            [
                ",,gradients.l2_norm,NaN",
                ",,activations.l2_norm,1.0",
                ",a,gradients.l2_norm,NaN",
                ",b,gradients.l2_norm,4.0"
            ]
            .map(ends),
            [1, 1, 0, 1]
        );
    }
}

#[test]
fn convert_writes_dl4js_layout_or_says_why_not() {
    let folder = recorded(0);
    folder.run("convert log --layout dl4j -o dl4j").ends(0, "left out 13 named scalars and 2 messages");
    let json = folder.run("decode dl4j").quiet();
    let kinds = Vec::from_iter(json.text().lines().map(|line| line.split('"').nth(3).unwrap()));
    assert_eq!(kinds, [&["storage_metadata", "static_info"][..], &["update"; 12]].concat());
    assert!(json.text().contains(r#"{"name":"a","learning_rate":0.001,"gradients":{"mean":"NaN","#));
    folder.run("convert dl4j --layout dl4j -o again").quiet();
    assert_eq!(folder.read("again"), folder.read("dl4j"));

    let folder = recorded((1 << 31) - 2);
    folder
        .run("convert log --layout dl4j -o dl4j")
        .ends(1, "step 2147483648 cannot be written in DL4J's layout");
    assert_eq!(folder.names(), ["log"]);
}

#[test]
fn convert_shows_the_nan_that_an_older_log_keeps_beside_its_update() {
    let (folder, update) = (Folder::new(), r#"{"params":[{"name":"w","gradients":{"mean":0.1}}]}"#);
    let metrics = r#"{"kind":"metrics","scalars":[{"name":"a","value":1}],"non_finite":[{"name":"w","tensor":"gradients","nan":998}]}"#;
    folder.pipe("encode - -o log", [update, metrics].concat()).quiet();
    folder.run("convert log --layout dl4j -o dl4j").ends(0, "left out 1 named scalar ");
    assert!(folder.run("decode dl4j").quiet().text().contains(r#""gradients":{"mean":"NaN","#));
}

#[test]
fn every_command_takes_the_least_and_the_greatest_iteration() {
    let (folder, step) = (Folder::new(), |it| format!(r#"{{"kind":"step","iteration":{it},"score":1}}"#));
    folder.pipe("encode - -o log", [i64::MIN, 0, i64::MAX].map(step).concat()).quiet();
    assert!(folder.run("info log").quiet().text().contains("3 messages in 3 steps"));
    assert!(folder.run("compare log --json").quiet().text().replace(' ', "").contains(r#""steps":3,"#));
    folder.run("export log --to csv -o csv").quiet();
    folder.run("export log --to parquet -o tables").quiet();
    folder.run("export log --to tensorboard -o runs").ends(0, "wrote 1 run");
}

#[test]
fn details_without_their_update_are_no_step_and_a_lone_scalar_passes_tensors_only() {
    let details = r#"{"kind":"tensor_details","tensors":[{"name":"w","tensor":"gradients","count":1}]}"#;
    let steps = r#"{"kind":"step","score":1} {"kind":"step","scalars":[{"name":"val","value":2}]}"#;
    let folder = Folder::new();
    folder.pipe("encode - -o log", [details, steps].concat()).quiet();
    assert!(folder.run("info log --json").quiet().text().replace(' ', "").contains(r#""updates":1,"#));
    let csv = folder.run("export log --to csv --tensors-only -o -").quiet();
    assert!(csv.text().contains(",val,scalar,2") && !csv.text().contains("score"), "{}", csv.text());
}

/// Each CSV is the export of the code that had format version 2.
#[test]
fn older_logs_give_every_figure_that_they_gave() {
    for (log, csv) in [
        (&include_bytes!("../fixtures/format-1.statwire")[..], include_str!("../fixtures/format-1.csv")),
        (include_bytes!("../fixtures/format-2.statwire"), include_str!("../fixtures/format-2.csv")),
    ] {
        let export = Folder::new().pipe("export - --to csv --histograms --history all -o -", log).quiet();
        let rows = BTreeSet::from_iter(export.text().lines());
        // These gradients hold NaN, which their norms left out.
        let spoilt = ["", "0_W"].map(|name| format!("sweep-é,3,260,1700000000200,{name},gradients.l2_norm,"));
        let now = |row: &str| {
            spoilt.iter().find(|it| row.starts_with(*it)).map_or(row.into(), |it| format!("{it}NaN"))
        };
        assert_eq!(Vec::from_iter(csv.lines().filter(|row| !rows.contains(&*now(row)))), [""; 0]);
    }
}
