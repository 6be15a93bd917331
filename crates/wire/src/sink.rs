//! Where an encoder puts its bytes. `put` is always inlined, so that its constant lengths become plain stores.

use alloc::vec::Vec;
use core::mem::take;

use super::error::EncodeErrorKind;

pub(crate) mod sealed {
    use super::EncodeErrorKind;

    pub trait Sink {
        /// Finds the bytes of one `put` again.
        #[doc(hidden)]
        type Place: core::fmt::Debug;
        /// Writes `head`, `tail` and so many zeros, with one check of the room.
        #[doc(hidden)]
        fn put(&mut self, head: &[u8], tail: &[u8], zeros: usize) -> Self::Place;
        /// Like `put`, for `bytes` whose length is no constant.
        #[doc(hidden)]
        #[inline(always)]
        fn put_variable(&mut self, head: &[u8], bytes: &[u8]) {
            self.put(head, bytes, 0);
        }
        /// The bytes from `place` on, for patching. It is empty if the sink did not keep them.
        #[doc(hidden)]
        fn written<'p>(&'p mut self, place: &'p mut Self::Place) -> &'p mut [u8];
        /// Ends the message, and gives its length.
        #[doc(hidden)]
        fn commit(&mut self) -> Result<usize, EncodeErrorKind>;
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
    rest: &'a mut [u8],
    capacity: usize,
    /// How many bytes did not fit.
    missing: usize,
}

impl<'a> SliceSink<'a> {
    /// What `buffer` holds does not matter: every byte of the message is written.
    #[inline]
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { capacity: buffer.len(), rest: buffer, missing: 0 }
    }

    #[inline(always)]
    fn claim(&mut self, len: usize) -> Option<&'a mut [u8]> {
        let rest = take(&mut self.rest);
        if len > rest.len() {
            super::cold();
            self.missing = self.missing.saturating_add(len - rest.len());
            return None;
        }
        let (place, rest) = rest.split_at_mut(len);
        self.rest = rest;
        Some(place)
    }
}

/// Copies from `N` to `2 * N` bytes as their first and their last `N`.
#[inline(always)]
fn copy_ends<const N: usize>(place: &mut [u8], bytes: &[u8]) {
    if let (Some(place), Some(first)) = (place.first_chunk_mut::<N>(), bytes.first_chunk()) {
        *place = *first;
    }
    if let (Some(place), Some(last)) = (place.last_chunk_mut::<N>(), bytes.last_chunk()) {
        *place = *last;
    }
}

/// Most text is short. A call of `memcpy` costs more than copying it, since the encoder has to leave its registers.
#[inline(always)]
fn copy_variable(place: &mut [u8], bytes: &[u8]) {
    match bytes.len() {
        8..=16 => copy_ends::<8>(place, bytes),
        17..=32 => copy_ends::<16>(place, bytes),
        33..=64 => copy_ends::<32>(place, bytes),
        65..=96 => copy_ends::<48>(place, bytes),
        4..=7 => copy_ends::<4>(place, bytes),
        0 => {}
        _ => place.copy_from_slice(bytes),
    }
}

impl<'a> sealed::Sink for SliceSink<'a> {
    type Place = &'a mut [u8];

    #[inline(always)]
    fn put(&mut self, head: &[u8], tail: &[u8], zeros: usize) -> &'a mut [u8] {
        let Some(place) = self.claim(head.len() + tail.len() + zeros) else { return &mut [] };
        let (for_head, after_head) = place.split_at_mut(head.len());
        let (for_tail, padding) = after_head.split_at_mut(tail.len());
        for_head.copy_from_slice(head);
        for_tail.copy_from_slice(tail);
        padding.fill(0);
        place
    }

    #[inline(always)]
    fn put_variable(&mut self, head: &[u8], bytes: &[u8]) {
        let Some(place) = self.claim(head.len() + bytes.len()) else { return };
        let (for_head, for_bytes) = place.split_at_mut(head.len());
        for_head.copy_from_slice(head);
        copy_variable(for_bytes, bytes);
    }

    #[inline(always)]
    fn written<'p>(&'p mut self, place: &'p mut &'a mut [u8]) -> &'p mut [u8] {
        place
    }

    #[inline(always)]
    fn commit(&mut self) -> Result<usize, EncodeErrorKind> {
        let available = self.capacity;
        match self.missing {
            0 => Ok(available - self.rest.len()),
            missing => {
                Err(EncodeErrorKind::BufferTooSmall { needed: available.saturating_add(missing), available })
            }
        }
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
            #[inline(always)]
            fn extend(&mut self, bytes: &[u8]) {
                if !bytes.is_empty() {
                    self.extend_from_slice(bytes);
                }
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
    type Place = usize;

    #[inline(always)]
    fn put(&mut self, head: &[u8], tail: &[u8], mut zeros: usize) -> usize {
        const ZEROS: [u8; 64] = [0; 64];
        let place = self.buffer.len();
        self.buffer.extend(head);
        self.buffer.extend(tail);
        while zeros > 0 {
            let piece = ZEROS.get(..zeros).unwrap_or(&ZEROS);
            self.buffer.extend(piece);
            zeros -= piece.len();
        }
        place
    }

    #[inline(always)]
    fn written<'p>(&'p mut self, place: &'p mut usize) -> &'p mut [u8] {
        self.buffer.get_mut(*place..).unwrap_or_default()
    }

    #[inline(always)]
    fn commit(&mut self) -> Result<usize, EncodeErrorKind> {
        let len = self.buffer.len() - self.start;
        self.start = self.buffer.len();
        Ok(len)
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
    type Place = ();

    #[inline(always)]
    fn put(&mut self, head: &[u8], tail: &[u8], zeros: usize) {
        self.len = self.len.saturating_add(head.len() + tail.len() + zeros);
    }

    #[inline(always)]
    fn written<'p>(&'p mut self, (): &'p mut ()) -> &'p mut [u8] {
        &mut []
    }

    #[inline(always)]
    fn commit(&mut self) -> Result<usize, EncodeErrorKind> {
        Ok(self.len)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn bytes_of_any_length_are_copied_whole() {
        for len in 0..200 {
            let bytes = Vec::from_iter(1..=len);
            let mut place = vec![0; bytes.len()];
            super::copy_variable(&mut place, &bytes);
            assert_eq!(place, bytes);
        }
    }
}
