//! One connection that sends SOFH frames.

use std::fmt::Display;
use std::sync::Arc;

use bytes::{BufMut, BytesMut};
use statwire::io::{Error, Frame, SofhCodec};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::server::{FREE_BUFFER, Reason, Server};

const READ_SIZE: usize = 128 << 10;

/// Starts the one line that the listener writes before it hangs up. A plain close would tell the
/// peer that everything was stored.
pub const HANG_UP: &str = "statwire: ";

pub async fn receive(mut stream: impl AsyncRead + AsyncWrite + Unpin, peer: String, server: Arc<Server>) {
    if let Err(reason) = read_all(&mut stream, &peer, &server).await {
        // Nothing else is ever written, so the socket has room for this.
        let _ = stream.write_all(format!("{HANG_UP}{reason}\n").as_bytes()).await;
    }
}

/// Reads until the peer closes the connection. The error says why it ended sooner.
async fn read_all(stream: &mut (impl AsyncRead + Unpin), peer: &str, server: &Server) -> Result<(), String> {
    let reject = |reason, detail: &dyn Display| {
        server.reject(reason, peer, detail);
        Err(format!("{reason}: {detail}"))
    };
    let codec = SofhCodec::new().with_max_message_len(server.limit);
    let mut buffer = BytesMut::new();
    let mut reservation = None;
    loop {
        // Shared memory is claimed only once a peer has really sent that much, not for a header.
        if let Ok(Some(len)) = codec.frame_len(&buffer)
            && buffer.len() >= FREE_BUFFER
            && reservation.is_none()
        {
            reservation = server.reserve(len).await;
            buffer.reserve(len.saturating_sub(buffer.len()) + READ_SIZE);
        }
        let in_message = !buffer.is_empty();
        buffer.reserve(READ_SIZE);
        let mut space = (&mut buffer).limit(READ_SIZE);
        let read = server.until_stopped(stream.read_buf(&mut space));
        match if in_message { server.in_time(reservation.as_ref(), read).await } else { Some(read.await) } {
            Some(Some(Ok(1..))) => {}
            Some(Some(_)) if !in_message => return Ok(()),
            Some(None) if !in_message => return Err("the listener is stopping".into()),
            Some(_) => return reject(Reason::CutOff, &"the connection ended inside a message"),
            None => return reject(Reason::TimedOut, &"it stalled inside a message"),
        }

        let before = buffer.len();
        let split = append_all(codec, &mut buffer, peer, server);
        let is_stored = server.commit();
        match split {
            Err(error @ Error::TooLarge { .. }) => return reject(Reason::TooLarge, &error),
            Err(error) => return reject(Reason::BadFrame, &error),
            Ok(()) if !is_stored => return Err(Reason::LogFailed.to_string()),
            Ok(()) => {}
        }
        if buffer.len() < before && reservation.take().is_some() {
            buffer = BytesMut::from(&*buffer);
        }
    }
}

fn append_all(codec: SofhCodec, buffer: &mut BytesMut, peer: &str, server: &Server) -> Result<(), Error> {
    while let Some(message) = codec.split(buffer)? {
        match Frame::parse(&message) {
            Ok(frame) => server.append(&frame),
            Err(error) => server.reject((&error).into(), peer, error),
        }
    }
    Ok(())
}
