//! Reading framed messages from memory.

use super::splitter::Splitter;
use super::{Content, Error, Event, Framing, RecordEvent};

/// Reads any [`Framing`] from memory, as an iterator of views into that memory.
#[derive(Clone, Debug)]
pub struct SliceReader<'a> {
    rest: &'a [u8],
    splitter: Splitter,
}

impl<'a> SliceReader<'a> {
    /// Recognises the framing of `bytes`. As nothing is buffered, messages have no size limit.
    ///
    /// # Errors
    ///
    /// The bytes are in no known framing.
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Self::framed(bytes, Framing::Log);
        reader.splitter.framing = None;
        match reader.splitter.recognize(bytes, true) {
            None | Some(Content::Framed(_)) => Ok(reader),
            Some(found) => Err(Error::Unrecognized { found }),
        }
    }

    /// Expects this framing, whatever the content looks like.
    pub fn framed(bytes: &'a [u8], framing: Framing) -> Self {
        let mut splitter = Splitter::new();
        splitter.framing = Some(framing);
        splitter.limit = usize::MAX;
        Self { rest: bytes, splitter }
    }

    /// The framing, unless there are no bytes.
    pub fn framing(&self) -> Option<Framing> {
        self.splitter.framing
    }

    /// Like [`next`](Self::next), but takes each record as plain bytes, for messages of your own schema.
    pub fn next_record(&mut self) -> Option<RecordEvent<'a>> {
        let (bytes, offset) = (self.rest, self.splitter.offset);
        let split = self.splitter.split(bytes, true);
        self.rest = bytes.get((self.splitter.offset - offset) as usize..).unwrap_or_default();
        split.map(|split| split.into_record(bytes))
    }
}

impl<'a> Iterator for SliceReader<'a> {
    type Item = Event<'a>;

    fn next(&mut self) -> Option<Event<'a>> {
        let (bytes, offset) = (self.rest, self.splitter.offset);
        let event = self.splitter.next_event(bytes, true);
        self.rest = bytes.get((self.splitter.offset - offset) as usize..).unwrap_or_default();
        event
    }
}
