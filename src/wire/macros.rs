//! The boilerplate of generated types, kept here so that generated files stay readable.

/// A struct of `$len` bytes that can be borrowed from a message: a block or a composite.
#[doc(hidden)]
#[macro_export]
macro_rules! __block {
    ($(#[$meta:meta])* pub struct $name:ident([u8; $len:literal]);) => {
        $(#[$meta])*
        #[derive(
            Clone, Copy, PartialEq, Eq, Hash,
            $crate::__private::zerocopy::FromBytes, $crate::__private::zerocopy::IntoBytes,
            $crate::__private::zerocopy::KnownLayout, $crate::__private::zerocopy::Immutable,
            $crate::__private::zerocopy::Unaligned,
        )]
        #[zerocopy(crate = "::statwire::__private::zerocopy")]
        #[repr(transparent)]
        pub struct $name([u8; $len]);

        impl ::core::default::Default for $name {
            #[inline]
            fn default() -> Self {
                Self::new()
            }
        }

        $crate::__block!(@value $name, [u8; $len]);
    };
    // A block whose fields are the same in every version.
    (unversioned $name:ident) => {
        impl $crate::__private::Block for $name {
            type Ref<'a> = &'a Self;
            const COMPLETE_SINCE: u32 = 0;

            #[inline]
            fn required_len(_: u32) -> usize {
                ::core::mem::size_of::<Self>()
            }

            #[inline]
            fn read(bytes: &[u8], _: u32) -> ::core::option::Option<&Self> {
                let bytes = bytes.get(..::core::mem::size_of::<Self>())?;
                <Self as $crate::__private::zerocopy::FromBytes>::ref_from_bytes(bytes).ok()
            }
        }
    };
    (@value $name:ident, $raw:ty) => {
        impl $crate::__private::Value for $name {
            const SIZE: usize = ::core::mem::size_of::<$raw>();

            #[inline]
            fn read(bytes: &[u8], order: $crate::__private::Order) -> Self {
                Self(order.get(bytes, 0))
            }

            #[inline]
            fn write(self, bytes: &mut [u8], order: $crate::__private::Order) {
                order.set(bytes, 0, self.0);
            }

            #[inline]
            fn same(self, other: Self) -> bool {
                self == other
            }
        }
    };
}

/// An enum that keeps values from newer schemas: a number with named constants.
#[doc(hidden)]
#[macro_export]
macro_rules! __open_enum {
    (
        $(#[$meta:meta])* pub struct $name:ident($raw:ty);
        $($(#[$value_meta:meta])* const $constant:ident = $value:literal, $label:literal;)*
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $raw);

        impl $name {
            $($(#[$value_meta])* pub const $constant: Self = Self($value);)*

            /// The name in the schema, or `None` for a value that the schema does not have.
            pub fn name(self) -> ::core::option::Option<&'static str> {
                let names: &[($raw, &str)] = &[$(($value, $label)),*];
                names.iter().find(|(value, _)| *value == self.0).map(|(_, name)| *name)
            }
        }

        impl ::core::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                match self.name() {
                    ::core::option::Option::Some(name) => f.write_str(name),
                    ::core::option::Option::None => ::core::write!(f, "{}({})", ::core::stringify!($name), self.0),
                }
            }
        }

        $crate::__block!(@value $name, $raw);
    };
}

/// A set that keeps bits from newer schemas. Choices are listed lowest bit first.
#[doc(hidden)]
#[macro_export]
macro_rules! __choice_set {
    (
        $(#[$meta:meta])* pub struct $name:ident($raw:ty);
        $($(#[$choice_meta:meta])* const $constant:ident = $bit:literal, $label:literal;)*
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub $raw);

        impl $name {
            $($(#[$choice_meta])* pub const $constant: Self = Self(1 << $bit);)*

            fn choices() -> &'static [(u8, &'static str)] {
                &[$(($bit, $label)),*]
            }

            /// Whether every choice of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// This set with the choices of `other` turned on or off.
            #[inline]
            #[must_use]
            pub const fn with(self, other: Self, on: bool) -> Self {
                Self(if on { self.0 | other.0 } else { self.0 & !other.0 })
            }
        }

        impl ::core::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl ::core::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                $crate::__private::debug_choices(self.0.into(), Self::choices(), f)
            }
        }

        $crate::__block!(@value $name, $raw);
    };
}

/// `Debug` from a list of members, and with `serde` in front `Serialize` too.
#[doc(hidden)]
#[macro_export]
macro_rules! __describe {
    (serde $type:ty, $name:literal, |$this:pat_param| { $($label:literal => $value:expr,)* }) => {
        $crate::__describe!($type, $name, |$this| { $($label => $value,)* });
        $crate::__serialize!(struct $type, $name, |$this| { $($label => $value,)* });
    };
    ($type:ty, $name:literal, |$this:pat_param| { $($label:literal => $value:expr,)* }) => {
        impl ::core::fmt::Debug for $type {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                let $this = self;
                f.debug_struct($name)$(.field($label, &$value))*.finish()
            }
        }
    };
}

/// `Serialize` for a generated type.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __serialize {
    (struct $type:ty, $name:literal, |$this:pat_param| { $($label:literal => $value:expr,)* }) => {
        $crate::__serialize!(impl $type, |$this, serializer| {
            use $crate::__private::serde::ser::SerializeStruct;
            #[allow(unused_mut)]
            let mut members = serializer.serialize_struct($name, <[&str]>::len(&[$($label),*]))?;
            $(members.serialize_field($label, &$crate::__private::AsJson(&$value))?;)*
            members.end()
        });
    };
    (enum $type:ty) => {
        $crate::__serialize!(impl $type, |this, serializer| match this.name() {
            ::core::option::Option::Some(name) => serializer.serialize_str(name),
            ::core::option::Option::None => $crate::__private::Json::json(&this.0, serializer),
        });
    };
    (set $type:ty) => {
        $crate::__serialize!(impl $type, |this, serializer| {
            $crate::__private::serialize_choices(this.0.into(), Self::choices(), serializer)
        });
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

/// Stands in for the real macro, to name the missing feature.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __serialize {
    (impl $($rest:tt)*) => {
        ::core::compile_error!(
            "code generated with `.serde(true)` needs statwire's `serde` feature in [dependencies]"
        );
    };
    ($($rest:tt)*) => {};
}
