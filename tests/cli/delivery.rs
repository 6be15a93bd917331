//! Ways to lose a report between processes, none of which may end in silence.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use statwire::io::{Event, Framing, SliceReader};
use statwire::report::Metrics;

use crate::support::cli::{Folder, Listener, PATIENCE, Running, wait_until};
use crate::support::reading::{foreign, framed, update};

fn log_of(iterations: std::ops::Range<i32>) -> Vec<u8> {
    framed(Framing::Log, &iterations.map(|iteration| update("w", iteration)).collect::<Vec<_>>())
}

#[cfg(feature = "collect")]
#[test]
fn four_recorders_lose_nothing_to_twenty_kills() {
    use statwire::collect::{BackgroundWriter, Recorder};

    let (folder, is_over) = (Folder::new(), AtomicBool::new(false));
    let mut listener = folder.listen("--tcp 0 -o log");
    let address = listener.url("tcp").to_owned();
    let record = |worker: usize| {
        let writer = BackgroundWriter::tcp(&address).unwrap().with_close_timeout(PATIENCE);
        let (mut recorder, mut steps) = (Recorder::builder().worker_id(worker.to_string()).build(writer), 0);
        while !is_over.load(Ordering::Relaxed) {
            (steps..steps + 10).for_each(|iteration: i64| _ = recorder.step(iteration).score(0.5));
            steps += 10;
            thread::sleep(Duration::from_millis(2));
        }
        recorder.close().unwrap();
        (steps, recorder.destination().delivery())
    };
    let outcomes = thread::scope(|scope| {
        let recorders = [0, 1, 2, 3].map(|worker| scope.spawn(move || record(worker)));
        let len = || folder.path("log").metadata().unwrap().len();
        for _ in 0..20 {
            let before = len();
            wait_until(|| len() > before + 50_000);
            drop(listener);
            listener = folder.listen(&format!("--tcp {} -o log", address.trim_start_matches("tcp://")));
        }
        is_over.store(true, Ordering::Relaxed);
        (recorders.map(|recorder| recorder.join().unwrap()), listener)
    });

    let (mut next, mut repeats) = ([0; 4], [0; 4]);
    for event in SliceReader::new(&folder.read("log")).unwrap() {
        let Event::Message(frame) = event else { panic!("{event}") };
        let Some(report) = frame.view.step() else { continue };
        let worker: usize = report.origin().worker_id.parse().unwrap();
        assert!(report.iteration() <= next[worker], "worker {worker} lost step {}", next[worker]);
        if report.iteration() == next[worker] { next[worker] += 1 } else { repeats[worker] += 1 }
    }
    for (worker, (steps, delivery)) in outcomes.0.into_iter().enumerate() {
        assert_eq!((next[worker], delivery.unconfirmed, delivery.dropped), (steps, 0, 0));
        assert!(repeats[worker] <= delivery.repeated && delivery.connections > 1, "{delivery:?}");
    }
}

#[test]
fn a_frozen_or_killed_listener_ends_send_with_a_failure() {
    let folder = Folder::new();
    let listener = folder.listen("--tcp 0 -o log");
    let mut send = Running::start(folder.command(&format!("send - {} --retries 1", listener.url("tcp"))));
    let mut input = send.stdin();
    input.write_all(&log_of(0..1)).unwrap();
    wait_until(|| folder.read("log") == log_of(0..1));
    listener.process.signal("STOP");
    folder
        .pipe(&format!("send - {} --timeout 1", listener.url("tcp")), log_of(0..5))
        .ends(1, "has not answered for 1s");

    input.write_all(&log_of(1..2)).unwrap();
    drop((input, listener));
    send.wait().ends(1, "cannot send to tcp://");
}

#[test]
fn a_plain_socket_has_to_be_asked_for() {
    let (folder, socket) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let command = format!("send - tcp://{}", socket.local_addr().unwrap());
    let peer = thread::spawn(move || {
        let mut bytes = Vec::new();
        socket.accept().unwrap().0.read_to_end(&mut Vec::new()).unwrap();
        socket.accept().unwrap().0.read_to_end(&mut bytes).map(|_| bytes).unwrap()
    });
    folder.pipe(&format!("{command} --retries 0"), log_of(0..3)).ends(1, "needs --plain");
    folder.pipe(&format!("{command} --plain"), log_of(0..3)).quiet();
    assert_eq!(folder.pipe("convert - -o -", peer.join().unwrap()).quiet().stdout, log_of(0..3));
}

#[test]
fn the_counts_after_a_full_disk_are_those_of_the_log() {
    let folder = Folder::new();
    let listener =
        Listener::start(folder.shell("trap '' XFSZ; ulimit -f 20; exec \"$0\" listen --tcp 0 -o log"), 1);
    folder.write("in", log_of(0..300));
    folder
        .run(&format!("send in {} --retries 0", listener.url("tcp")))
        .ends(1, "the log could not be written");
    let outcome = listener.process.wait();
    let stored = folder.run("decode log").text().lines().count();
    assert!((1..300).contains(&stored));
    outcome.ends(1, &format!("accepted {stored} reports"));
}

#[test]
fn a_rotated_or_deleted_log_is_begun_again() {
    let folder = Folder::new();
    let mut listener = folder.listen("--unix socket -o log");
    let send = |steps| drop(folder.pipe("send - unix://socket", log_of(steps)).quiet());
    send(0..2);
    let mut follower = Running::start(folder.command("decode --follow log"));
    assert!(follower.line().contains("run-1"));
    std::fs::rename(folder.path("log"), folder.path("log.1")).unwrap();
    listener.process.signal("HUP");
    listener.process.says("a new one is begun");
    send(2..4);
    for iteration in 1..4 {
        assert!(follower.line().contains(&format!("\"iteration\":{iteration}")));
    }
    assert_eq!([folder.read("log.1"), folder.read("log")], [log_of(0..2), log_of(2..4)]);

    std::fs::remove_file(folder.path("log")).unwrap();
    send(4..5);
    listener.process.says("its messages are lost");
    listener.stop().ends(1, "accepted 5 reports");
    assert_eq!(folder.read("log"), log_of(4..5));
}

#[test]
fn a_listener_that_is_sent_its_own_log_gets_one_copy() {
    let (folder, log) = (Folder::new(), log_of(0..150_000));
    folder.write("log", &log);
    let _listener = folder.listen("--unix socket -o log");
    folder.run("send log unix://socket").quiet();
    assert!(folder.read("log") == log.repeat(2));
    assert!(folder.shell("\"$0\" send - unix://socket < log").status().unwrap().success());
    assert!(folder.read("log") == log.repeat(4));
}

#[test]
fn a_short_file_is_not_taken_for_a_cut_off_log() {
    let folder = Folder::new();
    for content in [&b"1\n"[..], &[1, 2, 3, 4]] {
        folder.write("file", content);
        folder.run("listen --tcp 0 -o file").ends(1, "file is not a statwire log");
        assert_eq!(folder.read("file"), content);
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_log_opens_where_files_cannot_be_locked() {
    let folder = Folder::new();
    let shim = "extern \"C\" { fn __errno_location() -> *mut i32; }
        #[no_mangle] pub unsafe extern \"C\" fn flock(_: i32, _: i32) -> i32 { *__errno_location() = 38; -1 }";
    folder.write("shim.rs", shim);
    assert!(folder.shell("rustc --crate-type cdylib shim.rs").status().unwrap().success());
    assert!(!folder.shell("LD_PRELOAD=./libshim.so flock -n log true").status().unwrap().success());
    let start =
        |socket| folder.shell(&format!("LD_PRELOAD=./libshim.so exec \"$0\" listen --unix {socket} -o log"));
    let _listeners = ["a", "b"].map(|socket| Listener::start(start(socket), 1));
    folder.pipe("send - unix://a", log_of(0..2)).quiet();
    assert_eq!(folder.read("log"), log_of(0..2));
}

#[test]
fn foreign_messages_travel_on_request_and_newer_ones_always() {
    let (folder, mut newer) = (Folder::new(), Metrics::default().to_vec().unwrap());
    newer[2] = 77;
    let all = [update("w", 1), newer, foreign()];
    folder.write("in", framed(Framing::Sofh, &all));
    assert_eq!(
        folder.run("convert in -o -").ends(0, "--keep-foreign keeps them").stdout,
        framed(Framing::Log, &all[..2])
    );
    assert_eq!(folder.run("convert in -o - --keep-foreign").quiet().stdout, framed(Framing::Log, &all));
    folder.run("convert in -o - --keep-foreign --framing raw").ends(2, "needs the framing");

    let _listener = folder.listen("--unix socket -o log --keep-foreign");
    folder.run("send in unix://socket --keep-foreign").quiet();
    assert_eq!(folder.read("log"), framed(Framing::Log, &all));
}
