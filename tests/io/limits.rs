//! The limit on a message, and the memory that reading takes.

use std::io::{self, Read};

use allocation_counter::measure;
use bytes::BytesMut;
use statwire::StatsReport;
use statwire::io::{Cause, Error, Framing, LogWriter, Reader, SofhCodec, Writer};

use super::sample::Sample;
use crate::support::own::Own;
use crate::support::reading::{FRAMINGS, Seen, carrying, drain, framed, messages, update};

/// How many events `source` holds, and the most memory that reading them takes.
fn scan(source: impl Read, limit: usize) -> (usize, u64) {
    let mut count = 0;
    let memory = measure(|| {
        let mut reader = Reader::new(source).with_max_message_len(limit);
        while reader.next_event().unwrap().is_some() {
            count += 1;
        }
    });
    (count, memory.bytes_max)
}

#[test]
fn writers_take_a_message_at_the_limit_and_refuse_a_longer_one() {
    let (fits, too_long) = (StatsReport::new("run", "w"), StatsReport::new("run", "w2"));
    let limit = fits.encoded_len();
    for framing in FRAMINGS {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes, framing).with_max_message_len(limit);
        assert!(
            matches!(writer.write(&too_long), Err(Error::TooLarge { len, .. }) if len == limit as u64 + 1)
        );
        writer.write(&fits).unwrap();
        drop(writer);
        assert_eq!(bytes, framed(framing, &[fits.to_vec().unwrap()]));
    }
    let mut buffer = BytesMut::new();
    assert!(SofhCodec::new().with_max_message_len(limit).append(&too_long, &mut buffer).is_err());
    assert_eq!(buffer.capacity(), 0);
}

#[test]
fn readers_skip_a_message_over_the_limit() {
    let (fits, too_long) = (update("w", 1), update("w2", 2));
    for framing in [Framing::Log, Framing::Sofh] {
        let bytes = framed(framing, &[&too_long, &fits, &too_long, &fits]);
        let seen = drain(&mut Reader::new(&bytes[..]).with_max_message_len(fits.len())).unwrap();
        assert_eq!(messages(&seen), [&fits[..], &fits]);
        let cause = Cause::TooLarge { len: too_long.len() as u64, limit: fits.len() };
        assert_eq!(seen[0], Seen::Damaged(0..framed(framing, &[&too_long]).len() as u64, cause));
    }
}

#[test]
fn a_raw_message_over_the_limit_stops_reading() {
    let (fits, too_long) = (update("w", 1), update("w2", 2));
    let bytes = [&fits[..], &too_long, &fits].concat();
    let seen = drain(&mut Reader::new(&bytes[..]).with_max_message_len(fits.len())).unwrap();
    let cause = Cause::TooLarge { len: too_long.len() as u64, limit: fits.len() };
    assert_eq!(seen[1..], [Seen::Damaged(fits.len() as u64..bytes.len() as u64, cause)]);
}

#[test]
fn a_frame_over_64_mib_is_refused_on_its_header() {
    let header = |len: u32| [&(len + 6).to_be_bytes()[..], &[0xEB, 0x50]].concat();
    let codec = SofhCodec::new();
    let (mut fits, mut too_long) =
        (BytesMut::from(&*header(64 << 20)), BytesMut::from(&*header((64 << 20) + 1)));
    let memory = measure(|| {
        assert!(matches!(codec.split(&mut fits), Ok(None)));
        assert!(matches!(codec.split(&mut too_long), Err(Error::TooLarge { .. })));
    });
    assert_eq!(memory.count_total, 0);
    assert_eq!(scan(too_long.chain(io::repeat(7).take(4 << 20)), 64 << 20), (1, 256 << 10));
}

#[test]
fn memory_depends_on_the_largest_record_only() {
    for framing in FRAMINGS {
        assert_eq!(scan(&Sample::updates(framing, 40_000).bytes[..], 64 << 20), (40_000, 256 << 10));

        let large = carrying(&[&[7; 60_000][..]; 20]);
        let peak = |count| scan(&framed(framing, &vec![&large; count])[..], 64 << 20).1;
        assert_eq!(peak(2), peak(12));
        // Growing the buffer holds the old one and the new one for a moment.
        assert!(peak(2) < 4 * large.len() as u64);
    }
}

#[test]
fn a_log_writer_keeps_to_its_limit() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut log = LogWriter::open(&file).unwrap().with_max_message_len(20);
    assert!(matches!(log.write(&Own::new(21)), Err(Error::TooLarge { len: 21, limit: 20 })));
}

#[test]
fn only_sofh_has_a_limit_of_its_own() {
    let (huge, asked) = (Own::new(1).claiming(usize::MAX), usize::MAX - 1);
    for (framing, expected) in [(Framing::Sofh, u32::MAX as usize - 6), (Framing::Log, asked)] {
        let result = Writer::new(io::sink(), framing).with_max_message_len(asked).write(&huge);
        assert!(matches!(result, Err(Error::TooLarge { limit, .. }) if limit == expected));
    }
}

#[test]
fn the_buffer_doubles_and_so_grows_only_a_few_times() {
    let bytes = framed(Framing::Log, &[carrying(&[&[7; 60_000][..]; 100])]);
    let memory = measure(|| assert!(Reader::new(&bytes[..]).next_event().unwrap().is_some()));
    // From 256 KiB to 8 MiB.
    assert_eq!(memory.count_total, 6);
}
