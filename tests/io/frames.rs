//! SOFH frames in buffers and over sockets.

use std::cell::Cell;
use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};

use bytes::{Bytes, BytesMut};
use statwire::io::{Error, Frame, Framing, Reader, SofhCodec};

use super::sample::Sample;
use crate::support::reading::{Seen, check_decoder, drain, foreign, framed, read, update};

#[test]
fn the_header_is_that_of_the_standard() {
    let mut buffer = BytesMut::new();
    SofhCodec::new().append(&statwire::StatsReport::default(), &mut buffer).unwrap();
    assert_eq!((&buffer[..6], buffer.len()), (&[0, 0, 0, 90, 0xEB, 0x50][..], 90));
}

#[test]
fn the_decoder_splits_without_copying() {
    let sample = Sample::small(Framing::Sofh);
    let whole = Bytes::from(sample.bytes.clone());
    let mut rest = whole.clone();
    for range in &sample.ranges {
        let message = SofhCodec::new().split(&mut rest).unwrap().unwrap();
        assert_eq!(message.as_ptr_range(), whole[range.start + 6..range.end].as_ptr_range());
    }
    (1..sample.bytes.len()).for_each(|step| check_decoder(&sample.bytes, step));
}

#[test]
fn a_bad_header_is_an_error() {
    for header in [*b"GET / ", [0, 0, 0, 5, 0xEB, 0x50]] {
        let error = SofhCodec::new().split(&mut BytesMut::from(&header[..])).unwrap_err();
        assert!(matches!(error, Error::BadFrameHeader { found, .. } if found == header));
    }
}

#[test]
fn a_foreign_message_may_carry_one_of_our_frames() {
    let inner = framed(Framing::Sofh, &[update("inner", 1)]);
    let outer = framed(Framing::Sofh, &[[&foreign()[..20], &inner, b"more"].concat()]);
    let end = outer.len() as u64;
    assert_eq!(read(&outer), [Seen::Foreign(0..end)]);
    assert_eq!(
        read(&[outer, inner].concat()),
        [Seen::Foreign(0..end), Seen::Message(end, update("inner", 1))]
    );
}

#[test]
fn records_can_be_read_as_plain_bytes() {
    let records = [b"no message".to_vec(), update("w", 1)[..50].to_vec(), foreign()];
    for framing in [Framing::Log, Framing::Sofh] {
        let bytes = framed(framing, &records);
        let mut reader = Reader::new(&bytes[..]);
        for expected in &records {
            let event = reader.next_record().unwrap();
            assert!(
                matches!(&event, Some(statwire::io::RecordEvent::Record(it)) if it.bytes == expected),
                "{event:?}"
            );
        }
        assert!(reader.next_record().unwrap().is_none());
    }
}

/// A socket that would block once it has given all that was sent, so that no split is left to timing.
struct Counted<'a> {
    socket: TcpStream,
    in_flight: &'a Cell<usize>,
}

impl io::Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.in_flight.get() == 0 {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.socket.read(buffer).inspect(|len| self.in_flight.set(self.in_flight.get() - len))
    }
}

#[test]
fn frames_split_at_every_byte_cross_a_socket() {
    let (sample, listener) = (Sample::small(Framing::Sofh), TcpListener::bind("127.0.0.1:0").unwrap());
    for split in 0..=sample.bytes.len() {
        let mut sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        sender.set_nodelay(true).unwrap();
        let (in_flight, mut seen) = (Cell::new(0), Vec::new());
        let mut reader = Reader::new(Counted { socket: listener.accept().unwrap().0, in_flight: &in_flight });
        for part in [&sample.bytes[..split], &sample.bytes[split..]] {
            sender.write_all(part).unwrap();
            in_flight.set(part.len());
            loop {
                match reader.next_event() {
                    Ok(Some(event)) => seen.push(Seen::from(event)),
                    Err(Error::Io(error)) if error.kind() == io::ErrorKind::WouldBlock => break,
                    other => panic!("{other:?}"),
                }
            }
        }
        assert_eq!(seen, sample.events_up_to(usize::MAX), "split at {split}");
    }
}

#[test]
fn a_writer_and_a_reader_meet_over_a_pipe() {
    let (sample, (source, target)) = (Sample::updates(Framing::Sofh, 5000), io::pipe().unwrap());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut writer = statwire::io::Writer::new(target, Framing::Sofh);
            sample.messages.iter().for_each(|message| writer.write(&Frame::parse(message).unwrap()).unwrap());
        });
        assert_eq!(drain(&mut Reader::new(source)).unwrap(), sample.events_up_to(usize::MAX));
    });
}

#[test]
#[cfg(feature = "tokio")]
fn the_tokio_codec_writes_and_reads_the_same_frames() {
    use tokio_util::codec::{Decoder, Encoder};

    let (sample, mut codec, mut buffer) = (Sample::small(Framing::Sofh), SofhCodec::new(), BytesMut::new());
    sample.messages.iter().for_each(|it| codec.encode(&Frame::parse(it).unwrap(), &mut buffer).unwrap());
    assert_eq!(buffer, sample.bytes);
    buffer.truncate(buffer.len() - 1);
    let decoded: Vec<_> = std::iter::from_fn(|| codec.decode(&mut buffer).unwrap()).collect();
    assert_eq!(decoded, sample.messages[..3]);
    assert!(codec.decode_eof(&mut buffer).is_err());
}
