//! What holds for a sender's outbox whatever its peer says, for tests and fuzzing alike.

use arbitrary::Unstructured;
use statwire::net::Notice;
use statwire::net::exchange::Outbox;

/// The frames of the exchange, spelt out as `docs/logs-and-sockets.md` gives them.
pub const HELLO: [u8; 16] = [0, 0, 0, 16, 0xEB, 0x50, 2, 0, 100, 0, 0x57, 0x53, 0, 0, 1, 0];

pub fn ack(count: u64) -> Vec<u8> {
    [&[0, 0, 0, 22, 0xEB, 0x50, 8, 0, 101, 0, 0x57, 0x53, 0, 0][..], &count.to_le_bytes()].concat()
}

pub fn refusal(index: u64) -> Vec<u8> {
    [&[0, 0, 0, 28, 0xEB, 0x50, 8, 0, 102, 0, 0x57, 0x53, 0, 0][..], &index.to_le_bytes(), b"\x02\0\0\0no"]
        .concat()
}

struct Number(u16);

impl statwire::Encode for Number {
    fn encoded_len(&self) -> usize {
        2
    }

    fn encode_to<S: statwire::wire::Sink>(&self, sink: S) -> Result<usize, statwire::EncodeError> {
        statwire::wire::__private::copy_message(&self.0.to_le_bytes(), sink)
    }
}

/// Plays `script` as both sides. Each message is its own number, in 2 bytes.
pub fn check(script: &[u8]) {
    let (mut script, mut outbox) = (Unstructured::new(script), Outbox::default());
    // What the current connection has carried, and how often any has carried each message.
    let (mut wire, mut carried, mut refused) = (Vec::new(), Vec::<u64>::new(), Vec::new());
    outbox.reconnect();
    while !script.is_empty() {
        let (action, number): (u8, u8) = script.arbitrary().unwrap();
        let heard = match action % 9 {
            0 | 1 => {
                outbox.push(&Number(carried.len() as u16)).unwrap();
                carried.push(0);
                Vec::new()
            }
            2..=4 => {
                let (bytes, before) = (outbox.unwritten(), frames(&wire).len());
                let len = bytes.len().min(number.into());
                wire.extend(&bytes[..len]);
                outbox.wrote(len);
                frames(&wire)[before..].iter().for_each(|&message| carried[message] += 1);
                Vec::new()
            }
            5 | 6 => ack(u64::from(number % 8)),
            7 => refusal(u64::from(number % 8)),
            _ => script.bytes(usize::from(number).min(script.len())).unwrap().to_vec(),
        };
        let mut observer = |notice: Notice<'_>| {
            let Notice::Refused { number, bytes, .. } = notice else { panic!("{notice}") };
            assert_eq!(bytes, (number as u16 - 1).to_le_bytes());
            assert!(!refused.contains(&number));
            refused.push(number);
        };
        if outbox.hear(&heard, &mut observer).is_err() || action > 240 {
            outbox.reconnect();
            wire.clear();
        }

        let delivery = outbox.delivery();
        assert_eq!(delivery.sent + delivery.queued + delivery.dropped, carried.len() as u64);
        assert_eq!(delivery.dropped, refused.len() as u64);
        assert!(delivery.unconfirmed <= delivery.sent);
        assert!(delivery.repeated >= carried.iter().map(|times| times.saturating_sub(1)).sum());
        // It lets go of the oldest messages only, and of none that was never written whole.
        let gone = carried.len() - outbox.size() / 8;
        assert!(carried[..gone].iter().all(|&times| times > 0));
        assert!(frames(&wire).windows(2).all(|pair| pair[1] == pair[0] + 1));
    }
}

fn frames(wire: &[u8]) -> Vec<usize> {
    assert!(wire.iter().zip(HELLO).all(|(a, b)| *a == b));
    let whole = wire.get(HELLO.len()..).unwrap_or_default().chunks_exact(8);
    whole.map(|frame| u16::from_le_bytes([frame[6], frame[7]]).into()).collect()
}
