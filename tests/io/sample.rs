//! A small input whose records are at known places.

use std::ops::Range;

use statwire::io::Framing;

use crate::support::reading::{Seen, framed, update};
use crate::support::vector;

pub struct Sample {
    pub bytes: Vec<u8>,
    pub messages: Vec<Vec<u8>>,
    pub ranges: Vec<Range<usize>>,
}

impl Sample {
    pub fn of(framing: Framing, messages: Vec<Vec<u8>>) -> Self {
        let (mut bytes, mut ranges) = (Vec::new(), Vec::new());
        for message in &messages {
            let start = bytes.len();
            bytes.extend(framed(framing, &[message]));
            ranges.push(start..bytes.len());
        }
        Self { bytes, messages, ranges }
    }

    /// All three kinds of message.
    pub fn small(framing: Framing) -> Self {
        let names = ["histogram-on-one-param", "static-empty", "storage-metadata", "empty"];
        Self::of(framing, names.map(vector).into())
    }

    pub fn updates(framing: Framing, count: i32) -> Self {
        Self::of(framing, (0..count).map(|iteration| update("worker-0", iteration)).collect())
    }

    pub fn messages_where(&self, keep: impl Fn(&Range<usize>) -> bool) -> Vec<Vec<u8>> {
        let records = self.ranges.iter().zip(&self.messages);
        records.filter(|(range, _)| keep(range)).map(|(_, message)| message.clone()).collect()
    }

    /// What the first `len` bytes read as.
    pub fn events_up_to(&self, len: usize) -> Vec<Seen> {
        let records = self.ranges.iter().zip(&self.messages).filter(|(range, _)| range.start < len);
        let event = |(range, message): (&Range<usize>, &Vec<u8>)| match range.end <= len {
            true => Seen::Message(range.start as u64, message.clone()),
            false => Seen::CutOff(range.start as u64..len as u64),
        };
        records.map(event).collect()
    }
}

/// The ranges of the events that are no messages, all of which have to be damage.
#[track_caller]
pub fn damage(seen: &[Seen]) -> Vec<Range<usize>> {
    let range = |event: &Seen| match event {
        Seen::Message(..) => None,
        Seen::Damaged(range, _) => Some(range.start as usize..range.end as usize),
        other => panic!("{other:?} is not damage"),
    };
    seen.iter().filter_map(range).collect()
}
