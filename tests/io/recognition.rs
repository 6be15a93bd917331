//! Telling inputs apart by content.

use std::io::Cursor;

use statwire::io::{Content, Error, Framing};
use statwire::{Input, InputOptions};

use super::sample::Sample;
use crate::support::reading::{FRAMINGS, carrying, framed, messages, read, read_in_steps, update};
use crate::support::vectors;

#[test]
fn every_framing_opens_from_a_file_and_from_a_stream() {
    for framing in FRAMINGS {
        let (sample, file) = (Sample::small(framing), tempfile::NamedTempFile::with_suffix(".json").unwrap());
        std::fs::write(&file, &sample.bytes).unwrap();
        assert_eq!(statwire::io::SliceReader::new(&sample.bytes).unwrap().framing(), Some(framing));
        let stream = Input::from_stream(Cursor::new(sample.bytes.clone()), InputOptions::default());
        for mut input in [Input::open(&file).unwrap(), stream.unwrap()] {
            assert_eq!(input.content(), Some(Content::Framed(framing)));
            let seen: Vec<_> = std::iter::from_fn(|| input.next_event().unwrap().map(Into::into)).collect();
            assert_eq!(sample.events_up_to(usize::MAX), seen);
        }
    }
}

#[test]
fn an_empty_file_holds_no_reports() {
    let mut input = Input::open(tempfile::NamedTempFile::new().unwrap()).unwrap();
    assert_eq!(input.content(), None);
    assert!(input.next_event().unwrap().is_none());
}

#[test]
fn other_formats_are_named() {
    let padded = |start: &[u8]| [start, &[0xAA; 600]].concat();
    let tar =
        [&b"run.statwire"[..], &[0; 245], b"ustar", &[0; 250], &Sample::small(Framing::Log).bytes].concat();
    let cases = [
        (b"{}".to_vec(), "JSON"),
        (b"  [{\"iteration\": 1}, {\"iteration\": 2}]".to_vec(), "JSON"),
        (b"\xFF\xFE{\0\"\0s\0c\0o\0r\0e\0\"\0:\x001\0}\0".to_vec(), "JSON"),
        (padded(b"\x1F\x8B\x08\0"), "gzip"),
        (padded(b"\x28\xB5\x2F\xFD"), "Zstandard"),
        (padded(b"PK\x03\x04"), "ZIP"),
        (padded(b"SQLite format 3\0"), "SQLite"),
        (tar, "tar"),
        (std::fs::read(vectors().join("tensorboard/scalars.tfevents")).unwrap(), "TensorBoard"),
        (b"step,loss\n1,0.5\n".to_vec(), "unknown"),
        (vec![0; 4096], "unknown"),
        (b"ok\n".to_vec(), "unknown"),
        (b"none".to_vec(), "unknown"),
    ];
    for (bytes, name) in cases {
        let content = read_in_steps(&bytes, None, 1).unwrap_err();
        let error = statwire::io::SliceReader::new(&bytes).unwrap_err();
        assert!(matches!(error, Error::Unrecognized { found, .. } if found == content));
        assert!(error.to_string().contains(name), "{name}: {content}");
    }
}

#[test]
fn a_length_that_looks_like_magic_is_still_a_log() {
    for len in [0x034A, 0x024A, 0x5B, 0x7B, 0x0008_8B1F] {
        let mut message = statwire::StatsReport::default().to_vec().unwrap();
        message.resize(len, 0);
        let mut bytes = framed(Framing::Log, &[&message, &update("next", 2)]);
        assert_eq!(messages(&read_in_steps(&bytes, None, 9).unwrap()).len(), 2);
        bytes[9] ^= 1;
        for step in [1, 9] {
            assert_eq!(messages(&read_in_steps(&bytes, None, step).unwrap()), [update("next", 2)]);
        }
    }
}

#[test]
fn a_log_in_the_first_blob_does_not_decide_the_framing() {
    let carrier = carrying(&[&Sample::small(Framing::Log).bytes]);
    for framing in FRAMINGS {
        assert_eq!(messages(&read(&framed(framing, &[&carrier]))), [&carrier[..]]);
    }
}

#[test]
fn raw_messages_may_start_with_padding() {
    let sample = Sample::updates(Framing::Raw, 2);
    assert_eq!(messages(&read(&[&[0; 30], &sample.bytes[..]].concat())), sample.messages);
}

#[test]
fn sofh_and_raw_need_their_first_header() {
    for framing in [Framing::Sofh, Framing::Raw] {
        let mut bytes = Sample::updates(framing, 3).bytes;
        bytes[4] = 0xFF;
        assert_eq!(read_in_steps(&bytes, None, 1), Err(Content::Unknown), "{framing}");
    }
}

#[test]
fn a_raw_message_is_recognised_by_its_ids_alone() {
    let mut message = statwire::report::Metrics::new("run", "w").to_vec().unwrap();
    // The block length and the version.
    (message[0], message[6]) = (message[0] + 1, 9);
    for len in 5..message.len() {
        let reader = statwire::io::SliceReader::new(&message[..len]).unwrap();
        assert_eq!(reader.framing(), Some(Framing::Raw), "cut at {len}");
    }
}

#[test]
fn a_log_of_one_record_needs_its_header_or_its_checksum() {
    let mut bytes = framed(Framing::Log, &[update("w", 1)]);
    bytes[9] ^= 1;
    assert!(read_in_steps(&bytes, None, 1).is_ok());
    assert_eq!(read_in_steps(&bytes[..bytes.len() - 1], None, 1), Err(Content::Unknown));
}

#[test]
fn a_file_that_ends_within_its_first_header_is_still_recognised() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &Sample::small(Framing::Log).bytes[..9]).unwrap();
    assert_eq!(Input::open(&file).unwrap().content(), Some(Content::Framed(Framing::Log)));
}
