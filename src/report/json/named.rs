//! Enums: by name, or by number for a value from a newer schema.

use core::fmt;

use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserializer, Serializer};

use super::member::Member;
use crate::report::{Direction, Phase, Tensor};

/// Reads the number of a value, given the name of each number.
struct Named(fn(u8) -> Option<&'static str>);

impl Visitor<'_> for Named {
    type Value = u8;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..=u8::MAX).filter_map(self.0).try_for_each(|name| write!(f, "\"{name}\", "))?;
        f.write_str("or a number up to 255")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<u8, E> {
        let number = (0..=u8::MAX).find(|&number| self.0(number) == Some(name));
        number.ok_or_else(|| E::invalid_value(Unexpected::Str(name), &self))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<u8, E> {
        number.try_into().map_err(|_| E::invalid_value(Unexpected::Unsigned(number), &self))
    }
}

macro_rules! named {
    ($($type:ident),*) => {$(
        impl Member for $type {
            fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self.name() {
                    Some(name) => serializer.serialize_str(name),
                    None => serializer.serialize_u8(self.0),
                }
            }

            fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(Named(|number| Self(number).name())).map(Self)
            }
        }
    )*};
}

named!(Direction, Phase, Tensor);
