//! What a framing has to ask about the bytes that it carries. Raw messages have no length but their
//! own, and nothing guards the length of a SOFH frame.

use crate::DecodeError;

pub(super) enum Measure {
    Message {
        len: usize,
    },
    Refused(DecodeError),
    /// Nothing is known about the content.
    Opaque,
}

/// How sure it is that some bytes start a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    /// They name a known schema and message, in their first six bytes.
    Certain,
    /// That, or they agree with a known header as far as they go.
    Possible,
    /// They are a known header but for one byte at most.
    Near,
}

pub(super) trait Payload {
    fn measure(&self, bytes: &[u8]) -> Measure;

    fn starts(&self, bytes: &[u8], how: Start) -> bool;

    /// Whether `error`, which refused `message`, says that it is cut short in opaque bytes.
    fn ends_in_blob(&self, message: &[u8], error: DecodeError) -> bool;
}

/// Records of plain bytes.
pub(super) struct Opaque;

impl Payload for Opaque {
    fn measure(&self, _: &[u8]) -> Measure {
        Measure::Opaque
    }

    fn starts(&self, _: &[u8], _: Start) -> bool {
        true
    }

    fn ends_in_blob(&self, _: &[u8], _: DecodeError) -> bool {
        false
    }
}
