//! SOFH frames without I/O.

use bytes::{Buf, Bytes, BytesMut};

use super::framing::{self, SOFH_HEADER};
use super::writer::{append_within, within};
use super::{DEFAULT_MAX_MESSAGE_LEN, Error, Framing};
use crate::Encode;

/// Splits and writes SOFH frames in buffers that the caller fills and drains. With the `tokio`
/// feature it is also a `tokio_util` `Decoder` and `Encoder`.
///
/// ```
/// use bytes::BytesMut;
/// use statwire::io::SofhCodec;
///
/// let (codec, mut buffer) = (SofhCodec::new(), BytesMut::new());
/// codec.append(&statwire::StatsReport::new("run-1", "worker-0"), &mut buffer)?;
///
/// let message = codec.split(&mut buffer)?.unwrap();
/// assert_eq!(statwire::MessageView::parse(&message)?.origin().worker_id, "worker-0");
/// assert_eq!(codec.split(&mut buffer)?, None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct SofhCodec {
    limit: usize,
}

impl Default for SofhCodec {
    fn default() -> Self {
        Self::new()
    }
}

impl SofhCodec {
    /// With a limit of [`DEFAULT_MAX_MESSAGE_LEN`].
    pub fn new() -> Self {
        Self { limit: DEFAULT_MAX_MESSAGE_LEN }
    }

    /// Refuses longer messages, in both directions.
    #[must_use]
    pub fn with_max_message_len(self, limit: usize) -> Self {
        Self { limit: Framing::Sofh.clamp(limit) }
    }

    /// The length of the frame at the start of `buffer`, header included, or `None` if the
    /// header is not all there.
    pub(crate) fn frame_len(&self, buffer: &[u8]) -> Result<Option<usize>, Error> {
        buffer
            .first_chunk()
            .map(|header| Ok(SOFH_HEADER + framing::sofh_len(header, self.limit)?))
            .transpose()
    }

    /// Takes the first frame off a `Bytes` or a `BytesMut` and gives its message, unchecked and
    /// without a copy. `None` means that the frame is not all there yet.
    ///
    /// # Errors
    ///
    /// The header is invalid or over the limit. The rest of the stream cannot be split then.
    pub fn split(&self, buffer: &mut (impl Buf + AsRef<[u8]>)) -> Result<Option<Bytes>, Error> {
        let len = self.frame_len(buffer.as_ref())?.filter(|&len| len <= buffer.remaining());
        Ok(len.map(|len| {
            buffer.advance(SOFH_HEADER);
            buffer.copy_to_bytes(len - SOFH_HEADER)
        }))
    }

    /// Appends one frame.
    ///
    /// # Errors
    ///
    /// The message is over a limit. The buffer is then as it was.
    pub fn append(&self, message: &impl Encode, buffer: &mut BytesMut) -> Result<(), Error> {
        let (start, len) = (buffer.len(), within(message.encoded_len(), self.limit)?);
        buffer.reserve(SOFH_HEADER + len);
        buffer.extend_from_slice(&[0; SOFH_HEADER]);
        let len = append_within(message, buffer, self.limit).inspect_err(|_| buffer.truncate(start))?;
        if let Some(header) = buffer.get_mut(start..).and_then(<[u8]>::first_chunk_mut) {
            *header = framing::sofh_header(len, message.is_big_endian());
        }
        Ok(())
    }
}
