//! Converts text in encodings other than UTF-8 and ASCII, for `Debug` and JSON.

use alloc::vec::Vec;
use core::fmt::{self, Write};

use super::chars::Chars;
use super::value::Order;

/// A character encoding other than UTF-8 and ASCII.
#[derive(Clone, Copy, Debug)]
pub enum Charset<'a> {
    Latin1,
    /// The byte order applies unless the text starts with a byte-order mark.
    Utf16(Order),
    /// Known by name only. Its ASCII subset is all that can be shown as text.
    Other(&'a str),
}

impl<'a> Charset<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Latin1 => "ISO-8859-1",
            Self::Utf16(_) => "UTF-16",
            Self::Other(name) => name,
        }
    }

    /// Its name in capitals, without punctuation and without the `x-` of an unregistered one. It goes into
    /// `buffer`, since reading text must not allocate.
    fn key(self, buffer: &mut [u8; 32]) -> &str {
        let letters = self.name().bytes().filter(u8::is_ascii_alphanumeric);
        let len =
            buffer.iter_mut().zip(letters).map(|(slot, letter)| *slot = letter.to_ascii_uppercase()).count();
        str::from_utf8(buffer.get(..len).unwrap_or_default()).unwrap_or_default().trim_start_matches('X')
    }

    /// The bytes in one code unit.
    pub(super) fn unit(self) -> usize {
        let is_among = |names: &[&str]| names.iter().any(|name| self.key(&mut [0; 32]).contains(name));
        match self {
            Self::Utf16(_) => 2,
            Self::Other(_) if is_among(&["UTF32", "UCS4"]) => 4,
            Self::Other(_) if is_among(&["UTF16", "UCS2", "UNICODEBIG", "UNICODELITTLE"]) => 2,
            Self::Latin1 | Self::Other(_) => 1,
        }
    }

    /// The bytes below 128 that switch to another character set. `None` if the rest are not ASCII either.
    fn ascii_exceptions(self) -> Option<&'static [u8]> {
        let mut buffer = [0; 32];
        let key = self.key(&mut buffer);
        let page = key.strip_prefix("CP").or(key.strip_prefix("IBM")).and_then(|page| page.parse().ok());
        let is_ebcdic = key.contains("EBCDIC")
            || matches!(
                page,
                Some(
                    37
                    | 273..=297
                    | 420..=424
                    | 500
                    | 870
                    | 871
                    | 875
                    | 918
                    | 924
                    | 1025
                    | 1026
                    | 1047
                    | 1140..=1149,
                )
            );
        match key {
            _ if is_ebcdic || self.unit() > 1 => None,
            "UTF7" => Some(b"+"),
            "HZ" | "HZGB2312" => Some(b"~"),
            key if key.contains("ISO2022") => Some(b"\x0E\x0F\x1B"),
            _ => Some(b""),
        }
    }

    /// `text` in this encoding. `None` if Latin-1 lacks a character, or if the encoding is known by name only
    /// and the text cannot be passed through as ASCII.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Latin1 => text.chars().map(|c| u8::try_from(c).ok()).collect(),
            Self::Utf16(Order::Little) => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            Self::Utf16(Order::Big) => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            Self::Other(_) => self.is_certain(text.as_bytes()).then(|| text.into()),
        }
    }

    pub(crate) fn is_certain(self, bytes: &[u8]) -> bool {
        let exceptions = self.ascii_exceptions();
        bytes.iter().all(|byte| is_ascii(byte, exceptions))
    }
}

fn is_ascii(byte: &u8, exceptions: Option<&[u8]>) -> bool {
    byte.is_ascii() && exceptions.is_some_and(|exceptions| !exceptions.contains(byte))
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
        unpadded(&self.0, unit)
    }
}

fn unpadded(array: &[u8], unit: usize) -> &[u8] {
    let units = array.chunks(unit).take_while(|unit| unit.iter().any(|&byte| byte != 0));
    array.get(..units.count() * unit).unwrap_or(array)
}

/// Text and its encoding. `Display` shows what cannot be converted as U+FFFD.
#[derive(Clone, Copy)]
pub struct Encoded<'a, T>(pub T, pub Charset<'a>);

#[cfg(feature = "dynamic")]
impl<'a> Encoded<'a, &'a [u8]> {
    pub(crate) fn of_array(array: &'a [u8], charset: Charset<'a>) -> Self {
        Self(unpadded(array, charset.unit()), charset)
    }
}

impl<T: Text> Encoded<'_, T> {
    fn bytes(&self) -> &[u8] {
        self.0.unpadded(self.1.unit())
    }

    /// Calls `each` with every character, or with `None` for one that cannot be converted.
    fn convert<E>(&self, mut each: impl FnMut(Option<char>) -> Result<(), E>) -> Result<(), E> {
        let (order, bytes) = match (self.1, self.bytes()) {
            (Charset::Utf16(_), [0xFE, 0xFF, rest @ ..]) => (Order::Big, rest),
            (Charset::Utf16(_), [0xFF, 0xFE, rest @ ..]) => (Order::Little, rest),
            (Charset::Utf16(order), bytes) => (order, bytes),
            (Charset::Latin1, bytes) => return bytes.iter().try_for_each(|&byte| each(Some(byte.into()))),
            (charset, bytes) => {
                let exceptions = charset.ascii_exceptions();
                let is_known = |byte: &u8| is_ascii(byte, exceptions);
                return bytes.iter().try_for_each(|byte| each(is_known(byte).then_some(char::from(*byte))));
            }
        };
        let (units, odd) = bytes.as_chunks::<2>();
        let characters = char::decode_utf16(units.iter().map(|unit| order.get(unit, 0))).map(Result::ok);
        characters.chain(odd.iter().map(|_| None)).try_for_each(each)
    }

    pub(super) fn is_convertible(&self) -> bool {
        self.convert(|character| character.map(drop).ok_or(())).is_ok()
    }
}

impl<T: Text> fmt::Display for Encoded<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.convert(|character| f.write_char(character.unwrap_or(char::REPLACEMENT_CHARACTER)))
    }
}

impl<T: Text> fmt::Debug for Encoded<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_convertible() {
            true => fmt::Debug::fmt(&alloc::format!("{self}"), f),
            false => write!(f, "b\"{}\"", self.bytes().escape_ascii()),
        }
    }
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
            (b"a\0b\0", Other("ucs-2"), None),
            (b"K", Other("IBM037"), None),
            (b"\x1B$B", Other("ISO-2022-JP"), None),
            (b"plain", Other("ISO-2022-JP"), Some("plain")),
            (b"plain", Other("IBM00858"), Some("plain")),
            (b"K", Other("cp1026"), None),
            (b"KL", Other("x-UTF-16LE-BOM"), None),
            (b"", Other("UTF-32LE"), Some("")),
        ] {
            let text = Encoded(bytes, charset);
            assert_eq!(
                text.is_convertible().then(|| text.to_string()).as_deref(),
                expected,
                "{}",
                charset.name()
            );
            if let Some(expected) = expected {
                assert_eq!(Encoded(&charset.encode(expected).unwrap()[..], charset).to_string(), expected);
            }
        }
    }

    #[test]
    fn padding_starts_at_a_whole_unit_of_zeros() {
        assert_eq!(Encoded(Chars(*b"a\0b\0c\0\0\0d\0"), Utf16(Order::Little)).to_string(), "abc");
    }
}
