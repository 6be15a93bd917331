//! What a recorder writes.

use std::io;
use std::time::Duration;

use statwire::collect::{BackgroundWriter, Destination, Detail, ManualClock, Recorder, RecorderBuilder};
use statwire::io::{Error, Event, Framing, Writer};
use statwire::report::*;
use statwire::{Encode, Input};

fn record(builder: RecorderBuilder, run: impl FnOnce(&mut Recorder<&mut Vec<Message>>)) -> Vec<Message> {
    let mut messages = Vec::new();
    let mut recorder = builder.build(&mut messages);
    run(&mut recorder);
    recorder.finish().unwrap();
    messages.retain(|message| !is_mark(message.kind()));
    messages
}

/// `periods.rs` tests those.
fn is_mark(kind: Kind) -> bool {
    matches!(kind, Kind::RunStart | Kind::RunEnd)
}

fn steps(messages: &[Message]) -> Vec<&StepReport> {
    messages
        .iter()
        .filter_map(|message| if let Message::Step(step) = message { Some(step) } else { None })
        .collect()
}

#[test]
fn a_run_is_introduced_once_as_dl4js_ui_needs() {
    let builder =
        Recorder::builder().session_id("s").setting("seed", 1).setting("seed", 2).device("GPU 0", 1 << 30);
    let messages = record(builder, |recorder| (0..2).for_each(|iteration| drop(recorder.step(iteration))));
    let [
        Message::StorageMetadata(metadata),
        Message::StaticInfo(info),
        Message::Step(first),
        Message::Step(_),
    ] = &messages[..]
    else {
        panic!("{messages:?}")
    };
    assert_eq!(
        (&*metadata.session_id, &*info.type_id, &first.worker_id),
        ("s", "StatsListener", &info.worker_id)
    );
    let (software, hardware) = (info.software.as_ref().unwrap(), info.hardware.as_ref().unwrap());
    assert_eq!(
        (&*software.os, &software.environment),
        (std::env::consts::OS, &vec![("seed".into(), "2".into())])
    );
    assert!(
        info.model.is_some()
            && hardware.processors > 0
            && !software.host.is_empty()
            && !software.host.contains('\n')
    );
    assert!(first.memory.heap_current > Some(1 << 20) && first.timestamp_ms > 1_700_000_000_000);
    assert_eq!((first.memory.off_heap_current, first.delta_time_ms), (None, None));
    assert_eq!(first.devices, [DeviceMemory { current: None, max: Some(1 << 30) }]);
}

#[test]
fn default_session_ids_are_distinct_uuids() {
    let [a, b] = [(); 2].map(|()| Recorder::builder().build(Vec::new()).session_id().to_owned());
    assert_ne!(a, b);
    assert_eq!(a.split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
}

#[test]
fn each_detail_has_its_own_period() {
    let builder = Recorder::builder().scalars_every(4).summaries_every(3).histograms_every(5).bins(2);
    let messages = record(builder, |recorder| {
        assert!(recorder.is_due(5, Detail::Tensors) && !recorder.is_due(4, Detail::Tensors));
        for iteration in 0..7 {
            recorder.step(iteration).score(1.0).parameters("w", &[1.0f32, 2.0, 3.0]);
        }
    });
    let shape = |step: &&StepReport| {
        let tensor = step.tensors.iter().next();
        let bins = tensor.filter(|it| it.histogram_range().is_some()).map(|it| Vec::from_iter(it.bins()));
        (step.iteration, tensor.and_then(|it| it.mean()), bins)
    };
    let (mean, bins) = (Some(2.0), Some(vec![1, 2]));
    let expected =
        [(0, mean, bins.clone()), (3, mean, None), (4, None, None), (5, None, bins), (6, mean, None)];
    assert_eq!(steps(&messages).iter().map(shape).collect::<Vec<_>>(), expected);

    let never = Recorder::builder().scalars_every(0).summaries_every(0).histograms_every(0);
    assert_eq!(record(never, |recorder| _ = recorder.step(0).parameters("w", &[1.0f32])).len(), 2);
}

#[test]
fn rates_and_sums_cover_the_steps_between_reports() {
    let time = ManualClock::default();
    let messages = record(Recorder::builder().scalars_every(2).clock(time.clock()), |recorder| {
        for (iteration, batch_size, milliseconds) in [(0, 64, 5000), (1, 32, 12), (2, 96, 100)] {
            time.advance(Duration::from_millis(milliseconds));
            let mut step = recorder.step(iteration);
            step.batch_size(batch_size).gc("young", 1, Duration::from_millis(3)).device_memory(1, 77);
            step.data_loading(Duration::from_nanos(milliseconds));
        }
    });
    let [first, second] = steps(&messages)[..] else { panic!("{messages:?}") };
    assert_eq!(first.performance, Progress::default());
    let expected = Progress {
        runtime_ms: Some(5112),
        examples: Some(192),
        minibatches: Some(3),
        examples_per_second: Some(1142.8572),
        minibatches_per_second: Some(17.857_143),
    };
    assert_eq!((&second.performance, second.data_loading_ns), (&expected, Some(56)));
    assert_eq!(second.gc, [Gc { name: "young".into(), count: 2, time_ms: 6 }]);
    assert!(second.devices.iter().map(|device| device.current).eq([None, Some(77)]));
}

#[test]
fn without_a_batch_size_there_are_no_examples_per_second() {
    let time = ManualClock::default();
    let messages = record(Recorder::builder().clock(time.clock()), |recorder| {
        for (iteration, batch_size) in [(0, None), (1, None), (2, Some(8)), (3, None)] {
            time.advance(Duration::from_secs(1));
            let mut step = recorder.step(iteration);
            batch_size.map(|examples| step.batch_size(examples));
        }
    });
    let figures = steps(&messages).into_iter().skip(1).map(|step| {
        (
            step.performance.examples,
            step.performance.examples_per_second,
            step.performance.minibatches_per_second,
        )
    });
    assert!(figures.eq([
        (None, None, Some(1.0)),
        (Some(8), Some(8.0), Some(1.0)),
        (Some(8), None, Some(1.0))
    ]));
}

#[test]
fn iterations_and_counts_have_64_bits() {
    let mut summary = statwire::collect::summarize(&[1.0f32, 2.0], 2);
    (summary.count, summary.histogram) = (u64::MAX, vec![u64::MAX - 1, 1]);
    let messages = record(Recorder::builder(), |recorder| {
        assert!(
            recorder.is_due(i64::MIN + 8, Detail::Tensors) && !recorder.is_due(i64::MAX, Detail::Tensors)
        );
        recorder.step(i64::MIN).score(1.0);
        recorder.step(i64::MAX).summary(TensorRole::GRADIENTS, "w", &summary);
    });
    let [first, last] = steps(&messages)[..] else { panic!("{messages:?}") };
    let tensor = last.tensors.get("w", TensorRole::GRADIENTS).unwrap();
    assert_eq!((first.iteration, last.iteration, tensor.count()), (i64::MIN, i64::MAX, Some(u64::MAX)));
    assert!(tensor.bins().eq([u64::MAX - 1, 1]));
}

#[test]
fn a_step_holds_more_tensors_than_dl4js_layout() {
    let messages = record(Recorder::builder().histograms_every(0), |recorder| {
        let mut step = recorder.step(0);
        (0..70_000).for_each(|index| _ = step.gradients(&index.to_string(), &[index as f32]));
    });
    let bytes = steps(&messages)[0].to_vec().unwrap();
    let view = StepView::parse(&bytes).unwrap();
    assert_eq!(view.tensor_at(69_999).map(|it| (it.name(), it.mean())), Some(("69999", Some(69_999.0))));
    let error = statwire::dl4j::encode_step(&view).unwrap_err();
    assert_eq!(error.to_string(), "Update.paramNames: 70000 entries exceed the limit of 65534");
}

#[test]
fn each_recorder_numbers_its_messages_under_an_id_of_its_own() {
    let [first, second] = [(); 2].map(|()| {
        let mut messages = Vec::new();
        let mut recorder = Recorder::builder().build(&mut messages);
        recorder.step(0).score(1.0).record_scalar("a", 1.0);
        recorder.record(StaticInfo::default());
        recorder.record(OpProfile::default());
        recorder.finish().unwrap();
        let stamps = Vec::from_iter(messages.iter().filter_map(|message| match message {
            Message::RunStart(it) => Some((it.writer?, it.sequence?)),
            Message::Step(it) => Some((it.writer?, it.sequence?)),
            Message::OpProfile(it) => Some((it.writer?, it.sequence?)),
            Message::RunEnd(it) => Some((it.writer?, it.sequence?)),
            _ => None,
        }));
        assert_eq!(stamps, [0, 1, 2, 3, 4].map(|sequence| (stamps[0].0, sequence)));
        stamps[0].0
    });
    assert!(first != second && first < 1 << 53);
}

/// Format version 2 took an update and a `metrics` message, of 236 bytes without the ids and the names.
#[test]
fn a_step_of_scalars_is_no_larger_than_in_format_version_2() {
    let time = ManualClock::default();
    let messages = record(Recorder::builder().session_id("").worker_id("").clock(time.clock()), |recorder| {
        for iteration in 0..2 {
            time.advance(Duration::from_secs(1));
            recorder.step(iteration).score(0.5).scalar("", 1.0).scalar("", 2.0);
        }
    });
    assert!(steps(&messages)[1].encoded_len() <= 236 + 2 * STATS_LISTENER.len());
}

#[test]
fn fractions_of_a_millisecond_of_gc_add_up() {
    let messages = record(Recorder::builder().scalars_every(2), |recorder| {
        for iteration in 1..=6 {
            recorder.step(iteration).gc("young", 1, Duration::from_micros(700));
        }
    });
    let times: Vec<_> = steps(&messages).iter().map(|report| report.gc[0].time_ms).collect();
    assert_eq!(times, [1, 1, 2]);
}

#[test]
fn tensors_are_joined_by_name_and_nothing_lingers() {
    let messages = record(Recorder::builder().bins(0), |recorder| {
        let mut step = recorder.step(0);
        step.activations("a", &[3.0f32]).parameters("a", &[1.0f64]).parameters("b", &[2.0f32]);
        step.tensor(TensorRole(9), "a", &[5.0f32]).gradients("a", &[4.0f32]).learning_rate("b", 0.25f32);
        drop(step);
        recorder.step(10).updates("b", &[-4.0f32]);
    });
    let [first, second] = steps(&messages)[..] else { panic!("{messages:?}") };
    let describe = |step: &StepReport| {
        Vec::from_iter(
            step.tensors.iter().map(|it| format!("{} {} {}", it.name(), it.role(), it.mean().unwrap())),
        )
    };
    assert_eq!(
        describe(first),
        ["a parameters 1", "a gradients 4", "b parameters 2", "a activations 3", "a 9 5"]
    );
    assert!(first.learning_rates.iter().eq([("b", 0.25)]) && second.learning_rates.is_empty());
    assert_eq!(describe(second), ["b updates -4"]);
}

#[test]
fn a_step_is_one_message() {
    let messages = record(Recorder::builder().session_id("s"), |recorder| {
        recorder
            .step(20)
            .epoch(3)
            .scalar("accuracy", 0.5)
            .gradients("w", &[f32::NAN, f32::INFINITY, f32::NAN]);
        recorder.record(OpProfile::default());
    });
    let [_, _, Message::Step(step), Message::OpProfile(profile)] = &messages[..] else {
        panic!("{messages:?}")
    };
    assert_eq!((step.iteration, step.epoch, step.scalars.get("accuracy")), (20, Some(3), Some(0.5)));
    let counts =
        TensorStats { count: Some(0), zeros: Some(0), nan: Some(2), infinite: Some(1), ..Default::default() };
    assert_eq!(step.tensors.get("w", TensorRole::GRADIENTS).unwrap().stats(), counts);
    assert_eq!((&*profile.session_id, profile.iteration), ("s", 20));
}

#[test]
fn a_scalar_between_steps_is_written_whatever_the_period() {
    let messages = record(Recorder::builder().session_id("s").scalars_every(10), |recorder| {
        recorder.step(7).scalar("sampled", 1.0);
        recorder.record_scalar("validation", 0.25);
    });
    let [_, _, Message::Step(step), ..] = &messages[..] else { panic!("{messages:?}") };
    assert_eq!((&*step.session_id, step.iteration), ("s", 7));
    assert!(step.scalars.iter().eq([("validation", 0.25)]));
    assert!(!StepView::parse(&step.to_vec().unwrap()).unwrap().is_training_step());
}

fn allocations_once_warm<D: Destination>(destination: D, is_idle: fn(&D) -> bool) -> u64 {
    let (time, values) = (ManualClock::default(), [0.5f32; 100]);
    let mut recorder =
        Recorder::builder().bins(50).histograms_every(20).clock(time.clock()).build(destination);
    let mut run = |iterations: std::ops::Range<i32>| {
        for iteration in iterations {
            time.advance(Duration::from_secs(1));
            let mut step = recorder.step(iteration);
            step.score(1.0).batch_size(8).epoch(1).scalar("a", 1.0).scalar("a much longer name", 2.0);
            step.parameters("w", &values).gradients("w", &[f32::NAN]).activations("out", &values);
            step.gc("young", 1, Duration::ZERO).device_memory(0, 1);
        }
        // Both of a background writer's queues have to have been used.
        while !is_idle(recorder.destination()) {
            std::thread::yield_now();
        }
    };
    run(0..21);
    run(21..41);
    allocation_counter::measure(|| run(41..100)).count_total
}

#[test]
fn a_warm_recorder_does_not_allocate() {
    let folder = tempfile::tempdir().unwrap();
    let log = statwire::io::LogWriter::open(folder.path().join("log")).unwrap();
    assert_eq!(allocations_once_warm(log, |_| true), 0);
    let background = BackgroundWriter::spawn(|| Ok(Writer::new(io::sink(), Framing::Sofh))).unwrap();
    assert_eq!(allocations_once_warm(background, |writer| writer.delivery().queued == 0), 0);
}

/// Refuses its first writes.
struct Flaky<'a>(u32, &'a mut Vec<Message>);

impl Destination for Flaky<'_> {
    fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        let Some(left) = self.0.checked_sub(1) else { return self.1.write(message) };
        self.0 = left;
        Err(io::Error::other(format!("{left} to go")).into())
    }

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

#[test]
fn a_failing_destination_does_not_stop_training() {
    let mut messages = Vec::new();
    let mut recorder = Recorder::builder().build(Flaky(5, &mut messages));
    (0..3).for_each(|iteration| drop(recorder.step(iteration)));
    assert_eq!(recorder.error_count(), 5);
    assert_eq!(recorder.finish().unwrap_err().to_string(), "4 to go");
    let kinds: Vec<_> = messages.iter().map(Message::kind).collect();
    assert_eq!(kinds, [Kind::StorageMetadata, Kind::StaticInfo, Kind::Step, Kind::Step, Kind::RunEnd]);
}

#[test]
fn a_log_can_be_read_during_the_run_and_continued_after_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log");
    let count = || {
        let (mut input, mut count) = (Input::open(&path).unwrap(), 0);
        while let Some(Event::Message(frame)) = input.next_event().unwrap() {
            count += u32::from(!is_mark(frame.view.kind()));
        }
        count
    };
    for expected in [3, 6] {
        let mut recorder = Recorder::open(&path).unwrap();
        recorder.step(0).score(1.0);
        assert_eq!(count(), expected);
    }
}

#[test]
fn boxes_and_references_stand_for_messages_and_destinations() {
    let (mut boxed, report) = (Box::new(Vec::new()), StatsReport::new("run-1", "worker-0"));
    Destination::write(&mut boxed, &Box::new(&report)).unwrap();
    assert_eq!(Encode::encoded_len(&Box::new(&report)), report.encoded_len());
    assert_eq!(*boxed, [Message::Update(report)]);
}

#[test]
fn a_device_beyond_the_limit_is_ignored() {
    let messages = record(Recorder::builder(), |recorder| {
        recorder.step(0).device_memory(254, 7).device_memory(255, 8).device_memory(u32::MAX, 9);
    });
    let used = &steps(&messages)[0].devices;
    assert_eq!((used.len(), used[254].current), (255, Some(7)));
}

#[test]
fn non_finite_counts_get_their_step_reported() {
    let messages = record(Recorder::builder().scalars_every(10), |recorder| {
        recorder.step(2).non_finite(TensorRole::GRADIENTS, "0_W", 0, 0);
        recorder.step(3).non_finite(TensorRole::GRADIENTS, "0_W", 5, 1);
        recorder.step(4).score(0.5);
    });
    let step = steps(&messages)[0];
    let counts =
        Vec::from_iter(step.tensors.iter().map(|it| (it.name(), it.count(), it.nan(), it.infinite())));
    assert_eq!((step.iteration, counts), (3, vec![("0_W", None, Some(5), Some(1))]));
}
