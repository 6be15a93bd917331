//! `statwire listen`.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::unix::net::UnixStream;
use std::thread;

use statwire::ReportView;
use statwire::io::{Event, Framing, SliceReader};

use crate::support::cli::{Folder, Listener, wait_until};
use crate::support::reading::{carrying, foreign, framed, update};

fn frame(iteration: i32) -> Vec<u8> {
    framed(Framing::Sofh, &[update("w", iteration)])
}

fn log_of(iterations: impl IntoIterator<Item = i32>) -> Vec<u8> {
    framed(Framing::Log, &iterations.into_iter().map(|iteration| update("w", iteration)).collect::<Vec<_>>())
}

/// Sends `bytes` as a peer's last, and gives what the listener said before it closed.
fn finish(mut peer: TcpStream, bytes: &[u8]) -> String {
    peer.write_all(bytes).unwrap();
    peer.shutdown(Shutdown::Write).unwrap();
    std::io::read_to_string(peer).unwrap()
}

#[test]
fn sixty_four_writers_lose_nothing_and_keep_their_order() {
    let folder = Folder::new();
    let listener = folder.listen("--tcp 0 --unix socket -o log");
    let connect = |worker| -> Box<dyn Write + Send> {
        match worker % 2 {
            0 => Box::new(listener.connect("tcp")),
            _ => Box::new(UnixStream::connect(folder.path("socket")).unwrap()),
        }
    };
    let peers: Vec<_> = (0..64).map(connect).collect();
    thread::scope(|scope| {
        for (worker, mut peer) in peers.into_iter().enumerate() {
            scope.spawn(move || {
                let reports: Vec<_> =
                    (0..1000).map(|iteration| update(&worker.to_string(), iteration)).collect();
                let frames = framed(Framing::Sofh, &reports);
                frames.chunks(500 + worker).for_each(|piece| peer.write_all(piece).unwrap());
            });
        }
    });
    wait_until(|| SliceReader::new(&folder.read("log")).unwrap().count() >= 64_000);
    listener.stop().ends(0, "accepted 64000 reports, rejected 0");

    let mut next = [0; 64];
    for event in SliceReader::new(&folder.read("log")).unwrap() {
        let Event::Message(frame) = event else { panic!("{event}") };
        let worker: usize = frame.view.origin().worker_id.parse().unwrap();
        assert_eq!(ReportView::peek(frame.bytes).unwrap().iteration, next[worker]);
        next[worker] += 1;
    }
    assert_eq!(next, [1000; 64]);
    assert_eq!(folder.names(), ["log"]);
}

#[test]
fn frames_split_at_every_byte_are_appended_unchanged() {
    let folder = Folder::new();
    let listener = folder.listen("--tcp 0 -o log");
    let padded = [update("w", 1), vec![0; 5]].concat();
    let (second, mut expected) = (framed(Framing::Sofh, &[&padded]), Vec::new());
    for split in 0..second.len() {
        let mut peer = listener.connect("tcp");
        // Once the first frame is in the log, the part that came with it has been read too.
        peer.write_all(&[&frame(0), &second[..split]].concat()).unwrap();
        expected.extend(log_of([0]));
        wait_until(|| folder.read("log") == expected);
        assert_eq!(finish(peer, &second[split..]), "");
        expected.extend(framed(Framing::Log, &[&padded]));
        assert_eq!(folder.read("log"), expected);
    }
}

#[test]
fn bad_peers_harm_no_other_and_are_counted_by_reason() {
    let folder = Folder::new();
    let listener = folder.listen("--tcp 0 -o log");
    let (mut stalled, mut slow) = (listener.connect("tcp"), listener.connect("tcp"));
    stalled.write_all(&frame(9)[..30]).unwrap();
    slow.write_all(&frame(3)[..30]).unwrap();
    let send = |bytes: &[u8]| finish(listener.connect("tcp"), bytes);
    assert!(send(b"GET / HTTP/1.1\r\n\r\n").contains("not a SOFH frame"));
    assert!(send(&[0x7F, 0, 0, 0, 0xEB, 0x50]).contains("over the size limit"));
    send(&framed(Framing::Sofh, &[update("w", 1), foreign(), update("w", 9)[..50].into(), update("w", 2)]));
    assert_eq!(finish(slow, &frame(3)[30..]), "");
    assert_eq!(folder.read("log"), log_of(1..=3));

    assert!(finish(stalled, b"").contains("cut off"));
    let counts = "accepted 3 reports, rejected 5\n  1: invalid message\n  1: unknown schema or template\n  \
                  1: over the size limit\n  1: not a SOFH frame\n  1: cut off\n";
    listener.stop().ends(0, counts);
}

#[test]
fn a_stalled_peer_times_out_and_an_idle_one_does_not() {
    let folder = Folder::new();
    let listener = folder.listen("--tcp 0 -o log --timeout 1");
    let (idle, mut stalled) = (listener.connect("tcp"), listener.connect("tcp"));
    stalled.write_all(&frame(9)[..30]).unwrap();
    assert!(std::io::read_to_string(stalled).unwrap().contains("timed out"));
    assert_eq!(finish(idle, &frame(1)), "");
    listener.stop().ends(0, "accepted 1 report, rejected 1\n  1: timed out");
}

#[test]
fn peers_over_the_limit_wait_and_lose_nothing() {
    let folder = Folder::new();
    let mut listener = folder.listen("--tcp 0 -o log --max-connections 1");
    let (first, mut second) = (listener.connect("tcp"), listener.connect("tcp"));
    second.write_all(&frame(2)).unwrap();
    listener.process.says("--max-connections is reached");
    assert_eq!(finish(first, &frame(1)) + &finish(second, b""), "");
    assert_eq!(folder.read("log"), log_of([1, 2]));
}

#[test]
fn messages_of_several_megabytes_pass() {
    let folder = Folder::new();
    let listener = folder.listen("--tcp 0 -o log");
    let large = carrying(&[&[7; 60_000][..]; 50]);
    let messages = [&large, &update("w", 1), &large, &large];
    assert_eq!(finish(listener.connect("tcp"), &framed(Framing::Sofh, &messages)), "");
    assert!(folder.read("log") == framed(Framing::Log, &messages));
}

/// A named pipe is a disk that stands still until the test reads it.
#[test]
#[cfg(target_os = "linux")]
fn a_slow_disk_pushes_back_and_drops_nothing() {
    let folder = Folder::new();
    assert!(folder.shell("mkfifo log").status().unwrap().success());
    let _listener = folder.listen("--unix socket -o log");
    let reports: Vec<_> = (0..40_000).map(|iteration| update("w", iteration)).collect();
    let frames = framed(Framing::Sofh, &reports);

    let mut peer = UnixStream::connect(folder.path("socket")).unwrap();
    peer.set_write_timeout(Some(std::time::Duration::from_millis(200))).unwrap();
    let mut rest = &frames[..];
    while let Ok(len @ 1..) = peer.write(rest) {
        rest = &rest[len..];
    }
    assert!(rest.len() > frames.len() / 2);

    peer.set_write_timeout(None).unwrap();
    let expected = framed(Framing::Log, &reports);
    let mut stored = vec![0; expected.len()];
    thread::scope(|scope| {
        scope.spawn(|| peer.write_all(rest).unwrap());
        std::fs::File::open(folder.path("log")).unwrap().read_exact(&mut stored).unwrap();
    });
    assert!(stored == expected);
}

#[test]
fn both_signals_store_what_was_sent_and_print_the_counts() {
    for signal in ["INT", "TERM"] {
        let folder = Folder::new();
        let listener = folder.listen("--tcp 0 -o log");
        let mut peer = listener.connect("tcp");
        peer.write_all(&(0..100).flat_map(frame).collect::<Vec<_>>()).unwrap();
        listener.process.signal(signal);
        listener.process.wait().ends(0, "accepted 100 reports, rejected 0");
        assert_eq!(folder.read("log"), log_of(0..100));
        assert_eq!(std::io::read_to_string(peer).unwrap(), "statwire: the listener is stopping\n");
    }
}

#[test]
fn a_killed_listener_keeps_what_it_confirmed_and_can_be_restarted() {
    let folder = Folder::new();
    let listener = folder.listen("--tcp 0 --unix socket -o log");
    folder.run("listen --unix socket -o other").ends(1, "cannot listen on socket");
    assert_eq!(finish(listener.connect("tcp"), &frame(1)), "");
    listener.process.signal("KILL");
    assert_eq!(listener.process.wait().code, None);
    assert_eq!(folder.read("log"), log_of([1]));

    folder.write("log", &log_of([1, 9])[..150]);
    let listener = folder.listen("--tcp 0 --unix socket -o log");
    assert_eq!(finish(listener.connect("tcp"), &frame(2)), "");
    listener.stop().ends(0, "removed a cut-off last message");
    assert_eq!(folder.read("log"), log_of([1, 2]));
}

#[test]
fn a_full_disk_ends_the_listener_and_leaves_a_readable_log() {
    let folder = Folder::new();
    let listener =
        Listener::start(folder.shell("trap '' XFSZ; ulimit -f 1; exec \"$0\" listen --tcp 0 -o log"), 1);
    let frames: Vec<_> = (0..20).flat_map(frame).collect();
    assert!(finish(listener.connect("tcp"), &frames).contains("the log could not be written"));
    listener.process.wait().ends(1, "cannot write log");
    assert!(log_of(0..20).starts_with(&folder.read("log")));
    assert!(folder.run("decode log").ends(0, "cut off").text().lines().count() >= 4);
}

#[test]
fn other_files_are_left_alone() {
    let folder = Folder::new();
    folder.write("notes", "some precious text\n");
    folder.run("listen --tcp 0 -o notes").ends(1, "notes is not a statwire log");
    folder.run("listen --unix notes -o log").ends(1, "cannot listen on notes");
    folder.run("listen -o log").ends(2, "--tcp");
    assert_eq!(
        (folder.names(), folder.read("notes")),
        (vec!["notes".into()], b"some precious text\n".into())
    );
}

#[test]
fn a_bare_port_is_loopback_and_another_address_gets_a_warning() {
    let folder = Folder::new();
    let listener = folder.listen("--tcp 0 -o log");
    assert!(listener.url("tcp").starts_with("tcp://127.0.0.1:"));
    assert!(!listener.stop().ends(0, "accepted 0").stderr.contains("warning"));

    // This spelling does not count as loopback, yet no other host can reach it.
    let mapped = "[::ffff:127.0.0.1]:0";
    if std::net::TcpListener::bind(mapped).is_ok() {
        folder.listen(&format!("--tcp {mapped} -o log")).stop().ends(0, "there is no authentication");
    }
}

#[test]
fn standard_output_is_no_log() {
    Folder::new().run("listen --tcp 0 -o -").ends(2, "listen appends to a file");
}
