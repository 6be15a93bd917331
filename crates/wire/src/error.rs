//! Decoding and encoding errors.

/// Bytes that are not a valid message: what is wrong, in which schema element, at which byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{element} at byte {offset}: {kind}{}", Needed(self.needed()))]
pub struct DecodeError {
    kind: DecodeErrorKind,
    /// If the message is cut short: the length of the part at `offset`.
    part_len: u32,
    element: &'static &'static str,
    offset: usize,
}

impl DecodeError {
    /// What is wrong.
    pub fn kind(&self) -> DecodeErrorKind {
        self.kind
    }

    /// Whether the header names another schema or message type, so the bytes may well be intact.
    pub fn is_foreign(&self) -> bool {
        matches!(self.kind, DecodeErrorKind::ForeignSchema { .. } | DecodeErrorKind::ForeignTemplate { .. })
    }

    /// The path of the schema element, such as `Order.fills`.
    pub fn element(&self) -> &'static str {
        self.element
    }

    /// Where the fault lies, in bytes from the start of the message.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// If the message is cut short, the least number of bytes that it has. Parts that follow may add to that.
    pub fn needed(&self) -> Option<usize> {
        let part_len = self.part_len.try_into().unwrap_or(usize::MAX);
        (self.kind == DecodeErrorKind::Truncated).then(|| self.offset.saturating_add(part_len))
    }
}

/// The end of the text of an error for a message that is cut short.
#[doc(hidden)]
#[derive(Debug)]
pub struct Needed(pub Option<usize>);

impl core::fmt::Display for Needed {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.0.map_or(Ok(()), |needed| write!(f, ", and needs at least {needed} bytes"))
    }
}

/// The cause of a [`DecodeError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeErrorKind {
    /// The input ends inside the element.
    #[error("the message is cut short")]
    Truncated,
    /// The header names another schema.
    #[error("schema id {id} is not one that this decoder reads")]
    ForeignSchema {
        /// The id in the header.
        id: u32,
    },
    /// The header names a message type that this decoder does not read.
    #[error("template id {id} is not one that this decoder reads")]
    ForeignTemplate {
        /// The id in the header.
        id: u32,
    },
    /// A block has no room for the fields of the message's version.
    #[error("a block of {len} bytes is shorter than the {required} that its version requires")]
    BlockTooShort {
        /// The block length on the wire.
        len: u32,
        /// The least that the version allows.
        required: u32,
    },
    /// Text is not UTF-8.
    #[error("the text is not valid UTF-8")]
    InvalidUtf8,
    /// A group's number of entries differs from what the rest of the message implies.
    #[error("{found} entries where the message calls for {expected}")]
    CountMismatch {
        /// The number that the rest of the message implies.
        expected: i32,
        /// The number in the group's header.
        found: u32,
    },
    /// A value that may appear once appears again.
    #[error("a value that may appear only once is repeated")]
    Repeated,
    /// An entry holds a value that belongs to another kind of entry.
    #[error("a value does not belong to this kind of entry")]
    Misplaced,
    /// An offset does not follow on from the one before it, so two parts overlap or go back.
    #[error("the offset {offset} does not follow on from {previous}")]
    OffsetOutOfOrder {
        /// The offset.
        offset: u32,
        /// Where the part before it ends.
        previous: u32,
    },
    /// An offset lies beyond the end of the list that it points into.
    #[error("the offset {offset} leaves a list of {len}")]
    OffsetOutOfRange {
        /// The offset.
        offset: u32,
        /// The length of the list.
        len: u32,
    },
    /// An offset points into the middle of a character.
    #[error("the offset {offset} splits a character")]
    OffsetInCharacter {
        /// The offset.
        offset: u32,
    },
    /// The entries of a plain list of numbers or bytes are further apart than they are long.
    #[error("the entries are not packed")]
    NotPacked,
    /// There are too many zero-length entries to copy or to list. A group header alone can claim billions.
    #[error("the entries of no bytes exceed the limit of {}", super::MAX_EMPTY_ENTRIES)]
    TooManyEmptyEntries,
}

impl DecodeErrorKind {
    #[doc(hidden)]
    pub fn count_mismatch(expected: i32, found: usize) -> Self {
        Self::CountMismatch { expected, found: super::layout::saturate(found) }
    }
}

/// A [`DecodeError`] whose offset is still a memory address, so that no reader on the hot path has to carry
/// the start of the message. `within` turns the address into an offset.
#[derive(Clone, Copy, Debug)]
pub struct Fault(DecodeError);

impl Fault {
    /// A fault at the start of `place`, which must be borrowed from the message.
    #[inline]
    #[doc(hidden)]
    pub fn at(place: &[u8], element: &'static &'static str, kind: DecodeErrorKind) -> Self {
        super::cold();
        Self(DecodeError { kind, part_len: 0, element, offset: place.as_ptr().addr() })
    }

    /// A part of `len` bytes, of which there are only those in `place`.
    #[inline]
    pub(crate) fn truncated(place: &[u8], element: &'static &'static str, len: usize) -> Self {
        let Self(error) = Self::at(place, element, DecodeErrorKind::Truncated);
        Self(DecodeError { part_len: super::layout::saturate(len), ..error })
    }

    #[inline]
    #[doc(hidden)]
    pub fn within(self, message: &[u8]) -> DecodeError {
        DecodeError { offset: self.0.offset.saturating_sub(message.as_ptr().addr()), ..self.0 }
    }
}

/// A message that could not be written: what is wrong, and in which schema element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{element}: {kind}")]
pub struct EncodeError {
    kind: EncodeErrorKind,
    element: &'static &'static str,
}

impl EncodeError {
    #[inline]
    #[doc(hidden)]
    pub fn new(element: &'static &'static str, kind: EncodeErrorKind) -> Self {
        super::cold();
        Self { kind, element }
    }

    /// What is wrong.
    pub fn kind(&self) -> EncodeErrorKind {
        self.kind
    }

    /// The path of the schema element, such as `Order.fills`.
    pub fn element(&self) -> &'static str {
        self.element
    }
}

/// The cause of an [`EncodeError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeErrorKind {
    /// The slice cannot hold the message.
    #[error("the message needs {needed} bytes, but the buffer has {available}")]
    BufferTooSmall {
        /// The exact size of the message.
        needed: usize,
        /// The size of the slice.
        available: usize,
    },
    /// A group has more entries than the schema allows.
    #[error("{count} entries exceed the limit of {limit}")]
    TooMany {
        /// The number of entries given.
        count: usize,
        /// The most that the schema allows.
        limit: usize,
    },
    /// A group has fewer entries than the schema allows.
    #[error("{count} entries are below the minimum of {limit}")]
    TooFew {
        /// The number of entries given.
        count: usize,
        /// The least that the schema allows.
        limit: usize,
    },
    /// Text or data is longer than the schema allows.
    #[error("{len} bytes exceed the limit of {limit}")]
    TooLong {
        /// The length given.
        len: usize,
        /// The most that the schema allows.
        limit: usize,
    },
    /// The schema declares the text as ASCII, and it is not.
    #[error("the text is not ASCII")]
    NotAscii,
    /// A required enum of an owned message was given no value. In a `Block` that does not compile.
    #[error("it is required, and was never set")]
    NotSet,
    /// A view is of a newer version than its schema, and bytes followed it that may be a part of it.
    #[error(
        "a view of the newer version {version} may lack groups or data, so write the bytes of its record"
    )]
    NewerVersion {
        /// The version in the message's header.
        version: u32,
    },
    /// A record to be copied has no bytes.
    #[error("there are no bytes to copy")]
    Empty,
    /// A number is too large for its field in the layout that is being written.
    #[error("{value} does not fit the 32 bits that this layout has for it")]
    Over32Bits {
        /// The number. One above `i64::MAX` is given as that.
        value: i64,
    },
    /// The message that is being edited is of a version that lacks the field, or a part of it.
    #[error("a message of version {version} has no room for what version {since} added")]
    NotInVersion {
        /// The version in the message's header.
        version: u32,
        /// The version that added the field.
        since: u32,
    },
}

/// Text that is neither the name of one of an enum's values nor a number that it can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the text names no value of the enum {0}")]
pub struct ParseEnumError(pub(super) &'static str);

#[cfg(feature = "std")]
mod into_io {
    use std::io::{Error, ErrorKind};

    impl From<super::DecodeError> for Error {
        fn from(error: super::DecodeError) -> Self {
            Self::new(ErrorKind::InvalidData, error)
        }
    }

    impl From<super::EncodeError> for Error {
        fn from(error: super::EncodeError) -> Self {
            Self::new(ErrorKind::InvalidInput, error)
        }
    }

    impl From<super::ParseEnumError> for Error {
        fn from(error: super::ParseEnumError) -> Self {
            Self::new(ErrorKind::InvalidInput, error)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_small_enough_to_return_by_value() {
        assert!(size_of::<DecodeError>() <= 32);
        assert!(size_of::<EncodeError>() <= 32);
    }
}
