//! The boilerplate of generated types, kept here so that generated files stay readable.
//!
//! Every function is generic or `inline`, even `fmt`. The compiler then makes machine code only of those that a
//! program uses, which halves the build of a large schema.

/// A struct of `$len` bytes that can be borrowed from a message: a block or a composite. It has a type parameter
/// for each required enum, which says whether that has been set.
#[doc(hidden)]
#[macro_export]
macro_rules! __block {
    ($(#[$meta:meta])* pub struct $name:ident $(<$($state:ident),+>)? ([u8; $len:literal]);) => {
        $(#[$meta])*
        #[derive(
            $crate::__private::zerocopy::FromBytes, $crate::__private::zerocopy::IntoBytes,
            $crate::__private::zerocopy::KnownLayout, $crate::__private::zerocopy::Immutable,
            $crate::__private::zerocopy::Unaligned,
        )]
        #[zerocopy(crate = "self::wire::zerocopy")]
        #[repr(transparent)]
        pub struct $name $(<$($state = $crate::Set),+>)? (
            pub(super) [u8; $len],
            $(::core::marker::PhantomData<($($state,)+)>,)?
        );

        impl $(<$($state),+>)? $name $(<$($state),+>)? {
            #[inline(always)]
            const fn __of(bytes: [u8; $len]) -> Self {
                Self(bytes, $(::core::marker::PhantomData::<($($state,)+)>)?)
            }
        }

        impl $(<$($state),+>)? ::core::marker::Copy for $name $(<$($state),+>)? {}
        impl $(<$($state),+>)? ::core::cmp::Eq for $name $(<$($state),+>)? {}

        impl $(<$($state),+>)? ::core::clone::Clone for $name $(<$($state),+>)? {
            #[inline]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl $(<$($state),+>)? ::core::cmp::PartialEq for $name $(<$($state),+>)? {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl $(<$($state),+>)? ::core::hash::Hash for $name $(<$($state),+>)? {
            fn hash<__H: ::core::hash::Hasher>(&self, hasher: &mut __H) {
                ::core::hash::Hash::hash(&self.0, hasher);
            }
        }
    };
    // `$type` is the block with no enum set.
    (new $type:ty) => {
        impl $type {
            /// Optional fields start as `None`, required enums unset, and all others as zero.
            #[inline]
            pub const fn new() -> Self {
                Self::__blank()
            }
        }

        impl ::core::default::Default for $type {
            #[inline]
            fn default() -> Self {
                Self::__blank()
            }
        }
    };
    // A block whose fields are the same in every version.
    (unversioned $name:ident, $padded_len:expr) => {
        impl $crate::__private::Block for $name {
            type Ref<'a> = &'a Self;
            const COMPLETE_SINCE: u32 = 0;
            const PADDING: usize = $padded_len - ::core::mem::size_of::<Self>();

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
    // The items that a composite has and a message's block does not.
    (composite $name:ident, $element:literal, $len:literal) => {
        $crate::__block!(@value $name, [u8; $len], Self::__of);

        impl $name {
            /// Its size in bytes.
            pub const LEN: usize = ::core::mem::size_of::<Self>();

            /// Borrows it from the start of `bytes`, unless they are too few.
            #[inline]
            pub fn parse(bytes: &[u8]) -> ::core::result::Result<&Self, $crate::DecodeError> {
                $crate::__private::parse_composite(bytes, &$element)
            }

            /// Its bytes on the wire.
            #[inline]
            pub fn as_bytes(&self) -> &[u8] {
                &self.0
            }
        }
    };
    (@named $name:ident, $choices:expr) => {
        impl $crate::__private::Named for $name {
            const TYPE: &'static str = ::core::stringify!($name);
            const CHOICES: &'static [(i128, &'static str)] = &$choices;

            #[inline]
            fn number(self) -> i128 {
                self.0.into()
            }

            #[inline]
            fn from_number(number: i128) -> ::core::option::Option<Self> {
                ::core::convert::TryFrom::try_from(number).ok().map(Self)
            }
        }
    };
    (@value $name:ident, $raw:ty, $wrap:expr) => {
        impl $crate::__private::Value for $name {
            const SIZE: usize = ::core::mem::size_of::<$raw>();

            #[inline]
            fn read(bytes: &[u8], order: $crate::__private::Order) -> Self {
                $wrap(order.get(bytes, 0))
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
            #[inline]
            pub fn name(self) -> ::core::option::Option<&'static str> {
                $crate::__private::Choice::of(self).name
            }
        }

        impl ::core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                $crate::__private::debug_enum(*self, f)
            }
        }

        /// The name in the schema, or else the number.
        impl ::core::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Display::fmt(&$crate::__private::Choice::of(*self), f)
            }
        }

        /// Takes what `Display` gives.
        impl ::core::str::FromStr for $name {
            type Err = $crate::ParseEnumError;

            #[inline]
            fn from_str(text: &str) -> ::core::result::Result<Self, Self::Err> {
                $crate::__private::parse_enum(text)
            }
        }

        $crate::__block!(@named $name, [$(($name::$constant.0 as i128, $label)),*]);
        $crate::__block!(@value $name, $raw, Self);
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

        impl ::core::ops::BitAnd for $name {
            type Output = Self;

            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl ::core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                $crate::__private::debug_set(*self, f)
            }
        }

        $crate::__block!(@named $name, [$(($bit, $label)),*]);
        $crate::__block!(@value $name, $raw, Self);
    };
}

/// Implements `Debug` from a list of members.
#[doc(hidden)]
#[macro_export]
macro_rules! __describe {
    ([$($generics:tt)*] $type:ty, $name:literal, |$this:pat_param| { $($label:literal => $value:expr,)* }) => {
        impl $($generics)* ::core::fmt::Debug for $type {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                let $this = self;
                f.debug_struct($name)$(.field($label, &$value))*.finish()
            }
        }
    };
}

/// `Display` and `FromStr` for a composite of a mantissa and an exponent.
#[doc(hidden)]
#[macro_export]
macro_rules! __decimal {
    (
        $name:ident, ($mantissa_type:ty, $exponent_type:ty), $least:literal..=$most:literal,
        |$this:ident, $mantissa:ident, $exponent:ident| $parts:expr, { $($store:tt)* }
    ) => {
        /// The exact number with all its decimal places, or `null`.
        impl ::core::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                let $this = self;
                let (Some(mantissa), Some(exponent)) = $parts else { return f.pad("null") };
                let decimal = $crate::__private::Decimal { mantissa: mantissa.into(), exponent: exponent as i32 };
                ::core::fmt::Display::fmt(&decimal, f)
            }
        }

        /// Takes what `Display` gives, and any other number that the type holds exactly.
        impl ::core::str::FromStr for $name {
            type Err = $crate::ParseDecimalError;

            #[allow(unused_variables, clippy::unnecessary_literal_unwrap)]
            #[inline]
            fn from_str(text: &str) -> ::core::result::Result<Self, Self::Err> {
                let is_null = |$this: Self| !::core::matches!($parts, (Some(_), Some(_)));
                let mut $this = Self::new();
                if text == "null" && is_null($this) {
                    return Ok($this);
                }
                let ($mantissa, exponent) = $crate::__private::Decimal::parse(text)?.fit::<$mantissa_type>($least, $most)?;
                let $exponent = exponent as $exponent_type;
                $($store)*
                if is_null($this) { Err($crate::ParseDecimalError::OutOfRange) } else { Ok($this) }
            }
        }
    };
}

/// Implements `Encode` for a type that has an `as_bytes` method. `$newer` gives the message's version if
/// those bytes may be only its start.
#[doc(hidden)]
#[macro_export]
macro_rules! __encode_view {
    ($type:ty, |$this:ident| $newer:expr $(, $is_big_endian:expr)?) => {
        /// Copies `as_bytes`. It fails for a message of a newer version that had more bytes behind it, since
        /// those may be its groups or data.
        impl $crate::Encode for $type {
            #[inline]
            fn encoded_len(&self) -> usize {
                self.as_bytes().len()
            }

            #[inline]
            fn encode_to<S: $crate::Sink>(
                &self,
                sink: S,
            ) -> ::core::result::Result<usize, $crate::EncodeError> {
                let $this = self;
                $crate::__private::copy_view(self.as_bytes(), $newer, sink)
            }

            $(
                fn is_big_endian(&self) -> bool {
                    #[allow(unused_variables)]
                    let $this = self;
                    $is_big_endian
                }
            )?
        }
    };
}

/// Stands in for the macros of `serde` when that feature is off.
#[doc(hidden)]
#[macro_export]
macro_rules! __without_serde {
    (needed) => {
        ::core::compile_error!(
            "code generated with `.serde(true)` needs the `serde` feature of statwire-wire (or statwire) in [dependencies]"
        );
    };
    ($($rest:tt)*) => {};
}

/// Stands in for the macro of `arbitrary` when that feature is off.
#[doc(hidden)]
#[macro_export]
macro_rules! __without_arbitrary {
    (needed) => {
        ::core::compile_error!(
            "code generated with `.arbitrary(true)` needs the `arbitrary` feature of statwire-wire (or statwire) in [dependencies]"
        );
    };
    ($($rest:tt)*) => {};
}
