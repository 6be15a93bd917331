//! Opening a log to append to it.

use std::fs;

use statwire::io::{Content, Error, Frame, Framing, LogWriter};
use tempfile::NamedTempFile;

use super::sample::Sample;
use crate::support::reading::{carrying, foreign, framed, messages, read, update};
use crate::support::{vector, vectors};

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

/// The file after a writer has added `message`.
fn appended(bytes: &[u8], message: &[u8]) -> Vec<u8> {
    let file = file_of(bytes);
    LogWriter::open(&file).unwrap().write(&Frame::parse(message).unwrap()).unwrap();
    fs::read(&file).unwrap()
}

#[test]
fn a_log_cut_at_every_byte_can_be_appended_to() {
    let inner = Sample::updates(Framing::Log, 2).bytes;
    let log = Sample::of(Framing::Log, vec![vector("static-empty"), carrying(&[&inner]), vector("empty")]);
    let new = update("restarted", 7);
    // In fewer than 12 bytes there is no checksum to show that they are a log.
    for len in (0..=log.bytes.len()).filter(|len| !(1..12).contains(len)) {
        let expected = [log.messages_where(|range| range.end <= len), vec![new.clone()]].concat();
        assert_eq!(appended(&log.bytes[..len], &new), framed(Framing::Log, &expected), "cut at {len}");
    }
}

#[test]
fn the_dropped_tail_is_reported() {
    let log = Sample::updates(Framing::Log, 2);
    let file = file_of(&log.bytes[..200]);
    assert_eq!(LogWriter::open(&file).unwrap().dropped_tail(), Some(log.ranges[1].start as u64..200));
}

#[test]
fn damage_is_never_dropped() {
    let (log, new) = (Sample::updates(Framing::Log, 2), update("restarted", 7));
    for at in 0..log.bytes.len() {
        let mut bytes = log.bytes.clone();
        bytes[at] ^= 0x10;
        let after = appended(&bytes, &new);
        assert!(after.starts_with(&bytes), "byte {at}");
        assert_eq!(
            messages(&read(&after)),
            [log.messages_where(|it| !it.contains(&at)), vec![new.clone()]].concat()
        );
    }
}

#[test]
fn records_after_a_cut_are_never_dropped() {
    let (long, short) =
        (framed(Framing::Log, &[vector("activations-only")]), Sample::updates(Framing::Log, 1));
    for len in 1..long.len() {
        let bytes = [&long[..len], &short.bytes].concat();
        assert!(appended(&bytes, &short.messages[0]).starts_with(&bytes), "cut at {len}");
    }
}

#[test]
fn a_cut_record_over_the_default_limit_is_dropped() {
    let whole = Sample::updates(Framing::Log, 1);
    let huge = framed(Framing::Log, &[vec![0; statwire::io::DEFAULT_MAX_MESSAGE_LEN + 1]]);
    let after = appended(&[&whole.bytes, &huge[..500]].concat(), &whole.messages[0]);
    assert_eq!(after, whole.bytes.repeat(2));
}

#[test]
fn a_file_that_is_no_log_is_refused_and_kept() {
    let others = [
        (b"notes\n".to_vec(), Content::Unknown),
        (b"1\n".to_vec(), Content::Unknown),
        (vec![1, 2, 3, 4], Content::Unknown),
        (Sample::small(Framing::Log).bytes[..11].to_vec(), Content::Unknown),
        (b"{\"iteration\": 1}\n".to_vec(), Content::Json),
        (Sample::small(Framing::Raw).bytes, Content::Framed(Framing::Raw)),
        (Sample::small(Framing::Sofh).bytes, Content::Framed(Framing::Sofh)),
        (fs::read(vectors().join("tensorboard/scalars.tfevents")).unwrap(), Content::TensorBoard),
        (framed(Framing::Log, &["an example", "another one"])[..45].to_vec(), Content::TfRecord),
    ];
    for (bytes, content) in others {
        let file = file_of(&bytes);
        let error = LogWriter::open(&file).unwrap_err();
        assert!(matches!(error, Error::NotALog { found, .. } if found == content), "{error}");
        assert_eq!(fs::read(&file).unwrap(), bytes);
    }
}

#[test]
fn records_that_are_not_like_sbe_are_appended_to_only_on_request() {
    // A protocol buffer of one field, whose first bytes would pass for the length of a block.
    let example = [&[0x0A, 0x80, 0xF1, 0x04][..], &[7; 80_000]].concat();
    let (own, new) = (framed(Framing::Log, &[&example]), update("restarted", 7));
    let file = file_of(&[&own, &own[..30]].concat());
    assert!(matches!(LogWriter::open(&file), Err(Error::NotALog { found: Content::TfRecord, .. })));
    LogWriter::open_foreign(&file).unwrap().write(&Frame::parse(&new).unwrap()).unwrap();
    assert_eq!(fs::read(&file).unwrap(), framed(Framing::Log, &[example, new]));

    let events = file_of(&fs::read(vectors().join("tensorboard/scalars.tfevents")).unwrap());
    assert!(matches!(
        LogWriter::open_foreign(&events),
        Err(Error::NotALog { found: Content::TensorBoard, .. })
    ));
}

#[test]
fn a_log_of_another_schema_reopens() {
    let log = framed(Framing::Log, &[foreign()]);
    let (file, len) = (file_of(&[&log, &log[..30]].concat()), log.len() as u64);
    assert_eq!(LogWriter::open(&file).unwrap().dropped_tail(), Some(len..len + 30));
}
