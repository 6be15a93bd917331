//! Frames that a `FrameLayout` describes.

use statwire::io::{
    Cause, Error, FrameLayout, Framing, LengthType, Reader, RecordEvent, SliceReader, Writer,
};

use crate::support::reading::framed;

fn layout(length: LengthType, offset: u16, adjustment: i32, header: u16) -> Framing {
    Framing::Custom(
        FrameLayout::new(length)
            .with_length_offset(offset)
            .with_adjustment(adjustment)
            .with_header_len(header),
    )
}

fn describe(event: RecordEvent<'_>) -> String {
    match event {
        RecordEvent::Record(record) => format!("{:?} {}", record.range, record.bytes.escape_ascii()),
        other => format!("{other:?}"),
    }
}

/// The same from a slice, and from a stream that gives one byte at a time.
fn events(framing: Framing, bytes: &[u8]) -> Vec<String> {
    let mut slice = SliceReader::framed(bytes, framing);
    let events = Vec::from_iter(std::iter::from_fn(|| slice.next_record().map(describe)));
    let trickle = bytes.chunks(1).fold(Box::new(&[][..]) as Box<dyn std::io::Read>, |it, byte| {
        Box::new(std::io::Read::chain(it, byte))
    });
    let mut stream = Reader::new(trickle).with_framing(framing);
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| stream.next_record().unwrap().map(describe))), events);
    events
}

#[test]
fn each_layout_is_read_and_written() {
    for (framing, frame, message) in [
        (layout(LengthType::U16Le, 0, 0, 2), &b"\x05\0abc"[..], &b"abc"[..]),
        (layout(LengthType::U16Be, 1, 3, 3), b"\0\0\x03abc", b"abc"),
        (layout(LengthType::U32Le, 2, -2, 6), b"\0\0\x0B\0\0\0abc", b"abc"),
        (layout(LengthType::U32Be, 0, 4, 4), b"\0\0\0\x03abc", b"abc"),
        (layout(LengthType::U16Le, 2, 0, 0), b"ab\x05\0c", b"ab\x05\0c"),
    ] {
        let (len, shown) = (frame.len(), message.escape_ascii());
        assert_eq!(
            events(framing, &frame.repeat(2)),
            [format!("0..{len} {shown}"), format!("{len}..{} {shown}", 2 * len)]
        );
        assert_eq!(framed(framing, &[message]), frame);
    }
}

#[test]
fn heartbeats_are_skipped_and_a_bad_length_stops_reading() {
    let framing = layout(LengthType::U16Le, 0, 0, 2);
    assert_eq!(events(framing, b"\x02\0\x03\0a\x09\0b"), ["2..5 a", "CutOff(5..8)"]);
    let event = SliceReader::framed(b"\x01\0\x03\0a", framing).next_record();
    let Some(RecordEvent::Damaged(damage)) = event else { panic!("{event:?}") };
    assert_eq!((damage.range, damage.cause), (0..5, Cause::FrameLength { len: 1 }));
}

#[test]
fn a_message_that_the_length_cannot_count_is_refused() {
    let report = statwire::StepReport::new("s".repeat(70_000), "w");
    let error = Writer::new(Vec::new(), layout(LengthType::U16Le, 0, 0, 2)).write(&report).unwrap_err();
    assert!(matches!(error, Error::TooLarge { limit: 65_533, .. }), "{error}");
}

#[test]
fn a_constant_header_is_written_around_the_length() {
    let framing = Framing::Custom(FrameLayout::new(LengthType::U16Le).with_header([9, 9, 0xFE, 0xCA]));
    assert_eq!(framed(framing, &[b"abc"]), b"\x07\0\xFE\xCAabc");
    assert_eq!(events(framing, b"\x07\0??abc"), ["0..7 abc"]);
}

/// The layouts are those of `docs/feeds.md`. Where a header has a sequence number and a time, the caller gives those.
#[cfg(feature = "cli")]
#[test]
#[ignore = "needs STATWIRE_CORPUS"]
fn the_documented_layouts_write_the_frames_of_the_exchanges() {
    let short = FrameLayout::new(LengthType::U16Le);
    let mdp_over_tcp = |frame: &[u8]| {
        short
            .with_length_offset(14)
            .with_adjustment(14)
            .with_header::<16>([&frame[..14], &[0; 2]].concat().try_into().unwrap())
    };
    type Layout<'a> = &'a dyn Fn(&[u8]) -> FrameLayout;
    let feeds: [(&str, usize, Layout); 5] = [
        ("cme-ilink3/captures", 0, &|_| short.with_header([0, 0, 0xFE, 0xCA])),
        ("b3-umdf/captures", 16, &|_| short.with_header([0, 0, 0x50, 0xEB])),
        ("cme-mdp3/captures/Mdp3.Sbe.v1.9", 12, &|_| short.with_header_len(2)),
        ("cme-mdp3/captures/Mdp3.Sbe.v1.12", 0, &mdp_over_tcp),
        ("coinbase-orders/captures", 0, &|_| short.with_length_offset(2)),
    ];
    let mut count = 0;
    for (folder, packet_header, layout) in feeds {
        for capture in
            statwire::analysis::files_in(&crate::support::corpus().join("sbe-vendors").join(folder))
        {
            let payloads = payloads(&std::fs::read(&capture).unwrap(), packet_header);
            let mut frames = SliceReader::framed(&payloads, Framing::Custom(layout(&payloads)));
            while let Some(event) = frames.next_record() {
                // One capture ends inside a frame.
                let RecordEvent::Record(record) = event else { break };
                let frame = &payloads[record.range.start as usize..record.range.end as usize];
                assert_eq!(framed(Framing::Custom(layout(frame)), &[record.bytes]), frame, "{capture:?}");
                count += 1;
            }
        }
    }
    assert!(count >= 67, "{count}");
}

/// The payloads of a little-endian pcap file of Ethernet frames, one after another.
#[cfg(feature = "cli")]
fn payloads(capture: &[u8], skipped: usize) -> Vec<u8> {
    let (mut rest, mut payloads) = (&capture[24..], Vec::new());
    while let Some((header, after)) = rest.split_first_chunk::<16>() {
        let packet;
        (packet, rest) = after.split_at(u32::from_le_bytes(header[8..12].try_into().unwrap()) as usize);
        match etherparse::SlicedPacket::from_ethernet(packet).unwrap().transport.unwrap() {
            etherparse::TransportSlice::Udp(udp) => payloads.extend(&udp.payload()[skipped..]),
            etherparse::TransportSlice::Tcp(tcp) => payloads.extend(tcp.payload()),
            other => panic!("{other:?}"),
        }
    }
    payloads
}

#[test]
fn a_sofh_frame_states_the_byte_order_of_its_schema() {
    for (order, header, encoding) in [
        ("littleEndian", [0, 0, 1, 0, 7, 0, 0, 0], [0xEB, 0x50]),
        ("bigEndian", [0, 0, 0, 1, 0, 7, 0, 0], [0x5B, 0xE0]),
    ] {
        let members = ["blockLength", "templateId", "schemaId", "version"]
            .map(|name| format!(r#"<type name="{name}" primitiveType="uint16"/>"#));
        let schema = format!(
            r#"<messageSchema id="7" byteOrder="{order}"><types><composite name="messageHeader">{}</composite></types><message name="M" id="1"/></messageSchema>"#,
            members.concat()
        );
        let decoder = statwire::dynamic::Decoder::new(&statwire::sbe::Schema::parse(schema).unwrap());
        let mut writer = Writer::new(Vec::new(), Framing::Sofh);
        writer.write(&decoder.parse(&header).unwrap()).unwrap();
        assert_eq!(writer.into_inner().unwrap(), [&[0, 0, 0, 14], &encoding[..], &header].concat());
    }
}
