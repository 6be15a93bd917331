//! Custom frames, from a slice, a stream and a packet capture. The first bytes choose the layout.
#![no_main]

use std::io::Read;
use std::sync::LazyLock;

use statwire::dynamic::{Capture, Decoder, Event};
use statwire::io::{Error, FrameLayout, Framing, LengthType, Reader, RecordEvent, SliceReader};
use statwire::sbe::Schema;

static DECODER: LazyLock<Decoder> =
    LazyLock::new(|| Decoder::new(&Schema::parse(include_str!("../../examples/orders/orders.xml")).unwrap()));

const PCAP_HEADER: &[u8] = b"\xD4\xC3\xB2\xA1\x02\0\x04\0\0\0\0\0\0\0\0\0\xFF\xFF\0\0\x65\0\0\0";

/// `bytes` as a TCP stream after its SYN, in segments of `size` that arrive last to first.
fn capture_of(bytes: &[u8], size: usize) -> Vec<u8> {
    let record = |sequence: u32, flags: u8, bytes: &[u8]| {
        let len = 40 + bytes.len() as u32;
        let ip = [
            0x4500_0000 | len,
            0,
            0x4006_0000,
            1,
            2,
            0x1_0002,
            sequence,
            0,
            0x5000_0000 | u32::from(flags) << 16,
            0,
        ];
        [
            [0, 0, len, len].map(u32::to_le_bytes).as_flattened(),
            ip.map(u32::to_be_bytes).as_flattened(),
            bytes,
        ]
        .concat()
    };
    let segments =
        bytes.chunks(size).enumerate().rev().flat_map(|(index, it)| record((index * size) as u32, 0, it));
    [PCAP_HEADER.into(), record(u32::MAX, 2, b""), Vec::from_iter(segments)].concat()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let &[kind, offset, adjustment, header, size, ref bytes @ ..] = input else { return };
    let types = [LengthType::U16Le, LengthType::U16Be, LengthType::U32Le, LengthType::U32Be];
    let layout = FrameLayout::new(types[usize::from(kind % 4)])
        .with_length_offset((offset % 20).into())
        .with_adjustment((adjustment as i8).into())
        .with_header_len((header % 20).into());

    let (first, second) = bytes.split_at(usize::from(size).min(bytes.len()));
    let mut stream = Reader::new(first.chain(second))
        .with_framing(Framing::Custom(layout))
        .with_max_message_len(usize::MAX);
    let (mut slice, mut starts, mut end) =
        (SliceReader::framed(bytes, Framing::Custom(layout)), Vec::new(), 0);
    while let Some(event) = slice.next_record() {
        assert_eq!(format!("{event:?}"), format!("{:?}", stream.next_record().unwrap().unwrap()));
        if let RecordEvent::Record(record) = event {
            assert!(end <= record.range.start && bytes[..record.range.end as usize].ends_with(record.bytes));
            starts.extend(DECODER.parse(record.bytes).is_ok().then_some(record.range.start));
            end = record.range.end;
        }
    }
    assert!(stream.next_record().unwrap().is_none());

    let read = |capture: Capture<'_>, file: &[u8]| {
        let mut starts = Vec::new();
        let note = |_, event: Event<'_>| {
            if let Event::Message { offset, .. } = event {
                starts.push(offset);
            }
            Ok::<_, Error>(())
        };
        capture.read(file, note).unwrap();
        starts
    };
    let framed = Capture::new(&DECODER).with_layout(layout).with_packet_header_len(usize::from(kind / 64));
    let capture = if kind & 4 == 0 { framed } else { Capture::new(&DECODER) };
    match kind & 24 {
        0 => _ = read(capture, bytes),
        8 => _ = read(capture, &[PCAP_HEADER, bytes].concat()),
        16 => _ = read(capture, &capture_of(bytes, usize::from(size) + 1)),
        // After a bad length, only the capture has segments to go on from.
        _ => assert!(
            read(framed.with_max_message_len(usize::MAX), &capture_of(bytes, usize::from(size) + 1))
                .starts_with(&starts)
        ),
    }
});
