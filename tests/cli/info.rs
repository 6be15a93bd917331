//! `statwire info`.

use serde_json::{Value, json};

use crate::support::cli::Folder;

fn info(messages: impl IntoIterator<Item = Value>) -> (String, Value) {
    let folder = Folder::new();
    folder.pipe("encode - -o log", Value::from_iter(messages).to_string()).quiet();
    (
        folder.run("info log").quiet().text().into(),
        folder.run("info log --json").quiet().text().parse().unwrap(),
    )
}

fn param(name: &str, ratio: f64) -> Value {
    json!({"name": name, "parameters": {"mean_magnitude": 2.0}, "updates": {"mean_magnitude": 2.0 * ratio}})
}

#[test]
fn a_run_is_summed_up() {
    let update = |iteration: i32| {
        let params = [param("0_W", 0.01), param("0_b", 0.5), param("1_W", 1e-5), param("1_b", 0.002)];
        json!({"iteration": iteration, "timestamp_ms": 30_000 * iteration, "score": 8 - iteration, "params": params})
    };
    let others = [
        json!({"kind": "static_info", "software": {"host": "box\n"}, "model": {"class": "org.deeplearning4j.nn.Net"}}),
        json!({"kind": "metrics", "iteration": 5, "scalars": [{"name": "accuracy", "value": 0.75}],
            "non_finite": [{"name": "1_W", "tensor": "gradients", "infinite": 1}]}),
        json!({"kind": "op_profile", "ops": [{"name": "add", "mean_ns": 50}, {"name": "matmul", "mean_ns": 2500}]}),
        json!({"kind": "layer_profile", "layers": [{"name": "fc", "forward_mean_ns": 10, "backward_mean_ns": 20}]}),
    ];
    let (screen, json) = info((0..8).map(update).chain(others));
    let expected = "\
log: a statwire log
Valid, 12 messages in 8 steps

! NaN or infinity from step 5: 1_W
  It was born in the backward pass, at this layer or just after it.
  Look there for a root, a norm or a logarithm of zero.

  worker             host             steps      iterations duration  score
session default (log), Net: unfinished, score 1.000
  0                  box                  8             0-7  3.5 min  █▇▆▅▄▃▂▁

score            █▇▆▅▄▃▂▁  8.000 to 1.000, peak 8.000 at 0
gradient norm    !  inf to inf
accuracy         ▁  0.7500 to 0.7500
highest ratio    at 7: 0_b 0.5000, 0_W 0.01000
lowest ratio     at 7: 1_W 1.00e-5, 1_b 0.002000
slowest ops      matmul 2.5 µs, add 50 ns
slowest layers   fc 30 ns/item
";
    assert_eq!(screen, expected);
    let worker = &json["workers"][0];
    assert_eq!(
        (&json["kinds"]["update"], &worker["duration_ms"], &worker["score"]["min"]),
        (&json!(8), &json!(210_000), &json!(1.0))
    );
    assert!(worker["iterations"]["min"].as_i64() < worker["iterations"]["max"].as_i64());
    assert_eq!(worker["first_non_finite"], json!({"iteration": 5, "what": "gradients", "name": "1_W"}));
}

#[test]
fn it_stays_one_clean_screen_for_many_tensors_and_workers() {
    let hostile = "\u{1b}[2J\u{9b}\u{202e}畳".repeat(20);
    let params: Vec<_> =
        (1..=3000).map(|index| param(&format!("{hostile}{index}"), f64::from(index))).collect();
    let scalars: Vec<_> =
        (0..100).map(|index| json!({"name": format!("{hostile}{index}"), "value": "NaN"})).collect();
    let ids = |index: i32| (format!("{hostile}{}", index / 3), format!("{hostile}{index}"));
    let workers = (0..64)
        .map(ids)
        .map(|(session, worker)| json!({"session_id": session, "worker_id": worker, "score": 1}));
    let (session, worker) = ids(0);
    let (screen, json) = info(workers.chain([
        json!({"session_id": session, "worker_id": worker, "params": params}),
        json!({"session_id": session, "worker_id": worker, "kind": "metrics", "scalars": scalars}),
    ]));
    assert!(screen.lines().count() <= 24 && screen.contains("more workers"), "{screen}");
    assert!(
        screen
            .lines()
            .all(|line| line.chars().count() <= 80 && !line.contains(['\u{1b}', '\u{9b}', '\u{202e}']))
    );
    assert_eq!(json["workers"].as_array().unwrap().len(), 64);
    assert_eq!(json["workers"][0]["highest_update_ratios"][0]["value"], 3000.0);
}

#[test]
fn empty_damaged_and_cut_inputs_are_said_in_words() {
    assert_eq!(info([]).0, "log: an empty file\nValid, 0 messages\n");

    let folder = Folder::new();
    let mut log = folder.pipe("encode - -o -", "{} {} {}").quiet().stdout;
    log[30] ^= 1;
    let outcome = folder.pipe("info -", &log[..log.len() - 1]).ends(1, "checksum");
    assert!(
        outcome.text().contains(
            "Damaged: 121 bytes in 1 place; 1 message readable\nOther messages: the last is cut off"
        )
    );
}

#[test]
fn a_constant_is_drawn_flat_and_long_numbers_stay_whole() {
    let (screen, _) = info((0..1000).map(|step| json!({"iteration": 1_000_000_000 + step, "score": 0.1})));
    assert!(screen.contains(&format!("{}  0.1000 to 0.1000", "▁".repeat(16))), "{screen}");
    assert!(screen.contains(" 1000 1000000000-1000000999 ") && !screen.contains('…'), "{screen}");
}
