//! A list of counts within an entry of one of our own messages.

use core::fmt;

/// A list of `u64` in a message's buffer, as an iterator.
#[derive(Clone, Copy, Default)]
pub struct Numbers<'a> {
    bytes: &'a [u8],
    /// The size of an entry, which is over 8 if a newer writer added fields.
    stride: usize,
}

impl<'a> Numbers<'a> {
    #[inline]
    pub(super) fn new<T: crate::wire::private::Block>(group: crate::wire::Fixed<'a, T>) -> Self {
        Self { bytes: group.place(), stride: group.stride() }
    }
}

impl Iterator for Numbers<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        let (entry, rest) = self.bytes.split_at_checked(self.stride)?;
        self.bytes = rest;
        entry.first_chunk().map(|number| u64::from_le_bytes(*number))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.bytes.len().checked_div(self.stride).unwrap_or(0);
        (len, Some(len))
    }
}

impl ExactSizeIterator for Numbers<'_> {}

impl PartialEq for Numbers<'_> {
    fn eq(&self, other: &Self) -> bool {
        Iterator::eq(*self, *other)
    }
}

impl fmt::Debug for Numbers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(*self).finish()
    }
}
