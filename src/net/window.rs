//! A sender's side of the acknowledged exchange, without I/O.

use bytes::{Buf, BytesMut};

use super::carrier::{Delivery, Introductions};
use super::notice::{Notice, Observer};
use super::protocol::{Reply, append_frame, append_hello};
use crate::Encode;
use crate::io::{Error, SOFH_HEADER, SofhCodec};

/// The messages that are not confirmed yet, and how far the current connection has got with them.
#[derive(Debug, Default)]
pub struct Window {
    frames: BytesMut,
    /// How many frames it holds, and how many of the last of them have never been written out.
    len: u64,
    fresh: u64,
    /// How many it has held.
    taken: u64,
    dropped: u64,
    forgotten: u64,
    repeated: u64,
    introductions: Introductions,
    refusal: Option<Error>,
    link: Link,
}

/// What starts afresh with each connection.
#[derive(Debug, Default)]
struct Link {
    /// The greeting and the introductions, as far as they are not written yet.
    opening: BytesMut,
    introductions: u64,
    /// The bytes of `frames` that are written.
    written: usize,
    /// The index, on this connection, of the first of `frames`.
    first: u64,
    /// How many frames the peer has dealt with, once it has said a word.
    answered: Option<u64>,
    replies: BytesMut,
}

impl Window {
    /// Adds a message, which must not be empty or too long for a frame.
    pub fn push(&mut self, message: &[u8]) {
        append_frame(message, &mut self.frames);
        self.count_push();
    }

    /// Encodes a message straight into the window.
    pub(super) fn push_encoded(&mut self, message: &impl Encode, limit: usize) -> Result<(), Error> {
        SofhCodec::new()
            .with_max_message_len(limit)
            .append(message, &mut self.frames)
            .map(|()| self.count_push())
    }

    fn count_push(&mut self) {
        (self.len, self.fresh, self.taken) = (self.len + 1, self.fresh + 1, self.taken + 1);
    }

    /// Begins a connection, on which all that it holds is written again.
    pub fn rewind(&mut self) {
        let mut start = 0;
        while start < self.link.written {
            start += frame_len(self.frames.get(start..).unwrap_or_default());
            self.repeated += 1;
        }
        let (mut opening, count) = (BytesMut::new(), self.introductions.iter().count() as u64);
        append_hello(&mut opening);
        self.introductions.iter().for_each(|message| append_frame(message, &mut opening));
        self.repeated += count;
        self.link = Link { opening, introductions: count, first: count, ..Link::default() };
    }

    /// The next bytes to write.
    pub fn unwritten(&self) -> &[u8] {
        match &*self.link.opening {
            [] => self.frames.get(self.link.written..).unwrap_or_default(),
            opening => opening,
        }
    }

    /// Notes that `len` bytes of [`unwritten`](Self::unwritten) are written.
    pub fn wrote(&mut self, len: usize) {
        let len = len.min(self.unwritten().len());
        if self.link.opening.is_empty() {
            self.link.written += len
        } else {
            self.link.opening.advance(len)
        }
        if self.link.written == self.frames.len() {
            self.fresh = 0;
        }
    }

    /// Takes in bytes from the peer. After an error the connection is of no more use.
    pub fn hear(&mut self, bytes: &[u8], at_end: bool, observer: Observer<'_>) -> Result<(), Error> {
        self.link.replies.extend_from_slice(bytes);
        while let Some(reply) = Reply::split(&mut self.link.replies, at_end)? {
            match reply {
                Reply::Ack(count) => self.confirm(count)?,
                Reply::Refusal(index, reason) => self.refuse(index, reason, observer)?,
            }
        }
        if at_end && !self.link.replies.is_empty() {
            return Err(Error::HungUp { reason: "its answer is cut off".into() });
        }
        Ok(())
    }

    fn confirm(&mut self, count: u64) -> Result<(), Error> {
        if self.link.answered.is_some_and(|answered| count < answered) {
            return Err(out_of_turn());
        }
        while self.link.first < count {
            let message = first_message(&self.frames, self.link.written).ok_or_else(out_of_turn)?;
            self.introductions.note(message);
            self.pop();
        }
        self.link.answered = Some(count);
        Ok(())
    }

    fn refuse(&mut self, index: u64, reason: String, observer: Observer<'_>) -> Result<(), Error> {
        self.confirm(index)?;
        if index == self.link.first {
            let bytes = first_message(&self.frames, self.link.written).ok_or_else(out_of_turn)?;
            observer(Notice::Refused { number: self.taken - self.len + 1, bytes, reason: &reason });
            self.pop();
        } else if index >= self.link.introductions && self.forgotten > 0 {
            self.forgotten -= 1;
        } else {
            // An introduction that was only being repeated is no loss.
            self.link.answered = Some(index + 1);
            return Ok(());
        }
        (self.dropped, self.link.answered) = (self.dropped + 1, Some(index + 1));
        self.refusal = Some(Error::Refused { reason });
        Ok(())
    }

    fn pop(&mut self) {
        let len = frame_len(&self.frames);
        self.frames.advance(len);
        (self.link.written, self.link.first) = (self.link.written.saturating_sub(len), self.link.first + 1);
        self.len -= 1;
        self.fresh = self.fresh.min(self.len);
    }

    /// Lets go of what is written, for a peer that will never confirm it.
    pub fn forget(&mut self) {
        while let Some(message) = first_message(&self.frames, self.link.written) {
            self.introductions.note(message);
            self.pop();
            self.forgotten += 1;
        }
    }

    /// Drops all that the connection has begun to carry.
    pub fn give_up(&mut self, cause: Error) {
        while self.link.written > 0 {
            self.pop();
            self.dropped += 1;
        }
        self.refusal = Some(cause);
    }

    /// The bytes that it holds.
    pub fn size(&self) -> usize {
        self.frames.len()
    }

    /// The bytes that it holds and the current connection has not written.
    pub fn backlog(&self) -> usize {
        self.frames.len() - self.link.written
    }

    /// How many messages were written and are not answered for.
    pub fn in_flight(&self) -> u64 {
        self.len - self.fresh
    }

    /// Whether the peer of this connection has shown that it acknowledges.
    pub fn is_welcomed(&self) -> bool {
        self.link.answered.is_some()
    }

    /// Why a message was last dropped, unless that has been asked since.
    pub fn take_refusal(&mut self) -> Option<Error> {
        self.refusal.take()
    }

    /// The counts that do not depend on I/O.
    pub fn delivery(&self) -> Delivery {
        Delivery {
            sent: self.taken - self.fresh - self.dropped,
            queued: self.fresh,
            dropped: self.dropped,
            unconfirmed: self.in_flight() + self.forgotten,
            repeated: self.repeated,
            ..Delivery::default()
        }
    }
}

fn frame_len(frames: &[u8]) -> usize {
    frames.first_chunk().map_or(SOFH_HEADER, |len| u32::from_be_bytes(*len) as usize)
}

/// `None` unless all of it is written.
fn first_message(frames: &[u8], written: usize) -> Option<&[u8]> {
    frames.get(..written)?.get(SOFH_HEADER..frame_len(frames))
}

fn out_of_turn() -> Error {
    Error::NotAListener { answer: "an acknowledgement that does not fit what was sent".into() }
}
