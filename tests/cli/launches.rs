//! The rules of history, with real recorders and in the older formats, and which run `resume` means.

use serde_json::{Value, json};
use statwire::collect::Recorder;
use statwire::io::Error;

use super::history::{open, run_of, scores, train};
use super::runs::{encode, json};
use crate::support::cli::Folder;

fn figure_count(folder: &Folder, input: &str, name: &str) -> usize {
    folder
        .run(&format!("export {input} --to csv -o -"))
        .quiet()
        .text()
        .matches(&format!(",{name},scalar,"))
        .count()
}

#[test]
fn an_evaluation_hides_nothing_and_adds_no_step() {
    for worker in ["0", "other"] {
        let folder = Folder::new();
        train(&mut open(&folder, "log", "0"), 0..100, 1);
        for _ in 0..2 {
            let mut evaluation = open(&folder, "log", worker);
            [25, 50, 75].into_iter().for_each(|step| _ = evaluation.step(step).scalar("accuracy", 0.9));
        }
        assert_eq!(
            (scores(&folder, &["log"]), figure_count(&folder, "log", "accuracy")),
            (run_of(&[(0..100, 1)]), 6)
        );
        assert_eq!(json(&folder, "compare log")["runs"][0]["steps"], 100);
    }
}

#[test]
fn a_launch_takes_over_where_it_trains_or_rewinds_and_not_where_it_evaluates() {
    let folder = Folder::new();
    train(&mut open(&folder, "log", "a"), 0..100, 1);
    let mut second = open(&folder, "log", "b");
    second.step(10).scalar("accuracy", 0.5);
    train(&mut second, 90..95, 2);
    drop(second);
    assert_eq!(scores(&folder, &["log"]), run_of(&[(0..90, 1), (90..95, 2)]));
    let mut third = open(&folder, "log", "c");
    third.rewind(80);
    third.step(80).scalar("rate", 0.1);
    drop(third);
    assert_eq!(scores(&folder, &["log"]), run_of(&[(0..80, 1)]));
}

#[test]
fn a_run_without_a_score_is_taken_over_by_the_same_figures_only() {
    let folder = Folder::new();
    let launches = [
        (["lr", "loss_g"], 0..60),
        (["loss_g", "lr"], 50..70),
        (["lr", "fid"], 10..13),
        (["lr", "fid"], 11..13),
    ];
    for ([first, second], steps) in launches {
        let mut recorder = open(&folder, "log", "0");
        steps.for_each(|step| _ = recorder.step(step).scalar(first, 1.0).scalar(second, 1.0));
    }
    assert_eq!(["loss_g", "fid"].map(|name| figure_count(&folder, "log", name)), [70, 5]);
}

#[test]
fn an_evaluation_changes_neither_status_nor_settings() {
    for (worker, has_finished) in [("0", false), ("0", true), ("other", false), ("other", true)] {
        let folder = Folder::new();
        let open = |worker, batch| {
            Recorder::builder()
                .session_id("s")
                .worker_id(worker)
                .setting("batch", batch)
                .open(folder.path("log"))
                .unwrap()
        };
        let end = |mut recorder: Recorder, finishes: bool| finishes.then(|| recorder.close().unwrap());
        let mut training = open("0", "32");
        train(&mut training, 0..10, 1);
        end(training, has_finished);
        let mut evaluation = open(worker, "512");
        evaluation.step(5).scalar("accuracy", 0.9);
        end(evaluation, !has_finished);
        let run = &json(&folder, "compare log")["runs"][0];
        assert_eq!(
            (run["status"] == "finished", &run["settings"]["batch"]),
            (has_finished, &json!("32")),
            "{worker}"
        );
    }
}

#[test]
fn numbers_are_ranks_only_beside_a_rank_0() {
    let folder = Folder::new();
    train(&mut open(&folder, "log", "4711"), 0..100, 1);
    train(&mut open(&folder, "log", "4712"), 50..120, 2);
    assert_eq!(scores(&folder, &["log"]), run_of(&[(0..50, 1), (50..120, 2)]));
    assert!(folder.run("info log").text().contains("at iteration 50; 50 steps abandoned"));
}

#[test]
fn resume_takes_over_no_other_trial() {
    let resume = |folder: &Folder, log: &str| {
        Recorder::builder()
            .worker_id("b")
            .resume()
            .open(folder.path(log))
            .map(|it| it.session_id().to_owned())
    };
    for (other, log) in
        [("trial_1", "trial"), ("run-lr0.1", "run"), ("run.bak", "run"), ("run.csv.gz", "run")]
    {
        let folder = Folder::new();
        train(&mut open(&folder, other, "a"), 0..5, 1);
        assert_ne!(resume(&folder, log).unwrap(), "s", "{other}");
    }
    let folder = Folder::new();
    train(&mut open(&folder, "lr0.1", "a"), 0..5, 1);
    assert!(matches!(resume(&folder, "lr0"), Err(Error::AmbiguousResume { .. })));

    drop(Recorder::builder().session_id("own").worker_id("b").open(folder.path("lr0.1")).unwrap());
    assert_eq!(resume(&folder, "lr0.1").unwrap(), "own");
}

#[test]
fn the_workers_of_one_job_hide_nothing_even_if_they_take_turns() {
    for workers in [["1", "0", "2"], ["parent", "parent.11", "parent.12"]] {
        let folder = Folder::new();
        workers.iter().for_each(|worker| train(&mut open(&folder, "log", worker), 0..10, 1));
        assert_eq!(scores(&folder, &["log"]).len(), 30, "{workers:?}");
    }
    let folder = Folder::new();
    let thread = |worker: &str, time: i64| {
        let software = json!({"runtime_name": "OpenJDK 64-Bit Server VM"});
        [
            json!({"kind": "static_info", "worker_id": worker, "timestamp_ms": time, "software": software}),
            json!({"worker_id": worker, "timestamp_ms": time + 1, "iteration": 0, "score": 1}),
        ]
    };
    encode(&folder, "log", [thread("a", 100), thread("b", 200)].concat());
    assert_eq!(scores(&folder, &["log"]).len(), 2);
}

#[test]
fn logs_that_were_joined_in_another_order_give_the_same_history() {
    let folder = Folder::new();
    let mut workers = ["a", "b"].map(|name| open(&folder, name, name));
    (0..10).for_each(|step| workers.iter_mut().for_each(|it| _ = it.step(step).score(1)));
    drop(workers);
    folder.write("both", [folder.read("a"), folder.read("b")].concat());
    assert_eq!(scores(&folder, &["both"]).len(), 20);

    train(&mut open(&folder, "log", "0"), 0..10, 1);
    let mut resumed = open(&folder, "log", "0");
    train(&mut resumed, 5..8, 2);
    std::fs::rename(folder.path("log"), folder.path("log.1")).unwrap();
    train(&mut resumed, 8..12, 2);
    drop(resumed);
    train(&mut open(&folder, "log", "0"), 11..13, 3);
    folder.write("newest-first", [folder.read("log"), folder.read("log.1")].concat());
    assert_eq!(scores(&folder, &["newest-first"]), run_of(&[(0..5, 1), (5..11, 2), (11..13, 3)]));
}

#[test]
fn without_a_writer_steps_hide_nothing_and_updates_nothing_of_an_earlier_epoch() {
    let folder = Folder::new();
    let laps =
        || [0, 1, 1].into_iter().zip(1..).flat_map(|(epoch, lap)| (0..5).map(move |step| (epoch, step, lap)));
    encode(
        &folder,
        "steps",
        laps().map(|(_, step, lap)| json!({"kind": "step", "iteration": step, "score": lap})),
    );
    assert_eq!(scores(&folder, &["steps"]), run_of(&[(0..5, 1), (0..5, 2), (0..5, 3)]));
    let parts = |(epoch, step, lap): (i32, i32, i32)| -> [Value; 2] {
        let time = 10 * lap + step;
        [
            json!({"iteration": step, "timestamp_ms": time, "score": lap}),
            json!({"kind": "metrics", "iteration": step, "timestamp_ms": time, "epoch": epoch}),
        ]
    };
    encode(&folder, "updates", laps().flat_map(parts));
    assert_eq!(scores(&folder, &["updates"]), run_of(&[(0..5, 1), (0..5, 3)]));
}

#[test]
fn resume_lists_the_runs_that_it_could_mean() {
    let folder = Folder::new();
    let builder = |worker: &str| Recorder::builder().worker_id(worker);
    for (session, worker) in [("first", "0"), ("second", "0"), ("second", "1")] {
        train(&mut builder(worker).session_id(session).open(folder.path("log")).unwrap(), 0..5, 1);
    }
    let error = builder("0").resume().open(folder.path("log")).unwrap_err();
    assert!(
        matches!(&error, Error::AmbiguousResume { sessions, .. } if sessions == &["first", "second"]),
        "{error}"
    );
    assert_eq!(builder("1").resume().open(folder.path("log")).unwrap().session_id(), "second");
    assert_eq!(
        builder("0").session_id("first").resume().open(folder.path("log")).unwrap().last_iteration(),
        Some(4)
    );
}

#[test]
fn resume_finds_its_run_on_a_new_rank_and_after_a_rotation() {
    let folder = Folder::new();
    train(&mut open(&folder, "log", "0"), 0..5, 1);
    let resume = || {
        let recorder = Recorder::builder().worker_id("3").resume().open(folder.path("log"))?;
        Ok::<_, Error>((recorder.session_id().to_owned(), recorder.last_iteration()))
    };
    assert_eq!(resume().unwrap(), ("s".into(), Some(4)));
    folder.write("log.csv", "not a log, and passed over");
    for rotation in ["mv log log-20270102", "rm log; mv log-* log.1", "rm log; gzip log.1"] {
        assert!(folder.shell(rotation).status().unwrap().success());
        assert_eq!(resume().unwrap(), ("s".into(), Some(4)));
    }
    assert!(
        folder
            .shell("rm log log.1.gz; printf '\\3757zXZ and so on, and so on' > log.1.xz")
            .status()
            .unwrap()
            .success()
    );
    assert!(matches!(resume(), Err(Error::UnreadableRotation { .. })));
}

#[test]
fn a_session_far_from_the_end_of_its_log_is_still_counted_on() {
    let folder = Folder::new();
    train(&mut open(&folder, "log", "0"), 0..5, 1);
    train(&mut Recorder::open(folder.path("log")).unwrap(), 0..10_000, 1);
    assert!(folder.read("log").len() > 1 << 20);
    assert_eq!(open(&folder, "log", "0").last_iteration(), Some(4));
}

#[test]
fn info_shows_the_period_that_a_watch_has_chosen() {
    let folder = Folder::new();
    let mut recorder = open(&folder, "log", "0");
    train(&mut recorder, 0..5, 1);
    [20, 50].into_iter().for_each(|period| recorder.record_scalar("watch/period", period));
    drop(recorder);
    assert!(folder.run("info log").text().contains("every 50 steps"));
}
