//! The rule of `decode --schema`, on generated captures: every message comes once, or the status is 1.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::captures::{datagram, ethernet, folder, frame, ids, pcap, pcapng, segment};

const FIN: u8 = 1;
const SYN: u8 = 2;
/// Of a test packet: Ethernet with a VLAN tag and IP, and the padding at its end.
const HEADERS: usize = 38;
const PADDING: usize = 5;

type Framed = fn(u8) -> Vec<u8>;

#[derive(Clone)]
struct Packet {
    bytes: Vec<u8>,
    /// The part of the TCP stream that it carries or announces, and the messages of a datagram.
    part: Option<std::ops::Range<usize>>,
    datagram_ids: Vec<u64>,
}

struct Traffic {
    packets: Vec<Packet>,
    stream_ids: Vec<u64>,
    frame_len: usize,
    /// Whether the capture has every byte, and the start of the stream first.
    is_intact: bool,
}

fn generate(random: &mut TestRng, framed: Framed) -> Traffic {
    let count = random.random_range(1..30);
    let stream = Vec::from_iter((0..count).flat_map(framed));
    let first: u32 = random.random();
    let tcp = |flags, part: std::ops::Range<usize>| Packet {
        bytes: segment(
            1,
            first.wrapping_add(part.start as u32).wrapping_sub((flags == SYN).into()),
            flags,
            &stream[part.clone()],
        ),
        part: Some(part),
        datagram_ids: Vec::new(),
    };
    let mut packets = vec![tcp(SYN, 0..0)];
    let mut start = 0;
    while start < stream.len() {
        let len = if random.random_bool(0.5) {
            random.random_range(1..90)
        } else {
            framed(0).len() * random.random_range(1..4)
        };
        let end = stream.len().min(start + len);
        packets.push(tcp(0, start..end));
        if random.random_bool(0.1) {
            packets.push(tcp(0, random.random_range(0..=start)..end));
        }
        start = end;
    }
    packets.extend(random.random_bool(0.5).then(|| tcp(FIN, start..start)));
    for id in (100..).step_by(2).take(random.random_range(1..5)) {
        let packet = Packet {
            bytes: datagram(&[framed(id), framed(id + 1)].concat()),
            part: None,
            datagram_ids: vec![id.into(), u64::from(id) + 1],
        };
        packets.insert(random.random_range(1..=packets.len()), packet);
    }
    for _ in 0..random.random_range(0..4) {
        let (a, b) = (random.random_range(1..packets.len()), random.random_range(1..packets.len()));
        packets.swap(a, b);
    }
    let mut traffic = Traffic {
        packets,
        stream_ids: (0..count.into()).collect(),
        frame_len: framed(0).len(),
        is_intact: true,
    };
    (0..random.random_range(0..3)).for_each(|_| traffic.harm(random));
    traffic.add_other(random);
    traffic
}

impl Traffic {
    fn harm(&mut self, random: &mut TestRng) {
        if self.packets.len() < 2 {
            return;
        }
        let index = random.random_range(0..self.packets.len());
        self.is_intact = false;
        match random.random_range(0..3) {
            0 => _ = self.packets.remove(index),
            1 => _ = self.packets.drain(..index),
            _ => {
                let bytes = &mut self.packets[index].bytes;
                bytes.truncate(random.random_range(HEADERS..=HEADERS.max(bytes.len() - PADDING)));
            }
        }
    }

    fn add_other(&mut self, random: &mut TestRng) {
        for port in 77..random.random_range(77..81) {
            let noise = Vec::from_iter((0..random.random_range(8..80)).map(|_| random.random::<u8>()));
            let mut bytes =
                [ethernet(1, &noise), datagram(&noise), segment(port, random.random(), 0, &noise)]
                    [random.random_range(0..3)]
                .clone();
            bytes[HEADERS + 3] = 99;
            self.packets.insert(
                random.random_range(0..=self.packets.len()),
                Packet { bytes, part: None, datagram_ids: Vec::new() },
            );
        }
    }

    /// The messages of which the capture holds a trace: those of its datagrams, and those between the first and the
    /// last byte that its segments show. A bare header before the first byte of a stream is none.
    fn traced(&self) -> Vec<u64> {
        let parts = self
            .packets
            .iter()
            .filter_map(|it| Some((it.part.clone()?, it.bytes.get(HEADERS + 13) == Some(&SYN))));
        let parts = Vec::from_iter(
            parts.skip_while(|(part, is_syn)| part.is_empty() && !is_syn).map(|(part, _)| part),
        );
        let start = parts.iter().map(|it| it.start).min().unwrap_or(0).div_ceil(self.frame_len);
        let end = parts.iter().map(|it| it.end).max().unwrap_or(0).div_ceil(self.frame_len);
        let of_datagrams = self.packets.iter().flat_map(|it| &it.datagram_ids);
        let mut ids =
            Vec::from_iter(self.stream_ids.iter().take(end).skip(start).chain(of_datagrams).copied());
        ids.sort();
        ids
    }
}

#[test]
fn every_message_comes_once_or_the_status_is_1() {
    let sofh = |id| [&[0, 0, 0, 31, 0xEB, 0x50], &frame(id)[2..]].concat();
    let framings: [(&str, Framed); 3] =
        [("--length u16le --frame-header 2", frame), ("", sofh), ("", |id| frame(id)[2..].into())];
    let (folder, mut successes) = (folder(), 0);
    let cases = crate::support::seeded(5000).cases;
    for seed in 0..cases {
        let random = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(8));
        let (options, framed) = framings[random.random_range(0..3)];
        let traffic = generate(random, framed);
        let packets = Vec::from_iter(traffic.packets.iter().map(|it| it.bytes.clone()));
        let has_datagram = packets.iter().any(|it| it[27] == 17);
        let header = if has_datagram { "--packet-header 3" } else { "" };
        let capture = if random.random_bool(0.5) { pcap(&packets) } else { pcapng(&packets) };
        let outcome = folder.pipe(&format!("decode --schema orders.xml {options} {header} -"), capture);
        let mut found = ids(&outcome);
        found.sort();
        assert!(found.is_sorted_by(|a, b| a < b), "seed {seed}: {found:?}");
        match outcome.code {
            Some(0) => {
                // A port on which nothing decodes cannot be told from another service's, and is named as that.
                let is_named = |id: u64| {
                    outcome.stderr.contains("other traffic") && found.iter().all(|&it| it / 100 != id / 100)
                };
                let is_lost = |id: &u64| !found.contains(id) && !is_named(*id);
                let lost = Vec::from_iter(traffic.traced().into_iter().filter(is_lost));
                assert!(lost.is_empty(), "seed {seed}: lost {lost:?}; {}", outcome.stderr);
                successes += 1;
            }
            code => assert!(code == Some(1) && !traffic.is_intact, "seed {seed}: {}", outcome.stderr),
        }
    }
    assert!((cases / 4..cases * 3 / 4).contains(&successes), "{successes}");
}
