//! Fixed-length text.

use core::fmt;

use zerocopy::{FromBytes, Immutable, KnownLayout};

use super::charset::{Charset, Encoded};
use super::value::{Order, Value};

/// An SBE `char` array: up to `N` bytes of text, padded with NUL.
///
/// ```
/// use statwire_wire::Chars;
///
/// let symbol = Chars::<6>::new("ESZ6").unwrap();
/// assert_eq!(symbol.to_str(), Some("ESZ6"));
/// assert_eq!(symbol.0, *b"ESZ6\0\0");
/// assert_eq!(Chars::<3>::new("ESZ6"), None);
///
/// const VENUE: Chars<6> = Chars::from_bytes(b"XCME").unwrap();
/// assert_eq!(VENUE.to_string(), "XCME");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, FromBytes, KnownLayout, Immutable)]
#[repr(transparent)]
pub struct Chars<const N: usize>(pub [u8; N]);

impl<const N: usize> Chars<N> {
    /// Pads `text`. Gives `None` if it is longer than `N` bytes or holds a NUL, since either
    /// would read back as something else.
    pub fn new(text: impl AsRef<[u8]>) -> Option<Self> {
        Self::from_bytes(text.as_ref())
    }

    /// [`new`](Self::new) as a `const fn`.
    pub const fn from_bytes(text: &[u8]) -> Option<Self> {
        let mut padded = [0; N];
        let Some((start, _)) = padded.split_at_mut_checked(text.len()) else { return None };
        start.copy_from_slice(text);
        let mut rest = text;
        while let [1..=u8::MAX, others @ ..] = rest {
            rest = others;
        }
        if rest.is_empty() { Some(Self(padded)) } else { None }
    }

    /// Borrows the array at `offset` of a block.
    #[doc(hidden)]
    #[inline]
    pub fn at(block: &[u8], offset: usize) -> &Self {
        let chars = block.get(offset..).and_then(|rest| Self::ref_from_prefix(rest).ok());
        chars.map_or(const { &Self([0; N]) }, |(chars, _)| chars)
    }

    /// The bytes before the first NUL.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    /// The text before the first NUL, if it is UTF-8.
    pub fn to_str(&self) -> Option<&str> {
        str::from_utf8(self.as_bytes()).ok()
    }
}

impl<const N: usize> Default for Chars<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

impl<const N: usize> AsRef<[u8]> for Chars<N> {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl<const N: usize> fmt::Debug for Chars<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_str() {
            Some(text) => fmt::Debug::fmt(text, f),
            None => write!(f, "b\"{}\"", self.as_bytes().escape_ascii()),
        }
    }
}

/// The text before the first NUL. If that is not UTF-8, it is taken as Latin-1.
impl<const N: usize> fmt::Display for Chars<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_str() {
            Some(text) => f.pad(text),
            None => Encoded(*self, Charset::Latin1).fmt(f),
        }
    }
}

impl<const N: usize> Value for Chars<N> {
    const SIZE: usize = N;

    #[inline]
    fn read(bytes: &[u8], _: Order) -> Self {
        bytes.first_chunk().copied().map(Self).unwrap_or_default()
    }

    #[inline]
    fn same(self, other: Self) -> bool {
        self == other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_ends_at_the_first_nul_and_the_rest_is_kept() {
        let chars = Chars::<5>::read(b"ab\0cd!", Order::Little);
        assert_eq!((chars.as_ref(), chars.to_str()), (&b"ab"[..], Some("ab")));
        assert!(chars.same(chars) && !chars.same(Chars::new("ab").unwrap()));
        let mut bytes = [b'?'; 6];
        crate::store::put_chars(&mut bytes, 0, chars.0);
        assert_eq!(&bytes, b"ab\0cd?");
    }
}
