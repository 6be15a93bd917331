//! Groups whose entries vary in size.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::cursor::{Cursor, Walk};
use super::mode::Read;

/// A borrowed repeating group whose entries hold groups or variable-length data of their own.
///
/// `E` is the group's generated `View`. Entries are reached in order, by iterating.
#[derive(Clone, Copy)]
pub struct Group<'a, E> {
    /// The entries and whatever follows them. Iterating does not use `byte_len`, so the processor need not wait
    /// for the walk that found it.
    bytes: &'a [u8],
    byte_len: usize,
    block_len: usize,
    len: usize,
    version: u32,
    entry: PhantomData<E>,
}

impl<'a, E> Group<'a, E> {
    #[inline]
    #[doc(hidden)]
    pub fn new(bytes: &'a [u8], block_len: usize, len: usize, version: u32) -> Self {
        Self::starting(bytes, bytes.len(), block_len, len, version)
    }

    /// A group in the first `byte_len` of `bytes`.
    #[inline]
    pub(crate) fn starting(
        bytes: &'a [u8],
        byte_len: usize,
        block_len: usize,
        len: usize,
        version: u32,
    ) -> Self {
        Self { bytes, byte_len, block_len, len, version, entry: PhantomData }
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

    /// The entries in order.
    #[inline]
    pub fn iter(&self) -> GroupIter<'a, E> {
        let cursor = Cursor::new(self.bytes, self.version);
        GroupIter { cursor, block_len: self.block_len, remaining: self.len, entry: PhantomData }
    }

    #[inline]
    #[doc(hidden)]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes.get(..self.byte_len).unwrap_or_default()
    }

    /// The block length and the version.
    #[inline]
    #[doc(hidden)]
    pub fn layout(&self) -> (usize, u32) {
        (self.block_len, self.version)
    }

    /// Splits off the first `len` entries, which the caller has seen to span `byte_len` bytes.
    #[inline]
    #[doc(hidden)]
    pub fn split(&self, len: usize, byte_len: usize) -> (Self, Self) {
        let (front, back) = self.as_bytes().split_at_checked(byte_len).unwrap_or_default();
        let part = |bytes, len| Self::new(bytes, self.block_len, len, self.version);
        (part(front, len), part(back, self.len.saturating_sub(len)))
    }
}

impl<E> Default for Group<'_, E> {
    #[inline]
    fn default() -> Self {
        Self::new(&[], 0, 0, 0)
    }
}

impl<'a, E: Walk<'a> + fmt::Debug> fmt::Debug for Group<'a, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_entries(self.iter(), self.as_bytes(), f)
    }
}

/// A `Group` or a `Fixed`, for code that handles both.
pub trait AnyGroup<'a>: IntoIterator<IntoIter: ExactSizeIterator> + Copy {
    /// The bytes of all entries, and the block length of each.
    fn span(&self) -> (&'a [u8], usize);

    /// How many zero-length entries it holds, at any depth.
    fn empty_entries(self) -> usize;
}

impl<'a, E: Walk<'a> + Copy> AnyGroup<'a> for Group<'a, E> {
    #[inline]
    fn span(&self) -> (&'a [u8], usize) {
        (self.as_bytes(), self.block_len)
    }

    #[inline]
    fn empty_entries(self) -> usize {
        if self.byte_len == 0 { self.len } else { E::empty_entries_within(self) }
    }
}

/// Lists the entries, unless they take no bytes: a header alone can claim billions of those.
pub(super) fn debug_entries(
    entries: impl ExactSizeIterator<Item: fmt::Debug>,
    bytes: &[u8],
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let len = entries.len();
    let mut entries = entries.peekable();
    match entries.peek() {
        Some(entry) if bytes.is_empty() => write!(f, "[{entry:?}; {len}]"),
        _ => f.debug_list().entries(entries).finish(),
    }
}

impl<'a, E: Walk<'a>> IntoIterator for Group<'a, E> {
    type Item = E;
    type IntoIter = GroupIter<'a, E>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The iterator over a [`Group`].
#[derive(Clone)]
pub struct GroupIter<'a, E> {
    cursor: Cursor<'a>,
    block_len: usize,
    remaining: usize,
    entry: PhantomData<E>,
}

impl<'a, E: Walk<'a>> Iterator for GroupIter<'a, E> {
    type Item = E;

    #[inline(always)]
    fn next(&mut self) -> Option<E> {
        self.remaining = self.remaining.checked_sub(1)?;
        E::read::<Read>(&mut self.cursor, self.block_len).ok()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl<'a, E: Walk<'a>> ExactSizeIterator for GroupIter<'a, E> {}
impl<'a, E: Walk<'a>> FusedIterator for GroupIter<'a, E> {}

impl<E> fmt::Debug for GroupIter<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GroupIter").field("remaining", &self.remaining).finish()
    }
}
