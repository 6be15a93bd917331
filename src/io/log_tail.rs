//! Finding where a log's last whole record ends, so that a killed writer's tail does not become damage.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::ops::Range;

use super::framing::{LOG_HEADER, LOG_TRAILER, log_len};
use super::probe::find_header;
use super::system::read_at;
use super::{Cause, Content, Damage, Error, Event, Framing, Reader, RecordEvent};

/// An earlier writer may have had a higher limit.
pub(crate) const ANY_LEN: usize = u32::MAX as usize;

/// So much of a file's start shows what it is.
const HEAD_LEN: u64 = 128 << 10;
/// So much of a log's end is parsed if that is not whole. The last record's own header has to lie within it, or else
/// the copy of a log in one of its blobs could pass for the end.
const TAIL_LEN: u64 = 4 << 20;
/// The search for the last record reads backwards in pieces that double from the first size to the second.
const PIECES: [u64; 2] = [512, 1 << 20];

/// Checks by its first records that a file is a log to append to. Others may be writing.
pub fn check(file: &File, may_be_foreign: bool) -> Result<(), Error> {
    let mut reader = Reader::new(file);
    if let Some(found) = reader.recognize()?.filter(|&found| found != Content::Framed(Framing::Log)) {
        return Err(Error::Unrecognized { found });
    }
    let mut reader = reader.with_max_message_len(ANY_LEN);
    let mut has_others = false;
    // Only a file that would be refused is read on, since one report anywhere makes it a log.
    while reader.position() < HEAD_LEN || has_others {
        match reader.next_event()? {
            None => break,
            Some(Event::Message(_)) => return Ok(()),
            Some(Event::Foreign(record)) if record.is_from_newer_release() => return Ok(()),
            Some(Event::Foreign(record)) if is_like_sbe(record.bytes) => {}
            Some(Event::Damaged(Damage { cause: Cause::Invalid(_), .. }) | Event::Foreign(_)) => {
                has_others = !may_be_foreign
            }
            Some(Event::CutOff(range)) if range.end < LOG_HEADER as u64 => {
                return Err(Error::Unrecognized { found: Content::Unknown });
            }
            Some(Event::Damaged(_) | Event::CutOff(_)) => {}
        }
    }
    if has_others { Err(Error::Unrecognized { found: Content::TfRecord }) } else { Ok(()) }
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

/// The incomplete last record among the bytes in `new`, which start with a record and end the file. It steps over at
/// most `hops` records, and then looks only at the end, so its cost does not grow with `new`.
pub fn find_cut_off(mut source: &File, new: Range<u64>, hops: usize) -> Result<Option<Range<u64>>, Error> {
    let start = match walk(source, new.clone(), hops) {
        Walk::Whole => None,
        // A header that the walk has reached is known to be the log's own, and not one in a blob.
        Walk::Stuck { last_header } if new.end - last_header <= TAIL_LEN => Some(last_header),
        Walk::Stuck { .. } | Walk::Unfinished => start_of_torn_tail(source, new)?,
    };
    let Some(start) = start else { return Ok(None) };
    source.seek(SeekFrom::Start(start))?;
    let mut reader = Reader::new(source).with_framing(Framing::Log).with_max_message_len(ANY_LEN);
    while let Some(event) = reader.next_record()? {
        if let RecordEvent::CutOff(range) = event {
            return Ok(Some(start + range.start..start + range.end));
        }
    }
    Ok(None)
}

enum Walk {
    Whole,
    /// The length in this header leads to no further record that fits.
    Stuck {
        last_header: u64,
    },
    Unfinished,
}

fn walk(file: &File, mut rest: Range<u64>, hops: usize) -> Walk {
    let (mut header, mut last_header) = ([0; LOG_HEADER], rest.start);
    for _ in 0..hops {
        if rest.is_empty() {
            break;
        }
        let end = read_at(file, &mut header, rest.start).ok().and_then(|()| record_end(&header, rest.start));
        let Some(end) = end.filter(|&end| end <= rest.end) else { return Walk::Stuck { last_header } };
        last_header = std::mem::replace(&mut rest.start, end);
    }
    if rest.is_empty() { Walk::Whole } else { Walk::Unfinished }
}

/// Where to parse `new` from, or `None` if a record ends exactly where it does.
fn start_of_torn_tail(file: &File, new: Range<u64>) -> Result<Option<u64>, Error> {
    let [mut piece, longest] = PIECES;
    let (mut searched, mut earliest, mut bytes) = (new.end, None, Vec::new());
    while searched > new.start {
        if earliest.is_some() && new.end - searched >= TAIL_LEN {
            return Ok(earliest);
        }
        let start = searched.saturating_sub(piece).max(new.start);
        bytes.resize((new.end.min(searched + LOG_HEADER as u64 - 1) - start) as usize, 0);
        read_at(file, &mut bytes, start)?;
        let mut from = 0;
        while let Some(gap) = bytes.get(from..).and_then(find_header) {
            let position = start + (from + gap) as u64;
            if bytes.get(from + gap..).and_then(|header| record_end(header, position)) == Some(new.end) {
                return Ok(None);
            }
            earliest = Some(earliest.map_or(position, |earliest: u64| earliest.min(position)));
            from += gap + 1;
        }
        searched = start;
        piece = longest.min(2 * piece);
    }
    Ok(Some(new.start))
}

fn record_end(header: &[u8], position: u64) -> Option<u64> {
    log_len(header)?.checked_add(position + (LOG_HEADER + LOG_TRAILER) as u64)
}
