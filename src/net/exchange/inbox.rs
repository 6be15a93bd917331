//! The side that stores.

use bytes::BytesMut;

use super::frame_len;
use super::reply::{HANG_UP, Reply};
use crate::io::{DEFAULT_MAX_MESSAGE_LEN, Error, SOFH_HEADER};
use crate::report::is_hello;

/// A frame this short may be a sender's `Hello`, to which the size limit does not apply.
const MAX_HELLO_LEN: usize = 256;

/// Splits what one connection brings into messages, and makes the answers.
#[derive(Debug)]
pub struct Inbox {
    limit: usize,
    wants_answers: bool,
    /// How many frames have come after the opening `Hello`, and how many of them an answer has covered.
    count: u64,
    answered: Option<u64>,
    /// While an oversized frame is being discarded: the bytes still to skip, and its message's length.
    skipping: Option<(usize, usize)>,
    refusals: Vec<Reply>,
}

/// What a peer has sent.
#[derive(Debug)]
pub enum Received<'a> {
    /// A message, unchecked. Store it, or [`refuse`](Inbox::refuse) it.
    Message(&'a [u8]),
    /// One over the size limit, which has been skipped. Refuse it.
    TooLarge(Error),
}

impl Default for Inbox {
    fn default() -> Self {
        let (wants_answers, count, answered, skipping, refusals) = Default::default();
        Self { limit: DEFAULT_MAX_MESSAGE_LEN, wants_answers, count, answered, skipping, refusals }
    }
}

impl Inbox {
    /// The default is [`DEFAULT_MAX_MESSAGE_LEN`].
    #[must_use]
    pub fn with_max_message_len(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Takes the next message off `bytes`. With `None`, what is left of them has to come again, with more.
    ///
    /// # Errors
    ///
    /// A frame's header is invalid, or a peer that wants no answers sends too long a message. End the connection
    /// then, with [`hang_up`](Self::hang_up).
    #[inline]
    pub fn next<'a>(&mut self, bytes: &mut &'a [u8]) -> Result<Option<Received<'a>>, Error> {
        let too_large = |len: usize, limit| Error::TooLarge { len: len as u64, limit };
        loop {
            if let Some((left, len)) = self.skipping.take() {
                let Some(rest) = bytes.get(left..) else {
                    self.skipping = Some((left - std::mem::take(bytes).len(), len));
                    return Ok(None);
                };
                *bytes = rest;
                self.count += 1;
                return Ok(Some(Received::TooLarge(too_large(len, self.limit))));
            }
            let Some(end) = frame_len(bytes)? else { return Ok(None) };
            let (len, rest) = (end - SOFH_HEADER, bytes.get(end..).unwrap_or_default());
            match bytes.get(SOFH_HEADER..end) {
                None if len <= self.limit.max(MAX_HELLO_LEN) => return Ok(None),
                // A replayed capture of several connections holds a `Hello` for each.
                Some(message) if is_hello(message) => {
                    let is_opening = !self.wants_answers && self.count == 0;
                    self.wants_answers |= is_opening;
                    *bytes = rest;
                    self.count += u64::from(!is_opening);
                }
                Some(message) if len <= self.limit => {
                    *bytes = rest;
                    self.count += 1;
                    return Ok(Some(Received::Message(message)));
                }
                _ if self.wants_answers => self.skipping = Some((end, len)),
                _ => return Err(too_large(len, self.limit)),
            }
        }
    }

    /// Whether it has consumed a part of a frame.
    pub fn is_inside_frame(&self) -> bool {
        self.skipping.is_some()
    }

    /// Says that the last message will never be stored.
    pub fn refuse(&mut self, reason: &str) {
        if let Some(index) = self.count.checked_sub(1).filter(|_| self.wants_answers) {
            self.refusals.push(Reply::Refusal(index, reason.into()));
        }
    }

    /// Says that the log at `path` was deleted or truncated, with messages of this peer's run.
    pub fn report_removal(&mut self, path: &std::path::Path) {
        self.refusals.extend(self.wants_answers.then(|| Reply::Removal(path.display().to_string())));
    }

    /// The bytes that tell the peer that every message so far is stored or refused. They may be none.
    pub fn acknowledge(&mut self) -> BytesMut {
        let mut answer = BytesMut::new();
        if self.wants_answers {
            let (first, before) =
                (self.answered.is_none().then_some(Reply::Ack(0)), self.answered.replace(self.count));
            let last = (self.count > before.unwrap_or(0)).then_some(Reply::Ack(self.count));
            first
                .into_iter()
                .chain(self.refusals.drain(..))
                .chain(last)
                .for_each(|reply| reply.append_to(&mut answer));
        }
        answer
    }

    /// The bytes to write before ending a connection whose messages are not all stored.
    pub fn hang_up(reason: &str) -> Vec<u8> {
        format!("{HANG_UP}{reason}\n").into()
    }
}
