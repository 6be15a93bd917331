//! Following a file as it grows.

use std::fs::{self, File};
use std::io::Write;

use statwire::io::{Content, Error, Frame, Framing, LogWriter, Reader};
use statwire::{Input, InputOptions};
use tempfile::NamedTempFile;

use super::sample::{Sample, damage};
use crate::support::reading::{FRAMINGS, Seen, drain, messages, read, update};

fn follower(file: &NamedTempFile) -> Reader<File> {
    Reader::new(File::open(file).unwrap()).following()
}

#[test]
fn each_message_arrives_with_its_last_byte() {
    for sample in FRAMINGS.map(Sample::small) {
        let mut file = NamedTempFile::new().unwrap();
        let (mut reader, mut seen) = (follower(&file), Vec::new());
        for (index, byte) in sample.bytes.iter().enumerate() {
            file.write_all(&[*byte]).unwrap();
            seen.extend(drain(&mut reader).unwrap());
            let mut expected = sample.events_up_to(index + 1);
            expected.retain(|event| matches!(event, Seen::Message(..)));
            assert_eq!(seen, expected);
        }
    }
}

#[test]
fn a_restarted_writer_replaces_the_tail_unnoticed() {
    let log = Sample::small(Framing::Log);
    let new: Vec<_> = (0..3).map(|iteration| update("restarted", iteration)).collect();
    for len in (0..=log.bytes.len()).filter(|len| !(1..12).contains(len)) {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, &log.bytes[..len]).unwrap();
        let mut reader = follower(&file);
        let mut seen = drain(&mut reader).unwrap();
        let mut writer = LogWriter::open(&file).unwrap();
        if len % 2 == 0 {
            seen.extend(drain(&mut reader).unwrap());
        }
        new.iter().for_each(|message| writer.write(&Frame::parse(message).unwrap()).unwrap());
        writer.flush().unwrap();
        seen.extend(drain(&mut reader).unwrap());
        assert_eq!(messages(&seen), [log.messages_where(|range| range.end <= len), new.clone()].concat());
        assert_eq!(seen, read(&fs::read(&file).unwrap()), "cut at {len}");
    }
}

#[test]
fn damage_is_reported_and_passed() {
    let log = Sample::updates(Framing::Log, 3);
    for at in 12..log.ranges[1].end {
        let (mut file, mut bytes) = (NamedTempFile::new().unwrap(), log.bytes.clone());
        bytes[at] ^= 1;
        let (mut reader, mut seen) = (follower(&file), Vec::new());
        for piece in bytes.chunks(25) {
            file.write_all(piece).unwrap();
            seen.extend(drain(&mut reader).unwrap());
        }
        assert_eq!(seen, read(&bytes), "byte {at}");
    }
}

#[test]
fn a_follower_that_has_stopped_reading_says_so_whenever_the_file_grows() {
    for framing in [Framing::Sofh, Framing::Raw] {
        let (mut file, mut sample) = (NamedTempFile::new().unwrap(), Sample::updates(framing, 4));
        let [_, second, _, last] = &sample.ranges[..] else { panic!() };
        sample.bytes[second.start + 4] = 0xFF;
        let mut reader = follower(&file);
        file.write_all(&sample.bytes[..last.start]).unwrap();
        assert_eq!(drain(&mut reader).unwrap(), read(&sample.bytes[..last.start]));
        assert_eq!(drain(&mut reader).unwrap(), []);
        file.write_all(&sample.bytes[last.clone()]).unwrap();
        assert_eq!(damage(&drain(&mut reader).unwrap()), std::slice::from_ref(last));
    }
}

#[test]
fn a_truncated_file_is_an_error() {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, Sample::small(Framing::Log).bytes).unwrap();
    let mut reader = follower(&file);
    assert_eq!(drain(&mut reader).unwrap().len(), 4);
    file.as_file().set_len(10).unwrap();
    assert!(matches!(reader.next_event(), Err(Error::Shrank { len: 10, .. })));
}

#[test]
fn a_file_that_is_truncated_and_grows_again_is_an_error() {
    let (file, log) = (NamedTempFile::new().unwrap(), Sample::updates(Framing::Log, 200).bytes);
    fs::write(&file, &log[..log.len() / 2]).unwrap();
    let mut reader = follower(&file);
    assert_eq!(drain(&mut reader).unwrap().len(), 100);
    fs::write(&file, [&log[log.len() / 2..], &log].concat()).unwrap();
    assert!(matches!(reader.next_event(), Err(Error::Replaced { .. })));
}

#[test]
fn a_file_of_something_else_is_refused_without_waiting() {
    let file = NamedTempFile::new().unwrap();
    let mut reader = follower(&file);
    assert_eq!(drain(&mut reader).unwrap(), []);
    fs::write(&file, "{\"iteration\": 1}\n").unwrap();
    assert!(matches!(reader.next_event(), Err(Error::Unrecognized { found: Content::Json, .. })));

    let options = InputOptions::default().with_follow(true);
    assert!(matches!(
        Input::open_with(&file, options),
        Err(Error::Unrecognized { found: Content::Json, .. })
    ));
}

#[cfg(unix)]
#[test]
fn a_rotated_file_is_read_to_its_end_before_the_error() {
    let (mut old, new) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
    let mut reader = Reader::new(File::open(&old).unwrap()).following_path(&old);
    let log = crate::support::reading::framed(Framing::Log, &[update("w", 1)]);
    old.write_all(&log).unwrap();
    assert_eq!(drain(&mut reader).unwrap().len(), 1);
    old.write_all(&log).unwrap();
    new.persist(&old).unwrap();
    assert!(reader.next_record().unwrap().is_some());
    let error = reader.next_record().unwrap_err();
    assert!(matches!(error, Error::Replaced { position, .. } if position == 2 * log.len() as u64), "{error}");
}
