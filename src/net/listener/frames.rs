//! One connection that sends SOFH frames.

use std::fmt::Display;
use std::sync::Arc;

use bytes::BytesMut;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;

use super::Rejection;
use super::server::{FREE_BUFFER, LAST_ANSWER, Server};
use crate::MessageView;
use crate::io::Error;
use crate::net::exchange::{Inbox, Received, frame_len};
use crate::report::is_from_newer_release;

pub async fn receive(mut stream: impl AsyncRead + AsyncWrite + Unpin, peer: String, server: Arc<Server>) {
    let mut intake = Intake::new(&peer, &server);
    if let Err(reason) = read_all(&mut stream, &mut intake).await {
        intake.answer.extend_from_slice(&Inbox::hang_up(&reason));
        let _ = timeout(LAST_ANSWER, stream.write_all_buf(&mut intake.answer)).await;
    }
}

/// Reads until the peer closes the connection. The error says why it ended sooner.
async fn read_all(
    stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    intake: &mut Intake<'_>,
) -> Result<(), String> {
    let (server, mut buffer, mut reservation) = (intake.server, Vec::with_capacity(FREE_BUFFER), None);
    loop {
        // A header alone reserves nothing from the shared budget: the peer must first fill its own buffer.
        if let (true, Ok(Some(len))) = (buffer.len() == buffer.capacity(), frame_len(&buffer)) {
            reservation = server.reserve(len).await;
            if buffer.try_reserve_exact(len.saturating_sub(buffer.len()) + FREE_BUFFER).is_err() {
                return Err(intake.reject(Rejection::TooLarge, "there is no memory for the message"));
            }
        }
        let in_message = !buffer.is_empty() || intake.inbox.is_inside_frame();
        let read = server.until_stopped(stream.read_buf(&mut buffer));
        match if in_message { server.in_time(reservation.as_ref(), read).await } else { Some(read.await) } {
            Some(Some(Ok(1..))) => {}
            Some(Some(_)) if !in_message => return Ok(()),
            Some(None) if server.is_overdue() => {
                return Err(
                    intake.reject(Rejection::CutOff, "it was still sending when the listener stopped")
                );
            }
            Some(None) if !in_message => return Err("the listener is stopping".into()),
            Some(_) => return Err(intake.reject(Rejection::CutOff, "the connection ended inside a message")),
            None => return Err(intake.reject(Rejection::TimedOut, "it stalled inside a message")),
        }
        let consumed = intake.store(&buffer)?;
        buffer.drain(..consumed);
        if consumed > 0 && reservation.take().is_some() {
            buffer.shrink_to(FREE_BUFFER);
        }
        if !intake.answer.is_empty() {
            let written = server.in_time(None, stream.write_all_buf(&mut intake.answer));
            match server.until_deadline(written).await.flatten() {
                // A failed write is ignored, since frames from a peer that has left may still be unread.
                Some(_) => intake.answer.clear(),
                None => return Err(intake.reject(Rejection::TimedOut, "it does not read its answers")),
            }
        }
    }
}

/// Checks and stores the messages of one exchange.
pub struct Intake<'a> {
    peer: &'a str,
    server: &'a Server,
    inbox: Inbox,
    pub answer: BytesMut,
}

impl<'a> Intake<'a> {
    pub fn new(peer: &'a str, server: &'a Server) -> Self {
        let inbox = Inbox::default().with_max_message_len(server.options.limit);
        Self { peer, server, inbox, answer: BytesMut::new() }
    }

    /// Gives how many of the bytes it has consumed, or the reason to hang up.
    pub fn store(&mut self, bytes: &[u8]) -> Result<usize, String> {
        let (mut batch, mut rest, mut refusals) = (self.server.batch(), bytes, Vec::new());
        let mut last = None;
        let fault = loop {
            let (reason, detail) = match self.inbox.next(&mut rest) {
                Ok(None) => break None,
                Err(error) => break Some(error),
                Ok(Some(Received::TooLarge(error))) => (Rejection::TooLarge, error.to_string()),
                Ok(Some(Received::Message(message))) => match MessageView::parse(message) {
                    Err(error) if !error.is_foreign() => (Rejection::Invalid, error.to_string()),
                    Err(error) if !self.server.options.keeps_foreign && !is_from_newer_release(message) => {
                        (Rejection::Foreign, error.to_string())
                    }
                    parsed => {
                        last = parsed.is_ok().then_some(message).or(last);
                        batch.append(message);
                        continue;
                    }
                },
            };
            self.inbox.refuse(&format!("{reason}: {detail}"));
            refusals.push((reason, detail));
        };
        if last.and_then(|it| MessageView::parse(it).ok()).is_some_and(|it| batch.has_lost(it.origin())) {
            self.inbox.report_removal(&self.server.path);
        }
        let is_stored = batch.commit();
        // The observer is not called under the log's lock.
        refusals.into_iter().for_each(|(reason, detail)| self.server.reject(reason, self.peer, detail));
        if is_stored {
            self.answer.unsplit(self.inbox.acknowledge());
        }
        match fault {
            Some(error @ Error::TooLarge { .. }) => Err(self.reject(Rejection::TooLarge, error)),
            Some(error) => Err(self.reject(Rejection::BadFrame, error)),
            None if is_stored => Ok(bytes.len() - rest.len()),
            None => Err(Rejection::LogFailed.to_string()),
        }
    }

    /// Counts a rejection, and returns the text to send to the peer.
    fn reject(&self, reason: Rejection, detail: impl Display) -> String {
        self.server.reject(reason, self.peer, &detail);
        format!("{reason}: {detail}")
    }
}
