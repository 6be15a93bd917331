//! Text that `&str` cannot borrow, on its way to `Debug` or JSON.

use alloc::string::String;
use core::fmt;

use super::chars::Chars;
use super::value::Order;

/// A character encoding other than UTF-8 and ASCII.
#[derive(Clone, Copy, Debug)]
pub enum Charset {
    Latin1,
    /// The order holds unless the text starts with a byte-order mark.
    Utf16(Order),
    /// Known by name only. Its ASCII subset is all that can be shown as text.
    Other(&'static str),
}

impl Charset {
    pub fn name(self) -> &'static str {
        match self {
            Self::Latin1 => "ISO-8859-1",
            Self::Utf16(_) => "UTF-16",
            Self::Other(name) => name,
        }
    }

    /// The bytes in one code unit.
    fn unit(self) -> usize {
        match self {
            Self::Utf16(_) => 2,
            Self::Other(name) if name.contains("32") && name.starts_with(['U', 'u']) => 4,
            Self::Latin1 | Self::Other(_) => 1,
        }
    }
}

/// Variable-length data, or a `char` array.
pub trait Text {
    /// The bytes without padding, for code units of `unit` bytes.
    fn unpadded(&self, unit: usize) -> &[u8];
}

impl Text for &[u8] {
    fn unpadded(&self, _: usize) -> &[u8] {
        self
    }
}

impl<const N: usize> Text for Chars<N> {
    fn unpadded(&self, unit: usize) -> &[u8] {
        let units = self.0.chunks(unit).take_while(|unit| unit.iter().any(|&byte| byte != 0));
        self.0.get(..units.count() * unit).unwrap_or(&self.0)
    }
}

/// Text and its encoding.
pub struct Encoded<T>(pub T, pub Charset);

impl<T: Text> Encoded<T> {
    fn bytes(&self) -> &[u8] {
        self.0.unpadded(self.1.unit())
    }

    pub(super) fn decode(&self) -> Option<String> {
        let bytes = self.bytes();
        match self.1 {
            Charset::Utf16(order) => utf16(bytes, order),
            Charset::Other(_) if !bytes.is_ascii() || (self.1.unit() > 1 && !bytes.is_empty()) => None,
            Charset::Latin1 | Charset::Other(_) => Some(bytes.iter().copied().map(char::from).collect()),
        }
    }
}

impl<T: Text> fmt::Debug for Encoded<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.decode() {
            Some(text) => text.fmt(f),
            None => write!(f, "b\"{}\"", self.bytes().escape_ascii()),
        }
    }
}

fn utf16(bytes: &[u8], order: Order) -> Option<String> {
    let (order, bytes) = match bytes {
        [0xFE, 0xFF, rest @ ..] => (Order::Big, rest),
        [0xFF, 0xFE, rest @ ..] => (Order::Little, rest),
        _ => (order, bytes),
    };
    let (units, []) = bytes.as_chunks::<2>() else { return None };
    char::decode_utf16(units.iter().map(|unit| order.get(unit, 0))).map(Result::ok).collect()
}

#[cfg(test)]
mod tests {
    use super::Charset::*;
    use super::*;

    #[test]
    fn text_is_converted_only_where_that_is_certain() {
        for (bytes, charset, expected) in [
            (&b"\xE9"[..], Latin1, Some("é")),
            (b"\0\xE9", Utf16(Order::Big), Some("é")),
            (b"\xFF\xFE\xE9\0", Utf16(Order::Big), Some("é")),
            (b"\xFE\xFF\0\xE9", Utf16(Order::Little), Some("é")),
            (b"odd", Utf16(Order::Little), None),
            (b"plain", Other("US-KOI8"), Some("plain")),
            (b"plain", Other("cp932"), Some("plain")),
            (b"\xE9", Other("cp932"), None),
            (b"a\0\0\0", Other("UTF-32LE"), None),
            (b"", Other("UTF-32LE"), Some("")),
        ] {
            assert_eq!(Encoded(bytes, charset).decode().as_deref(), expected, "{}", charset.name());
        }
    }

    #[test]
    fn padding_starts_at_a_whole_unit_of_zeros() {
        assert_eq!(Encoded(Chars(*b"a\0b\0c\0\0\0d\0"), Utf16(Order::Little)).decode().unwrap(), "abc");
    }
}
