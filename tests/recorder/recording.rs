//! What a recorder writes.

use std::io;
use std::time::Duration;

use statwire::Input;
use statwire::collect::{BackgroundWriter, Destination, Detail, ManualClock, Recorder, RecorderBuilder};
use statwire::io::{Error, Event, Framing, Writer};
use statwire::report::*;

fn record(builder: RecorderBuilder, run: impl FnOnce(&mut Recorder<&mut Vec<Message>>)) -> Vec<Message> {
    let mut messages = Vec::new();
    let mut recorder = builder.build(&mut messages);
    run(&mut recorder);
    recorder.finish().unwrap();
    messages.retain(|message| is_of_format_1(message.kind()));
    messages
}

/// `periods.rs` tests the other kinds.
fn is_of_format_1(kind: Kind) -> bool {
    kind <= Kind::TransferProfile
}

fn updates(messages: &[Message]) -> Vec<&StatsReport> {
    messages
        .iter()
        .filter_map(|message| if let Message::Update(report) = message { Some(report) } else { None })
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
        Message::Update(first),
        Message::Update(_),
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
    let memory = first.memory.as_ref().unwrap();
    assert!(memory.heap_current > 1 << 20 && first.timestamp_ms > 1_700_000_000_000);
    assert_eq!((&memory.device_current, &memory.device_max), (&vec![0], &vec![1 << 30]));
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
    let shape = |report: &&StatsReport| {
        let stats = report.params.first().map(|param| param.parameters.clone()).unwrap_or_default();
        (report.iteration, stats.mean, stats.histogram.map(|histogram| histogram.counts.to_vec()))
    };
    let (mean, bins) = (Some(2.0), Some(vec![1, 2]));
    let expected =
        [(0, mean, bins.clone()), (3, mean, None), (4, None, None), (5, None, bins), (6, mean, None)];
    assert_eq!(updates(&messages).iter().map(shape).collect::<Vec<_>>(), expected);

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
    let [first, second] = updates(&messages)[..] else { panic!("{messages:?}") };
    assert_eq!(first.performance, None);
    let expected = Performance {
        runtime_ms: 5112,
        examples: 192,
        minibatches: 3,
        examples_per_second: 1142.8572,
        minibatches_per_second: 17.857_143,
    };
    assert_eq!(second.performance, Some(expected));
    assert_eq!(second.gc, [Gc { name: "young".into(), count: 2, time_ms: 6 }]);
    assert_eq!(second.memory.as_ref().unwrap().device_current, [0, 77]);
    assert!(
        matches!(messages.last(), Some(Message::Metrics(metrics)) if metrics.data_loading_ns == Some(56))
    );
}

#[test]
fn fractions_of_a_millisecond_of_gc_add_up() {
    let messages = record(Recorder::builder().scalars_every(2), |recorder| {
        for iteration in 1..=6 {
            recorder.step(iteration).gc("young", 1, Duration::from_micros(700));
        }
    });
    let times: Vec<_> = updates(&messages).iter().map(|report| report.gc[0].time_ms).collect();
    assert_eq!(times, [1, 1, 2]);
}

#[test]
fn a_tensor_of_an_unknown_role_adds_no_parameter() {
    let messages = record(Recorder::builder(), |recorder| {
        recorder.step(0).reduced(Tensor(9), "a", &Stats::new(1.0, 2.0, 3.0));
    });
    assert_eq!(updates(&messages)[0].params, []);
}

#[test]
fn tensors_are_joined_by_name_and_nothing_lingers() {
    let reduced = Stats::new(1.0, 2.0, 3.0).with_histogram(Histogram::new(0.0, 1.0, [7; 30]));
    let messages = record(Recorder::builder().bins(0), |recorder| {
        let mut step = recorder.step(0);
        step.parameters("a", &[1.0f64]).parameters("b", &[2.0f32]).activations("a", &[3.0f32]);
        step.reduced(Tensor::GRADIENTS, "a", &reduced).learning_rate("a", 0.5).learning_rate("b", 0.25f32);
        drop(step);
        recorder.step(10).updates("b", &[-4.0f32]);
    });
    let [first, second] = updates(&messages)[..] else { panic!("{messages:?}") };
    let single = |value: f64| Stats::new(value, 0.0, value.abs());
    let a =
        Param { learning_rate: Some(0.5), parameters: single(1.0), gradients: reduced, ..Param::new("a") };
    assert_eq!(
        first.params,
        [a, Param { learning_rate: Some(0.25), parameters: single(2.0), ..Param::new("b") }]
    );
    assert_eq!(first.layers, [Layer::new("a", single(3.0))]);
    assert_eq!(
        (&second.params, second.layers.len()),
        (&vec![Param { updates: single(-4.0), ..Param::new("b") }], 0)
    );
}

#[test]
fn what_an_update_has_no_room_for_follows_it() {
    let messages = record(Recorder::builder().session_id("s"), |recorder| {
        recorder
            .step(20)
            .epoch(3)
            .scalar("accuracy", 0.5)
            .gradients("w", &[f32::NAN, f32::INFINITY, f32::NAN]);
        recorder.record(OpProfile::default());
    });
    let [_, _, Message::Update(update), Message::Metrics(metrics), Message::OpProfile(profile)] =
        &messages[..]
    else {
        panic!("{messages:?}")
    };
    assert_eq!(update.params, [Param::new("w")]);
    assert_eq!((metrics.origin(), metrics.iteration, metrics.epoch), (update.origin(), 20, Some(3)));
    assert_eq!(metrics.scalars, [Scalar::new("accuracy", 0.5)]);
    let entry = &metrics.non_finite[0];
    assert_eq!((&*entry.name, entry.tensor, entry.nan, entry.infinite), ("w", Tensor::GRADIENTS, 2, 1));
    assert_eq!((&*profile.session_id, profile.iteration), ("s", 20));
}

#[test]
fn a_scalar_between_steps_is_written_whatever_the_period() {
    let messages = record(Recorder::builder().session_id("s").scalars_every(10), |recorder| {
        recorder.step(7).scalar("sampled", 1.0);
        recorder.record_scalar("validation", 0.25);
    });
    let [_, _, Message::Metrics(metrics), ..] = &messages[..] else { panic!("{messages:?}") };
    assert_eq!((&*metrics.session_id, metrics.iteration), ("s", 7));
    assert_eq!(metrics.scalars, [Scalar::new("validation", 0.25)]);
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
    assert_eq!(kinds, [Kind::StorageMetadata, Kind::StaticInfo, Kind::Update, Kind::Update, Kind::RunEnd]);
}

#[test]
fn a_log_can_be_read_during_the_run_and_continued_after_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log");
    let count = || {
        let (mut input, mut count) = (Input::open(&path).unwrap(), 0);
        while let Some(Event::Message(frame)) = input.next_event().unwrap() {
            count += u32::from(is_of_format_1(frame.view.kind()));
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
    let used = &updates(&messages)[0].memory.as_ref().unwrap().device_current;
    assert_eq!((used.len(), used.last()), (255, Some(&7)));
}

#[test]
fn non_finite_counts_get_their_step_reported() {
    let messages = record(Recorder::builder().scalars_every(10), |recorder| {
        recorder.step(2).non_finite(Tensor::GRADIENTS, "0_W", 0, 0);
        recorder.step(3).non_finite(Tensor::GRADIENTS, "0_W", 5, 1);
        recorder.step(4).score(0.5);
    });
    let [_, _, Message::Update(report), Message::Metrics(metrics), ..] = &messages[..] else {
        panic!("{messages:?}")
    };
    let counts = Vec::from_iter(metrics.non_finite.iter().map(|it| (&*it.name, it.nan, it.infinite)));
    assert_eq!((report.iteration, metrics.iteration, counts), (3, 3, vec![("0_W", 5, 1)]));
}
