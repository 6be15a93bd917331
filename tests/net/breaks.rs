//! Connections that break.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use statwire::io::{Error, Framing};
use statwire::net::Sender;

use crate::reading::{foreign, framed, update};
use crate::window::{HELLO, ack};
use crate::{Bytes, Running, host_and_port};

/// Copies up to `limit` bytes, in pieces whose sizes `seed` decides. At the limit it cuts both ways.
fn pump(mut from: &TcpStream, mut to: &TcpStream, mut limit: usize, mut seed: usize) {
    let mut buffer = [0; 64];
    while limit > 0 {
        seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        match from.read(&mut buffer[..limit.min(1 + (seed >> 16) % 64)]) {
            Ok(len @ 1..) if to.write_all(&buffer[..len]).is_ok() => limit -= len,
            _ => return drop(to.shutdown(Shutdown::Write)),
        }
    }
    let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
}

/// Sends through a proxy that cuts its first connection after that many bytes up or down.
fn exchange(messages: &[Vec<u8>], up: usize, down: usize) {
    let (listener, proxy) = (Running::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (address, target) = (proxy.local_addr().unwrap(), host_and_port(&listener.tcp));
    thread::spawn(move || {
        for (up, down) in [(up, down), (usize::MAX, usize::MAX)] {
            let (near, far) = (proxy.accept().unwrap().0, TcpStream::connect(&target).unwrap());
            thread::scope(|scope| {
                scope.spawn(|| pump(&near, &far, up, up));
                pump(&far, &near, down, down);
            });
        }
    });
    let mut sender = Sender::connect(address.to_string().parse().unwrap()).unwrap();
    messages.iter().for_each(|message| sender.write(&Bytes(message)).unwrap());
    let (result, delivery, case) = (sender.close(), sender.delivery(), format!("up {up}, down {down}"));
    if delivery.unconfirmed > 0 {
        // A peer that closes without a word is a plain socket for all that a sender can know.
        assert!(result.is_ok() && delivery.unconfirmed == 3 && delivery.connections == 1, "{case}");
        assert!(down == 0 || up < usize::MAX, "{case}");
    } else {
        assert!(matches!(result, Err(Error::Undelivered { count: 1, .. })), "{case}: {result:?}");
        assert_eq!((delivery.sent, delivery.dropped), (2, 1), "{case}");
        let (stored, mut firsts) = (listener.records(), Vec::new());
        for message in &stored {
            if !firsts.contains(&message) {
                firsts.push(message);
            }
        }
        assert_eq!(firsts, [&messages[0], &messages[2]], "{case}");
        assert!(stored.len() as u64 <= 2 + delivery.repeated, "{case}");
        assert!(delivery.repeated == 0 || delivery.connections > 1, "{case}");
    }
    drop(TcpStream::connect(address));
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
