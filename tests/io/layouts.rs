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
