//! Readers of framed messages. They take no locks.

use std::fmt;
use std::io::{self, Read, Seek, SeekFrom};

use super::framing::LOOKAHEAD;
use super::splitter::Splitter;
use super::{Error, Event, Framing};

/// Small enough to stay in the processor's cache between the read and the checks.
const INITIAL_BUFFER: usize = 256 << 10;

/// Reads any [`Framing`] from a file, a pipe or a socket, and lends views into its own buffer.
///
/// The buffer starts at 256 KiB and doubles only while a single record nearly fills it.
pub struct Reader<R> {
    source: R,
    splitter: Splitter,
    buffer: Vec<u8>,
    /// The part of `buffer` that has been read but not yet split.
    start: usize,
    end: usize,
    /// Set while following: goes back by that many bytes.
    rewind: Option<Rewind<R>>,
}

type Rewind<R> = fn(&mut R, usize) -> Result<(), Error>;

impl<R: Read> Reader<R> {
    /// A reader that recognises the framing by content. It does its own buffering.
    pub fn new(source: R) -> Self {
        Self { source, splitter: Splitter::new(), buffer: Vec::new(), start: 0, end: 0, rewind: None }
    }

    /// Expects this framing, whatever the content looks like.
    #[must_use]
    pub fn with_framing(mut self, framing: Framing) -> Self {
        self.splitter.framing = Some(framing);
        self
    }

    /// Reports longer messages as damage, without buffering them. The default is
    /// [`DEFAULT_MAX_MESSAGE_LEN`](super::DEFAULT_MAX_MESSAGE_LEN).
    #[must_use]
    pub fn with_max_message_len(mut self, limit: usize) -> Self {
        self.splitter.limit = limit;
        self
    }

    /// The framing, once it is known.
    pub fn framing(&self) -> Option<Framing> {
        self.splitter.framing
    }

    /// How many bytes of the input have been dealt with.
    pub fn position(&self) -> u64 {
        self.splitter.offset
    }

    /// The next event, or `None` at the end of the input.
    ///
    /// # Errors
    ///
    /// The source fails, or the input is in no known framing. After an error of the source,
    /// such as a timeout, the next call goes on where this one stopped.
    pub fn next_event(&mut self) -> Result<Option<Event<'_>>, Error> {
        let (mut at_end, mut rewind) = (false, self.rewind);
        loop {
            let (before, offset) = (self.start, self.splitter.offset);
            let step = self.splitter.step(self.buffer.get(before..self.end).unwrap_or_default(), at_end)?;
            self.start += (self.splitter.offset - offset) as usize;
            match step {
                Some(step) => {
                    return Ok(Some(step.into_event(self.buffer.get(before..).unwrap_or_default())));
                }
                None if at_end => return Ok(None),
                None => {}
            }
            // A restarted writer replaces a cut-off tail, so an old partial record is read anew.
            if let Some(rewind) = rewind.take() {
                rewind(&mut self.source, self.end - self.start)?;
                self.end = self.start;
            }
            at_end = self.fill()? == 0;
            if at_end && self.rewind.is_some() {
                if self.framing().is_some() || !self.recognize_so_far()? {
                    return Ok(None);
                }
                at_end = false;
            }
        }
    }

    /// Reads on until the framing is known or the input ends.
    pub(crate) fn recognize(&mut self) -> Result<(), Error> {
        let mut at_end = false;
        while self.splitter.recognize(self.buffer.get(..self.end).unwrap_or_default(), at_end)?.is_none()
            && !at_end
        {
            at_end = self.fill()? == 0;
            if at_end && self.rewind.is_some() {
                return self.recognize_so_far().map(drop);
            }
        }
        Ok(())
    }

    /// A followed file has no end to wait for, so it is judged by what it holds now, unless
    /// that is less than a header.
    fn recognize_so_far(&mut self) -> Result<bool, Error> {
        let head = self.buffer.get(..self.end).unwrap_or_default();
        Ok(head.len() >= LOOKAHEAD && self.splitter.recognize(head, true)?.is_some())
    }

    /// The source, and what was read from it but not dealt with.
    pub(crate) fn into_parts(mut self) -> (R, Vec<u8>) {
        self.buffer.truncate(self.end);
        self.buffer.drain(..self.start);
        (self.source, self.buffer)
    }

    fn fill(&mut self) -> io::Result<usize> {
        // Bytes move only for a gain in proportion, or overlapping records would move them all
        // for each small step.
        let (pending, is_full) = (self.end - self.start, self.end == self.buffer.len());
        if self.start > 0 && (is_full || self.start >= pending) {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, pending);
        }
        if is_full && pending >= self.buffer.len() / 8 * 7 {
            let limit = self.splitter.limit;
            let len = (2 * self.buffer.len()).min(limit.saturating_add(limit / 4));
            let len = len.max(self.buffer.len() + INITIAL_BUFFER);
            self.buffer.reserve_exact(len - self.buffer.len());
            self.buffer.resize(len, 0);
        }
        loop {
            match self.source.read(self.buffer.get_mut(self.end..).unwrap_or_default()) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.inspect(|len| self.end += len),
            }
        }
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Follows a growing file: its end, even inside a record, only means that there is nothing
    /// more yet. Call [`next_event`](Self::next_event) again after a pause.
    #[must_use]
    pub fn following(mut self) -> Self {
        self.rewind = Some(|source, by| {
            let position = source.stream_position()?.saturating_sub(by as u64);
            let len = source.seek(SeekFrom::End(0))?;
            source.seek(SeekFrom::Start(position + by as u64))?;
            if len < position {
                return Err(Error::Shrank { len });
            }
            source.seek(SeekFrom::Start(position))?;
            Ok(())
        });
        self
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Splitter { framing, offset, .. } = self.splitter;
        f.debug_struct("Reader").field("framing", &framing).field("position", &offset).finish_non_exhaustive()
    }
}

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
        reader.splitter.recognize(bytes, true)?;
        Ok(reader)
    }

    /// Expects this framing, whatever the content looks like.
    pub fn framed(bytes: &'a [u8], framing: Framing) -> Self {
        let mut splitter = Splitter::new();
        (splitter.framing, splitter.limit) = (Some(framing), usize::MAX);
        Self { rest: bytes, splitter }
    }

    /// The framing, unless there are no bytes.
    pub fn framing(&self) -> Option<Framing> {
        self.splitter.framing
    }
}

impl<'a> Iterator for SliceReader<'a> {
    type Item = Event<'a>;

    fn next(&mut self) -> Option<Event<'a>> {
        let (bytes, offset) = (self.rest, self.splitter.offset);
        let step = self.splitter.step(bytes, true).ok()?;
        self.rest = bytes.get((self.splitter.offset - offset) as usize..).unwrap_or_default();
        step.map(|step| step.into_event(bytes))
    }
}
