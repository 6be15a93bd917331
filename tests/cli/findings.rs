//! Findings and the page, on made-up figures. The Python package tests them on real training.

use serde_json::{Value, json};

use super::runs::{encode, json};
use crate::support::cli::Folder;

/// The kind, the step and the name of each finding.
fn found(messages: impl IntoIterator<Item = Value>) -> Value {
    let folder = Folder::new();
    encode(&folder, "log", messages);
    let info = json(&folder, "info log");
    let findings = info["workers"][0]["findings"].as_array().unwrap();
    findings.iter().map(|it| json!([it["kind"], it["iteration"], it["name"]])).collect()
}

fn scores(score: impl Fn(i32) -> f64) -> impl Iterator<Item = Value> {
    let noise = |step: i32| 1.0 + f64::from(step * 7919 % 13) / 100.0;
    (0..300).map(move |step| json!({"iteration": step, "score": (score(step) * noise(step))}))
}

#[test]
fn a_spike_is_a_rise_that_lasts_or_dwarfs_all_before_it() {
    let with = |steps: std::ops::Range<i32>, peak: f64| {
        found(scores(move |step| if steps.contains(&step) { peak } else { 0.5 + 2.0 / f64::from(step + 1) }))
    };
    assert_eq!(with(100..101, 3.0), json!([]));
    assert_eq!(with(100..110, 0.7), json!([]));
    assert_eq!(with(100..104, 3.0), json!([["loss_spike", 100, null]]));
    assert_eq!(with(100..101, 50.0), json!([["loss_spike", 100, null]]));
    assert_eq!(with(2..9, 3e6), json!([["loss_spike", 2, null]]));
    assert_eq!(with(1..300, 2000.0), json!([["loss_spike", 1, null]]));
    let two = scores(|step| {
        if (60..64).contains(&step) {
            3.0
        } else if (250..254).contains(&step) {
            1e3
        } else {
            1.0
        }
    });
    assert_eq!(found(two), json!([["loss_spike", 250, null]]));
    let converged = scores(|step| 1e-3 * 100_f64.powf((f64::from(step * 7919 % 101) / 100.0).powi(4)));
    assert_eq!(found(converged), json!([]));
    let lucky_first = scores(|step| (f64::from(step * 7919 % 101) / 50.0 + 0.02).powi(2));
    assert_eq!(found(lucky_first), json!([]));
    assert_eq!(found(scores(|step| f64::from(step % 7 - 3) / 1e3)), json!([]));
}

/// An update as DL4J writes it: without counts, zeros or norms.
fn dl4j(step: i32, change: impl Fn(&mut Value)) -> Value {
    let stats = |size: f64| {
        let size = size * (1.0 + f64::from(step) / 1e4);
        json!({"mean": 0, "stdev": size, "mean_magnitude": size})
    };
    let param = |name| json!({"name": name, "parameters": stats(0.1), "gradients": stats(0.01), "updates": stats(1e-4)});
    let layers = ["0", "1", "2"].map(|name| json!({"name": name, "activations": stats(0.5)}));
    let mut update = json!({"iteration": step, "score": 1, "params": (["0_W", "1_W", "2_W"].map(param)), "layers": layers});
    if step >= 50 {
        change(&mut update);
    }
    update
}

#[test]
fn faults_are_found_in_dl4js_updates() {
    let with = |changes: &[(&str, Value)]| {
        let change = |update: &mut Value| {
            for (path, size) in changes {
                *update.pointer_mut(path).unwrap() =
                    json!({"mean": 0, "stdev": size, "mean_magnitude": size});
            }
        };
        found((0..10).map(|step| dl4j(10 * step, change)))
    };
    assert_eq!(with(&[]), json!([]));
    let lacking =
        (5..10).map(|step| dl4j(10 * step, |update| update["params"][1]["updates"]["mean"] = json!("NaN")));
    assert_eq!(found(lacking), json!([]));
    assert_eq!(with(&[("/params/1/gradients", json!(1e3))]), json!([["exploding_gradients", 50, "1_W"]]));
    assert_eq!(with(&[("/params/0/gradients", json!(1e-9))]), json!([["vanishing_gradients", 50, "0_W"]]));
    assert_eq!(with(&[("/params/1/updates", json!(0))]), json!([["not_updated", 50, "1_W"]]));
    assert_eq!(with(&[("/params/2/updates", json!(0.09))]), json!([["updates_too_large", 50, "2_W"]]));
    assert_eq!(with(&[("/layers/1/activations", json!("NaN"))]), json!([["non_finite", 50, "1"]]));
    let shuffled = |update: &mut Value| {
        let layers = update["layers"].as_array_mut().unwrap();
        layers.reverse();
        layers[..2].iter_mut().for_each(|layer| layer["activations"]["mean"] = json!("NaN"));
    };
    assert_eq!(found([0, 50].map(|step| dl4j(step, shuffled))), json!([["non_finite", 50, "1"]]));
    let dead = [
        ("/layers/1/activations", json!(0)),
        ("/params/0/gradients", json!(1e-9)),
        ("/params/1/gradients", json!(0)),
    ];
    assert_eq!(with(&dead), json!([["dead_layer", 50, "1"]]));
}

#[test]
fn an_overflow_that_is_skipped_and_a_scalar_hide_no_later_nan() {
    let step = |iteration: i32| {
        let spoil = |update: &mut Value| match iteration {
            50 => update["params"][0]["gradients"]["mean"] = json!("Infinity"),
            80.. => update["score"] = json!("NaN"),
            _ => {}
        };
        dl4j(iteration, spoil)
    };
    let best = json!({"kind": "metrics", "scalars": [{"name": "best", "value": "Infinity"}]});
    assert_eq!(found([best.clone()].into_iter().chain((0..70).map(step))), json!([]));
    assert_eq!(found([best].into_iter().chain((0..90).map(step))), json!([["non_finite", 80, null]]));
}

#[test]
fn what_a_restart_abandoned_is_no_finding_and_compare_counts_the_rest() {
    let folder = Folder::new();
    let run = |session: &'static str, spoilt: i32| {
        (0..20).map(move |step| {
            json!({"session_id": session, "iteration": step, "score": if step < spoilt { json!(1) } else { json!("NaN") }})
        })
    };
    encode(&folder, "log", run("mended", 10).chain(run("mended", 20).skip(5)).chain(run("broken", 10)));
    let runs = &json(&folder, "compare log")["runs"];
    assert_eq!((&runs[0]["findings"], &runs[1]["findings"][0]["iteration"]), (&json!([]), &json!(10)));
    let table = folder.run("compare log").quiet();
    assert!(table.text().contains("broken   log   diverged    1 "), "{}", table.text());
}

#[test]
fn many_findings_stay_within_the_screen() {
    let folder = Folder::new();
    encode(&folder, "log", (0..30).map(|run| json!({"session_id": format!("run {run}"), "score": "NaN"})));
    let screen = folder.run("info log").quiet();
    assert!(
        screen.text().lines().count() <= 24 && screen.text().contains("more findings"),
        "{}",
        screen.text()
    );
}

#[test]
fn a_page_has_a_bounded_size_and_says_what_it_lacks() {
    let folder = Folder::new();
    encode(&folder, "log", (0..150).map(|run| json!({"session_id": format!("<{run}>"), "score": run})));
    let page = folder.run("export log --to html -o -").quiet();
    assert!(page.text().contains("Workers that are not drawn: 50.") && page.text().contains(r"\u003c149>"));
    assert!(!page.text().contains("<149>"));
    folder.run("export log --to html -o page --follow").ends(2, "does not take --follow");

    let mut step = statwire::StepReport::new("run", "0");
    let stats = statwire::report::TensorStats { min: Some(0.0), max: Some(1.0), ..Default::default() };
    for index in 0..900 {
        step.tensors.push(
            &format!("{}.weight", index / 3),
            statwire::report::TensorRole((index % 3) as u8),
            stats.clone(),
        );
    }
    let mut log = statwire::io::LogWriter::open(folder.path("long")).unwrap();
    for iteration in 0..600 {
        step.iteration = iteration;
        log.write(&step).unwrap();
    }
    drop(log);
    assert!((1_500_000..3_500_000).contains(&folder.run("export long --to html -o -").quiet().stdout.len()));
}
