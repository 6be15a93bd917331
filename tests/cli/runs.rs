//! Restarts, repeats, several inputs and `statwire compare`.

use serde_json::{Value, json};
use statwire::io::{Event, SliceReader};

use crate::support::cli::{Folder, Running};

pub fn encode(folder: &Folder, name: &str, messages: impl IntoIterator<Item = Value>) {
    folder.pipe(&format!("encode - -o {name}"), Value::from_iter(messages).to_string()).quiet();
}

fn steps(steps: &[(i32, f64)]) -> Vec<Value> {
    steps.iter().map(|(iteration, score)| json!({"iteration": iteration, "score": score})).collect()
}

pub fn json(folder: &Folder, command: &str) -> Value {
    folder.run(&format!("{command} --json")).quiet().text().parse().unwrap()
}

const RESUMED: [(i32, f64); 7] = [(1, 0.9), (2, 0.8), (3, 0.7), (4, 0.1), (3, 0.71), (4, 0.61), (5, 0.5)];

#[test]
fn a_restart_abandons_the_steps_that_it_repeats() {
    let folder = Folder::new();
    encode(&folder, "log", steps(&RESUMED));
    let worker = &json(&folder, "info log")["workers"][0];
    assert_eq!(worker["score"]["trend"], json!([0.9, 0.8, 0.71, 0.61, 0.5]));
    assert_eq!([&worker["steps"], &worker["restarts"], &worker["abandoned_updates"]], [5, 1, 2]);
    let piped = folder.pipe("info -", folder.read("log")).quiet();
    assert!(piped.text().contains("restarted        at iteration 3; 2 steps abandoned"), "{}", piped.text());
    assert_eq!(json(&folder, "compare log")["runs"][0]["score"], json!({"last": 0.5, "best": 0.5}));
    assert_eq!(json(&folder, "compare log --history all")["runs"][0]["score"]["best"], 0.1);
    // The filter hides the restart, and not its effect.
    assert_eq!(json(&folder, "info log --iterations 4")["workers"][0]["score"]["trend"], json!([0.61]));

    let lines =
        |command: &str| folder.pipe(command, folder.read("log")).quiet().text().matches("score").count();
    assert_eq!(["decode log", "export log --to csv -o - --history all"].map(lines), [7, 7]);
    assert_eq!(["decode - --history surviving", "export log --to csv -o -"].map(lines), [5, 5]);
}

#[test]
fn a_repeat_or_a_late_scalar_is_no_restart() {
    let folder = Folder::new();
    let late = json!({"kind": "metrics", "iteration": 1, "scalars": [{"name": "validation", "value": 1}]});
    encode(
        &folder,
        "log",
        steps(&[(1, 0.9), (2, 0.8), (3, 0.7), (2, 0.8), (3, 0.7), (4, 0.6)]).into_iter().chain([late]),
    );
    let info = json(&folder, "info log");
    assert_eq!(
        [&info["repeated"], &info["workers"][0]["restarts"], &info["workers"][0]["updates"]],
        [2, 0, 4]
    );
    assert_eq!(json(&folder, "info log log")["workers"][0]["score"], info["workers"][0]["score"]);
}

#[test]
fn a_repeat_is_known_across_a_restart_and_a_replaced_worker_is_not_the_last() {
    let folder = Folder::new();
    let run = |worker: &str, steps: std::ops::Range<i32>, score: i32| {
        Vec::from_iter(steps.map(|it| json!({"worker_id": worker, "iteration": it, "timestamp_ms": 100 * score + it, "score": score})))
    };
    encode(&folder, "again", [run("0", 0..10, 1), run("0", 5..8, 2), run("0", 0..10, 1)].concat());
    encode(&folder, "replaced", [run("old", 0..10, 1), run("new", 5..8, 2)].concat());
    for (log, steps, restarts) in [("again", 8, 1), ("replaced", 8, 1)] {
        let run = &json(&folder, &format!("compare {log}"))["runs"][0];
        assert_eq!(
            [&run["score"]["last"], &run["steps"], &run["restarts"]],
            [&json!(2.0), &json!(steps), &json!(restarts)]
        );
    }
}

#[test]
fn what_a_process_records_before_its_first_step_survives_its_restart() {
    let folder = Folder::new();
    let scalar = |value| json!({"kind": "metrics", "iteration": 2, "scalars": [{"name": "validation", "value": value}]});
    let again = [json!({"kind": "static_info"}), scalar(7), json!({"kind": "run_start", "iteration": 2})];
    encode(&folder, "log", steps(&RESUMED[..2]).into_iter().chain([scalar(9)]).chain(again));
    let worker = &json(&folder, "info log")["workers"][0];
    assert_eq!((&worker["scalars"]["validation"]["trend"], &worker["steps"]), (&json!([7.0]), &json!(1)));
}

#[test]
fn blame_follows_cause_and_not_call_order() {
    let mut faults = vec![
        ("parameters", "p"),
        ("updates", "u"),
        ("gradients", "g"),
        ("activations", "first"),
        ("activations", "later"),
    ];
    for expected in ["first", "g", "u", "p"] {
        let (folder, entry) =
            (Folder::new(), |&(tensor, name)| json!({"tensor": tensor, "name": name, "nan": 1}));
        encode(
            &folder,
            "log",
            [
                json!({"score": "NaN"}),
                json!({"kind": "metrics", "non_finite": Value::from_iter(faults.iter().map(entry))}),
            ],
        );
        assert_eq!(json(&folder, "info log")["workers"][0]["first_non_finite"]["name"], expected);
        faults.truncate(faults.iter().position(|(_, name)| *name == expected).unwrap());
    }
}

#[test]
fn rates_that_were_not_measured_are_left_out() {
    let folder = Folder::new();
    let rate = |runtime_ms, rate| json!({"iteration": runtime_ms, "performance": {"runtime_ms": runtime_ms, "examples": 64, "minibatches": 1, "examples_per_second": rate, "minibatches_per_second": 1}});
    encode(&folder, "log", [rate(900, 4e-7), rate(1000, 170.0), rate(2000, 0.0)]);
    assert_eq!(json(&folder, "info log")["workers"][0]["examples_per_second"]["trend"], json!([170.0]));
}

#[test]
fn a_folder_is_read_in_time_order_and_a_bad_input_costs_no_other() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("runs/deep")).unwrap();
    encode(&folder, "runs/deep/log", [json!({"iteration": 2, "timestamp_ms": 2, "score": 2})]);
    encode(&folder, "runs/deep/log.1", [json!({"iteration": 1, "timestamp_ms": 1, "score": 1})]);
    folder.write("runs/notes.txt", "what I tried\n");
    folder.run("export runs --to tensorboard -o runs/board").ends(0, "wrote 1 run");
    assert_eq!(json(&folder, "info runs")["workers"][0]["score"]["trend"], json!([1.0, 2.0]));
    let outcome = folder
        .run("decode runs/notes.txt missing runs")
        .ends(1, "notes.txt: the input holds no")
        .ends(1, "cannot open missing");
    assert_eq!(outcome.text().lines().count(), 2);
    folder.run("convert runs -o runs/deep/log --force").ends(1, "is the input too");
    folder.run("info runs/board").ends(1, "holds no log");
}

#[test]
fn runs_are_ranked_either_way_with_their_workers_joined() {
    let folder = Folder::new();
    let run = |session: &str, worker: &str, score: Value, accuracy: f64| {
        let environment = json!({"lr": session, "seed": "1"});
        [
            json!({"kind": "static_info", "software": {"environment": environment}}),
            json!({"iteration": 1, "score": score}),
            json!({"kind": "metrics", "iteration": 1, "scalars": [{"name": "acc", "value": accuracy}]}),
            json!({"kind": "run_end", "iteration": 1}),
        ]
        .map(|mut message| {
            (message["session_id"], message["worker_id"]) = (json!(session), json!(worker));
            message
        })
    };
    let runs = [
        run("nan", "0", json!("NaN"), 0.99),
        run("b", "0", json!(2), 0.9),
        run("a", "0", json!(1), 0.5),
        run("a", "1", json!(2), 0.7),
    ];
    encode(&folder, "log", runs.concat());
    let expected = "\
session  name  status    findings  steps  duration  lr   last score  best score  (last score, lowest first)
a        log   finished  0         1      0 s       a    1.500       1.000
b        log   finished  0         1      0 s       b    2.000       2.000
nan      log   diverged  1         1      0 s       nan  NaN         -
";
    assert_eq!(folder.run("compare log").quiet().text(), expected);
    for (options, expected) in
        [("--descending", "b a nan"), ("--by acc", "b a nan"), ("--by acc --ascending", "a b nan")]
    {
        let comparison = json(&folder, &format!("compare log {options}"));
        let order =
            comparison["runs"].as_array().unwrap().iter().map(|run| run["session_id"].as_str().unwrap());
        assert_eq!(Vec::from_iter(order).join(" "), expected);
    }
    folder.run("compare log --by typo").ends(0, "no run has a scalar named `typo`");
}

#[test]
fn info_follows_a_log_through_a_restart() {
    let folder = Folder::new();
    encode(&folder, "whole", steps(&RESUMED));
    let whole = folder.read("whole");
    let (front, back) = whole.split_at(whole.len() / 7 * 4);
    folder.write("log", front);
    let mut info = Running::start(folder.command("info log --follow --json"));
    let mut trend = || info.line().parse::<Value>().unwrap()["workers"][0]["score"]["trend"].take();
    assert_eq!(trend(), json!([0.9, 0.8, 0.7, 0.1]));
    std::io::Write::write_all(
        &mut std::fs::File::options().append(true).open(folder.path("log")).unwrap(),
        back,
    )
    .unwrap();
    assert_eq!(trend(), json!([0.9, 0.8, 0.71, 0.61, 0.5]));
}

#[test]
fn norms_are_derived_for_an_update_without_details() {
    let folder = Folder::new();
    let param = |name, value| json!({"name": name, "gradients": {"mean": value, "stdev": 0, "histogram": {"min": value, "max": value, "counts": [1]}}});
    encode(&folder, "log", [json!({"score": 1e300, "params": [param("a", 3), param("b", 4)]})]);
    let csv = folder.run("export log --to csv -o -").quiet();
    assert!(
        [",a,gradients.l2_norm,3.0\n", ",b,gradients.count,1\n", ",,gradients.l2_norm,5.0\n"]
            .iter()
            .all(|row| csv.text().contains(row))
    );
    folder.run("export log --to tensorboard -o runs").ends(0, "1 finite value became infinite");
}

/// Trains `exp(a·x)·b` on `exp(x)·2`. With a high rate, the exponential overflows.
#[cfg(feature = "collect")]
fn train(
    log: &std::path::Path,
    rate: f32,
    mut weights: [f32; 2],
    steps: std::ops::Range<i32>,
    finishes: bool,
) -> ([f32; 2], Option<i32>) {
    let builder = statwire::collect::Recorder::builder()
        .session_id(format!("lr-{rate}"))
        .setting("lr", rate)
        .setting("seed", 1);
    let (mut recorder, mut overflow) = (builder.resume().open(log).unwrap(), None);
    let inputs: [f32; 16] = std::array::from_fn(|index| index as f32 / 8.0 - 1.0);
    for iteration in steps {
        let linear = inputs.map(|x| weights[0] * x);
        let hidden = linear.map(f32::exp);
        let output = hidden.map(|h| weights[1] * h);
        let errors: [f32; 16] = std::array::from_fn(|index| output[index] - 2.0 * inputs[index].exp());
        let mean = |term: &dyn Fn(usize) -> f32| (0..16).map(term).sum::<f32>() / 16.0;
        let gradients = [mean(&|i| errors[i] * output[i] * inputs[i]), mean(&|i| errors[i] * hidden[i])];
        let mut step = recorder.step(iteration);
        step.score(mean(&|i| errors[i].powi(2))).parameters("w", &weights).gradients("w", &gradients);
        step.activations("linear", &linear).activations("exp", &hidden).activations("output", &output);
        overflow = overflow.or(hidden.iter().any(|h| h.is_infinite()).then_some(iteration));
        weights = [0, 1].map(|index| weights[index] - rate * gradients[index]);
    }
    if finishes {
        recorder.finish().unwrap();
    }
    (weights, overflow)
}

#[cfg(feature = "collect")]
#[test]
fn a_sweep_is_ranked_and_its_divergence_found() {
    let (folder, start) = (Folder::new(), [0.1, 0.1]);
    std::fs::create_dir(folder.path("sweep")).unwrap();
    let log = |name: &str| folder.path(format!("sweep/{name}.statwire"));
    train(&log("slow"), 0.001, start, 0..60, true);
    train(&log("fair"), 0.01, start, 0..60, true);
    let overflow = train(&log("wild"), 8.0, start, 0..60, true).1.unwrap();
    let checkpoint = train(&log("best"), 0.05, start, 0..25, false).0;
    train(&log("best"), 0.05, checkpoint, 25..47, false);
    let killed = folder.read("sweep/best.statwire");
    folder.write("sweep/best.statwire", &killed[..killed.len() - 9]);
    assert!(matches!(
        SliceReader::new(&folder.read("sweep/best.statwire")).unwrap().last(),
        Some(Event::CutOff(_))
    ));
    train(&log("best"), 0.05, checkpoint, 25..60, true);

    let runs = json(&folder, "compare sweep")["runs"].take();
    let row = |run: &Value| {
        format!("{} {} {} {}", run["settings"]["lr"], run["status"], run["steps"], run["restarts"])
            .replace('"', "")
    };
    let rows = Vec::from_iter(runs.as_array().unwrap().iter().map(row));
    assert_eq!(rows, ["0.05 finished 60 1", "0.01 finished 60 0", "0.001 finished 60 0", "8 diverged 60 0"]);

    let screen = folder.run("info sweep").quiet();
    assert!(overflow % 10 != 0, "it has to lie between two reports of tensors");
    for text in [
        &format!("NaN or infinity from step {overflow}: exp\n"),
        "session lr-8, worker",
        "lr=0.05, seed=1",
        "at iteration 25",
    ] {
        assert!(screen.text().contains(text), "{text}: {}", screen.text());
    }
    let norms = folder
        .run("export sweep --to csv -o - --history all")
        .quiet()
        .text()
        .matches(",,gradients.l2_norm,")
        .count();
    let steps = folder.run("decode sweep --kind step").quiet();
    // A step whose gradients are all NaN has a norm too, which is NaN.
    let has_finite_gradients = |line: &&str| {
        let step: Value = serde_json::from_str(line).unwrap();
        step["params"].as_array().into_iter().flatten().any(|it| it["gradients"]["count"].as_u64() > Some(0))
    };
    assert_eq!((norms, steps.text().lines().filter(has_finite_gradients).count()), (27, 21));
    if let Some(copy) = std::env::var_os("STATWIRE_SWEEP_OUT") {
        assert!(folder.command("convert sweep --force -o").arg(copy).status().unwrap().success());
    }
}
