//! What each side makes of the other, be that statwire or a plain socket.

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use statwire::io::{Error, Framing};
use statwire::net::exchange::{Inbox, Received};
use statwire::net::{Listener, Notice, Rejection, Sender};
use statwire::report::Metrics;

use super::{Bytes, Running, host_and_port};
use crate::support::reading::{carrying, foreign, framed, messages, read, update};
use crate::support::window::{HELLO, ack};

/// A sender, and a peer that does `work` with its one connection.
fn with_peer<T: Send + 'static>(
    work: impl FnOnce(TcpStream) -> T + Send + 'static,
) -> (Sender, JoinHandle<T>) {
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let sender = Sender::connect_timeout(
        socket.local_addr().unwrap().to_string().parse().unwrap(),
        Duration::from_secs(3),
    )
    .unwrap();
    (sender.with_retries(0), thread::spawn(move || work(socket.accept().unwrap().0)))
}

fn read_all(mut socket: &TcpStream) -> Vec<u8> {
    let mut bytes = Vec::new();
    socket.read_to_end(&mut bytes).unwrap();
    bytes
}

fn cause(error: Error) -> (u64, Error) {
    let Error::Undelivered { count, source: Some(cause), .. } = error else { panic!("{error}") };
    (count, *cause)
}

#[test]
fn the_listener_speaks_the_documented_bytes() {
    let listener = Running::new();
    let mut socket = TcpStream::connect(host_and_port(&listener.tcp)).unwrap();
    let mut exchange = |bytes: &[u8], len| {
        socket.write_all(bytes).unwrap();
        let mut answer = vec![0; len];
        socket.read_exact(&mut answer).map(|()| answer).unwrap()
    };
    assert_eq!(exchange(&HELLO, 22), ack(0));
    assert_eq!(exchange(&framed(Framing::Sofh, &[update("w", 1)]), 22), ack(1));
    assert_eq!(listener.records(), [update("w", 1)]);
    let refusal = exchange(&framed(Framing::Sofh, &[foreign()]), 22);
    assert_eq!(refusal[4..], [0xEB, 0x50, 8, 0, 102, 0, 0x57, 0x53, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0]);
    socket.shutdown(Shutdown::Write).unwrap();
    assert!(read_all(&socket)[4..].starts_with(b"unknown schema or template"));
}

#[test]
fn a_refused_message_is_named_and_holds_up_no_other() {
    let listener = Running::start(Listener::builder().with_max_message_len(200));
    let (notices, heard) = mpsc::channel();
    let observer = move |notice: Notice<'_>| notices.send(notice.to_string()).unwrap();
    let mut sender = Sender::connect(listener.tcp.clone()).unwrap().with_observer(observer);
    let huge = carrying(&[&[7; 60_000][..]; 400]);
    for message in [update("w", 1), huge, update("w", 9)[..50].into(), foreign(), update("w", 2)] {
        sender.write(&Bytes(&message)).unwrap();
    }
    assert!(matches!(cause(sender.close().unwrap_err()), (3, Error::Refused { .. })));
    let starts = [
        "message 2 (update of iteration 0) was refused: over the size limit",
        "message 3 was refused: invalid",
        "message 4 was refused: unknown schema",
    ];
    let heard = Vec::from_iter(heard.try_iter());
    assert!(
        heard.len() == 3 && heard.iter().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{heard:?}"
    );
    let delivery = sender.delivery();
    assert_eq!((delivery.sent, delivery.unconfirmed, delivery.repeated, delivery.connections), (2, 0, 0, 1));
    assert_eq!(listener.records(), [update("w", 1), update("w", 2)]);
    assert_eq!(listener.stop().rejected[&Rejection::TooLarge], 1);
}

#[test]
fn a_newer_kind_is_always_kept_and_another_schema_on_request() {
    let mut newer = Metrics::default().to_vec().unwrap();
    newer[2] = 77;
    for keeps_foreign in [false, true] {
        let listener = Running::start(Listener::builder().with_keep_foreign(keeps_foreign));
        let mut sender = Sender::connect(listener.tcp.clone()).unwrap();
        [&newer, &foreign()].into_iter().for_each(|message| sender.write(&Bytes(message)).unwrap());
        assert_eq!(sender.close().is_ok(), keeps_foreign);
        assert_eq!(listener.records(), [newer.clone(), foreign()][..1 + usize::from(keeps_foreign)]);
    }
}

#[test]
fn a_server_can_be_built_on_the_inbox() {
    let (mut sender, peer) = with_peer(|mut socket| {
        let (mut inbox, mut buffer, mut stored, mut piece) =
            (Inbox::default(), Vec::new(), Vec::new(), [0; 7]);
        while let len @ 1.. = socket.read(&mut piece).unwrap() {
            buffer.extend_from_slice(&piece[..len]);
            let mut rest = buffer.as_slice();
            while let Some(Received::Message(bytes)) = inbox.next(&mut rest).unwrap() {
                if bytes == foreign() { inbox.refuse("not here") } else { stored.push(bytes.to_vec()) }
            }
            buffer = rest.to_vec();
            socket.write_all(&inbox.acknowledge()).unwrap();
        }
        stored
    });
    [update("w", 1), foreign(), update("w", 2)]
        .iter()
        .for_each(|message| sender.write(&Bytes(message)).unwrap());
    assert!(
        matches!(cause(sender.close().unwrap_err()), (1, Error::Refused { reason, .. }) if reason == "not here")
    );
    assert_eq!(peer.join().unwrap(), [update("w", 1), update("w", 2)]);
}

#[test]
fn a_capture_reads_as_its_messages_alone() {
    let capture = [&HELLO[..], &framed(Framing::Sofh, &[update("w", 1)])].concat().repeat(2);
    let seen = read(&capture);
    assert_eq!((seen.len(), messages(&seen)), (2, vec![update("w", 1); 2]));
}

#[test]
fn a_sender_does_not_wait_for_each_answer() {
    let (mut sender, peer) = with_peer(|mut socket| {
        socket.write_all(&ack(0)).unwrap();
        read_all(&socket);
        socket.write_all(&ack(1000)).unwrap();
    });
    for iteration in 0..1000 {
        sender.write(&Bytes(&update("w", iteration))).and_then(|()| sender.flush()).unwrap();
    }
    assert_eq!(sender.close().map(|delivery| (delivery.sent, delivery.unconfirmed)).unwrap(), (1000, 0));
    peer.join().unwrap();
}

#[test]
fn a_listener_that_dies_on_the_last_message_is_a_failure() {
    let (mut sender, _) = with_peer(|mut socket| {
        read_all(&socket);
        socket.write_all(&[ack(0), ack(1)].concat()).unwrap();
    });
    (0..2).for_each(|iteration| sender.write(&Bytes(&update("w", iteration))).unwrap());
    assert!(matches!(cause(sender.close().unwrap_err()), (1, Error::Io(_))));
    assert_eq!(sender.lost(), 1);
}

#[test]
fn a_frozen_listener_is_a_failure_whether_or_not_it_has_spoken() {
    for welcome in [ack(0), Vec::new()] {
        let (mut sender, _still_open) =
            with_peer(move |mut socket| socket.write_all(&welcome).map(|()| socket));
        sender.write(&Bytes(&update("w", 1))).unwrap();
        let (count, cause) = cause(sender.close().unwrap_err());
        assert!(
            count == 1 && matches!(&cause, Error::Io(error) if error.kind() == ErrorKind::TimedOut),
            "{cause}"
        );
    }
}

#[test]
fn a_listener_that_hangs_up_gives_its_reason() {
    let (mut sender, _) = with_peer(|mut socket| {
        read_all(&socket);
        socket.write_all(b"statwire: timed out: \x1b[2J\n").unwrap();
    });
    sender.write(&Bytes(&update("w", 1))).unwrap();
    let error = sender.close().unwrap_err();
    assert_eq!(error.to_string(), r"1 message was not delivered: the listener hung up: timed out: \u{1b}[2J");
    assert!(cause(error).1.is_retryable());
}

#[test]
fn an_answer_for_what_was_never_sent_confirms_nothing_more() {
    let (mut sender, peer) = with_peer(|mut socket| socket.write_all(&ack(5)).map(|()| socket));
    let _still_open = peer.join().unwrap();
    sender.write(&Bytes(&update("w", 1))).unwrap();
    assert!(matches!(cause(sender.close().unwrap_err()), (1, Error::NotAListener { .. })));
}

#[test]
fn a_peer_that_waits_for_a_slot_is_served_when_the_listener_stops() {
    let listener = Running::start(Listener::builder().with_max_connections(1));
    let connect = || TcpStream::connect(host_and_port(&listener.tcp)).unwrap();
    let (mut busy, frame) = (connect(), framed(Framing::Sofh, &[update("busy", 0)]));
    let waiting = [(); 3].map(|()| connect());
    for mut peer in &waiting {
        peer.write_all(&framed(Framing::Sofh, &vec![update("waiting", 0); 100])).unwrap();
    }
    // It never pauses, and so holds the only slot until it is cut off.
    listener.handle.stop();
    while busy.write_all(&frame).is_ok() {
        thread::sleep(Duration::from_millis(10));
    }
    waiting.iter().for_each(|peer| drop(read_all(peer)));
    assert_eq!(listener.records().iter().filter(|record| **record == update("waiting", 0)).count(), 300);
}

#[test]
fn a_plain_socket_is_a_failure() {
    let (mut sender, _peer) = with_peer(|socket| read_all(&socket));
    sender.write(&Bytes(&update("w", 1))).unwrap();
    assert_eq!(cause(sender.close().unwrap_err()).0, 1);
}

#[test]
fn dropping_a_sender_delivers_what_was_written_after_a_failure() {
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sender =
        Sender::connect(socket.local_addr().unwrap().to_string().parse().unwrap()).unwrap().with_retries(0);
    let first = socket.accept().unwrap().0;
    (&first).write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").unwrap();
    sender.write(&Bytes(&update("w", 1))).unwrap();
    sender.close().unwrap_err();
    sender.write(&Bytes(&update("w", 2))).unwrap();
    let peer = thread::spawn(move || read_all(&socket.accept().unwrap().0));
    drop(sender);
    assert_eq!(messages(&read(&peer.join().unwrap())), [update("w", 1), update("w", 2)]);
}

#[test]
fn a_listener_that_falls_silent_on_a_new_connection_is_not_taken_for_a_plain_socket() {
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap().to_string().parse().unwrap();
    let mut sender = Sender::connect_timeout(address, Duration::from_secs(3)).unwrap().with_retries(0);
    thread::spawn(move || {
        let mut first = socket.accept().unwrap().0;
        read_all(&first);
        first.write_all(&ack(1)).unwrap();
        read_all(&socket.accept().unwrap().0);
    });
    sender.write(&Bytes(&update("w", 1))).unwrap();
    sender.close().unwrap();

    // Twice what a sender holds unconfirmed.
    let large = carrying(&[&[7; 60_000][..]; 20]);
    let written = (0..28).take_while(|_| sender.write(&Bytes(&large)).is_ok()).count();
    assert_eq!((written, sender.lost()), (14, 14));
}

#[test]
fn the_longest_timeout_is_no_overflow() {
    let listener = Running::new();
    for address in [&listener.tcp, &listener.http] {
        let mut sender = Sender::connect_timeout(address.clone(), Duration::MAX).unwrap();
        sender.write(&Bytes(&update("w", 1))).unwrap();
        assert_eq!(sender.close().unwrap().sent, 1);
    }
}
