//! The JSON form of `Message`, in which the key `kind` selects the variant.

use alloc::string::String;
use core::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Error, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::report::{Kind, Message};

/// A compact format cannot look ahead for the `kind`, so it gets a map from the kind to the message.
pub(in crate::report) fn compact<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Message, D::Error> {
    deserializer.deserialize_map(ByKind)
}

struct ByKind;

impl<'de> Visitor<'de> for ByKind {
    type Value = Message;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a message under its kind")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Message, A::Error> {
        let key: String = map.next_key()?.ok_or_else(|| A::Error::missing_field("kind"))?;
        let kind = |name: String| <Kind as Deserialize>::deserialize(name.into_deserializer());
        match key.as_str() {
            // Format version 1 has a map with a `kind` key in compact formats too.
            "kind" => kind(map.next_value()?)?.deserialize(MapAccessDeserializer::new(map)),
            _ => map.next_value_seed(kind(key)?),
        }
    }
}

macro_rules! any_message {
    ($($kind:ident($owned:ident) = $name:literal),*) => {
        impl serde::Serialize for Message {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self {$(
                    Self::$kind(message) if serializer.is_human_readable() => message.serialize(serializer),
                    Self::$kind(message) => serializer.collect_map([($name, message)]),
                )*}
            }
        }

        impl<'de> serde::Deserialize<'de> for Message {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[serde(tag = "kind", expecting = "an object with a `kind`")]
                enum Tagged {
                    $(#[serde(rename = $name)] $kind($owned),)*
                }

                if !deserializer.is_human_readable() {
                    return $crate::report::json::message::compact(deserializer);
                }
                Ok(match Tagged::deserialize(deserializer)? {
                    $(Tagged::$kind(message) => Self::$kind(message),)*
                })
            }
        }

        /// Reads a message of this kind. Unlike `Message::deserialize`, it does not buffer the
        /// object, so errors keep their position, and the object may leave out its `kind`.
        impl<'de> serde::de::DeserializeSeed<'de> for Kind {
            type Value = Message;

            fn deserialize<D: serde::Deserializer<'de>>(self, deserializer: D) -> Result<Message, D::Error> {
                match self {
                    $(Self::$kind => <$owned as serde::Deserialize>::deserialize(deserializer).map(Message::$kind),)*
                }
            }
        }
    };
}

pub(in crate::report) use any_message;
