//! The names of runs and scalars, and what rankings make of them.

use serde_json::{Value, json};
use statwire::collect::{Recorder, RecorderBuilder};

use super::runs::json;
use crate::support::cli::Folder;

/// Twenty steps with the same figures, of which the first is the score too. It gives the session id.
fn record(folder: &Folder, path: &str, builder: RecorderBuilder, figures: &[(&str, f64)]) -> String {
    std::fs::create_dir_all(folder.path(path).parent().unwrap()).unwrap();
    let mut recorder = builder.open(folder.path(path)).unwrap();
    for iteration in 0..20 {
        let mut step = recorder.step(iteration);
        step.score(figures[0].1);
        figures.iter().for_each(|&(name, value)| _ = step.scalar(name, value));
    }
    let id = recorder.session_id().to_owned();
    recorder.finish().unwrap();
    id
}

fn names(folder: &Folder, options: &str) -> Value {
    json(folder, &format!("compare {options}"))["runs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].clone())
        .collect()
}

#[test]
fn a_name_is_a_label_that_hides_nothing_and_chooses_runs() {
    let folder = Folder::new();
    let first = record(&folder, "sweep/a.statwire", Recorder::builder().name("baseline"), &[("loss", 1.0)]);
    let second = record(&folder, "sweep/a.statwire", Recorder::builder().name("baseline"), &[("loss", 2.0)]);
    let plain = record(&folder, "sweep/lr-0.1.statwire.1", Recorder::builder(), &[("loss", 3.0)]);
    assert_eq!(names(&folder, "sweep"), json!(["baseline", "baseline", "lr-0.1"]));
    assert_eq!(json(&folder, "compare sweep")["differing_settings"], json!([]));
    assert_eq!(names(&folder, "sweep --session baseline"), json!(["baseline", "baseline"]));
    for choice in ["lr-0.1", &plain[..8], &plain] {
        assert_eq!(names(&folder, &format!("sweep --session {choice}")), json!(["lr-0.1"]));
    }
    folder.run("compare sweep --session basline").ends(0, "`basline`; the nearest: `baseline`");

    folder.run("export sweep --to tensorboard -o runs").ends(0, "wrote 3 runs");
    let with_id = [first, second].map(|id| folder.path(format!("runs/baseline-{}", &id[..8])).is_dir());
    assert!(
        with_id[0] != with_id[1]
            && folder.path("runs/baseline").is_dir()
            && folder.path(format!("runs/{plain}")).is_dir()
    );
}

#[test]
fn a_name_that_comes_late_chooses_the_whole_run() {
    let folder = Folder::new();
    let id = record(&folder, "log", Recorder::builder(), &[("loss", 1.0)]);
    let mut recorder = Recorder::builder().session_id(id).name("late").open(folder.path("log")).unwrap();
    recorder.step(20).score(1.0);
    recorder.finish().unwrap();
    assert_eq!(json(&folder, "compare log --session late")["runs"][0]["steps"], 21);
    assert_eq!(
        folder.run("export log --to csv -o - --tag score --session late").quiet().text().lines().count(),
        22
    );
}

#[test]
fn the_name_of_a_figure_tells_which_way_is_better() {
    let folder = Folder::new();
    let highest = ["val_accuracy", "eval/Top5", "mAP@50", "valAcc", "rewards/accuracies", "f1"];
    let lowest = ["loss", "accuracy_loss", "top1_error", "perplexity", "depth_map_rmse", "heatmap"];
    for (name, value) in [("low", 1.0), ("high", 2.0)] {
        let figures = Vec::from_iter(lowest.iter().chain(&highest).map(|&it| (it, value + it.len() as f64)));
        record(&folder, &format!("{name}.statwire"), Recorder::builder(), &figures);
    }
    for (keys, expected, opposite) in
        [(highest, ["high", "low"], "ascending"), (lowest, ["low", "high"], "descending")]
    {
        for key in keys {
            assert_eq!(names(&folder, &format!(". --by {key}")), json!(expected), "{key}");
            assert_eq!(names(&folder, &format!(". --by {key} --{opposite}"))[1], expected[0], "{key}");
        }
    }
    assert!(folder.run("compare . --by f1 --best").quiet().text().contains("(best f1, highest first)"));
    folder.run("compare . --by val_acuracy").ends(0, "the nearest: `val_accuracy`");
}

#[test]
fn a_run_that_learns_nothing_ranks_last() {
    let folder = Folder::new();
    record(&folder, "masked.statwire", Recorder::builder(), &[("loss", 0.0)]);
    record(&folder, "healthy.statwire", Recorder::builder(), &[("loss", 5.0)]);
    assert_eq!(names(&folder, "."), json!(["healthy", "masked"]));

    let mut recorder = Recorder::open(folder.path("blown.statwire")).unwrap();
    (0..100).for_each(|step| _ = recorder.step(step).score(if step < 50 { 0.1 } else { 1e12 }));
    recorder.finish().unwrap();
    assert_eq!(names(&folder, ". --best")[0], "healthy");
}

#[test]
fn info_puts_what_matters_first_and_a_scalar_has_its_logged_name() {
    let folder = Folder::new();
    let builder =
        (0..30).fold(Recorder::builder(), |it, index| it.setting(format!("accelerator_{index}"), "none"));
    let keys =
        ["train/loss", "a", "b", "eval_runtime", "learning_rate", "total_flos", "val/accuracy", "val/loss"];
    let figures = Vec::from_iter(keys.into_iter().zip((1..).map(f64::from)));
    record(&folder, "log", builder.setting("learning_rate", 0.1), &figures);
    let screen = folder.run("info log").quiet();
    let labels =
        screen.text().lines().filter_map(|line| line.split(' ').next().filter(|it| keys.contains(it)));
    assert_eq!(Vec::from_iter(labels), ["train/loss", "val/loss", "val/accuracy", "learning_rate", "a"]);
    assert!(screen.text().contains("settings         learning_rate=0.1"));
    assert_eq!(folder.run("export log --to csv -o - --tag learning_rate").quiet().text().lines().count(), 21);
    folder.run("export log --to csv -o - --tag val_loss").ends(0, "the nearest: `val/loss`");
}

#[test]
fn a_run_without_a_score_says_so_and_its_nan_is_found() {
    let folder = Folder::new();
    let mut recorder = Recorder::open(folder.path("log")).unwrap();
    for iteration in 0..20 {
        let from = |first| if iteration < first { 1.0 } else { f64::NAN };
        recorder
            .step(iteration)
            .scalar("best_loss", f64::INFINITY)
            .scalar("ratio", from(3))
            .scalar("Loss/train", from(12));
    }
    recorder.finish().unwrap();
    let screen = folder.run("info log").quiet();
    for expected in ["NaN or infinity from step 12: Loss/train", "No score.", ": diverged"] {
        assert!(screen.text().contains(expected), "{}", screen.text());
    }
    folder.run("compare log").ends(0, "No score.");
}

/// Release 0.3 stores these in format version 3, as a setting, as scalars and as the sign of a NaN.
#[test]
fn a_stored_name_fact_and_nan_norm_keep_their_meaning() {
    let (folder, log) = (Folder::new(), include_bytes!("../fixtures/release-0.3.statwire"));
    let info: Value = serde_json::from_slice(&folder.pipe("info - --json", log).quiet().stdout).unwrap();
    let worker = &info["workers"][0];
    let found = json!([worker["name"], worker["findings"][0]["kind"], worker["gradient_norm"]["last"]]);
    assert_eq!(found, json!(["baseline", "uncleared_gradients", "NaN"]));
}
