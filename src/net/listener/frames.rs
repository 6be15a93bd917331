//! One connection that sends SOFH frames.

use std::fmt::Display;
use std::sync::Arc;

use bytes::{Buf, BufMut, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;

use super::Rejection;
use super::server::{Batch, FREE_BUFFER, LAST_ANSWER, Server};
use crate::MessageView;
use crate::io::{Error, SOFH_HEADER, SofhCodec};
use crate::net::protocol::{HANG_UP, Reply};
use crate::report::{is_from_newer_release, is_hello};

const READ_SIZE: usize = 256 << 10;
/// A frame this short may be a sender's `hello`, to which the size limit does not apply.
const MAX_HELLO_LEN: usize = 256;

pub async fn receive(stream: impl AsyncRead + AsyncWrite + Unpin, peer: String, server: Arc<Server>) {
    let intake = Intake {
        peer: &peer,
        server: &server,
        wants_acks: false,
        count: 0,
        skipping: None,
        replies: BytesMut::new(),
    };
    let mut connection = Connection { stream, intake };
    if let Err(reason) = connection.read_all().await {
        let Connection { stream, intake: Intake { replies, .. } } = &mut connection;
        replies.extend_from_slice(format!("{HANG_UP}{reason}\n").as_bytes());
        let _ = timeout(LAST_ANSWER, stream.write_all_buf(replies)).await;
    }
}

struct Connection<'a, S> {
    stream: S,
    intake: Intake<'a>,
}

/// The listener's side of the exchange, without I/O.
struct Intake<'a> {
    peer: &'a str,
    server: &'a Server,
    wants_acks: bool,
    /// How many frames were stored, refused or skipped, not counting the opening `hello`.
    count: u64,
    /// While an oversized frame is being discarded: the bytes still to skip, and its message's length.
    skipping: Option<(usize, usize)>,
    replies: BytesMut,
}

impl<S: AsyncRead + AsyncWrite + Unpin> Connection<'_, S> {
    /// Reads until the peer closes the connection. The error says why it ended sooner.
    async fn read_all(&mut self) -> Result<(), String> {
        let (server, mut buffer, mut reservation) = (self.intake.server, BytesMut::new(), None);
        loop {
            // A header alone reserves nothing from the shared budget: the peer must first send `FREE_BUFFER`
            // bytes.
            if let Ok(Some(len)) = frame_len(&buffer)
                && buffer.len() >= FREE_BUFFER
                && reservation.is_none()
            {
                reservation = server.reserve(len).await;
                buffer.reserve(len.saturating_sub(buffer.len()) + READ_SIZE);
            }
            let in_message = !buffer.is_empty() || self.intake.skipping.is_some();
            buffer.reserve(READ_SIZE);
            let mut space = (&mut buffer).limit(READ_SIZE);
            let read = server.until_stopped(self.stream.read_buf(&mut space));
            match if in_message { server.in_time(reservation.as_ref(), read).await } else { Some(read.await) }
            {
                Some(Some(Ok(1..))) => {}
                Some(Some(_)) if !in_message => return Ok(()),
                Some(None) if server.is_overdue() => {
                    return Err(self
                        .intake
                        .reject(Rejection::CutOff, "it was still sending when the listener stopped"));
                }
                Some(None) if !in_message => return Err("the listener is stopping".into()),
                Some(_) => {
                    return Err(self
                        .intake
                        .reject(Rejection::CutOff, "the connection ended inside a message"));
                }
                None => return Err(self.intake.reject(Rejection::TimedOut, "it stalled inside a message")),
            }

            let before = buffer.len();
            // The `hello` is acknowledged before the disk is touched, so that a stalled disk cannot make this
            // listener look like a plain socket, which never answers.
            self.intake.greet(&mut buffer);
            self.answer().await?;
            self.intake.store(&mut buffer)?;
            self.answer().await?;
            if buffer.len() < before && reservation.take().is_some() {
                buffer = BytesMut::from(&*buffer);
            }
        }
    }

    async fn answer(&mut self) -> Result<(), String> {
        let Intake { server, replies, .. } = &mut self.intake;
        if replies.is_empty() {
            return Ok(());
        }
        match server.until_deadline(server.in_time(None, self.stream.write_all_buf(replies))).await.flatten()
        {
            // A failed write is ignored, since frames from a peer that has left may still be unread.
            Some(_) => replies.clear(),
            None => return Err(self.intake.reject(Rejection::TimedOut, "it does not read its answers")),
        }
        Ok(())
    }
}

impl Intake<'_> {
    /// Counts a rejection, and returns the text to send to the peer.
    fn reject(&self, reason: Rejection, detail: impl Display) -> String {
        self.server.reject(reason, self.peer, &detail);
        format!("{reason}: {detail}")
    }

    fn greet(&mut self, buffer: &mut BytesMut) {
        if let (false, 0, Ok(Some(len))) = (self.wants_acks, self.count, frame_len(buffer))
            && buffer.get(SOFH_HEADER..len).is_some_and(is_hello)
        {
            buffer.advance(len);
            self.wants_acks = true;
            Reply::Ack(0).append_to(&mut self.replies);
        }
    }

    /// Stores the whole frames of `buffer`, and takes them off it.
    fn store(&mut self, buffer: &mut BytesMut) -> Result<(), String> {
        let (mut batch, before) = (self.server.batch(), self.count);
        let mut refusals = Vec::new();
        let split = self.split(buffer, &mut batch, &mut refusals);
        let is_stored = batch.commit();
        for (index, reason, detail) in refusals {
            let reason = self.reject(reason, detail);
            if self.wants_acks && is_stored {
                Reply::Refusal(index, reason).append_to(&mut self.replies);
            }
        }
        if self.wants_acks && is_stored && self.count > before {
            Reply::Ack(self.count).append_to(&mut self.replies);
        }
        match split {
            Err(error @ Error::TooLarge { .. }) => Err(self.reject(Rejection::TooLarge, error)),
            Err(error) => Err(self.reject(Rejection::BadFrame, error)),
            Ok(()) if is_stored => Ok(()),
            Ok(()) => Err(Rejection::LogFailed.to_string()),
        }
    }

    fn split(
        &mut self,
        buffer: &mut BytesMut,
        batch: &mut Batch<'_>,
        refusals: &mut Vec<(u64, Rejection, String)>,
    ) -> Result<(), Error> {
        let limit = self.server.options.limit;
        let too_large = |len: usize| Error::TooLarge { len: len as u64, limit };
        loop {
            if let Some((left, len)) = self.skipping.take() {
                let skipped = left.min(buffer.len());
                buffer.advance(skipped);
                if skipped < left {
                    self.skipping = Some((left - skipped, len));
                    return Ok(());
                }
                refusals.push((self.count, Rejection::TooLarge, too_large(len).to_string()));
                self.count += 1;
            }
            let Some(end) = frame_len(buffer)? else { return Ok(()) };
            let (len, message) = (end - SOFH_HEADER, buffer.get(SOFH_HEADER..end));
            match message {
                None if len <= limit.max(MAX_HELLO_LEN) => return Ok(()),
                // A replayed capture of several connections holds a `hello` for each.
                Some(message) if is_hello(message) => {}
                _ if len > limit && self.wants_acks => {
                    self.skipping = Some((end, len));
                    continue;
                }
                Some(message) if len <= limit => match MessageView::parse(message) {
                    Ok(_) => batch.append(message),
                    Err(error) if !error.is_foreign() => {
                        refusals.push((self.count, Rejection::Invalid, error.to_string()))
                    }
                    Err(_) if self.server.options.keeps_foreign || is_from_newer_release(message) => {
                        batch.append(message)
                    }
                    Err(error) => refusals.push((self.count, Rejection::Foreign, error.to_string())),
                },
                _ => return Err(too_large(len)),
            }
            buffer.advance(end);
            self.count += 1;
        }
    }
}

fn frame_len(buffer: &[u8]) -> Result<Option<usize>, Error> {
    SofhCodec::new().with_max_message_len(usize::MAX).frame_len(buffer)
}
