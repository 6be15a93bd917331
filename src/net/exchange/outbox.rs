//! The side that sends.

use bytes::{Buf, BytesMut};

use super::reply::{HELLO, Reply};
use crate::Encode;
use crate::io::introductions::Introductions;
use crate::io::{Error, Record, SOFH_HEADER, SofhCodec};
use crate::net::Notice;

/// What has become of the messages of a [`Sender`](crate::net::Sender) or a background writer. Each is
/// counted in one of `sent`, `queued`, `dropped` and `left_out`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// Passed on to the destination.
    pub sent: u64,
    /// Still waiting to be sent.
    pub queued: u64,
    /// Given up: the queue was full, or the destination refused them.
    pub dropped: u64,
    /// Failures to connect or to write.
    pub errors: u64,
    /// Connections made.
    pub connections: u64,
    /// How many of `sent` the receiver has yet to confirm. After a successful close, none.
    pub unconfirmed: u64,
    /// Sent again after a broken connection, so that the listener may hold them twice.
    pub repeated: u64,
    /// Not posted to DL4J's UI, which has no place for them.
    pub left_out: u64,
}

/// The messages that are not confirmed yet, and how far the current connection has got with them.
#[derive(Debug, Default)]
pub struct Outbox {
    frames: BytesMut,
    /// How many of the frames, at the front, only repeat the introductions of runs.
    leading: u64,
    /// Its `sent` has every message that was pushed, and its `unconfirmed` those that are still held.
    counts: Delivery,
    introductions: Introductions,
    refusal: Option<Error>,
    connection: Connection,
}

#[derive(Debug, Default)]
struct Connection {
    /// How many bytes it has written, of the `Hello` and then of `frames`.
    greeted: usize,
    written: usize,
    /// The index that it gives to the first frame.
    first: u64,
    replies: BytesMut,
}

impl Outbox {
    /// Adds a message.
    ///
    /// # Errors
    ///
    /// It cannot be encoded, or is too long for a frame.
    pub fn push(&mut self, message: &impl Encode) -> Result<(), Error> {
        self.push_within(message, usize::MAX)
    }

    #[inline]
    pub(crate) fn push_within(&mut self, message: &impl Encode, limit: usize) -> Result<(), Error> {
        SofhCodec::new().with_max_message_len(limit).append(message, &mut self.frames).map(|()| self.count(1))
    }

    #[cfg(feature = "collect")]
    pub(crate) fn push_frames(&mut self, frames: &[u8], count: u64) {
        self.frames.extend_from_slice(frames);
        self.count(count);
    }

    #[inline]
    fn count(&mut self, pushed: u64) {
        let Delivery { sent, queued, unconfirmed, .. } = &mut self.counts;
        [sent, queued, unconfirmed].into_iter().for_each(|count| *count += pushed);
    }

    /// Begins again for a new connection. That gets the storage metadata and the static info of each run that is
    /// under way, and then every message that was not confirmed.
    pub fn reconnect(&mut self) {
        let written = self.frames.get(..self.connection.written).unwrap_or_default();
        let begun = std::iter::successors(Some(written), |rest| rest.get(frame_len(rest)..));
        self.counts.repeated +=
            (begun.filter(|rest| !rest.is_empty()).count() as u64).saturating_sub(self.leading);
        while self.leading > 0 {
            self.pop();
        }
        let (mut frames, codec) = (BytesMut::new(), SofhCodec::new().with_max_message_len(usize::MAX));
        self.leading =
            self.introductions.iter().flat_map(|it| codec.append(&Record::of(it), &mut frames)).count()
                as u64;
        if self.leading > 0 {
            frames.extend_from_slice(&self.frames);
            self.frames = frames;
        }
        self.counts.repeated += self.leading;
        self.counts.connections += 1;
        self.connection = Connection::default();
    }

    /// The next bytes to write.
    pub fn unwritten(&self) -> &[u8] {
        match HELLO.get(self.connection.greeted..) {
            Some(rest @ [_, ..]) => rest,
            _ => self.frames.get(self.connection.written..).unwrap_or_default(),
        }
    }

    /// Notes that up to `len` bytes of [`unwritten`](Self::unwritten) are written.
    pub fn wrote(&mut self, len: usize) {
        let (len, Connection { greeted, written, .. }) =
            (len.min(self.unwritten().len()), &mut self.connection);
        *if *greeted < HELLO.len() { greeted } else { written } += len;
        if self.backlog() == 0 {
            self.counts.queued = 0;
        }
    }

    /// Takes in bytes from the peer, and tells `observer` of each refused message.
    ///
    /// # Errors
    ///
    /// The peer has hung up, or does not speak the exchange. The connection is of no more use then.
    pub fn hear(&mut self, bytes: &[u8], observer: &mut dyn FnMut(Notice<'_>)) -> Result<(), Error> {
        self.connection.replies.extend_from_slice(bytes);
        while let Some(reply) = Reply::split(&mut self.connection.replies, false)? {
            let count = match &reply {
                Reply::Ack(count) | Reply::Refusal(count, _) => *count,
                Reply::Removal(path) => {
                    self.refusal = Some(Error::Removed { path: path.into() });
                    continue;
                }
            };
            if count < self.connection.first {
                return Err(out_of_turn());
            }
            while self.connection.first < count {
                self.expect_written().map(|()| self.confirm())?;
            }
            if let Reply::Refusal(_, reason) = reply {
                self.expect_written().map(|()| self.refuse(Error::Refused { reason }, observer))?;
            }
        }
        Ok(())
    }

    /// Why the peer has ended the connection, as far as it has said.
    pub fn hung_up(&mut self) -> Error {
        let silent =
            || std::io::Error::new(std::io::ErrorKind::ConnectionAborted, "the receiver hung up").into();
        Reply::split(&mut self.connection.replies, true).err().unwrap_or_else(silent)
    }

    /// How many bytes it holds, which is 0 once every message is confirmed or refused.
    pub fn size(&self) -> usize {
        self.frames.len()
    }

    /// The counts so far.
    pub fn delivery(&self) -> Delivery {
        let Delivery { sent, queued, dropped, left_out, unconfirmed, .. } = self.counts;
        Delivery {
            sent: sent - queued - dropped - left_out,
            unconfirmed: unconfirmed - queued,
            ..self.counts
        }
    }

    /// The oldest message that is not confirmed.
    pub fn first(&self) -> Option<&[u8]> {
        self.frames.get(SOFH_HEADER..frame_len(&self.frames))
    }

    /// It grows as messages are settled, and as the oldest one is written.
    #[cfg(feature = "collect")]
    pub(crate) fn progress(&self) -> (u64, usize) {
        (self.counts.sent - self.counts.unconfirmed, self.connection.written.min(frame_len(&self.frames)))
    }

    pub(crate) fn backlog(&self) -> usize {
        self.frames.len() - self.connection.written
    }

    /// The first frames, as many as fit in `len` and at least one, as the whole of a new exchange.
    #[cfg(feature = "http")]
    pub(crate) fn batch(&mut self, len: usize) -> &[u8] {
        let after =
            |&end: &usize| self.frames.get(end..).filter(|it| !it.is_empty()).map(|it| end + frame_len(it));
        let ends = std::iter::successors(after(&0), after).enumerate();
        let written =
            ends.take_while(|&(index, end)| index == 0 || end <= len).last().map_or(0, |(_, end)| end);
        self.connection = Connection { greeted: HELLO.len(), written, ..Connection::default() };
        self.frames.get(..written).unwrap_or_default()
    }

    /// These settle the [first](Self::first) message, for receivers that take one at a time.
    pub(crate) fn confirm(&mut self) {
        self.introductions.note(self.frames.get(SOFH_HEADER..frame_len(&self.frames)).unwrap_or_default());
        self.pop();
    }

    pub(crate) fn refuse(&mut self, cause: Error, observer: &mut dyn FnMut(Notice<'_>)) {
        // An introduction that was only being repeated is no loss.
        if let (0, Some(bytes)) = (self.leading, self.first()) {
            let reason =
                &if let Error::Refused { reason } = &cause { reason.clone() } else { cause.to_string() };
            observer(Notice::Refused {
                number: self.counts.sent - self.counts.unconfirmed + 1,
                bytes,
                reason,
            });
            self.counts.dropped += 1;
            self.refusal = Some(cause);
        }
        self.pop();
    }

    #[cfg(feature = "http")]
    pub(crate) fn leave_out(&mut self) {
        self.counts.left_out += u64::from(self.leading == 0);
        self.pop();
    }

    /// Counts as dropped so many messages that were confirmed, and then lost by their receiver.
    #[cfg(feature = "collect")]
    pub(crate) fn write_off(&mut self, count: u64, cause: Error) {
        let Delivery { sent, unconfirmed, .. } = self.delivery();
        self.counts.dropped += count.min(sent - unconfirmed);
        self.refusal = Some(cause);
    }

    pub(crate) fn count_error(&mut self) {
        self.counts.errors += 1;
    }

    /// Takes the reason why a message was last dropped.
    pub(crate) fn take_refusal(&mut self) -> Option<Error> {
        self.refusal.take()
    }

    fn expect_written(&self) -> Result<(), Error> {
        if frame_len(&self.frames) <= self.connection.written { Ok(()) } else { Err(out_of_turn()) }
    }

    #[inline]
    fn pop(&mut self) {
        let (len, Connection { written, first, .. }) = (frame_len(&self.frames), &mut self.connection);
        self.frames.advance(len.min(self.frames.len()));
        *written = written.saturating_sub(len);
        *first += 1;
        match self.leading.checked_sub(1) {
            Some(left) => self.leading = left,
            None => self.counts.unconfirmed = self.counts.unconfirmed.saturating_sub(1),
        }
        self.counts.queued = self.counts.queued.min(self.counts.unconfirmed);
    }
}

#[inline]
fn frame_len(frames: &[u8]) -> usize {
    frames.first_chunk().map_or(SOFH_HEADER, |len| u32::from_be_bytes(*len) as usize)
}

fn out_of_turn() -> Error {
    Error::NotAListener { answer: "an acknowledgement that does not fit what was sent".into() }
}
