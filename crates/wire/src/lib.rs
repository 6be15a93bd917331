#![doc = include_str!("../README.md")]
#![cfg_attr(not(any(feature = "std", test)), no_std)]
#![deny(clippy::as_conversions)]
#![cfg_attr(
    not(test),
    deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

extern crate alloc;

#[cfg(feature = "arbitrary")]
#[allow(missing_docs)]
mod any;
mod chars;
#[allow(missing_docs)]
mod charset;
#[allow(missing_docs)]
mod choices;
#[allow(missing_docs)]
mod cursor;
#[allow(missing_docs)]
mod decimal;
#[allow(missing_docs)]
mod edit;
mod encode;
#[allow(missing_docs)]
mod encoder;
mod error;
mod fixed;
mod group;
#[allow(missing_docs)]
mod header;
#[cfg(feature = "serde")]
#[allow(missing_docs)]
mod json;
#[allow(missing_docs)]
mod layout;
mod macros;
#[allow(missing_docs)]
mod mode;
#[allow(missing_docs)]
mod owned;
#[allow(missing_docs)]
mod reuse;
pub mod rows;
#[cfg(test)]
#[allow(clippy::as_conversions)]
mod samples;
mod sink;
mod state;
#[allow(missing_docs)]
mod store;
mod text;
#[allow(missing_docs)]
mod value;
#[allow(missing_docs)]
mod values;

pub use chars::Chars;
pub use decimal::ParseDecimalError;
pub use edit::Editors;
pub use encode::Encode;
pub use encoder::{Complete, EntryDone, FixedEncoder};
pub use error::{DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind, ParseEnumError};
pub use fixed::{Fixed, FixedIter};
pub use group::{Group, GroupIter};
pub use sink::{AppendSink, Buffer, CountSink, Sink, SliceSink};
pub use state::{Set, Unset};

/// What generated code and the `statwire` crate call. It changes with the generator, and is not public API.
#[doc(hidden)]
pub mod __private {
    pub use alloc::string::String;
    pub use alloc::vec::Vec;

    #[cfg(feature = "serde")]
    pub use serde;
    pub use zerocopy;

    pub use super::charset::{Charset, Encoded};
    pub use super::choices::{Choice, Named, bits, debug_enum, debug_set, parse_enum};
    pub use super::cursor::{Cursor, Walk};
    pub use super::decimal::Decimal;
    pub use super::edit::{Edit, Editing, measure};
    pub use super::encoder::{Entries, OpenEntry, Writer, copy_message, copy_view};
    pub use super::error::{Fault, Needed};
    pub use super::group::AnyGroup;
    pub use super::header::{expect_header, further, parse, parse_composite, parse_usual, peek, read_header};
    pub use super::layout::{
        Block, DataSpec, GroupSpec, Headed, HeaderSpec, MessageSpec, Single, Uint, saturate,
    };
    pub use super::mode::{Check, Parse, WalkMode};
    pub use super::owned::{Budget, NullChars};
    pub use super::reuse::*;
    pub use super::rows;
    pub use super::store::*;
    pub use super::text::{ASCII_LIMIT, check as check_utf8, to_str};
    pub use super::value::{Order, Value, is_set, non_null};
    pub use super::values::Values;
    pub use super::{
        Chars, Complete, DecodeError, Editors, Encode, EncodeError, EncodeErrorKind, EntryDone, Fixed,
        FixedEncoder, Group, Set, Sink, Unset,
    };
    #[cfg(not(feature = "arbitrary"))]
    pub use crate::__without_arbitrary as arbitrary;
    #[cfg(feature = "arbitrary")]
    pub use crate::{__arbitrary as arbitrary, any::*};
    pub use crate::{
        __block as block, __choice_set as choice_set, __decimal as decimal, __describe as describe,
        __editor as editor, __encode_view as encode_view, __open_enum as open_enum, __owned as owned,
        __put_each as put_each,
    };
    #[cfg(feature = "serde")]
    pub use crate::{__deserialize as deserialize, __serialize as serialize, json::*};
    #[cfg(not(feature = "serde"))]
    pub use crate::{__without_serde as deserialize, __without_serde as serialize};

    /// Generated code compares this with the version of its generator.
    pub const RUNTIME_VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The most zero-length group entries that are copied or listed. The size of the input does not bound
    /// their number: a group header alone can claim 2^64 - 1.
    pub const MAX_EMPTY_ENTRIES: usize = 65_535;

    /// Marks the calling branch as unlikely.
    #[cold]
    #[inline]
    pub const fn cold() {}
}

use __private::{MAX_EMPTY_ENTRIES, cold};
