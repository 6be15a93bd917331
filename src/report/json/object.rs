//! Structs as JSON objects. serde's derive runs on a private twin of each struct, in which every field is an
//! `Option`. So input may give `null` for any key, and output can leave out what is absent.

use alloc::vec::Vec;

use crate::report::Stats;

/// Whether a value counts as absent, in which case its `optional` key is left out of the output.
pub trait Absent {
    fn is_absent(&self) -> bool;
}

impl<T> Absent for Option<T> {
    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T> Absent for Vec<T> {
    fn is_absent(&self) -> bool {
        self.is_empty()
    }
}

impl Absent for Stats {
    fn is_absent(&self) -> bool {
        self.is_empty()
    }
}

/// Lists the keys of a type. Input may leave out any key that is not `required`.
macro_rules! object {
    ($kind:ident: $type:ident { $($keys:tt)* }) => {
        object!(@impl $type [kind = $kind] { session_id, type_id, worker_id, timestamp_ms, $($keys)* } $type::new("default", "0"));
    };
    ($type:ident $keys:tt) => {
        object!($type $keys, limit = $crate::report::json::MAX_DL4J_COUNT);
    };
    ($type:ident $keys:tt, limit = $limit:expr) => {
        object!(@impl $type [] $keys <$type>::default());

        impl $crate::wire::json::Item for $type {
            const LIMIT: usize = $limit;
        }
    };
    (@written $key:ident, $serializer:ident, optional) => {
        !($serializer.is_human_readable() && $crate::report::json::object::Absent::is_absent($key))
    };
    (@written $($rest:tt)*) => { true };
    (@missing $key:ident, required) => { return Err(D::Error::missing_field(stringify!($key))) };
    (@missing $($rest:tt)*) => { () };
    (@impl $type:ident [$($tag:ident = $kind:ident)?] { $($key:ident $(: $rule:ident)?),* $(,)? } $default:expr) => {
        #[allow(non_camel_case_types, unused_imports)]
        const _: () = {
            use serde::de::Error;
            use serde::{Deserialize, Deserializer, Serialize, Serializer};
            use $crate::report::Kind;
            use $crate::wire::json::{AsJson, FromJson, Json, deserialize_object};

            #[derive(Serialize, Deserialize)]
            #[serde(deny_unknown_fields, expecting = "an object")]
            struct Keys<$($key),*> {
                $($tag: Option<alloc::borrow::Cow<'static, str>>,)?
                $(#[serde(skip_serializing_if = "Option::is_none")] $key: Option<$key>,)*
            }

            impl Serialize for $type {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    // Naming every field makes one that is missing here a compile error.
                    let Self { $($key),* } = self;
                    let keys = Keys {
                        $($tag: Some(Kind::$kind.name().into()),)?
                        $($key: object!(@written $key, serializer $(, $rule)?).then_some(AsJson($key)),)*
                    };
                    keys.serialize(serializer)
                }
            }

            impl<'de> Deserialize<'de> for $type {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    let Keys { $($tag,)? $($key),* } = deserialize_object(deserializer)?;
                    $(if let Some(other) = $tag.filter(|name| name != Kind::$kind.name()) {
                        return Err(D::Error::unknown_variant(&other, const { &[Kind::$kind.name()] }));
                    })?
                    let mut object = $default;
                    $(match $key {
                        Some(AsJson(value)) => object.$key = value,
                        None => object!(@missing $key $(, $rule)?),
                    })*
                    Ok(object)
                }
            }

            impl Json for $type {
                fn json<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    self.serialize(serializer)
                }
            }

            impl FromJson for $type {
                fn from_json<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    Self::deserialize(deserializer)
                }
            }
        };
    };
}

pub(in crate::report) use object;
