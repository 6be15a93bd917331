//! How the values of a generated codec serialise.

use alloc::string::String;
use alloc::vec::Vec;

use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use serde::ser::{Error, SerializeSeq, SerializeStruct};
use serde::{Serialize, Serializer};

use super::{AsJson, Item};
use crate::charset::{Charset, Encoded, Text};
use crate::choices::{self, Choice, Named};
use crate::cursor::Walk;
use crate::group::AnyGroup;
use crate::layout::Block;
use crate::{Chars, Fixed, Group, MAX_EMPTY_ENTRIES};

/// `Serialize` with SBE's spellings: bytes as base64, arrays of any length, and non-finite
/// floats as strings.
pub trait Json {
    fn json<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
}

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

json!(u8, u16, u32, u64, i8, i16, i32, i64, str, String);
json! {
    [] f32 => |this, serializer| float(this, f64::from(*this), serializer);
    [] f64 => |this, serializer| float(this, *this, serializer);
    [] [u8] => |this, serializer| serializer.collect_str(&Base64Display::new(this, &BASE64_STANDARD));
    [] Vec<u8> => |this, serializer| this.as_slice().json(serializer);
    [T: Json + Item] Vec<T> => |this, serializer| serializer.collect_seq(this.iter().map(AsJson));
    [T: Json + ?Sized] &T => |this, serializer| T::json(this, serializer);
    [T: Json] Option<T> => |this, serializer| this.as_ref().map(AsJson).serialize(serializer);
    [T: Json, const N: usize] [T; N] => |this, serializer| serializer.collect_seq(this.iter().map(AsJson));
    ['a, T: Block<Ref<'a>: Json>] Fixed<'a, T> => |this, serializer| entries(*this, serializer);
    ['a, E: Walk<'a> + Json + Copy] Group<'a, E> => |this, serializer| entries(*this, serializer);
    [const N: usize] Chars<N> => |this, serializer| match this.to_str() {
        Some(text) => serializer.serialize_str(text),
        None => Encoded(*this, Charset::Latin1).json(serializer),
    };
    [T: Text] Encoded<'_, T> => |this, serializer| match this.text() {
        Some(text) => serializer.serialize_str(&text),
        None => Err(S::Error::custom(format_args!("the encoding {} is not known", this.1.name()))),
    };
}

/// JSON has no number for NaN and the infinities. `wide` is `value` as an `f64`.
fn float<S: Serializer>(value: &impl Serialize, wide: f64, serializer: S) -> Result<S::Ok, S::Error> {
    match wide {
        _ if !serializer.is_human_readable() => value.serialize(serializer),
        f64::INFINITY => serializer.serialize_str("Infinity"),
        f64::NEG_INFINITY => serializer.serialize_str("-Infinity"),
        _ if wide.is_nan() => serializer.serialize_str("NaN"),
        _ => value.serialize(serializer),
    }
}

fn entries<'a, S: Serializer>(
    group: impl AnyGroup<'a, Item: Json>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let count = group.empty_entries();
    if count > MAX_EMPTY_ENTRIES {
        return Err(S::Error::custom(format_args!(
            "{count} empty entries exceed the limit of {MAX_EMPTY_ENTRIES}"
        )));
    }
    serializer.collect_seq(group.into_iter().map(AsJson))
}

/// Writes the name, or the number if there is no name. A compact format cannot mark which of the two follows,
/// so there the number is written as text too.
impl Json for Choice<'_> {
    fn json<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.name, u64::try_from(self.number)) {
            (Some(name), _) => serializer.serialize_str(name),
            _ if !serializer.is_human_readable() => serializer.collect_str(self),
            (None, Ok(number)) => serializer.serialize_u64(number),
            (None, Err(_)) => serializer.serialize_i64(self.number.try_into().unwrap_or(i64::MIN)),
        }
    }
}

pub fn serialize_set<T: Named, S: Serializer>(set: T, serializer: S) -> Result<S::Ok, S::Error> {
    serialize_choices(choices::bits(set.number()).map(Choice::among::<T>), serializer)
}

pub fn serialize_choices<'a, S: Serializer>(
    mut choices: impl Iterator<Item = Choice<'a>> + Clone,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(Some(choices.clone().count()))?;
    choices.try_for_each(|choice| list.serialize_element(&AsJson(choice)))?;
    list.end()
}

/// Writes a message's JSON object. `header` holds the header members that the SBE standard does not define,
/// and is `None` if there are none or all are zero.
pub fn serialize_message<S: Serializer>(
    name: &str,
    version: u32,
    header: Option<impl Serialize>,
    fields: &impl Serialize,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut message = serializer.serialize_struct("Message", 3 + usize::from(header.is_some()))?;
    message.serialize_field("message", name)?;
    message.serialize_field("version", &version)?;
    if let Some(header) = header {
        message.serialize_field("header", &header)?;
    }
    message.serialize_field("fields", fields)?;
    message.end()
}

pub fn unless_zero<H: zerocopy::IntoBytes + zerocopy::Immutable>(header: H) -> Option<H> {
    header.as_bytes().iter().any(|&byte| byte != 0).then_some(header)
}

/// Writes an owned message as its SBE bytes, which is its form in a compact format.
pub fn serialize_encoded<S: Serializer>(
    message: &impl crate::Encode,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(&message.to_vec().map_err(S::Error::custom)?)
}

#[cfg(test)]
mod tests {
    use serde_json::value::Serializer;

    use super::*;

    /// An entry without fields.
    impl Block for () {
        type Ref<'a> = u8;
        const COMPLETE_SINCE: u32 = 0;
        const PADDING: usize = 0;

        fn required_len(_: u32) -> usize {
            0
        }

        fn read(_: &[u8], _: u32) -> Option<u8> {
            Some(0)
        }
    }

    #[test]
    fn only_entries_of_no_bytes_have_a_limit() {
        let is_taken = |count, bytes| entries(Fixed::<()>::new(bytes, 0, count, 0), Serializer).is_ok();
        assert!(is_taken(MAX_EMPTY_ENTRIES, &[]) && is_taken(MAX_EMPTY_ENTRIES + 1, &[0]));
        assert!(!is_taken(MAX_EMPTY_ENTRIES + 1, &[]));
    }

    #[test]
    fn a_set_lists_names_and_the_numbers_of_other_bits() {
        let set = serialize_set(crate::samples::Flags(0b1000_0010), Serializer);
        assert_eq!(set.unwrap().to_string(), r#"["open",7]"#);
    }

    #[test]
    fn text_that_cannot_be_converted_is_an_error() {
        let error = Encoded(&b"\xE9"[..], Charset::Other("cp932")).json(Serializer).unwrap_err();
        assert_eq!(error.to_string(), "the encoding cp932 is not known");
    }
}
