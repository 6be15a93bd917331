//! The runtime behind every generated codec: borrowed groups, sinks and errors.
//!
//! Generated code is thin. It holds a schema's names and offsets and calls into this module for
//! everything else, so each bounds check and limit is written once.
#![deny(clippy::as_conversions)]

#[cfg(feature = "arbitrary")]
#[allow(missing_docs)]
pub(crate) mod any;
mod chars;
#[allow(missing_docs)]
mod charset;
#[allow(missing_docs)]
pub(crate) mod choices;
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
#[cfg(feature = "serde")]
mod float;
mod group;
#[allow(missing_docs)]
mod header;
#[cfg(feature = "serde")]
#[allow(missing_docs)]
pub(crate) mod json;
#[allow(missing_docs)]
pub(crate) mod layout;
mod macros;
#[allow(missing_docs)]
mod mode;
pub(crate) mod offsets;
#[allow(missing_docs)]
mod owned;
#[allow(missing_docs)]
pub(crate) mod reuse;
pub mod rows;
mod sink;
pub(crate) mod text;
#[allow(missing_docs)]
mod value;
pub(crate) mod values;

pub use chars::Chars;
pub use decimal::ParseDecimalError;
pub use edit::Editors;
pub use encode::Encode;
pub(crate) use encoder::copy_message;
pub use encoder::{Complete, EntryDone, FixedEncoder};
pub use error::{DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind, ParseEnumError};
pub use fixed::{Fixed, FixedIter};
pub use group::{Group, GroupIter};
pub use sink::{AppendSink, Buffer, CountSink, Sink, SliceSink};

/// The most zero-length group entries that are copied or listed. The size of the input does not bound their
/// number: a group header alone can claim 2^64 - 1.
pub(crate) const MAX_EMPTY_ENTRIES: usize = 65_535;

/// What generated code calls. It changes together with the generator and is not public API.
#[doc(hidden)]
pub mod private {
    pub use alloc::string::String;
    pub use alloc::vec::Vec;

    #[cfg(feature = "serde")]
    pub use serde;
    pub use zerocopy;

    pub use super::charset::{Charset, Encoded};
    pub use super::choices::{Choice, Named, debug_enum, debug_set, parse_enum};
    pub use super::cursor::{Cursor, Walk};
    pub use super::decimal::Decimal;
    pub use super::edit::{Edit, Editing};
    pub use super::encoder::{Entries, OpenEntry, Writer, copy_message, copy_view};
    pub use super::error::Fault;
    pub use super::group::AnyGroup;
    pub use super::header::{expect_header, further, parse, parse_composite, peek, read_header};
    pub use super::layout::{
        Block, DataSpec, GroupSpec, Headed, HeaderSpec, MessageSpec, Required, Single, Uint,
    };
    pub use super::mode::{Check, Parse, WalkMode};
    pub use super::owned::{Budget, NullChars};
    pub use super::reuse::{set_bytes, set_option, set_text};
    pub use super::rows;
    pub use super::value::{Order, Value, is_set, non_null};
    pub use super::{
        Chars, Complete, DecodeError, Editors, EncodeError, EntryDone, Fixed, FixedEncoder, Group, Sink,
    };
    #[cfg(not(feature = "arbitrary"))]
    pub use crate::__without_arbitrary as arbitrary;
    #[cfg(feature = "arbitrary")]
    pub use crate::{__arbitrary as arbitrary, wire::any::*};
    pub use crate::{
        __block as block, __choice_set as choice_set, __decimal as decimal, __describe as describe,
        __editor as editor, __encode_view as encode_view, __open_enum as open_enum, __owned as owned,
    };
    #[cfg(feature = "serde")]
    pub use crate::{__deserialize as deserialize, __serialize as serialize, wire::json::*};
    #[cfg(not(feature = "serde"))]
    pub use crate::{__without_serde as deserialize, __without_serde as serialize};

    /// Generated code asserts this, so that a mismatched generator fails with a clear message.
    pub const RUNTIME_VERSION: u32 = 4;
}

/// Marks the calling branch as unlikely.
#[cold]
#[inline]
pub(crate) const fn cold() {}
