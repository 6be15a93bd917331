//! [`SofhCodec`] for `tokio_util`.

use bytes::{Bytes, BytesMut};
use tokio_util::codec::{Decoder, Encoder};

use super::{Error, SofhCodec};
use crate::Encode;

/// Yields each message unchecked, so that a bad one does not end the stream. Check it with
/// [`MessageView::parse`](crate::MessageView::parse).
impl Decoder for SofhCodec {
    type Item = Bytes;
    type Error = Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> Result<Option<Bytes>, Error> {
        self.split(buffer)
    }
}

impl<M: Encode> Encoder<&M> for SofhCodec {
    type Error = Error;

    fn encode(&mut self, message: &M, buffer: &mut BytesMut) -> Result<(), Error> {
        self.append(message, buffer)
    }
}
