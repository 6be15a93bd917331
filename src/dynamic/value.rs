//! Single values of a checked message.

use std::borrow::Cow;
use std::fmt;

use super::cursor::order;
use crate::sbe::model::{self, Choices, Number, Primitive};
use crate::wire::__private::{Charset, Encoded, Order, bits};

/// A field, a member of a composite, an item of an array, or variable-length data.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Value<'a> {
    /// An optional field that holds its null value, or an element that the message's version lacks.
    Null,
    /// An `int8` to `int64`.
    Signed(i64),
    /// A `uint8` to `uint64`.
    Unsigned(u64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// A `char`, an array of them, or data with a character encoding.
    Text(Text<'a>),
    /// Data without a character encoding.
    Bytes(&'a [u8]),
    /// A value of an enum.
    Enum(Choice<'a>),
    /// A set.
    Set(Set<'a>),
}

impl Value<'_> {
    pub(super) fn number(number: Number, primitive: Primitive) -> Self {
        match (number, primitive) {
            (Number::Float(value), Primitive::Float(4)) => Self::Float(value as f32),
            (Number::Float(value), _) => Self::Double(value),
            (Number::Int(value), Primitive::Signed(_)) => Self::Signed(value as i64),
            (Number::Int(value), _) => Self::Unsigned(value as u64),
        }
    }
}

#[inline]
pub(super) fn read(bytes: &[u8], primitive: Primitive, order: Order) -> Number {
    Number::Int(match primitive {
        Primitive::Float(4) => return Number::Float(order.get::<f32>(bytes, 0).into()),
        Primitive::Float(_) => return Number::Float(order.get(bytes, 0)),
        Primitive::Signed(1) => order.get::<i8>(bytes, 0).into(),
        Primitive::Signed(2) => order.get::<i16>(bytes, 0).into(),
        Primitive::Signed(4) => order.get::<i32>(bytes, 0).into(),
        Primitive::Signed(_) => order.get::<i64>(bytes, 0).into(),
        Primitive::Char | Primitive::Unsigned(1) => order.get::<u8>(bytes, 0).into(),
        Primitive::Unsigned(2) => order.get::<u16>(bytes, 0).into(),
        Primitive::Unsigned(4) => order.get::<u32>(bytes, 0).into(),
        Primitive::Unsigned(_) => order.get::<u64>(bytes, 0).into(),
    })
}

/// A value of an enum, or a bit of a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice<'a> {
    /// The value on the wire, or the position of the bit.
    pub number: i128,
    /// The name in the schema, or `None` for a number that the schema does not list.
    pub name: Option<&'a str>,
}

impl<'a> Choice<'a> {
    pub(super) fn among(choices: &'a Choices, number: i128) -> Self {
        Self {
            number,
            name: choices.choices.iter().find(|choice| choice.value == number).map(|choice| &*choice.name),
        }
    }
}

/// The bits of a set.
#[derive(Clone, Copy)]
pub struct Set<'a>(pub(super) i128, pub(super) &'a Choices);

impl<'a> Set<'a> {
    /// The bits that are set, lowest first.
    pub fn iter(&self) -> impl Iterator<Item = Choice<'a>> + Clone + use<'a> {
        let choices = self.1;
        bits(self.0).map(|bit| Choice::among(choices, bit))
    }
}

impl fmt::Debug for Set<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// Text in the message's own encoding. `Display` converts it, with U+FFFD for bytes that are no character.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a>(pub(super) Spelling<'a>);

#[derive(Clone, Copy, Debug)]
pub(super) enum Spelling<'a> {
    Utf8(&'a str),
    Other(Encoded<'a, &'a [u8]>),
}

impl<'a> Text<'a> {
    pub(super) fn of_data(bytes: &'a [u8], charset: Option<&'a model::Charset>) -> Self {
        Self(match foreign(charset) {
            Some(charset) => Spelling::Other(Encoded(bytes, charset)),
            None => {
                str::from_utf8(bytes).map_or(Spelling::Other(Encoded(bytes, Charset::Latin1)), Spelling::Utf8)
            }
        })
    }

    pub(super) fn of_array(array: &'a [u8], charset: Option<&'a model::Charset>) -> Self {
        Self::of_data(Encoded::of_array(array, foreign(charset).unwrap_or(Charset::Latin1)).0, charset)
    }

    /// The bytes in the message's own encoding, without the NUL padding of a `char` array.
    pub fn as_bytes(&self) -> &'a [u8] {
        match self.0 {
            Spelling::Utf8(text) => text.as_bytes(),
            Spelling::Other(Encoded(bytes, _)) => bytes,
        }
    }

    /// The text, if it needs no conversion.
    pub fn to_str(&self) -> Option<&'a str> {
        match self.0 {
            Spelling::Utf8(text) => Some(text),
            Spelling::Other(Encoded(bytes, charset)) => match charset.decode(bytes)? {
                Cow::Borrowed(text) => Some(text),
                Cow::Owned(_) => None,
            },
        }
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Spelling::Utf8(text) => f.write_str(text),
            Spelling::Other(text) => text.fmt(f),
        }
    }
}

fn foreign(charset: Option<&model::Charset>) -> Option<Charset<'_>> {
    match charset? {
        model::Charset::Utf8 | model::Charset::Ascii => None,
        model::Charset::Latin1 => Some(Charset::Latin1),
        model::Charset::Utf16(byte_order) => Some(Charset::Utf16(order(*byte_order))),
        model::Charset::Other(name) => Some(Charset::Other(name)),
    }
}
