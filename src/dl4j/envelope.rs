//! The JSON body that DL4J's `RemoteUIStatsStorageRouter` posts.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde::{Deserialize, Serialize};

use super::classes::{CLASSES, kind_of_class};
use crate::DecodeError;
use crate::io::Frame;
use crate::report::Kind;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The body of a `POST /remoteReceive`: `{"type": …, "class": …, "data": …}`.
///
/// ```
/// use statwire::dl4j::Envelope;
/// use statwire::io::Frame;
///
/// let bytes = statwire::StatsReport::new("run-1", "worker-0").to_vec()?;
/// let body = serde_json::to_string(&Envelope::wrap(&Frame::parse(&bytes)?).unwrap())?;
///
/// let mut buffer = Vec::new();
/// let frame = serde_json::from_str::<Envelope>(&body)?.open(&mut buffer)?;
/// assert_eq!(frame.bytes, bytes);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    #[serde(rename = "type")]
    type_name: String,
    class: String,
    data: String,
}

/// An [`Envelope`] that holds no message of ours.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EnvelopeError {
    /// The envelope is sound, but its class is not one of DL4J's SBE classes. A receiver should
    /// answer 200, since DL4J pauses for ever longer after any other answer.
    #[error("`class` is not one of DL4J's SBE classes")]
    ForeignClass,
    /// `type` is not `MetaData`, `StaticInfo` or `Update`.
    #[error("`type` is not MetaData, StaticInfo or Update")]
    UnknownType,
    /// `data` is not base64.
    #[error("`data` is not base64")]
    Base64,
    /// `data` is not a valid message.
    #[error("`data` is not a valid message: {0}")]
    Invalid(DecodeError),
    /// `type` or `class` stands for another kind of message than `data` holds.
    #[error("`data` holds a message of kind {found}, which `type` and `class` do not both name")]
    #[non_exhaustive]
    Mismatch {
        /// The kind in `data`.
        found: Kind,
    },
}

crate::io::into_io_error! { EnvelopeError => InvalidData, }

impl Envelope {
    /// Wraps a message as DL4J 1.0.0-beta7 and later do. Gives `None` for a kind that DL4J does
    /// not have: it ignores the ids in the header, and would misread the message.
    pub fn wrap(frame: &Frame<'_>) -> Option<Self> {
        let (_, type_name, class) = CLASSES.into_iter().find(|(kind, ..)| *kind == frame.view.kind())?;
        Some(Self { type_name: type_name.into(), class: class.into(), data: BASE64.encode(frame.bytes) })
    }

    /// Names the class as DL4J did before 1.0.0-beta7.
    #[cfg(feature = "http")]
    pub(crate) fn with_old_class(self) -> Self {
        Self { class: self.class.replace(".ui.model.", ".ui."), ..self }
    }

    /// Decodes the message into `buffer` and checks it. `type` may be in any letter case, and
    /// `class` of any DL4J release.
    ///
    /// # Errors
    ///
    /// The envelope is malformed, or is for another class.
    pub fn open<'b>(&self, buffer: &'b mut Vec<u8>) -> Result<Frame<'b>, EnvelopeError> {
        let named = CLASSES.into_iter().find(|(_, name, _)| name.eq_ignore_ascii_case(&self.type_name));
        let (by_type, ..) = named.ok_or(EnvelopeError::UnknownType)?;
        buffer.clear();
        BASE64.decode_vec(self.data.as_bytes(), buffer).map_err(|_| EnvelopeError::Base64)?;
        let by_class = kind_of_class(&self.class).ok_or(EnvelopeError::ForeignClass)?;
        let frame = Frame::parse(buffer).map_err(EnvelopeError::Invalid)?;
        match frame.view.kind() {
            found if found == by_type && found == by_class => Ok(frame),
            found => Err(EnvelopeError::Mismatch { found }),
        }
    }
}
