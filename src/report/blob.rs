//! Opaque bytes that DL4J's schema spells as a group.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;
use core::fmt;

use crate::wire::__private::{Single, set_all};
use crate::wire::Fixed;

/// A blob in the message's buffer.
#[derive(Clone, Copy)]
pub struct BlobView<'a> {
    entries: &'a [u8],
    /// The size of a group entry. Only the first byte of each entry belongs to the blob.
    stride: usize,
}

impl<'a> BlobView<'a> {
    #[inline]
    pub(super) fn new<T: Single<Value = i8>>(group: Fixed<'a, T>) -> Self {
        Self { entries: group.raw_bytes(), stride: if group.is_empty() { 1 } else { group.stride() } }
    }

    /// The number of bytes.
    pub fn len(&self) -> usize {
        self.entries.len() / self.stride
    }

    /// Whether there are no bytes.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The bytes as a slice, unless a newer writer put further fields between them.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [u8]> {
        (self.stride == 1).then_some(self.entries)
    }

    /// The bytes in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = u8> + Clone + use<'a> {
        self.entries.iter().copied().step_by(self.stride)
    }

    pub(crate) fn copy_into(&self, target: &mut Vec<u8>) {
        match self.as_slice() {
            Some(bytes) => bytes.clone_into(target),
            None => set_all(target, self.iter()),
        }
    }
}

impl fmt::Debug for BlobView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
