//! Nothing is skipped silently.

use statwire::collect::{Detail, Recorder, RecorderBuilder, summarize};
use statwire::io::{Error, Framing, SliceReader, Writer};
use statwire::report::*;

fn record(builder: RecorderBuilder, run: impl FnOnce(&mut Recorder<&mut Vec<Message>>)) -> Vec<Message> {
    let mut messages = Vec::new();
    let mut recorder = builder.build(&mut messages);
    run(&mut recorder);
    recorder.finish().unwrap();
    messages
}

macro_rules! all {
    ($kind:ident, $messages:expr) => {
        $messages.iter().filter_map(|message| if let Message::$kind(it) = message { Some(it) } else { None })
    };
}

fn read(bytes: &[u8]) -> Vec<Message> {
    let message = |event| match event {
        statwire::io::Event::Message(frame) => Message::from(frame.view),
        other => panic!("{other}"),
    };
    SliceReader::new(bytes).unwrap().map(message).collect()
}

#[test]
fn a_step_is_due_when_it_passes_a_multiple() {
    let messages = record(Recorder::builder().scalars_every(100), |recorder| {
        (1..=24).for_each(|rollout| _ = recorder.step(rollout * 128).score(0.5));
    });
    assert!(all!(Step, messages).map(|it| it.iteration).eq((2..=24).map(|rollout| rollout * 128)));

    let messages = record(Recorder::builder(), |recorder| {
        for iteration in (-13..30).step_by(2) {
            let is_due = recorder.is_due(iteration, Detail::Tensors);
            assert_eq!(recorder.step(iteration).parameters("w", &[0.1f32]).is_due(Detail::Tensors), is_due);
        }
    });
    assert!(
        all!(Step, messages).filter(|it| !it.tensors.is_empty()).map(|it| it.iteration).eq([-9, 1, 11, 21])
    );
}

#[test]
fn a_figure_that_is_not_finite_is_reported_and_at_first_with_tensors() {
    let messages =
        record(Recorder::builder().scalars_every(100).summaries_every(0).histograms_every(0), |recorder| {
            for iteration in 1..10 {
                let mut step = recorder.step(iteration);
                step.score(if matches!(iteration, 3 | 6..=8) { f64::NAN } else { 1.0 });
                step.scalar("norm", if iteration == 8 { f64::INFINITY } else { 1.0 })
                    .gradients("w", &[1.0f32]);
            }
        });
    let reported = all!(Step, messages).map(|it| (it.iteration, it.tensors.iter().len()));
    assert_eq!(Vec::from_iter(reported), [(3, 1), (6, 1), (7, 0), (8, 1), (9, 0)]);
}

#[test]
fn a_run_has_marks_and_only_finishing_gives_the_last() {
    let run =
        |recorder: &mut Recorder<&mut Vec<Message>>| [5, 6, 3].map(|it| _ = recorder.step(it).score(1.0));
    let describe = |messages: &[Message]| {
        Vec::from_iter(messages[2..].iter().map(|it| format!("{} {}", it.kind(), it.iteration().unwrap())))
            .join(", ")
    };
    let builder = || Recorder::builder().scalars_every(2);
    let expected = "run_start 5, step 6, step 3";
    assert_eq!(describe(&record(builder(), |recorder| _ = run(recorder))), format!("{expected}, run_end 3"));
    let mut messages = Vec::new();
    run(&mut builder().build(&mut messages));
    assert_eq!(describe(&messages), expected);
}

#[test]
fn a_learning_rate_is_kept_without_tensors_and_forces_no_report() {
    let messages = record(Recorder::builder().scalars_every(2), |recorder| {
        (1..=4).for_each(|iteration| _ = recorder.step(iteration).learning_rate("w", iteration));
    });
    assert!(all!(Step, messages).map(|it| it.learning_rates.get("w")).eq([Some(2.0), Some(4.0)]));
}

#[test]
fn a_step_too_large_for_a_message_keeps_its_scalars() {
    let mut bytes = Vec::new();
    let mut recorder =
        Recorder::builder().build(Writer::new(&mut bytes, Framing::Log).with_max_message_len(2000));
    let mut step = recorder.step(0);
    (0..100).for_each(|index| _ = step.gradients(&format!("layer.{index}"), &[1.0, f32::NAN]));
    step.score(0.5).scalar("accuracy", 0.25);
    drop(step);
    assert!(recorder.lost() == 1 && matches!(recorder.finish(), Err(Error::TooLarge { .. })));
    let messages = read(&bytes);
    assert!(all!(Step, messages).map(|it| it.score).eq([Some(0.5)]));
    assert!(all!(Step, messages).flat_map(|it| it.scalars.iter()).eq([("accuracy", 0.25)]));
}

#[test]
fn tensors_have_norms_and_exponents_and_a_repeated_name_is_merged() {
    let run = |recorder: &mut Recorder<&mut Vec<Message>>| {
        let mut step = recorder.step(0);
        step.gradients("a", &[3f32]).gradients("b", &[4f32]).activations("x", &[0.0, f32::NAN, -1e-9]);
        step.activations("x", &[1e5, f32::INFINITY]).summary(
            TensorRole::ACTIVATIONS,
            "x",
            &summarize(&[f32::NAN], 20),
        );
        step.activations("x", &[1.0f32]);
    };
    let messages = record(Recorder::builder(), run);
    let bytes = all!(Step, messages).next().unwrap().to_vec().unwrap();
    let step = StepView::parse(&bytes).unwrap();
    assert_eq!((step.model_norm(TensorRole::GRADIENTS), step.norms().len()), (Some(5.0), 0));
    let [a, _, x] = Vec::from_iter(step.tensors())[..] else { panic!("{step:?}") };
    assert!(a.positive().eq([1]) && a.negative().eq([0]));
    assert_eq!((a.l2_norm(), a.first_exponent()), (Some(3.0), 1));
    assert_eq!([x.count(), x.zeros(), x.nan(), x.infinite()], [4, 1, 2, 1].map(Some));
    assert_eq!((x.f16_losses(), x.first_exponent(), x.max()), ([Some(0.25); 2], -30, Some(1e5)));
    assert!((x.mean().unwrap() - 25_000.25).abs() < 1e-6);
    assert_eq!(x.bins().sum::<u64>(), 4);

    let messages = record(Recorder::builder().exponents(false), run);
    let x = all!(Step, messages).next().unwrap().tensors.iter().nth(2).unwrap();
    assert_eq!((x.zeros(), x.f16_losses(), x.positive().len()), (Some(1), [None; 2], 0));
}

#[test]
fn a_resumed_run_keeps_its_ids_and_an_early_scalar_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    for steps in [0..300, 300..400, 350..360, 0..0] {
        let mut recorder = Recorder::builder().resume().open(&log).unwrap();
        if steps.start == 350 {
            recorder.rewind(350);
        }
        recorder.record_scalar("validation", 0.7);
        steps.for_each(|iteration| _ = recorder.step(iteration).score(0.5));
        recorder.record_scalar_at(1 << 40, "late", 0.1);
        recorder.finish().unwrap();
    }
    let messages = read(&std::fs::read(&log).unwrap());
    let ids = |message: &Message| [message.origin().session_id, message.origin().worker_id].map(String::from);
    assert!(messages.iter().all(|message| ids(message) == ids(&messages[0])));
    let at = |name| {
        Vec::from_iter(
            all!(Step, messages).filter(|it| it.scalars.get(name).is_some()).map(|it| it.iteration),
        )
    };
    assert_eq!((at("validation"), at("late")), (vec![0, 299, 349, 359], vec![1 << 40; 4]));
}

/// The environment belongs to the whole process, so this runs itself again in another.
#[test]
fn a_launcher_sets_the_worker_and_a_variable_the_session() {
    if std::env::var_os("STATWIRE_SESSION").is_some_and(|session| session == "sweep-3") {
        let messages = record(Recorder::builder(), |_| {});
        return assert_eq!(
            (messages[0].origin().session_id, messages[0].origin().worker_id),
            ("sweep-3", "5")
        );
    }
    for rank in ["RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "PMI_RANK"] {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        let output = test
            .arg("a_launcher_sets")
            .env_clear()
            .envs([("STATWIRE_SESSION", "sweep-3"), (rank, "5")])
            .output();
        assert!(String::from_utf8_lossy(&output.unwrap().stdout).contains("1 passed"), "{rank}");
    }
}
