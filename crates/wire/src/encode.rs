//! What can be written as a message.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::{AppendSink, Buffer, CountSink, EncodeError, Sink, SliceSink};

/// Anything that can be written as one message.
///
/// Every method that writes fails if a count or a length is over its limit, and
/// [`encode`](Self::encode) also if the buffer is too short.
pub trait Encode {
    /// The exact number of bytes that encoding writes.
    fn encoded_len(&self) -> usize;

    /// Writes the message to any sink and gives its length.
    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError>;

    /// Whether its schema is big-endian, which a SOFH frame states.
    fn is_big_endian(&self) -> bool {
        false
    }

    /// Writes the message at the start of `buffer` and gives its length.
    fn encode(&self, buffer: &mut [u8]) -> Result<usize, EncodeError> {
        self.encode_to(SliceSink::new(buffer))
    }

    /// Appends the message to a `Vec<u8>` or a `BytesMut` and gives its length. After an error
    /// the buffer is as it was.
    fn append_to(&self, buffer: &mut impl Buffer) -> Result<usize, EncodeError> {
        self.encode_to(AppendSink::new(buffer))
    }

    /// The message in a new vector.
    fn to_vec(&self) -> Result<Vec<u8>, EncodeError> {
        // Counting checks the limits too, so nothing is allocated for a message that breaks one.
        let mut bytes = Vec::with_capacity(self.encode_to(CountSink::new())?);
        self.append_to(&mut bytes)?;
        Ok(bytes)
    }
}

macro_rules! encode_through {
    ($($pointer:ty),*) => {$(
        impl<T: Encode + ?Sized> Encode for $pointer {
            fn encoded_len(&self) -> usize {
                T::encoded_len(self)
            }

            fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
                T::encode_to(self, sink)
            }

            fn is_big_endian(&self) -> bool {
                T::is_big_endian(self)
            }
        }
    )*};
}

encode_through!(&T, Box<T>);
