//! Losses are told when they happen, and only real ones.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use statwire::collect::{BackgroundWriter, Destination, Recorder};
use statwire::io::Error;
use statwire::net::Address;

use super::{Running, host_and_port};

const PATIENCE: Duration = Duration::from_secs(60);

/// Takes steps until the condition holds.
fn train_until<D: Destination>(recorder: &mut Recorder<D>, mut condition: impl FnMut(&Recorder<D>) -> bool) {
    let began = Instant::now();
    while !condition(recorder) {
        assert!(began.elapsed() < PATIENCE, "it never happened");
        let next = recorder.last_iteration().map_or(0, |last| last + 1);
        recorder.step(next).score(0.5);
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn address_of(socket: &TcpListener) -> Address {
    format!("tcp://{}", socket.local_addr().unwrap()).parse().unwrap()
}

/// Joins the next peer to the listener, and passes on 4 KiB at each `pause`.
fn relay(socket: &TcpListener, listener: &Running, pause: Duration) -> TcpStream {
    let (mut near, _) = socket.accept().unwrap();
    let mut far = TcpStream::connect(host_and_port(&listener.tcp)).unwrap();
    let [mut answers, mut back, kept] = [&far, &near, &near].map(|it| it.try_clone().unwrap());
    std::thread::spawn(move || std::io::copy(&mut answers, &mut back));
    std::thread::spawn(move || {
        let mut piece = [0; 4096];
        while let Ok(len @ 1..) = near.read(&mut piece) {
            far.write_all(&piece[..len]).unwrap();
            std::thread::sleep(pause);
        }
    });
    kept
}

#[test]
fn each_outage_gives_one_warning_and_loses_nothing() {
    let (listener, socket) = (Running::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (warn, warnings) = channel();
    let builder =
        Recorder::builder().on_warning(move |it| warn.send(matches!(it, Error::Outage { .. })).unwrap());
    let mut recorder = builder.close_timeout(PATIENCE).connect(address_of(&socket)).unwrap();
    for outage in 0..2 {
        train_until(&mut recorder, |_| warnings.try_recv() == Ok(true));
        let (warned_at, stored) = (recorder.last_iteration().unwrap(), listener.records().len());
        train_until(&mut recorder, |it| it.last_iteration() > Some(warned_at + 20));
        let link = relay(&socket, &listener, Duration::ZERO);
        train_until(&mut recorder, |it| {
            listener.records().len() > stored && it.destination().delivery().unconfirmed < 3
        });
        if outage == 0 {
            link.shutdown(std::net::Shutdown::Both).unwrap();
        }
    }
    recorder.finish().unwrap();
    assert_eq!(warnings.iter().count(), 0);
}

#[test]
fn closing_waits_as_long_as_the_listener_makes_progress() {
    let (listener, socket) = (Running::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut recorder =
        Recorder::builder().close_timeout(Duration::from_secs(2)).connect(address_of(&socket)).unwrap();
    // These take at least 4 s to pass.
    (0..400).for_each(|step| _ = recorder.step(step).scalar(&"x".repeat(4096), 1.0));
    let _link = relay(&socket, &listener, Duration::from_millis(10));
    recorder.finish().unwrap();
}

#[cfg(unix)]
#[test]
fn a_log_is_lost_only_if_it_is_truncated_or_deleted() {
    let scripts = [
        ("mv log log.1; gzip log.1", false),
        ("gzip log", false),
        ("mv log old; gzip old", cfg!(not(target_os = "linux"))),
        ("rm log", true),
        ("mv log log.1; rm log.1", true),
        ("echo older | gzip > log.2.gz; touch -t 202001010000 log.2.gz; rm log", true),
        ("echo newer > log-checkpoint.zip; rm log", true),
        ("sleep 0.05; echo newer | gzip > log.1.gz; rm log", cfg!(target_os = "linux")),
        (": > log", true),
    ];
    let shell = |log: &Path, script| {
        let status =
            std::process::Command::new("sh").args(["-c", script]).current_dir(log.parent().unwrap()).status();
        assert!(status.unwrap().success());
    };
    let quiet = || Recorder::builder().on_warning(|_| {});
    for (script, is_lost) in scripts {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        let mut recorder = quiet().open(&log).unwrap();
        recorder.step(0).score(0.5);
        shell(&log, script);
        // Another writer makes the file longer than it was.
        train_until(&mut quiet().open(&log).unwrap(), |it| it.last_iteration() == Some(5));
        assert_eq!(matches!(recorder.finish(), Err(Error::Removed { .. })), is_lost, "{script}");

        for uses_http in [false, true] {
            let listener = Running::new();
            let address = if uses_http { &listener.http } else { &listener.tcp };
            let mut recorders =
                [0, 1].map(|_| quiet().close_timeout(PATIENCE).connect(address.clone()).unwrap());
            recorders.iter_mut().for_each(|it| _ = it.step(0).score(0.5));
            let is_settled = |it: &Recorder<BackgroundWriter>| {
                it.destination().delivery().unconfirmed + it.destination().delivery().queued == 0
            };
            while !recorders.iter().all(is_settled) {
                std::thread::sleep(Duration::from_millis(10));
            }
            shell(&listener.log, script);
            for recorder in recorders {
                assert_eq!(matches!(recorder.finish(), Err(Error::Removed { .. })), is_lost, "{script}");
            }
            listener.handle.stop();
            assert_eq!(listener.thread.join().unwrap().is_err(), is_lost, "{script}");
        }
    }
}
