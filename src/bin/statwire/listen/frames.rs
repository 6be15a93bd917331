//! One connection that sends SOFH frames.

use std::sync::Arc;

use bytes::{BufMut, BytesMut};
use statwire::io::{Error, Frame, SofhCodec};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::server::{FREE_BUFFER, Reason, Server};

const READ_SIZE: usize = 128 << 10;

pub async fn receive(mut stream: impl AsyncRead + Unpin, peer: String, server: Arc<Server>) {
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
            Some(_) if !in_message => return,
            Some(_) => return server.reject(Reason::CutOff, &peer, "the connection ended inside a message"),
            None => return server.reject(Reason::TimedOut, &peer, "it stalled inside a message"),
        }

        let before = buffer.len();
        let split = append_all(codec, &mut buffer, &peer, &server);
        let is_stored = server.commit();
        match split {
            Err(error @ Error::TooLarge { .. }) => return server.reject(Reason::TooLarge, &peer, error),
            Err(error) => return server.reject(Reason::BadFrame, &peer, error),
            Ok(()) if !is_stored => return,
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
