//! Where an encoder puts its bytes.

use alloc::vec::Vec;

use super::error::EncodeErrorKind;

pub(crate) mod sealed {
    use super::EncodeErrorKind;

    pub trait Sink {
        #[doc(hidden)]
        fn put(&mut self, bytes: &[u8]);
        /// The length of the message so far, whether or not it fitted.
        #[doc(hidden)]
        fn len(&self) -> usize;
        /// A range of the bytes already put, for patching. `None` if the sink did not keep them.
        #[doc(hidden)]
        fn written(&mut self, start: usize, len: usize) -> Option<&mut [u8]>;
        #[doc(hidden)]
        fn commit(&mut self) -> Result<(), EncodeErrorKind>;
    }

    pub trait Buffer: core::ops::DerefMut<Target = [u8]> {
        #[doc(hidden)]
        fn extend(&mut self, bytes: &[u8]);
        #[doc(hidden)]
        fn truncate(&mut self, len: usize);
    }
}

/// The target of an encoder: a [`SliceSink`], an [`AppendSink`] or a [`CountSink`].
///
/// It is sealed: only this crate implements it, and its methods are no part of the API.
pub trait Sink: sealed::Sink {}

impl<S: sealed::Sink> Sink for S {}

/// Writes from the start of a slice. If that is too short, the error gives the size needed.
#[derive(Debug)]
pub struct SliceSink<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

impl<'a> SliceSink<'a> {
    /// What `buffer` holds does not matter: every byte of the message is written.
    #[inline]
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0 }
    }
}

impl sealed::Sink for SliceSink<'_> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        let start = self.len;
        self.len = start.wrapping_add(bytes.len());
        match self.buffer.get_mut(start..self.len) {
            Some(place) => place.copy_from_slice(bytes),
            None => {
                super::cold();
                self.len = start.saturating_add(bytes.len());
            }
        }
    }

    #[inline]
    fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn written(&mut self, start: usize, len: usize) -> Option<&mut [u8]> {
        self.buffer.get_mut(start..start.wrapping_add(len))
    }

    #[inline]
    fn commit(&mut self) -> Result<(), EncodeErrorKind> {
        let (needed, available) = (self.len, self.buffer.len());
        if needed > available {
            return Err(EncodeErrorKind::BufferTooSmall { needed, available });
        }
        Ok(())
    }
}

/// A growing buffer: `Vec<u8>`, or `bytes::BytesMut` with the `bytes` feature (statwire's `std`).
///
/// It is sealed: only this crate implements it, and its methods are no part of the API.
pub trait Buffer: sealed::Buffer {}

macro_rules! buffer {
    ($buffer:ty) => {
        impl Buffer for $buffer {}

        impl sealed::Buffer for $buffer {
            #[inline]
            fn extend(&mut self, bytes: &[u8]) {
                self.extend_from_slice(bytes);
            }

            #[inline]
            fn truncate(&mut self, len: usize) {
                <$buffer>::truncate(self, len);
            }
        }
    };
}

buffer!(Vec<u8>);
#[cfg(feature = "bytes")]
buffer!(bytes::BytesMut);

/// Appends to a [`Buffer`]. A message that fails or is abandoned leaves the buffer as it was.
#[derive(Debug)]
pub struct AppendSink<'a, B: Buffer> {
    buffer: &'a mut B,
    start: usize,
}

impl<'a, B: Buffer> AppendSink<'a, B> {
    /// The message goes after what `buffer` holds.
    #[inline]
    pub fn new(buffer: &'a mut B) -> Self {
        Self { start: buffer.len(), buffer }
    }
}

impl<B: Buffer> sealed::Sink for AppendSink<'_, B> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.buffer.extend(bytes);
    }

    #[inline]
    fn len(&self) -> usize {
        self.buffer.len() - self.start
    }

    #[inline]
    fn written(&mut self, start: usize, len: usize) -> Option<&mut [u8]> {
        self.buffer.get_mut(self.start + start..)?.get_mut(..len)
    }

    #[inline]
    fn commit(&mut self) -> Result<(), EncodeErrorKind> {
        self.start = self.buffer.len();
        Ok(())
    }
}

impl<B: Buffer> Drop for AppendSink<'_, B> {
    #[inline]
    fn drop(&mut self) {
        self.buffer.truncate(self.start);
    }
}

/// Writes nothing. The encoder's result is the size of the message, or the limit that it breaks.
#[derive(Debug, Default)]
pub struct CountSink {
    len: usize,
}

impl CountSink {
    /// A sink whose count starts at zero.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }
}

impl sealed::Sink for CountSink {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.len = self.len.saturating_add(bytes.len());
    }

    #[inline]
    fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn written(&mut self, _: usize, _: usize) -> Option<&mut [u8]> {
        None
    }

    #[inline]
    fn commit(&mut self) -> Result<(), EncodeErrorKind> {
        Ok(())
    }
}
