//! Groups whose entries all have one size.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;

use zerocopy::FromBytes;

use super::group::AnyGroup;
use super::layout::{Block, Single};
use super::values::Values;

/// A borrowed repeating group of fixed-size entries, with random access.
///
/// `T` is the group's generated `Block`. An entry is `&T`, or the group's `BlockRef` if the
/// schema added fields to it in a later version.
pub struct Fixed<'a, T> {
    bytes: &'a [u8],
    stride: usize,
    len: usize,
    version: u32,
    entry: PhantomData<T>,
}

impl<'a, T: Block> Fixed<'a, T> {
    #[inline]
    #[doc(hidden)]
    pub fn new(bytes: &'a [u8], stride: usize, len: usize, version: u32) -> Self {
        Self { bytes, stride, len, version, entry: PhantomData }
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The entry at `index`, in constant time.
    #[inline]
    pub fn get(&self, index: usize) -> Option<T::Ref<'a>> {
        self.iter().nth(index)
    }

    /// The entries in order.
    #[inline]
    pub fn iter(&self) -> FixedIter<'a, T> {
        FixedIter(*self)
    }

    /// The entries as a slice. `None` if their layout on the wire is not that of `T`: the schema pads them,
    /// or the writer had another version of the schema.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        <[T]>::ref_from_bytes_with_elems(self.as_bytes()?, self.len).ok()
    }

    /// The bytes of [`Self::as_slice`]: for a group of single bytes, the blob that it holds.
    #[inline]
    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        let packed = self.stride == size_of::<T>() && self.version >= T::COMPLETE_SINCE;
        (packed || self.len == 0).then_some(self.bytes)
    }

    /// The distance from one entry to the next.
    #[inline]
    #[doc(hidden)]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The bytes that the entries span.
    #[inline]
    #[doc(hidden)]
    pub fn raw_bytes(&self) -> &'a [u8] {
        self.bytes
    }
}

impl<'a, T: for<'b> Single<Ref<'b> = &'b T>> Fixed<'a, T> {
    /// The numbers of a group whose entries are one number each.
    #[inline]
    pub fn values(&self) -> impl ExactSizeIterator<Item = T::Value> + Clone + use<'a, T> {
        Values::<T, 0>::new(*self)
    }
}

impl<'a, T: Block> AnyGroup<'a> for Fixed<'a, T> {
    #[inline]
    fn span(&self) -> (&'a [u8], usize) {
        (self.bytes, self.stride)
    }

    #[inline]
    fn empty_entries(self) -> usize {
        if self.bytes.is_empty() { self.len() } else { 0 }
    }
}

impl<T> Clone for Fixed<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Fixed<'_, T> {}

impl<T: Block> Default for Fixed<'_, T> {
    #[inline]
    fn default() -> Self {
        Self::new(&[], size_of::<T>(), 0, T::COMPLETE_SINCE)
    }
}

impl<'a, T: Block<Ref<'a>: fmt::Debug>> fmt::Debug for Fixed<'a, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::group::debug_entries(self.iter(), self.bytes, f)
    }
}

impl<'a, T: Block> IntoIterator for Fixed<'a, T> {
    type Item = T::Ref<'a>;
    type IntoIter = FixedIter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The iterator over a [`Fixed`] group.
#[derive(Clone)]
pub struct FixedIter<'a, T>(Fixed<'a, T>);

impl<'a, T: Block> Iterator for FixedIter<'a, T> {
    type Item = T::Ref<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let group = &mut self.0;
        // Only zero-length entries need the count. Otherwise, running out of bytes ends the iteration.
        if T::required_len(group.version) == 0 && group.len == 0 {
            return None;
        }
        group.len = group.len.saturating_sub(1);
        let (entry, rest) = group.bytes.split_at_checked(group.stride)?;
        group.bytes = rest;
        T::read(entry, group.version)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len, Some(self.0.len))
    }

    #[inline]
    fn nth(&mut self, index: usize) -> Option<Self::Item> {
        let group = &mut self.0;
        group.len = group.len.saturating_sub(index);
        group.bytes = group.bytes.get(index.saturating_mul(group.stride)..).unwrap_or_default();
        self.next()
    }
}

impl<T: Block> ExactSizeIterator for FixedIter<'_, T> {}
impl<T: Block> FusedIterator for FixedIter<'_, T> {}

impl<T> fmt::Debug for FixedIter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FixedIter").field("remaining", &self.0.len).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::Bin;

    #[test]
    fn only_packed_entries_are_a_slice_and_all_can_be_folded() {
        for (bytes, stride) in [(&[1, 0, 0, 0, 2, 0, 0, 0][..], 4), (&[1, 0, 0, 0, 9, 2, 0, 0, 0, 9], 5)] {
            let group = Fixed::<Bin>::new(bytes, stride, 2, 0);
            assert_eq!(group.as_bytes(), (stride == 4).then_some(bytes));
            assert_eq!(group.as_slice().map(<[Bin]>::len), (stride == 4).then_some(2));
            assert_eq!(
                group.iter().fold(0, |digits, bin| 10 * digits + zerocopy::IntoBytes::as_bytes(bin)[0]),
                12
            );
        }
        assert_eq!(Fixed::<Bin>::new(&[], 7, 0, 0).as_bytes(), Some(&[][..]));
    }
}
