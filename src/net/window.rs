//! A sender's side of the acknowledged exchange, without I/O.

use bytes::{Buf, BytesMut};

use super::notice::{Notice, Observer};
use super::protocol::{Reply, append_frame, append_hello};
use super::transport::{Delivery, Introductions};
use crate::Encode;
use crate::io::{Error, SOFH_HEADER, SofhCodec};

/// The messages that are not confirmed yet, and how far the current connection has got with them.
#[derive(Debug, Default)]
pub struct Window {
    frames: BytesMut,
    /// The number of frames in `frames`.
    len: u64,
    /// How many frames at the end of `frames` count as not sent yet.
    fresh: u64,
    /// How many messages were ever pushed.
    taken: u64,
    dropped: u64,
    /// How many messages `forget` released without a confirmation.
    forgotten: u64,
    repeated: u64,
    introductions: Introductions,
    refusal: Option<Error>,
    connection: Connection,
}

/// The state of the current connection, which `rewind` resets.
#[derive(Debug, Default)]
struct Connection {
    /// The unwritten part of what opens a connection: the `hello` frame, then the introductions.
    opening: BytesMut,
    /// How many introductions the opening repeats. They take the connection's first frame indexes.
    introductions: u64,
    /// How many bytes of `Window::frames` this connection has written.
    written: usize,
    /// The index that this connection gives to the first frame in `Window::frames`.
    first: u64,
    /// How many frames the peer has confirmed or refused. `None` until its first reply.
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

    /// Starts a new connection, on which every message in the window is written again.
    pub fn rewind(&mut self) {
        let mut start = 0;
        while start < self.connection.written {
            start += frame_len(self.frames.get(start..).unwrap_or_default());
            self.repeated += 1;
        }
        let (mut opening, count) = (BytesMut::new(), self.introductions.iter().count() as u64);
        append_hello(&mut opening);
        self.introductions.iter().for_each(|message| append_frame(message, &mut opening));
        self.repeated += count;
        self.connection = Connection { opening, introductions: count, first: count, ..Connection::default() };
    }

    /// The next bytes to write.
    pub fn unwritten(&self) -> &[u8] {
        match &*self.connection.opening {
            [] => self.frames.get(self.connection.written..).unwrap_or_default(),
            opening => opening,
        }
    }

    /// Notes that `len` bytes of [`unwritten`](Self::unwritten) are written.
    pub fn wrote(&mut self, len: usize) {
        let len = len.min(self.unwritten().len());
        if self.connection.opening.is_empty() {
            self.connection.written += len
        } else {
            self.connection.opening.advance(len)
        }
        if self.connection.written == self.frames.len() {
            self.fresh = 0;
        }
    }

    /// Takes in bytes from the peer. After an error the connection is of no more use.
    pub fn hear(&mut self, bytes: &[u8], at_end: bool, observer: Observer<'_>) -> Result<(), Error> {
        self.connection.replies.extend_from_slice(bytes);
        while let Some(reply) = Reply::split(&mut self.connection.replies, at_end)? {
            match reply {
                Reply::Ack(count) => self.confirm(count)?,
                Reply::Refusal(index, reason) => self.refuse(index, reason, observer)?,
            }
        }
        if at_end && !self.connection.replies.is_empty() {
            return Err(Error::HungUp { reason: "its answer is cut off".into() });
        }
        Ok(())
    }

    fn confirm(&mut self, count: u64) -> Result<(), Error> {
        if self.connection.answered.is_some_and(|answered| count < answered) {
            return Err(out_of_turn());
        }
        while self.connection.first < count {
            let message = first_message(&self.frames, self.connection.written).ok_or_else(out_of_turn)?;
            self.introductions.note(message);
            self.pop();
        }
        self.connection.answered = Some(count);
        Ok(())
    }

    fn refuse(&mut self, index: u64, reason: String, observer: Observer<'_>) -> Result<(), Error> {
        self.confirm(index)?;
        if index == self.connection.first {
            let bytes = first_message(&self.frames, self.connection.written).ok_or_else(out_of_turn)?;
            observer(Notice::Refused { number: self.taken - self.len + 1, bytes, reason: &reason });
            self.pop();
        } else if index >= self.connection.introductions && self.forgotten > 0 {
            self.forgotten -= 1;
        } else {
            // An introduction that was only being repeated is no loss.
            self.connection.answered = Some(index + 1);
            return Ok(());
        }
        (self.dropped, self.connection.answered) = (self.dropped + 1, Some(index + 1));
        self.refusal = Some(Error::Refused { reason });
        Ok(())
    }

    fn pop(&mut self) {
        let len = frame_len(&self.frames);
        self.frames.advance(len);
        (self.connection.written, self.connection.first) =
            (self.connection.written.saturating_sub(len), self.connection.first + 1);
        self.len -= 1;
        self.fresh = self.fresh.min(self.len);
    }

    /// Releases the written messages as unconfirmed, for a peer that never acknowledges.
    pub fn forget(&mut self) {
        while let Some(message) = first_message(&self.frames, self.connection.written) {
            self.introductions.note(message);
            self.pop();
            self.forgotten += 1;
        }
    }

    /// How many bytes of frames the window holds.
    pub fn size(&self) -> usize {
        self.frames.len()
    }

    /// How many of the window's bytes the current connection has not written yet.
    pub(super) fn backlog(&self) -> usize {
        self.frames.len() - self.connection.written
    }

    /// How many messages were sent and are neither confirmed nor refused yet.
    pub(super) fn in_flight(&self) -> u64 {
        self.len - self.fresh
    }

    /// Whether the peer of this connection has shown that it acknowledges.
    pub(super) fn is_welcomed(&self) -> bool {
        self.connection.answered.is_some()
    }

    /// Takes the reason why a message was last dropped.
    pub(super) fn take_refusal(&mut self) -> Option<Error> {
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

/// The message in the first frame, or `None` unless that frame is wholly written.
fn first_message(frames: &[u8], written: usize) -> Option<&[u8]> {
    frames.get(..written)?.get(SOFH_HEADER..frame_len(frames))
}

fn out_of_turn() -> Error {
    Error::NotAListener { answer: "an acknowledgement that does not fit what was sent".into() }
}
