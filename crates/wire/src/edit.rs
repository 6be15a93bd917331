//! Changing the fixed fields of a checked message in place. No edit moves a byte, so the message
//! stays valid.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::cursor::{Cursor, Walk};
use super::error::{DecodeError, EncodeError, EncodeErrorKind};
use super::group::AnyGroup;
use super::header::expect_header;
use super::layout::{Headed, MessageSpec};
use super::mode::{Read, Skip};

/// The offset of `part`, which has to be borrowed from `whole`.
#[inline]
fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr())
}

/// A generated `Editor`.
pub trait Edit<'a> {
    fn new(editing: Editing<'a>) -> Self;
    /// The length of the entry that `bytes` start with.
    fn measure(bytes: &[u8], block_len: usize, version: u32) -> Option<usize>;
}

/// The bytes of a checked message or entry.
#[derive(Debug)]
pub struct Editing<'a> {
    /// Empty for an entry.
    header: &'a mut [u8],
    /// The fixed block and everything after it.
    body: &'a mut [u8],
    block_len: usize,
    version: u32,
}

impl<'a> Editing<'a> {
    /// `check` validates the whole message with its view's `parse`, and gives the message's length.
    #[inline]
    pub fn message(
        bytes: &'a mut [u8],
        spec: &'static MessageSpec,
        check: impl FnOnce(&[u8]) -> Result<usize, DecodeError>,
    ) -> Result<Self, DecodeError> {
        let (len, header) = (check(bytes)?, expect_header(bytes, spec)?);
        let (block_len, version) = (header.block_len, header.body.version());
        let message = bytes.get_mut(..len).unwrap_or_default();
        let (header, body) = message.split_at_mut_checked(spec.header.len).unwrap_or_default();
        Ok(Self { header, body, block_len, version })
    }

    #[inline]
    pub fn measure<'b, V: Walk<'b>>(bytes: &'b [u8], block_len: usize, version: u32) -> Option<usize> {
        let mut cursor = Cursor::new(bytes, version);
        V::read::<Skip>(&mut cursor, block_len).ok().map(|_| cursor.since(bytes).len())
    }

    #[inline]
    pub fn block(&self) -> &[u8] {
        self.body.get(..self.block_len).unwrap_or_default()
    }

    #[inline]
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Always `Some`, since the bytes have been checked.
    #[inline]
    pub fn view<'b, V: Walk<'b>>(&'b self) -> Option<V> {
        V::read::<Read>(&mut Cursor::new(self.body, self.version), self.block_len).ok()
    }

    #[inline]
    pub fn block_mut(&mut self) -> &mut [u8] {
        self.body
    }

    /// Fails if the message is older than version `since`, and so lacks `element`.
    #[inline]
    pub fn require(&self, since: u32, element: &'static &'static str) -> Result<(), EncodeError> {
        match self.version {
            version if version < since => {
                Err(EncodeError::new(element, EncodeErrorKind::NotInVersion { version, since }))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn set_header<B: Headed>(&mut self, header: B::Header) {
        B::copy_further(zerocopy::IntoBytes::as_bytes(&header), self.header);
    }

    /// The offset, the size, the block length and the count of a group of [`Self::view`].
    #[inline]
    pub fn locate<'b>(&'b self, group: Option<impl AnyGroup<'b>>) -> [usize; 4] {
        let Some(group) = group else { return [0; 4] };
        let (bytes, block_len) = group.span();
        [offset_in(self.body, bytes), bytes.len(), block_len, group.into_iter().len()]
    }

    #[inline]
    pub fn entries<E>(&mut self, [offset, size, block_len, remaining]: [usize; 4]) -> Editors<'_, E> {
        let bytes = self.body.get_mut(offset..).and_then(|rest| rest.get_mut(..size)).unwrap_or_default();
        Editors { bytes, block_len, remaining, version: self.version, editor: PhantomData }
    }
}

/// The entries of a group that is being edited. `E` is the group's generated `Editor`.
pub struct Editors<'a, E> {
    bytes: &'a mut [u8],
    block_len: usize,
    remaining: usize,
    version: u32,
    editor: PhantomData<E>,
}

impl<'a, E: Edit<'a>> Iterator for Editors<'a, E> {
    type Item = E;

    #[inline]
    fn next(&mut self) -> Option<E> {
        self.remaining = self.remaining.checked_sub(1)?;
        let (block_len, version) = (self.block_len, self.version);
        let body = self.bytes.split_off_mut(..E::measure(self.bytes, block_len, version)?)?;
        Some(E::new(Editing { header: &mut [], body, block_len, version }))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl<'a, E: Edit<'a>> ExactSizeIterator for Editors<'a, E> {}
impl<'a, E: Edit<'a>> FusedIterator for Editors<'a, E> {}

impl<E> fmt::Debug for Editors<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Editors").field("remaining", &self.remaining).finish()
    }
}

/// Implements `Edit` for a group's `Editor`. The argument is `Block` for entries of a fixed size, and `View`
/// for entries that have to be walked to find their end.
#[doc(hidden)]
#[macro_export]
macro_rules! __editor {
    (Block) => {
        $crate::__editor!(|_, block_len, _| ::core::option::Option::Some(block_len));
    };
    (View) => {
        $crate::__editor!(|bytes, block_len, version| {
            $crate::__private::Editing::measure::<View<'_>>(bytes, block_len, version)
        });
    };
    (|$bytes:pat_param, $block_len:ident, $version:pat_param| $measure:expr) => {
        impl<'a> $crate::__private::Edit<'a> for Editor<'a> {
            #[inline]
            fn new(editing: $crate::__private::Editing<'a>) -> Self {
                Self(editing)
            }

            #[inline]
            fn measure($bytes: &[u8], $block_len: usize, $version: u32) -> ::core::option::Option<usize> {
                $measure
            }
        }
    };
}
