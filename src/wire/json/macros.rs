//! `Serialize` and `Deserialize` for generated types.

#[doc(hidden)]
#[macro_export]
macro_rules! __serialize {
    (needed) => {};
    (struct $type:ty, $name:literal, |$this:pat_param| { $($label:literal => $value:expr,)* }) => {
        $crate::__private::serialize!(impl $type, |$this, serializer| {
            use $crate::__private::serde::ser::SerializeStruct;
            #[allow(unused_mut)]
            let mut members = serializer.serialize_struct($name, <[&str]>::len(&[$($label),*]))?;
            $(members.serialize_field($label, &$crate::__private::AsJson(&$value))?;)*
            members.end()
        });
    };
    (enum $type:ty) => {
        $crate::__private::serialize!(impl $type, |this, serializer| {
            $crate::__private::Json::json(&$crate::__private::Choice::of(*this), serializer)
        });
    };
    (set $type:ty) => {
        $crate::__private::serialize!(impl $type, |this, serializer| $crate::__private::serialize_set(*this, serializer));
    };
    (impl $type:ty, |$this:pat_param, $serializer:ident| $body:expr) => {
        const _: () = {
            use ::core::result::Result;
            use $crate::__private::serde::{Serialize, Serializer};

            impl Serialize for $type {
                fn serialize<__S: Serializer>(&self, $serializer: __S) -> Result<__S::Ok, __S::Error> {
                    let $this = self;
                    $body
                }
            }

            impl $crate::__private::Json for $type {
                fn json<__S: Serializer>(&self, serializer: __S) -> Result<__S::Ok, __S::Error> {
                    Serialize::serialize(self, serializer)
                }
            }
        };
    };
}

/// Implements `Deserialize` for a generated type. A `$body` can name the deserializer's type as `__D`. The
/// keys of an object are read by a struct with serde's derive.
#[doc(hidden)]
#[macro_export]
macro_rules! __deserialize {
    (struct $type:ty, $name:literal, |$keys:pat_param| { $($label:literal => $key:ident: $value:ty,)* } $body:block) => {
        $crate::__private::deserialize!(impl $type, |deserializer| {
            #[derive($crate::__private::serde::Deserialize)]
            #[serde(crate = "::statwire::__private::serde", rename = $name, expecting = "an object", deny_unknown_fields)]
            struct __Keys {
                $(#[serde(rename = $label)] $key: $crate::__private::AsJson<$value>,)*
            }

            let $keys: __Keys = $crate::__private::deserialize_object(deserializer)?;
            ::core::result::Result::Ok($body)
        });
    };
    (enum $type:ty) => {
        $crate::__private::deserialize!(impl $type, |deserializer| $crate::__private::deserialize_enum(deserializer));
    };
    (set $type:ty) => {
        $crate::__private::deserialize!(impl $type, |deserializer| $crate::__private::deserialize_set(deserializer));
    };
    (messages $type:ident, $header:ty, { $($label:literal => $variant:ident($owned:ty) $(with $further:ident)?,)* }) => {
        $crate::__private::deserialize!(impl $type, |deserializer| {
            use $crate::__private::serde::{Deserialize, Deserializer};

            fn fields<'de, T: $crate::__private::FromJson, D: Deserializer<'de>>(fields: D) -> ::core::result::Result<T, D::Error> {
                $crate::__private::with_path("fields", fields)
            }

            fn header<'de, D: Deserializer<'de>>(header: D) -> ::core::result::Result<::core::option::Option<$header>, D::Error> {
                $crate::__private::with_path("header", header)
            }

            #[derive(Deserialize)]
            #[serde(crate = "::statwire::__private::serde", tag = "message", expecting = "an object", deny_unknown_fields)]
            #[allow(dead_code, clippy::large_enum_variant, clippy::enum_variant_names, clippy::upper_case_acronyms)]
            enum __Tagged {$(
                #[serde(rename = $label)]
                $variant {
                    version: ::core::option::Option<u32>,
                    #[serde(default, deserialize_with = "header")]
                    header: ::core::option::Option<$header>,
                    #[serde(deserialize_with = "fields")]
                    fields: $owned,
                },
            )*}

            if !deserializer.is_human_readable() {
                return $crate::__private::deserialize_encoded(deserializer, Self::decode);
            }
            ::core::result::Result::Ok(match $crate::__private::deserialize_object(deserializer)? {$(
                #[allow(unused_mut, unused_variables)]
                __Tagged::$variant { mut fields, header, .. } => {
                    $(fields.$further = header.unwrap_or(fields.$further);)?
                    Self::$variant(fields)
                }
            )*})
        });
    };
    (impl $type:ty, |$deserializer:ident| $body:expr) => {
        impl $crate::__private::Item for $type {}

        impl $crate::__private::FromJson for $type {
            fn from_json<'de, __D>($deserializer: __D) -> ::core::result::Result<Self, __D::Error>
            where
                __D: $crate::__private::serde::Deserializer<'de>,
            {
                $body
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for $type {
            fn deserialize<__D>(deserializer: __D) -> ::core::result::Result<Self, __D::Error>
            where
                __D: $crate::__private::serde::Deserializer<'de>,
            {
                $crate::__private::with_path("", deserializer)
            }
        }
    };
}
