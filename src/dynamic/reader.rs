//! Reading a schema's messages in any framing.

use std::io::Read;
use std::ops::Range;

use super::{Decoder, Error, Message};
use crate::io::{self, Cause, Damage, Framing, Record, RecordEvent};
use crate::wire::DecodeErrorKind;

/// The next thing in an input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A checked message.
    #[non_exhaustive]
    Message {
        /// The message.
        message: Message<'a>,
        /// Where its record starts in the input.
        offset: u64,
        /// The bytes after it in its record that were not read, apart from padding and a newer version's additions.
        unread: Option<Damage>,
    },
    /// In a capture: a packet that plainly holds no messages, such as ARP.
    Unrelated,
    /// In a capture: a datagram that is no longer than its packet header, such as a heartbeat.
    Heartbeat,
    /// A record that holds no valid message of the schema.
    #[non_exhaustive]
    Refused {
        /// Why the record was refused.
        error: Error,
        /// Where the fault lies in the input.
        offset: u64,
    },
    /// In a capture: bytes without frames that are skipped, since they do not start with a valid message.
    #[non_exhaustive]
    Unframed {
        /// What is wrong with the first message.
        error: Error,
        /// The skipped bytes.
        range: Range<u64>,
    },
    /// Bytes between records that cannot be read. Reading goes on after them.
    Damaged(Damage),
    /// The input ends inside a record.
    CutOff(Range<u64>),
}

impl<'a> Event<'a> {
    /// For the content of a record that starts at `offset`.
    pub(super) fn of_message(decoder: &'a Decoder, bytes: &'a [u8], offset: u64, framing: Framing) -> Self {
        match decoder.parse(bytes) {
            Ok(message) => {
                let end = offset + (framing.header_len() + bytes.len()) as u64;
                let range = end - decoder.unread(&message, bytes) as u64..end;
                Self::Message {
                    message,
                    offset,
                    unread: (!range.is_empty()).then_some(Damage { range, cause: Cause::AfterMessage }),
                }
            }
            Err(error) => {
                Self::Refused { offset: offset + (framing.header_len() + error.offset()) as u64, error }
            }
        }
    }
}

/// Reads a log, SOFH frames or raw messages, and tells which by content, unless its source has a framing.
///
/// Raw messages give no way to find the one after a bad one, so there a refusal ends the input.
#[derive(Debug)]
pub struct Reader<'d, R> {
    decoder: &'d Decoder,
    records: io::Reader<R>,
    is_lost: bool,
}

impl<'d, R: Read> Reader<'d, R> {
    /// Reads from `records`, whose size limit and follow mode apply.
    pub fn new(decoder: &'d Decoder, records: io::Reader<R>) -> Self {
        Self { decoder, records, is_lost: false }
    }

    /// Reads on until the framing is known. An input that is empty, so far, gives `None`.
    ///
    /// # Errors
    ///
    /// The source fails, or the input is in another format.
    pub fn framing(&mut self) -> Result<Option<Framing>, io::Error> {
        self.records.recognize_foreign()
    }

    /// Whether a bad raw message has ended the input.
    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    /// The next event, or `None` at the end of the input.
    ///
    /// # Errors
    ///
    /// The source fails, the input is in another format, or a raw message is over the size limit.
    pub fn next_event(&mut self) -> Result<Option<Event<'_>>, io::Error> {
        let decoder = self.decoder;
        let Some(framing) = self.records.recognize_foreign()?.filter(|_| !self.is_lost) else {
            return Ok(None);
        };
        let event = if framing == Framing::Raw { self.next_raw()? } else { self.records.next_record()? };
        Ok(event.map(|event| match event {
            RecordEvent::Record(Record { range, bytes }) => {
                Event::of_message(decoder, bytes, range.start, framing)
            }
            RecordEvent::Damaged(damage) => Event::Damaged(damage),
            RecordEvent::CutOff(range) => Event::CutOff(range),
        }))
    }

    fn next_raw(&mut self) -> Result<Option<RecordEvent<'_>>, io::Error> {
        let mut len = None;
        let is_decided = self.records.read_until(|bytes| match self.decoder.parse(bytes) {
            Ok(message) => len.replace(message.as_bytes().len()).is_none(),
            Err(error) => error.kind() != DecodeErrorKind::Truncated,
        })?;
        if !is_decided && self.records.is_following() {
            return Ok(None);
        }
        // A truncated message is refused and not reported as cut off, since a wrong length looks the same.
        let record = self.records.take(len.unwrap_or(usize::MAX));
        self.is_lost = len.is_none() && !record.bytes.is_empty();
        Ok((!record.bytes.is_empty()).then_some(RecordEvent::Record(record)))
    }
}
