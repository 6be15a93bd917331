//! What a writer writes, when, and what survives a failure.

use std::cell::{Cell, RefCell};
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::{env, fs};

use bytes::BytesMut;
use statwire::io::{Error, Frame, Framing, LogWriter, SofhCodec, Writer};
use statwire::{Input, StatsReport};

use super::sample::Sample;
use crate::support::own::Own;
use crate::support::reading::{Seen, framed, messages, read, read_in_steps, update};
use crate::support::{vector, vectors};

#[test]
fn records_equal_those_of_tensorboard() {
    let theirs = fs::read(vectors().join("tensorboard/records.statwire")).unwrap();
    let originals = ["storage-metadata", "static-full", "empty", "everything"].map(vector);
    assert_eq!(framed(Framing::Log, &originals), theirs);
    assert_eq!(messages(&read(&theirs)), originals);
}

#[test]
fn messages_wait_until_a_flush_or_a_full_buffer() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log");
    let (mut log, report) = (LogWriter::open(&path).unwrap(), StatsReport::default());
    let on_disk = || fs::metadata(&path).unwrap().len();
    log.write(&report).unwrap();
    assert_eq!(on_disk(), 0);
    log.flush().unwrap();
    assert_eq!(on_disk(), 100);
    (0..700).for_each(|_| log.write(&report).unwrap());
    assert_eq!(on_disk(), 100 + 65_600);
    log.sync().unwrap();
    assert_eq!(on_disk(), 70_100);
}

#[test]
fn a_warm_writer_does_not_allocate() {
    let (mut writer, report) = (Writer::new(io::sink(), Framing::Log), StatsReport::default());
    let mut write = || (0..2000).for_each(|_| writer.write(&report).unwrap());
    write();
    assert_eq!(allocation_counter::measure(write).count_total, 0);
}

#[test]
fn a_second_writer_and_a_reader_are_let_in() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut first = LogWriter::open(&file).unwrap();
    first.write(&StatsReport::default()).unwrap();
    first.flush().unwrap();
    LogWriter::open(&file).unwrap().write(&StatsReport::default()).unwrap();
    assert_eq!(Input::open(&file).unwrap().messages().map(Result::unwrap).count(), 2);
}

struct Disk<'a> {
    bytes: &'a RefCell<Vec<u8>>,
    size: &'a Cell<usize>,
}

impl Write for Disk<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut stored = self.bytes.borrow_mut();
        match bytes.len().min(self.size.get() - stored.len()) {
            0 => Err(io::ErrorKind::StorageFull.into()),
            len => stored.write(&bytes[..len]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_disk_that_fills_at_any_byte_keeps_its_records_and_can_be_retried() {
    let log = Sample::small(Framing::Log);
    for len in 0..log.bytes.len() {
        let (bytes, size) = (RefCell::default(), Cell::new(len));
        let mut writer = Writer::new(Disk { bytes: &bytes, size: &size }, Framing::Log);
        log.messages.iter().for_each(|message| writer.write(&Frame::parse(message).unwrap()).unwrap());
        assert!(matches!(writer.flush(), Err(Error::Io(_))));
        assert_eq!(read(&bytes.borrow()), log.events_up_to(len));
        size.set(usize::MAX);
        writer.flush().unwrap();
        assert_eq!(*bytes.borrow(), log.bytes);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_device_is_an_error() {
    let mut log = LogWriter::open("/dev/full").unwrap();
    let error = (0..1000).find_map(|_| log.write(&StatsReport::default()).err());
    for error in [error, log.flush().err(), log.sync().err()] {
        assert!(matches!(error, Some(Error::Io(error)) if error.kind() == io::ErrorKind::StorageFull));
    }
}

/// The test starts itself again as the writer, which announces each flush.
#[test]
fn a_killed_writer_loses_nothing_that_it_flushed() {
    const LOG: &str = "STATWIRE_TEST_LOG";
    if let Some(path) = env::var_os(LOG) {
        let mut log = LogWriter::open(path).unwrap();
        for iteration in 0..200_000 {
            log.write(&Frame::parse(&update("doomed", iteration)).unwrap()).unwrap();
            if iteration % 7 == 6 {
                log.flush().unwrap();
                println!("\nflushed {}", iteration + 1);
            }
        }
        return;
    }

    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = Command::new(env::current_exe().unwrap())
        .args(["--exact", "io::writing::a_killed_writer_loses_nothing_that_it_flushed", "--nocapture"])
        .env(LOG, file.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(writer.stdout.take().unwrap()).lines();
    let mut flushes = lines.filter_map(|line| line.unwrap().strip_prefix("flushed ")?.parse::<usize>().ok());
    let before = flushes.nth(200).unwrap();
    writer.kill().unwrap();
    assert!(!writer.wait().unwrap().success());
    let flushed = flushes.max().unwrap_or(before);

    drop(LogWriter::open(&file).unwrap());
    let seen = read_in_steps(&fs::read(&file).unwrap(), None, 4096).unwrap();
    assert!(seen.len() >= flushed);
    for (iteration, event) in (0..).zip(&seen) {
        assert!(matches!(event, Seen::Message(_, message) if *message == update("doomed", iteration)));
    }
}

#[test]
fn a_frame_has_the_real_length_of_its_message() {
    for claimed in [0, 19, 21] {
        let (own, mut buffer) = (Own::new(20).claiming(claimed), BytesMut::new());
        SofhCodec::new().append(&own, &mut buffer).unwrap();
        assert_eq!(buffer, framed(Framing::Sofh, &[own.bytes]));
    }
}

#[test]
fn the_limit_holds_for_a_message_that_understates_its_length() {
    let (fitting, long) = (Own::new(20), Own::new(21).claiming(1));
    let is_refused = |result| matches!(result, Err(Error::TooLarge { len: 21, limit: 20 }));

    let mut output = Vec::new();
    let mut writer = Writer::new(&mut output, Framing::Log).with_max_message_len(20);
    writer.write(&fitting).unwrap();
    assert!(is_refused(writer.write(&long)));
    drop(writer);
    assert_eq!(output, framed(Framing::Log, &[&fitting.bytes]));

    let (codec, mut buffer) = (SofhCodec::new().with_max_message_len(20), BytesMut::new());
    codec.append(&fitting, &mut buffer).unwrap();
    assert!(is_refused(codec.append(&long, &mut buffer)));
    assert_eq!(buffer, framed(Framing::Sofh, &[&fitting.bytes]));
}
