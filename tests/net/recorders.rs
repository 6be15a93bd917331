//! Recorders that send, and logs that move.

use std::time::Duration;

use statwire::Message;
use statwire::collect::{BackgroundWriter, Destination, Recorder};
use statwire::io::Error;
use statwire::net::{Listener, Sender};
use statwire::report::Kind;

use super::{Running, host_and_port};
use crate::support::ui::Ui;

const PATIENCE: Duration = Duration::from_secs(60);

fn record<D: Destination>(recorder: &mut Recorder<D>, steps: std::ops::Range<i32>) {
    steps.for_each(|iteration| _ = recorder.step(iteration).score(0.5).gradients("w", &[1.0f32, 2.0]));
}

fn background(address: String) -> Recorder<BackgroundWriter> {
    Recorder::builder().build(BackgroundWriter::tcp(address).unwrap().with_close_timeout(PATIENCE))
}

#[test]
fn success_means_that_every_report_is_in_the_log() {
    let listener = Running::new();
    let mut recorder = background(host_and_port(&listener.tcp));
    record(&mut recorder, 0..300);
    recorder.close().unwrap();
    let delivery = recorder.destination().delivery();
    assert_eq!((delivery.unconfirmed, delivery.repeated, recorder.lost()), (0, 0, 0));
    assert!(delivery.sent >= 302 && delivery.sent == listener.records().len() as u64);

    let mut recorder = Recorder::builder().build(Sender::connect(listener.tcp.clone()).unwrap());
    record(&mut recorder, 0..300);
    recorder.finish().unwrap();
    assert_eq!(listener.stop().accepted, 2 * delivery.sent);
}

#[test]
fn a_size_limit_that_is_too_low_is_an_error_with_the_reason() {
    let listener = Running::start(Listener::builder().with_max_message_len(5));
    let mut recorder = background(host_and_port(&listener.tcp));
    record(&mut recorder, 0..300);
    let error = recorder.close().unwrap_err();
    assert!(error.to_string().contains("over the size limit"), "{error}");
    let lost = recorder.lost();
    assert!(lost >= 302 && matches!(error, Error::Undelivered { count, .. } if count == lost));
    assert_eq!(listener.stop().rejected.into_values().sum::<u64>(), lost);
}

#[test]
fn the_http_port_is_an_error_with_the_reason() {
    let listener = Running::new();
    let mut recorder = background(host_and_port(&listener.http));
    record(&mut recorder, 0..300);
    let error = recorder.close().unwrap_err().to_string();
    assert!(error.contains("does not take SOFH frames; it answered: HTTP/1.1 400"), "{error}");
    assert!(recorder.lost() >= 302);
}

#[test]
fn our_own_listener_gets_everything_over_http() {
    let listener = Running::new();
    let mut recorder = Recorder::builder().connect(listener.http.clone()).unwrap();
    record(&mut recorder, 0..3000);
    recorder.record_scalar("accuracy", 0.5);
    recorder.close().unwrap();
    assert_eq!(
        (recorder.destination().delivery().left_out, recorder.destination().ui_warnings()),
        (0, vec![])
    );
    let steps = listener.records().into_iter().filter_map(|bytes| match Message::decode(&bytes).unwrap() {
        Message::Step(step) => Some((step.iteration, step.scalars.get("accuracy"))),
        _ => None,
    });
    assert!(steps.eq((0..3000).map(|it| (it, None)).chain([(2999, Some(0.5))])));

    // A step that comes first must not go in DL4J's layout either.
    let (mut sender, step) =
        (Sender::connect(listener.http.clone()).unwrap(), statwire::StepReport::new("s", "w"));
    sender.write(&step).and_then(|()| sender.close()).unwrap();
    assert_eq!(listener.records().pop(), step.to_vec().ok());
}

#[test]
fn dl4js_ui_gets_updates_that_all_have_the_same_parts() {
    let ui = Ui::start();
    let mut recorder = Recorder::builder().histograms_every(20).connect(ui.url.parse().unwrap()).unwrap();
    record(&mut recorder, 0..45);
    recorder.record_scalar("accuracy", 0.5);
    recorder.close().unwrap();
    assert!(recorder.destination().delivery().left_out >= 1 && recorder.lost() == 0);
    let updates = ui.received.try_iter().filter_map(|message| match message {
        Message::Update(report) => Some((report.iteration, report.params.len())),
        _ => None,
    });
    assert!(updates.eq([(0, 1), (20, 1), (40, 1)]));
}

#[cfg(unix)]
#[test]
fn a_listeners_new_log_has_the_settings_of_the_runs_under_way() {
    let listener = Running::new();
    let open = |session: &str| {
        Recorder::builder().session_id(session).build(Sender::connect(listener.tcp.clone()).unwrap())
    };
    open("over").finish().unwrap();
    let mut recorder = open("going");
    crate::support::cli::wait_until(|| {
        std::fs::read(&listener.log).unwrap().windows(5).filter(|it| it == b"going").count() >= 2
    });
    std::fs::rename(&listener.log, listener.log.with_extension("1")).unwrap();
    record(&mut recorder, 0..1);
    recorder.finish().unwrap();
    let describe = |bytes: Vec<u8>| {
        Message::decode(&bytes).map(|it| format!("{} {}", it.origin().session_id, it.kind())).unwrap()
    };
    let kinds = ["storage_metadata", "static_info", "run_start", "step", "run_end"];
    assert_eq!(
        Vec::from_iter(listener.records().into_iter().map(describe)),
        kinds.map(|kind| format!("going {kind}"))
    );
}

#[cfg(unix)]
#[test]
fn a_log_that_is_renamed_deleted_or_truncated_is_begun_again() {
    let folder = tempfile::tempdir().unwrap();
    let (log, rotated) = (folder.path().join("log"), folder.path().join("log.1"));
    let steps = |path: &std::path::Path| {
        let (mut input, mut steps, mut has_info) = (statwire::Input::open(path).unwrap(), Vec::new(), false);
        while let Some(statwire::io::Event::Message(frame)) = input.next_event().unwrap() {
            has_info |= frame.view.kind() == Kind::StaticInfo;
            steps.extend(frame.view.step().map(|step| step.iteration()));
        }
        has_info.then_some(steps)
    };
    let mut recorder = Recorder::open(&log).unwrap();
    record(&mut recorder, 0..2);
    std::fs::rename(&log, &rotated).unwrap();
    record(&mut recorder, 2..4);
    assert_eq!((steps(&rotated), steps(&log)), (Some(vec![0, 1]), Some(vec![2, 3])));
    assert!(recorder.first_error().is_none());
    std::fs::remove_file(&log).unwrap();
    record(&mut recorder, 4..5);
    assert!(matches!(recorder.first_error(), Some(Error::Removed { .. })));
    assert_eq!(steps(&log), Some(vec![4]));
    std::fs::write(&log, "").unwrap();
    record(&mut recorder, 5..6);
    assert_eq!((steps(&log), recorder.error_count()), (Some(vec![5]), 2));
    assert!(matches!(recorder.finish(), Err(Error::Removed { .. })));

    let mut writer = statwire::io::LogWriter::open(&log).unwrap();
    std::fs::remove_file(&log).unwrap();
    assert!(writer.sync().unwrap_err().to_string().contains("was deleted"));
}

#[cfg(unix)]
#[test]
fn a_log_whose_folder_is_gone_fails_and_counts_its_losses() {
    let folder = tempfile::tempdir().unwrap();
    let mut recorder = Recorder::open(folder.path().join("log")).unwrap();
    folder.close().unwrap();
    (1..4).for_each(|iteration| drop(recorder.step(iteration)));
    assert_eq!(recorder.lost(), 4);
    assert!(matches!(recorder.finish(), Err(Error::Open { .. })));
}

#[test]
fn silence_is_a_failure() {
    let socket = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let writer = BackgroundWriter::tcp(socket.local_addr().unwrap()).unwrap();
    let mut recorder = Recorder::builder().build(writer.with_close_timeout(Duration::from_millis(100)));
    assert!(matches!(recorder.close(), Err(Error::Undelivered { .. })) && recorder.lost() >= 2);
}

#[test]
fn what_a_failed_destination_still_held_is_counted() {
    /// Takes three messages, delivers none, and fails on the fourth.
    struct Holding(u64);

    impl Destination for Holding {
        fn write(&mut self, _: &impl statwire::Encode) -> Result<(), Error> {
            if self.0 == 3 {
                return Err(std::io::Error::other("broken").into());
            }
            self.0 += 1;
            Ok(())
        }

        fn flush(&mut self) -> Result<(), Error> {
            Ok(())
        }

        fn lost(&self) -> u64 {
            self.0
        }
    }

    let mut writer = BackgroundWriter::spawn(|| Ok(Holding(0))).unwrap().with_close_timeout(PATIENCE);
    (0..5).for_each(|_| writer.write(&Message::default()).unwrap());
    assert!(matches!(writer.close(), Err(Error::Undelivered { count: 5, .. })));
}

#[test]
fn a_listener_cannot_tell_which_run_to_resume() {
    let listener = Running::new();
    assert!(!Recorder::builder().resume().connect(listener.tcp.clone()).unwrap_err().is_retryable());
    Recorder::builder().resume().session_id("run").connect(listener.tcp.clone()).unwrap().finish().unwrap();
}

#[test]
fn a_background_writer_keeps_the_warnings_about_the_ui() {
    let ui = Ui::start();
    let mut writer = BackgroundWriter::connect(ui.url.parse().unwrap()).unwrap();
    (0..3).for_each(|_| writer.write(&statwire::StatsReport::new("run", "worker")).unwrap());
    writer.close().unwrap();
    assert_eq!(
        writer.ui_warnings(),
        [statwire::dl4j::UiWarning::SameMillisecond(2), statwire::dl4j::UiWarning::NewClassNames]
    );
}

#[test]
fn a_background_writer_refuses_an_empty_message_and_goes_on() {
    struct Empty;
    impl statwire::Encode for Empty {
        fn encoded_len(&self) -> usize {
            1
        }

        fn encode_to<S: statwire::wire::Sink>(&self, _: S) -> Result<usize, statwire::EncodeError> {
            Ok(0)
        }
    }

    let listener = Running::new();
    let mut writer =
        BackgroundWriter::tcp(host_and_port(&listener.tcp)).unwrap().with_close_timeout(PATIENCE);
    assert_eq!(writer.write(&Empty).unwrap_err().to_string(), "the message is empty");
    writer.write(&statwire::StatsReport::new("run", "worker")).unwrap();
    assert!(matches!(writer.close(), Err(Error::Undelivered { count: 1, .. })));
    assert_eq!((writer.delivery().sent, listener.stop().accepted), (1, 1));
}
