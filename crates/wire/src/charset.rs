//! Converts text in encodings other than UTF-8 and ASCII, for `Debug` and JSON.

use alloc::borrow::Cow;
#[cfg(feature = "encodings")]
use alloc::vec::Vec;
use core::fmt;

#[cfg(feature = "encodings")]
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::chars::Chars;
use super::value::Order;

/// A character encoding other than UTF-8 and ASCII.
#[derive(Clone, Copy, Debug)]
pub enum Charset<'a> {
    /// Named apart, since the Encoding Standard gives its label to Windows-1252.
    Latin1,
    /// The byte order applies unless the text starts with a byte-order mark.
    Utf16(Order),
    /// A label of the WHATWG Encoding Standard.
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

    /// The bytes in one code unit.
    pub(super) fn unit(self) -> usize {
        if matches!(self, Self::Utf16(_)) { 2 } else { 1 }
    }

    /// `None` if the encoding is not known. Bytes that stand for no character become U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        Some(match self {
            _ if bytes.is_empty() => Cow::Borrowed(""),
            Self::Latin1 if bytes.is_ascii() => str::from_utf8(bytes).ok()?.into(),
            Self::Latin1 => bytes.iter().copied().map(char::from).collect(),
            #[cfg(feature = "encodings")]
            Self::Utf16(order) => if order == Order::Big { UTF_16BE } else { UTF_16LE }.decode(bytes).0,
            #[cfg(feature = "encodings")]
            Self::Other(name) => known(name)?.decode_without_bom_handling(bytes).0,
            #[cfg(not(feature = "encodings"))]
            _ => return None,
        })
    }

    /// `None` if the encoding is not known, or lacks a character.
    #[cfg(feature = "encodings")]
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            _ if text.is_empty() => Some(Vec::new()),
            Self::Latin1 => text.chars().map(|c| u8::try_from(c).ok()).collect(),
            Self::Utf16(Order::Little) => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            Self::Utf16(Order::Big) => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            Self::Other(name) => {
                let (bytes, _, has_lacked) = known(name)?.encode(text);
                (!has_lacked).then(|| bytes.into())
            }
        }
    }
}

/// The library writes UTF-8 for the encodings that it can only read.
#[cfg(feature = "encodings")]
fn known(name: &str) -> Option<&'static Encoding> {
    Encoding::for_label(name.as_bytes()).filter(|encoding| encoding.output_encoding() == *encoding)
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

/// Text and its encoding. In one that is not known, it shows as escaped bytes.
#[derive(Clone, Copy)]
pub struct Encoded<'a, T>(pub T, pub Charset<'a>);

impl<'a> Encoded<'a, &'a [u8]> {
    pub fn of_array(array: &'a [u8], charset: Charset<'a>) -> Self {
        Self(unpadded(array, charset.unit()), charset)
    }
}

impl<T: Text> Encoded<'_, T> {
    fn bytes(&self) -> &[u8] {
        self.0.unpadded(self.1.unit())
    }

    pub(super) fn text(&self) -> Option<Cow<'_, str>> {
        self.1.decode(self.bytes())
    }
}

impl<T: Text> fmt::Display for Encoded<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.text() {
            Some(text) => f.pad(&text),
            None => self.bytes().escape_ascii().fmt(f),
        }
    }
}

impl<T: Text> fmt::Debug for Encoded<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.text() {
            Some(text) => fmt::Debug::fmt(&text, f),
            None => write!(f, "b\"{self}\""),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Charset::*;
    use super::*;

    #[test]
    fn text_is_converted_both_ways() {
        for (bytes, charset, text) in [
            (&b"\xE9\x80"[..], Latin1, "é\u{80}"),
            (b"\0\xE9", Utf16(Order::Big), "é"),
            (b"5\xA4", Other("ISO-8859-15"), "5€"),
            (b"\xFF\xFE", Other("windows-1251"), "яю"),
            (b"\xB9\xC9\xC6\xB1", Other("GB18030"), "股票"),
            (b"\x8A\x94", Other("Shift_JIS"), "株"),
            (b"", Other("UTF-32LE"), ""),
        ] {
            assert_eq!(charset.decode(bytes).as_deref(), Some(text));
            assert_eq!(charset.encode(text).as_deref(), Some(bytes));
        }
    }

    #[test]
    fn a_mark_decides_the_order_and_a_cut_character_costs_only_itself() {
        assert_eq!(Utf16(Order::Big).decode(b"\xFF\xFE\xE9\0").unwrap(), "é");
        assert_eq!(Other("GB18030").decode(b"\xB9\xC9\xC6").unwrap(), "股\u{FFFD}");
    }

    #[test]
    fn nothing_is_guessed() {
        for name in ["IBM037", "UTF-32LE", "ucs-2", "ISO-2022-KR"] {
            assert_eq!((Other(name).decode(b"K"), Other(name).encode("K")), (None, None));
        }
        assert_eq!(Other("windows-1251").encode("株"), None);
    }

    #[test]
    fn padding_starts_at_a_whole_unit_of_zeros() {
        assert_eq!(Encoded(Chars(*b"a\0b\0c\0\0\0d\0"), Utf16(Order::Little)).to_string(), "abc");
    }
}
