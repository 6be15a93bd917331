//! A stream that stays open: what can be told is told without waiting for more.

use std::io::{self, Read, Write};

use statwire::io::{Content, Error, Frame, Framing, Reader, Writer};

use super::sample::Sample;
use crate::support::reading::{FRAMINGS, Seen, Trickle, drain, framed, messages, update};

struct Silent;

impl Read for Silent {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::TimedOut.into())
    }
}

/// The messages that a reader gives before it has to wait.
fn before_silence(bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut reader = Reader::new(Trickle { rest: bytes, step: 1 }.chain(Silent));
    messages(&Vec::from_iter(std::iter::from_fn(|| reader.next_event().ok().flatten().map(Seen::from))))
}

#[test]
fn the_first_message_needs_no_byte_after_it() {
    for framing in FRAMINGS {
        for padding in 0..16 {
            let bytes = framed(framing, &[[update("w", 1), vec![0; padding]].concat()]);
            assert_eq!(before_silence(&bytes).len(), 1, "{framing}, {padding}");
        }
    }
}

#[test]
fn a_frame_with_parts_of_a_newer_schema_needs_no_byte_after_it() {
    let sofh_like = |len| [7, 7, 7, 7, 0xEB, 0x50].into_iter().chain([7; 20]).take(len).collect();
    let message_like = [&[7; 6][..], &update("w", 2)[..8]].concat();
    for parts in [vec![7; 5], vec![7; 11], vec![7; 30], sofh_like(12), sofh_like(26), message_like] {
        let message = [update("w", 1), parts].concat();
        assert_eq!(before_silence(&framed(Framing::Sofh, &[&message])), [message]);
    }
}

#[test]
fn damage_at_the_start_does_not_hold_up_the_rest() {
    // In the length's checksum, and in the message's block length.
    for (framing, at) in [(Framing::Log, 9), (Framing::Sofh, 6)] {
        let mut sample = Sample::updates(framing, 3);
        sample.bytes[at] ^= 0x30;
        assert_eq!(before_silence(&sample.bytes), sample.messages[1..], "{framing}");
    }
}

#[test]
fn a_bad_checksum_is_reported_once_the_next_header_is_there() {
    let mut log = Sample::updates(Framing::Log, 2);
    log.bytes[20] ^= 1;
    for (more, is_reported) in [(11, false), (12, true)] {
        let mut reader = Reader::new(log.bytes[..log.ranges[0].end + more].chain(Silent));
        assert_eq!(reader.next_event().is_ok(), is_reported);
    }
}

#[test]
fn recognition_looks_as_far_as_one_record_and_no_further() {
    let mut log = Sample::updates(Framing::Log, 2);
    let limit = log.messages[0].len();
    log.bytes[..log.ranges[0].end].fill(0xAA);
    let mut reader = Reader::new(Trickle { rest: &log.bytes, step: 1 }).with_max_message_len(limit);
    reader.next_event().unwrap();
    assert_eq!(reader.framing(), Some(Framing::Log));

    let mut reader = Reader::new([0xAA; 1000].chain(Silent)).with_max_message_len(limit);
    assert!(matches!(reader.next_event(), Err(Error::Unrecognized { found: Content::Unknown, .. })));
}

/// Every other call is interrupted, as by a signal.
struct Interrupted<T>(T, bool);

impl<T> Interrupted<T> {
    fn inner(&mut self) -> io::Result<&mut T> {
        self.1 = !self.1;
        if self.1 { Err(io::ErrorKind::Interrupted.into()) } else { Ok(&mut self.0) }
    }
}

impl<T: Read> Read for Interrupted<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner()?.read(buffer)
    }
}

impl<T: Write> Write for Interrupted<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[test]
fn an_interrupted_call_is_made_again() {
    let message = update("w", 1);
    let mut writer = Writer::new(Interrupted(Vec::new(), false), Framing::Log);
    writer.write(&Frame::parse(&message).unwrap()).unwrap();
    writer.flush().unwrap();
    let mut reader = Reader::new(Interrupted(&writer.get_ref().0[..], false));
    assert_eq!(messages(&drain(&mut reader).unwrap()), [message]);
}
