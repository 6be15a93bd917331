//! Structs as objects. Unlike serde's derives, these take `null` for any absent key, and let a
//! message carry its `kind` anywhere among the keys without buffering them.

use core::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, Visitor};

/// Finds a key among those that an object has.
pub(in crate::report) struct Key(pub &'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = (usize, &'static str);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Key {
    type Value = (usize, &'static str);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<Self::Value, E> {
        let known = self.0.iter().copied().enumerate().find(|(_, known)| *known == key);
        known.ok_or_else(|| E::unknown_field(key, self.0))
    }
}

macro_rules! object {
    ($kind:ident: $type:ident { $($members:tt)* }) => {
        object!(@impl $type [$kind] { session_id, type_id, worker_id, timestamp_ms, $($members)* } $type::new("default", "0"), |_| false);
    };
    ($type:ident $members:tt) => {
        object!($type $members, empty = |_| false);
    };
    ($type:ident $members:tt, empty = $empty:expr) => {
        object!(@impl $type [] $members <$type>::default(), $empty);
    };
    (@is $wanted:ident) => { false };
    (@is optional optional $($rest:ident)*) => { true };
    (@is required required $($rest:ident)*) => { true };
    (@is $wanted:ident $other:ident $($rest:ident)*) => { object!(@is $wanted $($rest)*) };
    (@impl $type:ident [$($kind:ident)?] { $($key:ident $(: $rule:ident)*),* } $default:expr, $empty:expr) => {
        const _: () = {
            use serde::de::{Error, MapAccess, Visitor};
            use serde::ser::SerializeMap;
            use serde::{Deserialize, Deserializer, Serialize, Serializer};
            use $crate::report::json::member::{Member, Read, Written};
            use $crate::report::json::object::Key;

            const KIND: &[&str] = &[$($crate::report::Kind::$kind.name())?];
            const KEYS: &[&str] = &[$(stringify!($key),)* $({ let _ = $crate::report::Kind::$kind; "kind" })?];

            impl Serialize for $type {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    // Naming every field makes one that is missing here a compile error.
                    let $type { $($key),* } = self;
                    let len = KIND.len() $(+ usize::from(!(object!(@is optional $($rule)*) && $key.is_absent())))*;
                    let mut map = serializer.serialize_map(Some(len))?;
                    KIND.iter().try_for_each(|kind| map.serialize_entry("kind", kind))?;
                    $(if !(object!(@is optional $($rule)*) && $key.is_absent()) {
                        map.serialize_entry(stringify!($key), &Written($key))?;
                    })*
                    map.end()
                }
            }

            struct Object;

            impl<'de> Visitor<'de> for Object {
                type Value = $type;

                fn expecting(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                    f.write_str("an object")
                }

                fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<$type, A::Error> {
                    let mut object: $type = $default;
                    let mut seen = [false; KEYS.len()];
                    $(let mut $key = false;)*
                    while let Some((index, key)) = map.next_key_seed(Key(KEYS))? {
                        if seen.get_mut(index).is_some_and(|seen| core::mem::replace(seen, true)) {
                            return Err(A::Error::duplicate_field(key));
                        }
                        match key {
                            $(stringify!($key) => if let Some(Read(value)) = map.next_value()? {
                                (object.$key, $key) = (value, true);
                            })*
                            _ => match map.next_value::<Option<alloc::string::String>>()? {
                                Some(kind) if !KIND.contains(&&*kind) => return Err(A::Error::unknown_variant(&kind, KIND)),
                                _ => {}
                            },
                        }
                    }
                    $(if !$key && object!(@is required $($rule)*) {
                        return Err(A::Error::missing_field(stringify!($key)));
                    })*
                    Ok(object)
                }
            }

            impl<'de> Deserialize<'de> for $type {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    deserializer.deserialize_map(Object)
                }
            }

            impl Member for $type {
                fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    self.serialize(serializer)
                }

                fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    Self::deserialize(deserializer)
                }

                fn is_absent(&self) -> bool {
                    let is_empty: fn(&Self) -> bool = $empty;
                    is_empty(self)
                }
            }
        };
    };
}

/// `Serialize` and `Deserialize` for `Message`, which goes by `kind`.
macro_rules! any_message {
    ($($kind:ident($owned:ident) = $name:literal),*) => {
        impl serde::Serialize for Message {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$kind(message) => message.serialize(serializer),)*
                }
            }
        }

        impl<'de> serde::Deserialize<'de> for Message {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[serde(tag = "kind", expecting = "an object with a `kind`")]
                enum Tagged {
                    $(#[serde(rename = $name)] $kind($owned),)*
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

pub(in crate::report) use {any_message, object};
