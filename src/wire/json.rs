//! How the values of a generated codec serialise.

use alloc::vec::Vec;

use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use serde::ser::{Error, SerializeStruct};
use serde::{Serialize, Serializer};

use super::charset::{Charset, Encoded, Text};
use super::cursor::Walk;
use super::float::float;
use super::layout::Block;
use super::{Chars, Fixed, Group};

/// `Serialize` with SBE's spellings: bytes as base64, arrays of any length, and non-finite
/// floats as strings.
pub trait Json {
    fn json<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
}

/// Presents a [`Json`] value to serde.
#[derive(Debug)]
pub struct AsJson<T>(pub T);

impl<T: Json> Serialize for AsJson<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.json(serializer)
    }
}

macro_rules! json {
    ($([$($generics:tt)*] $type:ty => |$this:ident, $serializer:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Json for $type {
            fn json<S: Serializer>(&self, $serializer: S) -> Result<S::Ok, S::Error> {
                let $this = self;
                $body
            }
        }
    )*};
    ($($plain:ty),*) => {
        json!($([] $plain => |this, serializer| this.serialize(serializer);)*);
    };
}

json!(u8, u16, u32, u64, i8, i16, i32, i64, str);
json! {
    [] f32 => |this, serializer| float(this, f64::from(*this), serializer);
    [] f64 => |this, serializer| float(this, *this, serializer);
    [] [u8] => |this, serializer| serializer.collect_str(&Base64Display::new(this, &BASE64_STANDARD));
    [T: Json + ?Sized] &T => |this, serializer| T::json(this, serializer);
    [T: Json] Option<T> => |this, serializer| this.as_ref().map(AsJson).serialize(serializer);
    [T: Json, const N: usize] [T; N] => |this, serializer| serializer.collect_seq(this.iter().map(AsJson));
    ['a, T: Block<Ref<'a>: Json>] Fixed<'a, T> => |this, serializer| entries(this.iter(), this.place(), serializer);
    ['a, E: Walk<'a> + Json] Group<'a, E> => |this, serializer| entries(this.iter(), this.as_bytes(), serializer);
    [const N: usize] Chars<N> => |this, serializer| match this.to_str() {
        Some(text) => serializer.serialize_str(text),
        None => Encoded(*this, Charset::Latin1).json(serializer),
    };
    [T: Text] Encoded<T> => |this, serializer| match this.decode() {
        Some(text) => serializer.serialize_str(&text),
        None => Err(S::Error::custom(format_args!("cannot convert the text from {}", this.1.name()))),
    };
}

/// The most entries of no bytes that a group may serialise. A header alone can claim 2^64.
const MAX_EMPTY_ENTRIES: usize = 65_535;

fn entries<S: Serializer>(
    entries: impl ExactSizeIterator<Item: Json>,
    bytes: &[u8],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    if bytes.is_empty() && entries.len() > MAX_EMPTY_ENTRIES {
        let count = entries.len();
        return Err(S::Error::custom(format_args!(
            "{count} empty entries exceed the limit of {MAX_EMPTY_ENTRIES}"
        )));
    }
    serializer.collect_seq(entries.map(AsJson))
}

/// A set as a list, lowest bit first: names, and the numbers of bits that have none.
pub fn serialize_choices<S: Serializer>(
    bits: u64,
    choices: &[(u8, &str)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Choice<'a> {
        Named(&'a str),
        Unnamed(u8),
    }

    let choice = |bit| match choices.iter().find(|(named, _)| *named == bit) {
        Some((_, name)) => Choice::Named(name),
        None => Choice::Unnamed(bit),
    };
    let set: Vec<_> = (0..64).filter(|bit| bits >> bit & 1 == 1).map(choice).collect();
    set.serialize(serializer)
}

pub fn serialize_message<S: Serializer>(
    name: &str,
    version: u32,
    fields: &impl Serialize,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut message = serializer.serialize_struct("Message", 3)?;
    message.serialize_field("message", name)?;
    message.serialize_field("version", &version)?;
    message.serialize_field("fields", fields)?;
    message.end()
}

#[cfg(test)]
mod tests {
    use serde_json::value::Serializer;

    use super::*;

    #[test]
    fn only_entries_of_no_bytes_have_a_limit() {
        let is_taken = |count, bytes| entries(core::iter::repeat_n(0u8, count), bytes, Serializer).is_ok();
        assert!(is_taken(MAX_EMPTY_ENTRIES, &[]) && is_taken(MAX_EMPTY_ENTRIES + 1, &[0]));
        assert!(!is_taken(MAX_EMPTY_ENTRIES + 1, &[]));
    }

    #[test]
    fn a_set_lists_names_and_the_numbers_of_other_bits() {
        let set = serialize_choices(1 << 63 | 0b110, &[(0, "a"), (1, "b")], Serializer);
        assert_eq!(set.unwrap().to_string(), r#"["b",2,63]"#);
    }

    #[test]
    fn text_that_cannot_be_converted_is_an_error() {
        let error = Encoded(&b"\xE9"[..], Charset::Other("cp932")).json(Serializer).unwrap_err();
        assert_eq!(error.to_string(), "cannot convert the text from cp932");
    }
}
