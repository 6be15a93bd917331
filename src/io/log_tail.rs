//! Finding where a log's last whole record ends, so that a killed writer's tail does not become damage.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use super::framing::{LOG_HEADER, LOG_TRAILER, log_len};
use super::{Cause, Content, Damage, Error, Event, Framing, Reader, RecordEvent};

/// An earlier writer may have had a higher limit.
const ANY_LEN: usize = u32::MAX as usize;

/// Checks that a file is a log to append to, and gives the end of its last intact record. Others may be writing.
pub fn check(file: &File, may_be_foreign: bool) -> Result<u64, Error> {
    let mut reader = Reader::new(file);
    if let Some(found) = reader.recognize()?.filter(|&found| found != Content::Framed(Framing::Log)) {
        return Err(Error::Unrecognized { found });
    }
    let mut reader = reader.with_max_message_len(ANY_LEN);
    let (mut end, mut has_report, mut has_others) = (0, false, false);
    while let Some(event) = reader.next_event()? {
        match event {
            Event::Message(_) => has_report = true,
            Event::Foreign(record) if record.is_from_newer_release() => has_report = true,
            Event::Foreign(record) if is_like_sbe(record.bytes) => {}
            Event::Damaged(Damage { cause: Cause::Invalid(_), .. }) | Event::Foreign(_) => has_others = true,
            Event::CutOff(range) if range.end < LOG_HEADER as u64 => {
                return Err(Error::Unrecognized { found: Content::Unknown });
            }
            Event::Damaged(_) | Event::CutOff(_) => continue,
        }
        end = reader.position();
    }
    if has_others && !has_report && !may_be_foreign {
        Err(Error::Unrecognized { found: Content::TfRecord })
    } else {
        Ok(end)
    }
}

/// Whether a record has the standard header and room for the block that this states. TensorFlow's examples and
/// events are protocol buffers, and one of a single field could pass that test by chance.
fn is_like_sbe(record: &[u8]) -> bool {
    let Some((&[low, high, ..], body)) = record.split_first_chunk::<8>() else { return false };
    let varint = record
        .iter()
        .skip(1)
        .take(5)
        .position(|byte| byte & 0x80 == 0)
        .and_then(|last| record.get(1..last + 2));
    let is_one_field = varint.filter(|_| low == 0x0A).is_some_and(|varint| {
        let len = varint.iter().rev().fold(0, |len, byte| len << 7 | u64::from(byte & 0x7F));
        len == (record.len() - 1 - varint.len()) as u64
    });
    let block_len = u16::from_le_bytes([low, high]).min(u16::from_be_bytes([low, high]));
    usize::from(block_len) <= body.len() && !is_one_field
}

/// The incomplete last record among the bytes in `new`, which start with a record and end the file.
pub fn find_cut_off(file: &File, new: Range<u64>) -> Result<Option<Range<u64>>, Error> {
    // Nearly always these are whole records of other writers, which their headers alone show.
    let (mut source, mut start, mut header) = (BufReader::new(file), new.start, [0; LOG_HEADER]);
    source.seek(SeekFrom::Start(start))?;
    while start < new.end && source.read_exact(&mut header).is_ok() {
        let rest = log_len(&header).and_then(|len| len.checked_add(LOG_TRAILER as u64));
        let Some(rest) = rest.filter(|rest| rest.saturating_add(start + LOG_HEADER as u64) <= new.end) else {
            break;
        };
        source.seek_relative(rest as i64)?;
        start += LOG_HEADER as u64 + rest;
    }
    if start >= new.end {
        return Ok(None);
    }
    source.seek(SeekFrom::Start(start))?;
    let mut reader = Reader::new(source).with_framing(Framing::Log).with_max_message_len(ANY_LEN);
    while let Some(event) = reader.next_record()? {
        if let RecordEvent::CutOff(range) = event {
            return Ok(Some(start + range.start..start + range.end));
        }
    }
    Ok(None)
}
