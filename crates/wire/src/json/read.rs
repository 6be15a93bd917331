//! How the values of a generated codec deserialise.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::{Error, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use super::{AsJson, Item};
use crate::charset::Charset;
use crate::choices::{Named, number_named};
use crate::{Chars, DecodeError};

/// `Deserialize` for what [`Json`](super::Json) writes.
pub trait FromJson: Sized {
    fn from_json<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

impl<'de, T: FromJson> Deserialize<'de> for AsJson<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::from_json(deserializer).map(Self)
    }
}

macro_rules! from_json {
    ($([$($generics:tt)*] $type:ty => |$deserializer:ident| $body:expr;)*) => {$(
        impl<$($generics)*> FromJson for $type {
            fn from_json<'de, D: Deserializer<'de>>($deserializer: D) -> Result<Self, D::Error> {
                $body
            }
        }
    )*};
}

from_json! {
    [] () => |deserializer| Self::deserialize(deserializer);
    [] String => |deserializer| Self::deserialize(deserializer);
    [] Vec<u8> => |deserializer| BASE64_STANDARD
        .decode(String::deserialize(deserializer)?)
        .map_err(|error| D::Error::custom(format_args!("invalid base64: {error}")));
    [T: FromJson] Option<T> => |deserializer| Ok(Option::deserialize(deserializer)?.map(|AsJson(value)| value));
    [T: FromJson + Item] Vec<T> => |deserializer| list(deserializer, T::LIMIT);
    [T: FromJson, const N: usize] [T; N] => |deserializer| Self::try_from(list(deserializer, N)?)
        .map_err(|items| D::Error::custom(format_args!("{} values where the array has {N}", items.len())));
    // Bytes that are not UTF-8 are written as Latin-1, and may fit only that way.
    [const N: usize] Chars<N> => |deserializer| {
        let text = String::deserialize(deserializer)?;
        let chars = Self::new(&text).or_else(|| Self::recode(&text, Charset::Latin1));
        chars.ok_or_else(|| D::Error::custom(format_args!("the text has a NUL or more than {N} bytes")))
    };
    [T: FromJson] Given<T> => |deserializer| match deserializer.is_human_readable() {
        true => Option::from_json(deserializer).map(Self),
        false => T::from_json(deserializer).map(|value| Self(Some(value))),
    };
}

fn list<'de, T: FromJson, D: Deserializer<'de>>(deserializer: D, limit: usize) -> Result<Vec<T>, D::Error> {
    struct List<T>(usize, PhantomData<T>);

    impl<'de, T: FromJson> Visitor<'de> for List<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a sequence")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Vec<T>, A::Error> {
            let (Self(limit, _), mut items) = (self, Vec::new());
            while let Some(AsJson(item)) = seq.next_element()? {
                // One entry beyond the limit is let through, since decoders accept one more than encoders
                // write.
                if items.len() > limit {
                    return Err(A::Error::custom(format_args!("the entries exceed the limit of {limit}")));
                }
                items.push(item);
            }
            Ok(items)
        }
    }

    deserializer.deserialize_seq(List(limit, PhantomData))
}

/// A value that is always written, and that JSON may leave out or give as `null`.
#[derive(Debug)]
pub struct Given<T>(pub Option<T>);

impl<T> Given<T> {
    pub fn expect<U: fmt::Debug, E: Error>(self, key: &str, constant: U) -> Result<(), E>
    where
        T: PartialEq<U>,
    {
        match self.0 {
            Some(given) if given != constant => {
                Err(E::custom(format_args!("`{key}` is always {constant:?}")))
            }
            _ => Ok(()),
        }
    }
}

/// A field type that holds text in an encoding other than UTF-8, and can be built from a `&str`.
pub trait Recode: Sized {
    fn recode(text: &str, charset: Charset<'_>) -> Option<Self>;

    fn from_text<E: Error>(key: &str, text: &str, charset: Charset<'_>) -> Result<Self, E> {
        let name = charset.name();
        Self::recode(text, charset)
            .ok_or_else(|| E::custom(format_args!("the text does not fit `{key}` in {name}")))
    }
}

impl Recode for Vec<u8> {
    fn recode(text: &str, charset: Charset<'_>) -> Option<Self> {
        charset.encode(text)
    }
}

impl<const N: usize> Recode for Chars<N> {
    fn recode(text: &str, charset: Charset<'_>) -> Option<Self> {
        let (bytes, mut array) = (charset.encode(text)?, [0; N]);
        array.get_mut(..bytes.len())?.copy_from_slice(&bytes);
        (!text.contains('\0')).then_some(Self(array))
    }
}

/// A choice of `T`, by its name or its number.
struct Number<T>(i128, PhantomData<T>);

impl<T: Named> FromJson for Number<T> {
    fn from_json<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let visitor =
            ChoiceVisitor::<T> { takes_digits: !deserializer.is_human_readable(), choices: PhantomData };
        let number = match visitor.takes_digits {
            true => deserializer.deserialize_str(visitor),
            false => deserializer.deserialize_any(visitor),
        };
        number.map(|number| Self(number, PhantomData))
    }
}

struct ChoiceVisitor<T> {
    takes_digits: bool,
    choices: PhantomData<T>,
}

impl<T: Named> Visitor<'_> for ChoiceVisitor<T> {
    type Value = i128;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::CHOICES.iter().try_for_each(|(_, name)| write!(f, "\"{name}\", "))?;
        f.write_str("or a number")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<i128, E> {
        let number = number_named::<T>(name).or_else(|| name.parse().ok().filter(|_| self.takes_digits));
        number.ok_or_else(|| E::invalid_value(Unexpected::Str(name), &self))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<i128, E> {
        Ok(number.into())
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<i128, E> {
        Ok(number.into())
    }
}

pub fn deserialize_enum<'de, T: Named, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let Number::<T>(number, _) = Number::from_json(deserializer)?;
    T::from_number(number).ok_or_else(|| D::Error::custom(format_args!("{number} does not fit {}", T::TYPE)))
}

pub fn deserialize_set<'de, T: Named, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let bits = list(deserializer, usize::MAX)?.into_iter();
    let set = bits.map(|Number::<T>(bit, _)| (0..64).contains(&bit).then(|| 1 << bit));
    let set = set.reduce(|set, bit| Some(set? | bit?)).unwrap_or(Some(0));
    set.and_then(T::from_number)
        .ok_or_else(|| D::Error::custom(format_args!("a bit does not fit {}", T::TYPE)))
}

/// Deserialises `T` from a JSON object only. Serde's derive would also accept an array, and match its items
/// to the fields by position.
pub fn deserialize_object<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    struct MapOnly<D>(D);

    impl<'de, D: Deserializer<'de>> Deserializer<'de> for MapOnly<D> {
        type Error = D::Error;

        fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            self.0.deserialize_map(visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
        }
    }

    if deserializer.is_human_readable() {
        T::deserialize(MapOnly(deserializer))
    } else {
        T::deserialize(deserializer)
    }
}

/// Starts an error's message with the path of the value, below `key` if there is one.
pub fn with_path<'de, T: FromJson, D: Deserializer<'de>>(key: &str, deserializer: D) -> Result<T, D::Error> {
    if !deserializer.is_human_readable() {
        return T::from_json(deserializer);
    }
    serde_path_to_error::deserialize(deserializer).map(|AsJson(value)| value).map_err(|error| {
        match (key, error.path().iter().next()) {
            ("", None) => error.into_inner(),
            (_, None) => D::Error::custom(format_args!("{key}: {}", error.inner())),
            ("", _) => D::Error::custom(error),
            _ => D::Error::custom(format_args!("{key}.{error}")),
        }
    })
}

/// Reads what [`serialize_encoded`](super::serialize_encoded) writes.
pub fn deserialize_encoded<'de, T, D: Deserializer<'de>>(
    deserializer: D,
    decode: fn(&[u8]) -> Result<T, DecodeError>,
) -> Result<T, D::Error> {
    struct Bytes<T>(fn(&[u8]) -> Result<T, DecodeError>);

    impl<T> Visitor<'_> for Bytes<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("the bytes of a message")
        }

        fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<T, E> {
            self.0(bytes).map_err(E::custom)
        }
    }

    deserializer.deserialize_byte_buf(Bytes(decode))
}
