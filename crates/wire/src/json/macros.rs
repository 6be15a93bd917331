//! `Serialize` and `Deserialize` for generated types.

#[doc(hidden)]
#[macro_export]
macro_rules! __serialize {
    (needed) => {};
    // A member with `unless` is left out of a readable format if that condition holds. The members of each
    // `$inner` follow.
    (
        struct $type:ty, $name:expr, $(kind ($kind:expr, $version:expr),)? |$this:pat_param| {
            $($label:expr => $value:expr $(; unless $is_absent:expr)?,)*
        } $($inner:expr,)*
    ) => {
        #[allow(unused_variables)]
        impl $crate::__private::Members for $type {
            fn members<__W: $crate::__private::MemberWriter>(&self, writer: &mut __W, is_readable: bool) -> ::core::result::Result<(), __W::Error> {
                let $this = self;
                $(if true $(&& !(is_readable && $is_absent))? { writer.member($label, &$value)?; })*
                $($crate::__private::Members::members(&$inner, writer, is_readable)?;)*
                ::core::result::Result::Ok(())
            }
        }

        $crate::__private::serialize!(impl $type, |this, serializer| {
            let kind = ::core::option::Option::None $(.or(::core::option::Option::Some(($kind, $version))))?;
            $crate::__private::write_members($name, kind, this, serializer)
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

/// Implements `Deserialize` for a generated type.
#[doc(hidden)]
#[macro_export]
macro_rules! __deserialize {
    // Each statement stores the value of one key in `$this`, and can name the error's type as `__R::Error`. The
    // number is the version that added the key.
    (
        struct $type:ty, $name:expr, $blank:expr, $(kind $kind:expr,)? |$this:pat_param, $value:pat_param| {
            $($label:expr, $since:literal, $key:ty => $store:stmt,)*
        } $($inner:expr,)*
    ) => {
        impl $crate::__private::Keys for $type {
            const NAME: &'static str = $name;
            const KEYS: &'static [&'static str] = &[$({ let _ = $kind; "kind" },)? $($label),*];

            fn blank() -> Self {
                $blank
            }

            #[allow(unused_variables, redundant_semicolons)]
            fn read<'de, __R: $crate::__private::KeyReader<'de>>(&mut self, reader: &mut __R) -> ::core::result::Result<(), __R::Error> {
                let $this = self;
                $(reader.kind($kind)?;)?
                $(if let ::core::option::Option::Some($value) = reader.key::<$key>($label, $since)? { $store; })*
                $($crate::__private::Keys::read(&mut $inner, reader)?;)*
                ::core::result::Result::Ok(())
            }
        }
    };
    (kinds $type:ident { $($label:literal => $variant:ident($owned:ty),)* }) => {
        $crate::__private::serialize!(impl $type, |this, serializer| match this {
            _ if !serializer.is_human_readable() => $crate::__private::serialize_encoded(this, serializer),
            $(Self::$variant(message) => Serialize::serialize(message, serializer),)*
        });
        $crate::__private::deserialize!(plain $type, |deserializer| {
            use $crate::__private::serde as __serde;

            #[derive(__serde::Deserialize)]
            #[serde(crate = "__serde", tag = "kind", expecting = "an object with a `kind`")]
            #[allow(clippy::large_enum_variant, clippy::enum_variant_names, clippy::upper_case_acronyms)]
            enum __Tagged {
                $(#[serde(rename = $label)] $variant($owned),)*
            }

            if !deserializer.is_human_readable() {
                return $crate::__private::deserialize_encoded(deserializer, Self::decode);
            }
            ::core::result::Result::Ok(match $crate::__private::deserialize_object(deserializer)? {
                $(__Tagged::$variant(message) => Self::$variant(message),)*
            })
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
            use $crate::__private::serde::{self as __serde, Deserialize, Deserializer};

            fn fields<'de, T: $crate::__private::FromJson, D: Deserializer<'de>>(fields: D) -> ::core::result::Result<T, D::Error> {
                $crate::__private::with_path("fields", fields)
            }

            fn header<'de, D: Deserializer<'de>>(header: D) -> ::core::result::Result<::core::option::Option<$header>, D::Error> {
                $crate::__private::with_path("header", header)
            }

            #[derive(Deserialize)]
            #[serde(crate = "__serde", tag = "message", expecting = "an object", deny_unknown_fields)]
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
    // Its errors start with the path of the value.
    (impl $type:ty, |$deserializer:ident| $body:expr) => {
        impl $crate::__private::Item for $type {}

        $crate::__private::deserialize!(@with $type, |$deserializer| $body, $crate::__private::with_path("", $deserializer));
    };
    // Its errors are the format's own.
    (plain $type:ty, |$deserializer:ident| $body:expr $(, limit $limit:expr)?) => {
        impl $crate::__private::Item for $type {
            $(const LIMIT: usize = $limit;)?
        }

        $crate::__private::deserialize!(@with $type, |$deserializer| $body, <Self as $crate::__private::FromJson>::from_json($deserializer));
    };
    (@with $type:ty, |$deserializer:ident| $body:expr, $outermost:expr) => {
        impl $crate::__private::FromJson for $type {
            fn from_json<'de, __D>($deserializer: __D) -> ::core::result::Result<Self, __D::Error>
            where
                __D: $crate::__private::serde::Deserializer<'de>,
            {
                $body
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for $type {
            fn deserialize<__D>($deserializer: __D) -> ::core::result::Result<Self, __D::Error>
            where
                __D: $crate::__private::serde::Deserializer<'de>,
            {
                $outermost
            }
        }
    };
}
