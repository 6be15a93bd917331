//! A list of counts within an entry of one of our own messages.

use core::fmt;
use core::iter::FusedIterator;
use core::slice::ChunksExact;

use crate::wire::Fixed;
use crate::wire::private::Block;

/// A list of `u64` in a message's buffer.
#[derive(Clone, Copy, Default)]
pub struct Numbers<'a> {
    bytes: &'a [u8],
    /// The size of an entry, which is over 8 if a newer writer added fields.
    stride: usize,
}

/// The iterator of [`Numbers`].
#[derive(Clone, Debug)]
pub struct NumbersIter<'a>(ChunksExact<'a, u8>);

impl<'a> Numbers<'a> {
    #[inline]
    pub(super) fn new<T: Block>(group: Fixed<'a, T>) -> Self {
        Self { bytes: group.raw_bytes(), stride: group.stride() }
    }

    /// How many numbers there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.iter().len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The numbers in order.
    #[inline]
    pub fn iter(&self) -> NumbersIter<'a> {
        // An empty group may claim any stride.
        NumbersIter(self.bytes.chunks_exact(self.stride.max(size_of::<u64>())))
    }
}

impl<'a> IntoIterator for Numbers<'a> {
    type Item = u64;
    type IntoIter = NumbersIter<'a>;

    #[inline]
    fn into_iter(self) -> NumbersIter<'a> {
        self.iter()
    }
}

impl Iterator for NumbersIter<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        self.0.next()?.first_chunk().map(|number| u64::from_le_bytes(*number))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for NumbersIter<'_> {}
impl FusedIterator for NumbersIter<'_> {}

impl PartialEq for Numbers<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(*other)
    }
}

impl fmt::Debug for Numbers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(*self).finish()
    }
}
