//! What holds for every reader on every input, for tests and fuzzing alike.

use std::io::{self, Read};
use std::ops::Range;

use arbitrary::Unstructured;
use bytes::{Bytes, BytesMut};
use statwire::StatsReport;
use statwire::io::{Cause, Content, Error, Event, Frame, Framing, Reader, SliceReader, SofhCodec, Writer};
use statwire::report::Metadata;

pub const FRAMINGS: [Framing; 3] = [Framing::Log, Framing::Sofh, Framing::Raw];

/// An [`Event`] that owns its bytes.
#[derive(Clone, Debug, PartialEq)]
pub enum Seen {
    Message(u64, Vec<u8>),
    Foreign(Range<u64>),
    Damaged(Range<u64>, Cause),
    CutOff(Range<u64>),
}

impl From<Event<'_>> for Seen {
    fn from(event: Event<'_>) -> Self {
        match event {
            Event::Message(frame) => Self::Message(frame.offset, frame.bytes.into()),
            Event::Foreign(record) => Self::Foreign(record.range),
            Event::Damaged(damage) => Self::Damaged(damage.range, damage.cause),
            Event::CutOff(range) => Self::CutOff(range),
            other => panic!("{other}"),
        }
    }
}

pub fn messages(seen: &[Seen]) -> Vec<Vec<u8>> {
    seen.iter()
        .filter_map(|seen| if let Seen::Message(_, bytes) = seen { Some(bytes.clone()) } else { None })
        .collect()
}

/// A source that gives at most `step` bytes for each read.
pub struct Trickle<'a> {
    pub rest: &'a [u8],
    pub step: usize,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.rest).take(self.step as u64).read(buffer)
    }
}

pub fn update(worker: &str, iteration: i32) -> Vec<u8> {
    StatsReport { iteration, score: Some(0.5), ..StatsReport::new("run-1", worker) }.to_vec().unwrap()
}

/// An update whose blobs hold anything.
pub fn carrying(blobs: &[&[u8]]) -> Vec<u8> {
    let metadata = Metadata { class: "Blob".into(), items: blobs.iter().map(|blob| blob.to_vec()).collect() };
    StatsReport { metadata: Some(metadata), ..StatsReport::new("run-1", "carrier") }.to_vec().unwrap()
}

/// A message of a schema that nobody knows.
pub fn foreign() -> Vec<u8> {
    let mut message = update("foreign", 0);
    message[4] = 99;
    message
}

/// Frames any bytes, be they messages or not.
pub fn framed(framing: Framing, records: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let (valid, mut output) = (update("", 0), Vec::new());
    let mut frame = Frame::parse(&valid).unwrap();
    let mut writer = Writer::new(&mut output, framing).with_max_message_len(usize::MAX);
    for record in records {
        frame.bytes = record.as_ref();
        writer.write(&frame).unwrap();
    }
    drop(writer);
    output
}

/// The events that the reader has for now.
pub fn drain(reader: &mut Reader<impl Read>) -> Result<Vec<Seen>, Error> {
    std::iter::from_fn(|| reader.next_event().map(|event| event.map(Seen::from)).transpose()).collect()
}

/// Reads `bytes` from a slice, at once from a stream, and `step` bytes at a time. All three
/// agree, and their events account for every byte.
#[track_caller]
pub fn read_in_steps(bytes: &[u8], framing: Option<Framing>, step: usize) -> Result<Vec<Seen>, Content> {
    let content =
        |error| if let Error::Unrecognized { found, .. } = error { found } else { panic!("{error}") };
    let slice = framing.map_or_else(|| SliceReader::new(bytes), |it| Ok(SliceReader::framed(bytes, it)));
    let found = slice.as_ref().ok().and_then(SliceReader::framing);
    let seen = slice.map(|events| events.map(Seen::from).collect::<Vec<_>>()).map_err(content);
    for step in [usize::MAX, step] {
        let mut reader = Reader::new(Trickle { rest: bytes, step }).with_max_message_len(usize::MAX);
        if let Some(framing) = framing {
            reader = reader.with_framing(framing);
        }
        assert_eq!(drain(&mut reader).map_err(content), seen, "{step} bytes at a time");
    }
    if let (Some(framing), Ok(seen)) = (found, &seen) {
        assert_covers(bytes, framing, seen);
    }
    seen
}

/// Recognises the framing by content, and compares with reading a byte at a time.
#[track_caller]
pub fn read(bytes: &[u8]) -> Vec<Seen> {
    read_in_steps(bytes, None, 1).unwrap()
}

#[track_caller]
fn assert_covers(bytes: &[u8], framing: Framing, seen: &[Seen]) {
    let is_gap = |gap: &[u8]| match framing {
        Framing::Raw => gap.iter().all(|&byte| byte == 0),
        Framing::Sofh => are_greetings(Bytes::copy_from_slice(gap)),
        _ => gap.is_empty(),
    };
    let mut position = 0;
    for event in seen {
        let range = match event {
            Seen::Message(offset, message) => {
                let start = *offset as usize;
                let record = framed(framing, &[message]);
                // SOFH has a second encoding type, which is read and never written.
                let same_from = if framing == Framing::Sofh { 6 } else { 0 };
                assert!(bytes[start + same_from..].starts_with(&record[same_from..]));
                start..start + record.len()
            }
            Seen::CutOff(range) if range.end != bytes.len() as u64 => panic!("{range:?} is no tail"),
            Seen::Foreign(range) | Seen::Damaged(range, _) | Seen::CutOff(range) => {
                range.start as usize..range.end as usize
            }
        };
        assert!(!range.is_empty() && is_gap(&bytes[position..range.start]), "{seen:?}");
        position = range.end;
    }
    assert!(is_gap(&bytes[position..]), "{seen:?}");
}

/// Whether `frames` are nothing but senders' greetings, which readers pass over.
fn are_greetings(mut frames: Bytes) -> bool {
    while let Ok(Some(message)) = SofhCodec::new().split(&mut frames) {
        if message.get(2..6) != Some(&[100, 0, 0x57, 0x53]) {
            return false;
        }
    }
    frames.is_empty()
}

/// Turns any bytes into whole, cut, changed and nested records, which chance alone would not
/// find behind their checksums.
pub fn assemble(framing: Framing, script: &[u8]) -> Vec<u8> {
    let (mut script, mut output) = (Unstructured::new(script), Vec::new());
    while !script.is_empty() && output.len() < 1 << 11 {
        let (action, number): (u8, u8) = script.arbitrary().unwrap();
        let number = usize::from(number);
        let mut take = || script.bytes(number.min(script.len()).min(40)).unwrap();
        let last = output.len().saturating_sub(number + 1);
        match action % 10 {
            0 | 1 => output.extend(framed(framing, &[update(&"w".repeat(number), 1)])),
            2 => output.extend(framed(framing, &[[&update("w", 2), take()].concat()])),
            3 => output.extend(framed(framing, &[take()])),
            4 => output.extend(framed(framing, &[carrying(&[&output[last..]])])),
            5 => output.extend(take()),
            6 => output.truncate(last),
            7 => output[last..].iter_mut().take(1).for_each(|byte| *byte ^= action / 10 + 1),
            8 => output[last..].iter_mut().take(usize::from(action)).for_each(|byte| *byte = 0),
            _ => output.extend(framed(framing, &[foreign()])),
        }
    }
    output
}

/// The readers agree on `bytes`, and a limit holds without making one fail.
pub fn check_readers(bytes: &[u8], framing: Framing, step: usize) {
    let _ = read_in_steps(bytes, None, step);
    read_in_steps(bytes, Some(framing), step).unwrap();

    let source = Trickle { rest: bytes, step };
    let seen = drain(&mut Reader::new(source).with_framing(framing).with_max_message_len(150)).unwrap();
    assert!(messages(&seen).iter().all(|message| message.len() <= 150));
    assert_covers(bytes, framing, &seen);
}

/// The frame decoder gives the same frames and the same error however `bytes` arrive.
pub fn check_decoder(bytes: &[u8], step: usize) {
    fn split_all(
        buffer: &mut (impl bytes::Buf + AsRef<[u8]>),
        frames: &mut Vec<Bytes>,
    ) -> Result<(), String> {
        let codec = SofhCodec::new().with_max_message_len(300);
        while let Some(frame) = codec.split(buffer).map_err(|error| error.to_string())? {
            frames.push(frame);
        }
        Ok(())
    }

    let (mut whole, mut frames) = (Bytes::copy_from_slice(bytes), Vec::new());
    let result = split_all(&mut whole, &mut frames);
    assert!(frames.iter().all(|frame| frame.len() <= 300));
    assert_eq!(frames.iter().map(|frame| 6 + frame.len()).sum::<usize>() + whole.len(), bytes.len());

    let (mut buffer, mut again) = (BytesMut::new(), Vec::new());
    let in_steps = bytes.chunks(step).try_for_each(|chunk| {
        buffer.extend_from_slice(chunk);
        split_all(&mut buffer, &mut again)
    });
    assert_eq!((in_steps, again), (result, frames));
}
