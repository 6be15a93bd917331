//! Changing the fixed fields of a checked message in place. No edit moves a byte, so the message
//! stays valid.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::cursor::{Cursor, Walk};
use super::error::{DecodeError, EncodeError, EncodeErrorKind, Fault};
use super::group::AnyGroup;
use super::header::expect_header;
use super::layout::{Block, Headed, MessageSpec};
use super::mode::{Read, Skip, WalkMode};

/// The offset of `part`, which has to be borrowed from `whole`.
#[inline]
fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr())
}

/// A group's generated `Editor`.
pub trait Edit<'a>: Sized {
    /// Takes the entry that `bytes` start with.
    fn split_off(bytes: &mut &'a mut [u8], block_len: usize, version: u32) -> Option<Self>;
}

/// The bytes of a checked message or entry. `B` is its `Block`, or `[u8]` if that grew over the schema's versions.
#[derive(Debug)]
pub struct Editing<'a, B: ?Sized> {
    /// Empty for an entry.
    header: &'a mut [u8],
    pub block: &'a mut B,
    /// The groups and data.
    parts: &'a mut [u8],
    pub version: u32,
}

impl<'a, B: FromBytes + IntoBytes + KnownLayout + Immutable + ?Sized> Editing<'a, B> {
    /// `check` validates the whole message with its view's `parse`, and gives the message's length.
    #[inline(always)]
    pub fn message(
        bytes: &'a mut [u8],
        spec: &'static MessageSpec,
        check: impl FnOnce(&[u8]) -> Result<usize, DecodeError>,
    ) -> Result<Self, DecodeError> {
        let len = check(bytes)?;
        let header = expect_header(bytes, spec)?;
        let (block_len, version) = (header.block_len, header.body.version());
        let message = bytes.get_mut(..len).unwrap_or_default();
        let (header, body) = message.split_at_mut_checked(spec.header.len).unwrap_or_default();
        match Self::entry(body, block_len, version) {
            Some(editing) => Ok(Self { header, ..editing }),
            // The check rules this out.
            None => Err(Fault::truncated(header, &spec.element, len).within(header)),
        }
    }

    #[inline(always)]
    pub fn entry(bytes: &'a mut [u8], block_len: usize, version: u32) -> Option<Self> {
        let (block, parts) = bytes.split_at_mut_checked(block_len)?;
        let (block, _) = B::mut_from_prefix(block).ok()?;
        Some(Self { header: &mut [], block, parts, version })
    }

    /// Always `Some`, since the bytes have been checked.
    #[inline(always)]
    fn walk<'b, V: Walk<'b>, P: WalkMode>(&'b self) -> Option<V> {
        let block = V::Block::read(self.block.as_bytes(), self.version)?;
        V::read_parts::<P>(&mut Cursor::new(self.parts, self.version), block, self.parts).ok()
    }

    /// For reading the data.
    #[inline(always)]
    pub fn view<'b, V: Walk<'b>>(&'b self) -> Option<V> {
        self.walk::<V, Read>()
    }

    /// For finding a group. Its text is empty.
    #[inline(always)]
    pub fn outline<'b, V: Walk<'b>>(&'b self) -> Option<V> {
        self.walk::<V, Skip>()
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
    pub fn set_header<H: Headed>(&mut self, header: H::Header) {
        H::copy_further(header.as_bytes(), self.header);
    }

    /// The offset, the size, the block length and the count of a group of [`Self::outline`].
    #[inline(always)]
    pub fn locate<'b>(&'b self, group: Option<impl AnyGroup<'b>>) -> [usize; 4] {
        let Some(group) = group else { return [0; 4] };
        let (bytes, block_len) = group.span();
        [offset_in(self.parts, bytes), bytes.len(), block_len, group.into_iter().len()]
    }

    #[inline(always)]
    pub fn entries<E>(&mut self, [offset, size, block_len, remaining]: [usize; 4]) -> Editors<'_, E> {
        let bytes = self.parts.get_mut(offset..).and_then(|rest| rest.get_mut(..size)).unwrap_or_default();
        Editors { bytes, block_len, remaining, version: self.version, editor: PhantomData }
    }
}

/// The length of the entry that `bytes` start with.
#[inline(always)]
pub fn measure<'a, V: Walk<'a>>(bytes: &'a [u8], block_len: usize, version: u32) -> Option<usize> {
    let mut cursor = Cursor::new(bytes, version);
    V::read::<Skip>(&mut cursor, block_len).ok().map(|_| cursor.since(bytes).len())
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

    #[inline(always)]
    fn next(&mut self) -> Option<E> {
        self.remaining = self.remaining.checked_sub(1)?;
        E::split_off(&mut self.bytes, self.block_len, self.version)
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

/// The traits of an `Editor`. A group's has `Block` for entries of a fixed size, and `View` for entries that have
/// to be walked to find their end.
#[doc(hidden)]
#[macro_export]
macro_rules! __editor {
    (Block) => {
        $crate::__editor!(|_, block_len, _| ::core::option::Option::Some(block_len));
    };
    (View) => {
        $crate::__editor!($crate::__private::measure::<View<'_>>);
    };
    (deref) => {
        impl ::core::ops::Deref for Editor<'_> {
            type Target = Block;

            #[inline]
            fn deref(&self) -> &Block {
                self.0.block
            }
        }
    };
    ($measure:expr) => {
        impl<'a> $crate::__private::Edit<'a> for Editor<'a> {
            #[inline(always)]
            fn split_off(
                bytes: &mut &'a mut [u8],
                block_len: usize,
                version: u32,
            ) -> ::core::option::Option<Self> {
                let measure = $measure;
                let len = measure(&**bytes, block_len, version)?;
                $crate::__private::Editing::entry(bytes.split_off_mut(..len)?, block_len, version).map(Self)
            }
        }
    };
}
