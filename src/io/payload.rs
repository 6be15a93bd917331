//! What the splitter needs to know about the messages inside records. A raw message has to be parsed to find
//! its end, and a SOFH length has no checksum, so it is compared with the message.

use crate::DecodeError;

pub(super) enum Measure {
    Message {
        len: usize,
    },
    Refused(DecodeError),
    /// Nothing is known about the content.
    Opaque,
}

/// How closely some bytes must match a known message header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    /// The first six bytes name a known schema and message.
    Certain,
    /// As `Certain`, or the bytes agree with a known header as far as they go.
    Possible,
    /// The bytes differ from a known header in one byte at most.
    Near,
}

pub(super) trait Payload {
    fn measure(&self, bytes: &[u8]) -> Measure;

    fn starts(&self, bytes: &[u8], how: Start) -> bool;

    /// Whether `error`, from parsing `message`, says that the message is cut short inside a blob.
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
