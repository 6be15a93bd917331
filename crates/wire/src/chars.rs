//! Fixed-length text.

use core::fmt;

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
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Chars<const N: usize>(pub [u8; N]);

impl<const N: usize> Chars<N> {
    /// Pads `text`. Gives `None` if it is longer than `N` bytes or holds a NUL, since either
    /// would read back as something else.
    pub fn new(text: impl AsRef<[u8]>) -> Option<Self> {
        let text = text.as_ref();
        let mut padded = [0; N];
        padded.get_mut(..text.len())?.copy_from_slice(text);
        (!text.contains(&0)).then_some(Self(padded))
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
    fn write(self, bytes: &mut [u8], _: Order) {
        if let Some(place) = bytes.first_chunk_mut() {
            *place = self.0;
        }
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
        chars.write(&mut bytes, Order::Little);
        assert_eq!(&bytes, b"ab\0cd?");
    }
}
