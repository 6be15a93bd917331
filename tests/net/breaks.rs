//! Connections that break.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use statwire::io::{Error, Framing};
use statwire::net::Sender;

use super::{Bytes, Running, host_and_port};
use crate::support::reading::{foreign, framed, update};
use crate::support::window::{HELLO, ack};

/// Copies `limit` bytes, in uneven pieces. If `from` ends first, it passes that on and gives `false`.
fn copy(mut from: &TcpStream, mut to: &TcpStream, mut limit: usize) -> bool {
    let (mut buffer, mut seed) = ([0; 64], limit);
    while limit > 0 {
        seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        match from.read(&mut buffer[..limit.min(1 + (seed >> 16) % 64)]) {
            Ok(len @ 1..) if to.write_all(&buffer[..len]).is_ok() => limit -= len,
            _ => {
                let _ = to.shutdown(Shutdown::Write);
                return false;
            }
        }
    }
    true
}

/// Whether the cut comes before the sender can hear anything from the listener.
fn is_silent(up: usize, down: usize) -> bool {
    up < HELLO.len() || down == 0
}

/// Connects `sender` to `listener` until `up` bytes have gone to the listener, or `down` have come back.
fn forward(mut sender: &TcpStream, listener: &TcpStream, up: usize, down: usize) {
    if is_silent(up, down) {
        copy(sender, listener, up);
        let _ = sender.shutdown(Shutdown::Write);
        // Unread bytes would turn the close into a reset, which may or may not overtake it.
        let _ = io::copy(&mut sender, &mut io::sink());
        return;
    }
    // The greetings pass first, so that no outcome is left to timing.
    let welcome = down.min(ack(0).len());
    copy(sender, listener, HELLO.len());
    copy(listener, sender, welcome);
    let copy_and_cut = |from, to, limit| {
        if copy(from, to, limit) {
            let _ = (sender.shutdown(Shutdown::Both), listener.shutdown(Shutdown::Both));
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| copy_and_cut(sender, listener, up - HELLO.len()));
        copy_and_cut(listener, sender, down - welcome);
    });
}

/// Sends through a proxy that cuts its first connection after that many bytes up or down.
fn exchange(messages: &[Vec<u8>], up: usize, down: usize) {
    let (listener, proxy) = (Running::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (address, target) = (proxy.local_addr().unwrap(), host_and_port(&listener.tcp));
    thread::spawn(move || {
        for (up, down) in [(up, down), (usize::MAX, usize::MAX)] {
            let sender = proxy.accept().unwrap().0;
            let Ok(listener) = TcpStream::connect(&target) else { return };
            forward(&sender, &listener, up, down);
        }
    });
    let mut sender = Sender::connect(address.to_string().parse().unwrap()).unwrap();
    messages.iter().for_each(|message| sender.write(&Bytes(message)).unwrap());
    let (result, delivery, case) = (sender.close(), sender.delivery(), format!("up {up}, down {down}"));
    assert!(matches!(result, Err(Error::Undelivered { count: 1, .. })), "{case}: {result:?}");
    assert_eq!((delivery.sent, delivery.dropped, delivery.unconfirmed), (2, 1, 0), "{case}");
    let (stored, mut firsts) = (listener.records(), Vec::new());
    for message in &stored {
        if !firsts.contains(&message) {
            firsts.push(message);
        }
    }
    assert_eq!(firsts, [&messages[0], &messages[2]], "{case}");
    assert!(stored.len() as u64 <= 2 + delivery.repeated, "{case}");
    assert!(delivery.repeated == 0 || delivery.connections > 1, "{case}");
    if delivery.connections == 1 {
        // The proxy still waits for its second connection.
        drop(TcpStream::connect(address));
    }
    listener.stop();
}

#[test]
fn a_cut_at_any_byte_in_either_direction_loses_nothing_unannounced() {
    let messages = [update("w", 1), foreign(), update("w", 2)];
    let up_len = HELLO.len() + framed(Framing::Sofh, &messages).len();
    // The welcome, at most three acknowledgements, and a refusal with its reason.
    let down_len = 4 * ack(0).len() + 160;
    let cuts = (0..=up_len).map(|up| (up, usize::MAX)).chain((0..=down_len).map(|down| (usize::MAX, down)));
    // Most of a case is the pause before dialling again, so many run at once.
    for cuts in cuts.collect::<Vec<_>>().chunks(40) {
        thread::scope(|scope| {
            for &(up, down) in cuts {
                let messages = &messages;
                scope.spawn(move || exchange(messages, up, down));
            }
        });
    }
}
