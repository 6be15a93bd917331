//! The runtime behind every generated codec: borrowed groups, sinks and errors.
//!
//! Generated code is thin. It holds a schema's names and offsets and calls into this module for
//! everything else, so each bounds check and limit is written once.
#![deny(clippy::as_conversions)]

mod chars;
#[allow(missing_docs)]
mod charset;
#[allow(missing_docs)]
mod cursor;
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
mod layout;
mod macros;
#[allow(missing_docs)]
mod pass;
pub(crate) mod place;
mod sink;
pub(crate) mod text;
#[allow(missing_docs)]
mod value;
pub(crate) mod values;

pub use chars::Chars;
pub(crate) use encoder::copy_message;
pub use encoder::{Complete, EntryDone, FixedEncoder};
pub use error::{DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind};
pub use fixed::{Fixed, FixedIter};
pub use group::{Group, GroupIter};
pub use sink::{AppendSink, Buffer, CountSink, Sink, SliceSink};

/// What generated code calls. It changes together with the generator and is not public API.
#[doc(hidden)]
pub mod private {
    pub use super::charset::{Charset, Encoded};
    pub use super::cursor::{Cursor, Walk};
    pub use super::encoder::{Entries, OpenEntry, Writer};
    pub use super::error::Fault;
    pub use super::header::{expect_header, parse, peek, read_header};
    #[cfg(feature = "serde")]
    pub use super::json::{AsJson, Json, serialize_choices, serialize_message};
    pub use super::layout::{Block, DataSpec, GroupSpec, HeaderSpec, MessageSpec, Single, Uint};
    pub use super::pass::{Check, Parse, Pass};
    pub use super::value::{Order, Value, debug_choices, non_null};
    pub use super::{Chars, Complete, DecodeError, EntryDone, Fixed, FixedEncoder, Group, Sink};
    pub use crate::{
        __block as block, __choice_set as choice_set, __describe as describe, __open_enum as open_enum,
        __serialize as serialize,
    };
    #[cfg(feature = "serde")]
    pub use serde;
    pub use zerocopy;

    /// Generated code asserts this, so that a mismatched generator fails with a clear message.
    pub const RUNTIME_VERSION: u32 = 2;
}

/// Marks the calling branch as unlikely.
#[cold]
#[inline]
pub(crate) const fn cold() {}
