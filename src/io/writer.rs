//! Writing framed messages.

use std::fmt;
use std::io::{self, Write};

use super::{DEFAULT_MAX_MESSAGE_LEN, Error, Framing};
use crate::Encode;
use crate::wire::Buffer;

/// How much may wait in the buffer before a write passes it on.
const FLUSH_THRESHOLD: usize = 64 << 10;

/// Frames messages for any [`Write`], encoding them straight into its own buffer.
///
/// # Flushing
///
/// Messages wait in the buffer until [`flush`](Self::flush), until the writer is dropped, or
/// until a write finds 64 KiB waiting. Dropping cannot report an error, so flush first.
///
/// If the target fails, the bytes that it did not take stay in the buffer, and the next flush
/// goes on with them. So the output never has a hole, and a full disk can be retried.
pub struct Writer<W: Write> {
    /// `None` only after [`into_inner`](Self::into_inner) has taken the target.
    target: Option<W>,
    framing: Framing,
    pub(super) limit: usize,
    /// Whole records, and where each ends.
    buffer: Vec<u8>,
    ends: Vec<usize>,
    /// How many bytes of the first record in `buffer` the target has already taken.
    taken: usize,
}

impl<W: Write> Writer<W> {
    /// A writer in that framing.
    pub fn new(target: W, framing: Framing) -> Self {
        Self {
            target: Some(target),
            framing,
            limit: DEFAULT_MAX_MESSAGE_LEN,
            buffer: Vec::new(),
            ends: Vec::new(),
            taken: 0,
        }
    }

    /// Refuses longer messages. The default is [`DEFAULT_MAX_MESSAGE_LEN`], and readers need
    /// the same limit.
    #[must_use]
    pub fn with_max_message_len(mut self, limit: usize) -> Self {
        self.limit = limit;
        self
    }

    /// The stream that this writer writes to.
    pub fn get_ref(&self) -> &W {
        self.target.as_ref().unwrap_or_else(|| unreachable!())
    }

    /// Flushes, and gives the target back.
    ///
    /// # Errors
    ///
    /// The target fails, and is dropped. Call [`flush`](Self::flush) first to be able to try again.
    pub fn into_inner(mut self) -> Result<W, Error> {
        self.flush().map(|()| self.target.take().unwrap_or_else(|| unreachable!()))
    }

    /// Adds a message. A [`Frame`](super::Frame) is copied unchanged.
    ///
    /// # Errors
    ///
    /// The message is over a limit, or the buffer is full and cannot be passed on. Either way
    /// this message is not added, and the earlier ones are unharmed.
    pub fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        let limit = self.framing.clamp(self.limit);
        let len = within(message.encoded_len(), limit)?;
        if self.is_full() {
            self.drain()?;
        }
        let start = self.buffer.len();
        let _ = self.buffer.try_reserve(len.saturating_add(16));
        self.buffer.resize(start + self.framing.header_len(), 0);
        append_within(message, &mut self.buffer, limit).inspect_err(|_| self.buffer.truncate(start))?;
        self.framing.seal(&mut self.buffer, start, message.is_big_endian());
        self.ends.push(self.buffer.len());
        Ok(())
    }

    /// Passes every message on to the target, and flushes that.
    ///
    /// # Errors
    ///
    /// The target fails.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.drain()?;
        Ok(self.target.as_mut().map_or(Ok(()), W::flush)?)
    }

    /// How many messages the target has not wholly taken.
    pub(crate) fn waiting(&self) -> u64 {
        self.ends.len() as u64
    }

    pub(super) fn is_full(&self) -> bool {
        self.buffer.len() >= FLUSH_THRESHOLD
    }

    /// Switches to `target`. A record that the old target took only in part is written to the new one whole.
    pub(super) fn retarget(&mut self, target: W) {
        self.target = Some(target);
        self.taken = 0;
    }

    pub(super) fn discard(&mut self) {
        self.buffer.clear();
        self.ends.clear();
        self.taken = 0;
    }

    /// Shows `taken` each record that the target takes whole. One that it takes in part is written whole again.
    #[inline]
    pub(super) fn drain_whole(&mut self, taken: impl FnMut(&[u8])) -> io::Result<()> {
        let drained = self.drain_with(taken);
        self.taken = 0;
        drained
    }

    fn drain(&mut self) -> io::Result<()> {
        self.drain_with(|_| {})
    }

    fn drain_with(&mut self, mut taken: impl FnMut(&[u8])) -> io::Result<()> {
        let Some(target) = &mut self.target else { return Ok(()) };
        let mut rest = self.buffer.get(self.taken..).unwrap_or_default();
        let result = loop {
            if rest.is_empty() {
                break Ok(());
            }
            match target.write(rest) {
                Ok(0) => break Err(io::ErrorKind::WriteZero.into()),
                Ok(len) => rest = rest.get(len..).unwrap_or_default(),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => break Err(error),
            }
        };
        let written = self.buffer.len() - rest.len();
        let whole = self.ends.partition_point(|&end| end <= written);
        let done = self.ends.drain(..whole).fold(0, |start, end| {
            taken(self.buffer.get(start..end).unwrap_or_default());
            end
        });
        self.ends.iter_mut().for_each(|end| *end -= done);
        self.buffer.drain(..done);
        self.taken = written - done;
        result
    }
}

/// `len`, if it is within `limit`.
pub(crate) fn within(len: usize, limit: usize) -> Result<usize, Error> {
    if len > limit { Err(Error::TooLarge { len: len as u64, limit }) } else { Ok(len) }
}

/// Appends `message` and measures it, since a user's `Encode` may be wrong about its length.
/// After an error the caller has to truncate the buffer.
pub(crate) fn append_within(
    message: &impl Encode,
    buffer: &mut impl Buffer,
    limit: usize,
) -> Result<usize, Error> {
    let start = buffer.len();
    message.append_to(buffer)?;
    within(buffer.len().saturating_sub(start), limit)
}

impl<W: Write> Drop for Writer<W> {
    fn drop(&mut self) {
        let _ = self.flush();
    }
}

impl<W: Write> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer")
            .field("framing", &self.framing)
            .field("buffered", &self.buffer.len())
            .finish_non_exhaustive()
    }
}
