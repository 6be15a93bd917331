//! `decode --schema` on feeds and packet captures, and `check`.

use std::fs;

use serde_json::Value;

use crate::support::cli::{Folder, Outcome};

const OPTIONS: &str = "--packet-header 3 --length u16le --frame-header 2";
const UDP: u8 = 17;
const TCP: u8 = 6;

pub fn frame(id: u8) -> Vec<u8> {
    [b"\x1B\0\x0B\0\x01\0\x07\0\0\0", &[id][..], b"\0\0\0BESZ6\0\0\x02\0\0\0\0\0"].concat()
}

pub fn frames(ids: std::ops::Range<u8>) -> Vec<u8> {
    ids.flat_map(frame).collect()
}

/// An Ethernet frame with a VLAN tag, and with padding after its IP packet.
pub fn ethernet(protocol: u8, transport: &[u8]) -> Vec<u8> {
    let len = (20 + transport.len() as u16).to_be_bytes();
    let ip = [0x45, 0, len[0], len[1], 0, 0, 0, 0, 64, protocol, 0, 0, 10, 0, 0, 1, 10, 0, 0, 2];
    [&[2; 12][..], &[0x81, 0, 0, 7, 8, 0], &ip, transport, &[0xEE; 5]].concat()
}

pub fn datagram(frames: &[u8]) -> Vec<u8> {
    ethernet(
        UDP,
        &[&[0, 1, 0, 2][..], &(11 + frames.len() as u16).to_be_bytes(), &[0, 0], b"hdr", frames].concat(),
    )
}

pub fn segment(port: u8, sequence: u32, flags: u8, bytes: &[u8]) -> Vec<u8> {
    ethernet(
        TCP,
        &[&[0, port, 0, 2][..], &sequence.to_be_bytes(), &[0, 0, 0, 0, 0x50, flags, 0, 0, 0, 0, 0, 0], bytes]
            .concat(),
    )
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn pcap(packets: &[Vec<u8>]) -> Vec<u8> {
    let record = |it: &Vec<u8>| [words(&[0, 0, it.len() as u32, it.len() as u32]), it.clone()].concat();
    words(&[0xA1B2_C3D4, 0x4_0002, 0, 0, 65_535, 1])
        .into_iter()
        .chain(packets.iter().flat_map(record))
        .collect()
}

pub fn pcapng(packets: &[Vec<u8>]) -> Vec<u8> {
    let block = |kind, mut body: Vec<u8>| {
        body.resize(body.len().next_multiple_of(4), 0);
        let len = 12 + body.len() as u32;
        [words(&[kind, len]), body, words(&[len])].concat()
    };
    let packet =
        |it: &Vec<u8>| block(6, [words(&[0, 0, 0, it.len() as u32, it.len() as u32]), it.clone()].concat());
    let head = [block(0x0A0D_0D0A, words(&[0x1A2B_3C4D, 1, !0, !0])), block(1, words(&[1, 0]))];
    head.into_iter().chain(packets.iter().map(packet)).flatten().collect()
}

pub fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("orders.xml", include_str!("../../examples/orders/orders.xml"));
    folder
}

fn decode(capture: &[u8]) -> Outcome {
    folder().pipe(&format!("decode --schema orders.xml {OPTIONS} -"), capture)
}

fn decode_streams(packets: &[Vec<u8>]) -> Outcome {
    folder().pipe("decode --schema orders.xml --length u16le --frame-header 2 -", pcap(packets))
}

pub fn ids(outcome: &Outcome) -> Vec<u64> {
    let id = |line| serde_json::from_str::<Value>(line).unwrap()["fields"]["id"].as_u64().unwrap();
    outcome.text().lines().map(id).collect()
}

#[test]
fn datagrams_are_read_from_both_formats_past_the_size_of_any_buffer() {
    let arp = [&[2; 12][..], &[8, 6, 0, 1, 8, 0, 6, 4, 0, 1], &[0; 20]].concat();
    let mut packets = vec![datagram(&frames(0..2)), datagram(b"")];
    packets.extend(std::iter::repeat_n([arp, vec![0; 1400]].concat(), 7000));
    packets.push(datagram(&frame(2)));
    for capture in [pcap(&packets), pcapng(&packets)] {
        assert_eq!(ids(&decode(&capture).ends(0, "other traffic 7000 times")), [0, 1, 2]);
    }
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, &pcap(&packets[..1])).unwrap();
    assert_eq!(ids(&decode(&packed.finish().unwrap()).quiet()), [0, 1]);
}

#[test]
fn streams_are_put_in_order_and_kept_apart() {
    let (bytes, start) = (frames(0..4), u32::MAX - 30);
    let part =
        |range: std::ops::Range<usize>| segment(1, start.wrapping_add(range.start as u32), 0, &bytes[range]);
    let packets = [
        segment(1, start - 1, 2, b""),
        part(40..70),
        part(0..1),
        segment(9, 500, 0, &frame(9)),
        part(1..45),
        part(0..30),
        part(70..108),
        // The same ports, for a new connection.
        segment(1, 7, 2, b""),
        segment(1, 8, 0, &frame(5)),
    ];
    assert_eq!(ids(&decode_streams(&packets).quiet()), [9, 0, 1, 2, 3, 5]);
}

#[test]
fn a_gap_and_a_cut_frame_are_named_and_reading_goes_on() {
    let bytes = frames(0..6);
    let part = |range: std::ops::Range<usize>| segment(1, range.start as u32, 0, &bytes[range]);
    let outcome = decode_streams(&[part(0..40), part(60..81), part(81..140)])
        .ends(1, "packet 2 (TCP 10.0.0.1:1 to 10.0.0.2:2): bytes 27..40 are damaged: a frame is cut off")
        .ends(1, "bytes 40..60 are damaged: they are missing from the capture, which leaves a gap")
        .ends(1, "bytes 60..81 are damaged: they start in the middle of a frame")
        .ends(1, "bytes 135..140 are damaged: a frame is cut off");
    assert_eq!(ids(&outcome), [0, 3, 4]);

    let outcome = decode_streams(&[part(27..54), part(0..27)]).ends(1, "come before the first bytes");
    assert_eq!(ids(&outcome), [1]);

    let short = datagram(&frames(1..3));
    let capture = pcap(&[datagram(&frame(0)), short[..short.len() - 32].into(), datagram(&frame(3))]);
    let outcome = decode(&capture).ends(1, "packet 2 (UDP 10.0.0.1:1 to 10.0.0.2:2): bytes 30..57");
    assert_eq!(ids(&outcome), [0, 1, 3]);
    assert_eq!(
        ids(&decode(&capture[..capture.len() - 9]).ends(1, "the capture ends inside packet 3")),
        [0, 1]
    );
}

#[test]
fn a_missing_framing_is_suggested() {
    for input in [frames(0..2), pcap(&[datagram(&frame(0))]), pcap(&[segment(1, 0, 0, &frame(0))])] {
        let outcome = folder().pipe("decode --schema orders.xml -", input).ends(1, "--length");
        assert!(
            !outcome.stderr.contains("schema id") && outcome.stderr.lines().count() == 1,
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn folders_and_several_schemas() {
    let folder = folder();
    let session = include_str!("../../examples/orders/orders.xml").replace(r#"id="7""#, r#"id="8""#);
    let mut other = frame(1);
    other[6] = 8;
    fs::create_dir_all(folder.path("day/late")).unwrap();
    folder.write("day/session.xml", session);
    folder.write("day/a.pcap", pcap(&[datagram(&[frame(0), other].concat())]));
    folder.write("day/late/b.bin", frame(2));
    let both = folder.run(&format!("decode --schema orders.xml --schema day/session.xml {OPTIONS} day"));
    assert_eq!(ids(&both.ends(0, "warning: day/session.xml: no message")), [0, 1, 2]);
    let one = folder.run(&format!("decode --schema orders.xml {OPTIONS} day"));
    assert_eq!(ids(&one.ends(0, "skipped 1 message that the schema lacks")), [0, 2]);
    folder.run("decode --schema orders.xml day").ends(1, "no file in the folder has a message");
}

#[test]
fn what_is_not_read_is_summed_up_by_reason() {
    let mpls = [&[2; 12][..], &[0x88, 0x47], &[0; 40]].concat();
    let (tunnel, mut vxlan) = (ethernet(47, &[0; 60]), datagram(&[0; 60]));
    vxlan[40..42].copy_from_slice(&4789_u16.to_be_bytes());
    let outcome = decode(&pcap(&[datagram(&frame(0)), tunnel.clone(), mpls, tunnel, vxlan]))
        .ends(1, "packet 2: it has a GRE or ERSPAN tunnel, which is not opened (2 times in all)")
        .ends(1, "packet 3: it has MPLS")
        .ends(1, "packet 5: it has a tunnel such as VXLAN");
    assert_eq!((ids(&outcome), outcome.stderr.lines().count()), (vec![0], 3));
}

#[test]
fn a_loss_at_the_end_of_a_stream_is_named() {
    let whole = segment(1, 0, 0, &frames(0..2));
    let mut answer = segment(2, 0, 0x10, b"");
    answer[30..38].rotate_left(4);
    answer[41] = 1;
    answer[49] = 81;
    for packets in [
        vec![whole[..whole.len() - 32].to_vec()],
        vec![whole.clone(), segment(1, 81, 1, b"")],
        vec![whole.clone(), segment(1, 81, 0x10, b"")],
        vec![whole.clone(), answer],
        vec![whole.clone(), segment(1, 30_000_000, 1, b"")],
        vec![segment(1, 0, 0x10, b""), segment(1, 27, 0, &frame(1))],
    ] {
        decode_streams(&packets).ends(1, "missing from the capture");
    }
    // Keep-alives, a FIN, the acknowledgement after it, and a reset.
    decode_streams(&[
        segment(1, u32::MAX, 0, b""),
        whole,
        segment(1, 53, 0, b""),
        segment(1, 54, 1, b""),
        segment(1, 55, 0, b""),
        segment(1, 999, 4, b"Reset cause"),
    ])
    .quiet();
}

fn to_port(port: u16, mut packet: Vec<u8>) -> Vec<u8> {
    packet[40..42].copy_from_slice(&port.to_be_bytes());
    packet
}

#[test]
fn a_port_is_other_traffic_only_if_it_shows_something_else() {
    let beside = |packet: &[u8]| decode(&pcap(&[datagram(&frame(0)), to_port(9, packet.into())]));
    let mut unknown = frame(1);
    unknown[4] = 99;
    beside(&datagram(&frame(1))[..54]).ends(1, "missing from the capture");
    beside(&datagram(&unknown)).ends(1, "that the schema lacks");
    beside(&datagram(&[b'x'; 200])[..120]).ends(0, "other traffic");
}

#[test]
fn a_block_that_is_shorter_than_its_framing_is_damage() {
    let capture = [pcapng(&[datagram(&frame(0))]), words(&[0x8000_0001, 5, 0, 0, 0, 0])].concat();
    assert_eq!(ids(&decode(&capture).ends(1, "packet 2")), [0]);
}

#[test]
fn a_chosen_port_is_no_tunnel() {
    let capture = pcap(&[to_port(4789, datagram(&frame(0)))]);
    assert_eq!(
        ids(&folder().pipe(&format!("decode --schema orders.xml {OPTIONS} --port 4789 -"), capture).quiet()),
        [0]
    );
}

#[test]
fn a_capture_in_a_folder_is_not_passed_over() {
    let folder = folder();
    fs::create_dir(folder.path("day")).unwrap();
    folder.write("day/1.pcap", pcap(&[datagram(&frame(0))]));
    folder.write("day/2.pcap", pcap(&[datagram(&[&[9; 4][..], &frame(1)].concat())]));
    folder.run(&format!("decode --schema orders.xml {OPTIONS} day")).ends(1, "2.pcap: no message");
}

#[cfg(unix)]
#[test]
fn a_cut_archive_gives_all_that_can_be_unpacked() {
    let folder = folder();
    folder.write("feed", pcap(&Vec::from_iter((0..200).map(|id| datagram(&frame(id))))));
    assert!(folder.shell("gzip feed").status().unwrap().success());
    let packed = folder.read("feed.gz");
    let outcome = decode(&packed[..packed.len() - 4]).ends(1, "error");
    assert_eq!(ids(&outcome), Vec::from_iter(0..200));
}

#[test]
fn a_second_message_in_a_frame_is_named_but_not_padding_or_newer_parts() {
    let with_rest = |version: u8, rest: &[u8]| {
        let mut frame = [&frame(0), rest].concat();
        frame[0] = frame.len() as u8;
        frame[8] = version;
        folder().pipe("decode --schema orders.xml --length u16le --frame-header 2 -", frame)
    };
    for version in [0, 9] {
        with_rest(version, &frame(1))
            .ends(1, "bytes 27..54 are damaged: they follow the message in its frame");
        with_rest(version, &[0; 40]).quiet();
    }
    with_rest(0, b"something else").ends(1, "they follow the message");
    with_rest(9, b"something else").quiet();
}

#[test]
fn ports_and_messages_are_chosen_and_each_message_has_its_packet() {
    let mut other = datagram(b"the packets of another service");
    other[41] = 3;
    let mut capture = pcap(&[datagram(&frame(0)), other, datagram(&frame(1))]);
    // The link type says that frames end with a check sequence, and the first packet has a time.
    capture[23] = 0x24;
    capture[24..32].copy_from_slice(&words(&[1_700_000_000, 5]));
    let with =
        |options: &str| folder().pipe(&format!("decode --schema orders.xml {OPTIONS} {options} -"), &capture);
    with("")
        .ends(0, "passed over other traffic 1 time; the first: packet 2 (UDP 10.0.0.1:1 to 10.0.0.2:3)\n");
    let chosen = with("--port 2 --message Order").quiet();
    let packet =
        r#""packet":{"time_ns":1700000000000005000,"source":"10.0.0.1:1","destination":"10.0.0.2:2"}}"#;
    assert!(
        ids(&chosen) == [0, 1] && chosen.text().lines().next().unwrap().ends_with(packet),
        "{}",
        chosen.text()
    );
    with("--port 2 --port 3").ends(1, "packet 2");
    with("--port 2 --port 9").ends(1, "--port 9 has no effect");
    with("--message Ordre").ends(1, "no message `Ordre`, only Order");
    for option in ["--port 2", "--packet-header 3"] {
        let outcome = folder().pipe(&format!("decode --schema orders.xml {option} -"), &frame(0)[2..]);
        assert!(outcome.ends(1, "has no effect").stdout.is_empty());
    }

    let folder = folder();
    let schema = String::from_utf8(folder.read("orders.xml")).unwrap();
    folder.write(
        "two.xml",
        schema.replace("</messageSchema>", r#"<message name="Ping" id="9"/></messageSchema>"#),
    );
    let pings = folder
        .pipe("decode --schema two.xml --message Ping -", [&frame(0)[2..], b"\0\0\x09\0\x07\0\0\0"].concat());
    assert_eq!(pings.quiet().text(), "{\"message\":\"Ping\",\"version\":0,\"fields\":{}}\n");
}

#[test]
fn a_heartbeat_may_be_shorter_than_the_packet_header_but_no_message_may() {
    let with = |header: usize| {
        let options =
            format!("decode --schema orders.xml --packet-header {header} --length u16le --frame-header 2 -");
        folder().pipe(&options, pcap(&[datagram(b""), datagram(&[b"12".to_vec(), frame(0)].concat())]))
    };
    assert_eq!(ids(&with(5).quiet()), [0]);
    with(50).ends(1, "");
}

#[test]
fn a_capture_that_starts_anywhere_in_a_stream_gives_every_later_message() {
    let sofh = |id| [&[0, 0, 0, 31, 0xEB, 0x50], &frame(id)[2..]].concat();
    let bare = |id| frame(id)[2..].to_vec();
    type Framed<'a> = &'a dyn Fn(u8) -> Vec<u8>;
    let framings: [(&str, Framed<'_>); 3] =
        [("--length u16le --frame-header 2", &frame), ("", &sofh), ("", &bare)];
    for (options, framed) in framings {
        let stream = Vec::from_iter((0..40).flat_map(framed));
        for start in 1..framed(0).len() {
            let segments =
                stream[start..].chunks(100).zip(0..).map(|(bytes, index)| segment(1, 100 * index, 0, bytes));
            let outcome = folder()
                .pipe(&format!("decode --schema orders.xml {options} -"), pcap(&Vec::from_iter(segments)));
            let found = ids(&outcome);
            assert!(
                found.ends_with(&Vec::from_iter(1..40)) && (found.len() == 40 || outcome.code == Some(1)),
                "{start}: {found:?}"
            );
        }
    }
}

#[test]
fn check_gives_its_verdict_as_the_status() {
    let (folder, old) = (folder(), include_str!("../../examples/orders/orders.xml"));
    folder.write("renamed.xml", old.replace("memo", "note"));
    folder.write("wider.xml", old.replace(r#"type="uint16"/>"#, r#"type="uint32"/>"#));
    assert_eq!(
        folder.run("check orders.xml renamed.xml").quiet().text(),
        "renamed.xml:31: safe: `Order.note` was called `memo`\n\
         Old readers can read new messages.\nNew readers can read old messages.\n"
    );
    let outcome = folder.run("check orders.xml wider.xml").ends(1, "");
    assert!(
        outcome
            .text()
            .starts_with("wider.xml:29: breaks both: `Order.fills.size` is uint32, and was uint16\n")
    );
}

#[test]
#[ignore = "needs STATWIRE_CORPUS"]
fn the_exchanges_captures_give_their_messages() {
    for (case, options) in [
        ("b3-umdf", "--packet-header 16 --length u16le --frame-header 4"),
        ("cme-ilink3", "--length u16le --frame-header 4"),
        ("cme-mdp3", "--packet-header 12 --length u16le --frame-header 2"),
        ("coinbase-orders", "--length u16le@2"),
    ] {
        let root = crate::support::corpus().join("sbe-vendors").join(case);
        let (mut found, expected) = (Vec::new(), fs::read_to_string(root.join("expected.jsonl")).unwrap());
        for capture in statwire::analysis::files_in(&root.join("captures")) {
            let is_tcp = capture.parent().unwrap().ends_with("Mdp3.Sbe.v1.12");
            let options =
                if is_tcp { "--length u16le@14 --length-adjust 14 --frame-header 16" } else { options };
            let mut command = Folder::new().command(&format!("decode {options} --schema"));
            let output = command.current_dir(&root).arg("schema.xml").arg(&capture).output().unwrap();
            for line in String::from_utf8(output.stdout).unwrap().lines() {
                let mut message: Value = serde_json::from_str(line).unwrap();
                message.as_object_mut().unwrap().retain(|key, _| key != "header" && key != "packet");
                found.push(message.to_string());
            }
        }
        let mut expected =
            Vec::from_iter(expected.lines().map(|it| serde_json::from_str::<Value>(it).unwrap().to_string()));
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{case}");
    }
}
