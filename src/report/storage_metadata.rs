//! A session's entry in a DL4J store: `StorageMetaData`.

use alloc::string::String;
use alloc::vec::Vec;

use super::owned::owned_message;
use super::{BlobView, Encode, Origin, STATS_LISTENER};
use crate::messages::dl4j::storage_meta_data::{self as wire, extra_meta_data_bytes};
use crate::wire::__private::set_text;
use crate::wire::{DecodeError, EncodeError, Sink};

/// Tells a DL4J store which Java classes read a session's messages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StorageMetadata {
    /// Identifies the training run.
    pub session_id: String,
    /// The producer, normally [`STATS_LISTENER`].
    pub type_id: String,
    /// The process or thread within the run.
    pub worker_id: String,
    /// Milliseconds since 1970.
    pub timestamp_ms: i64,
    /// The Java class of static info.
    pub init_class: String,
    /// The Java class of updates.
    pub update_class: String,
    /// An opaque blob of at most 65,534 bytes.
    pub extra: Vec<u8>,
}

impl StorageMetadata {
    pub(crate) const INIT_CLASS: &str = "org.deeplearning4j.ui.model.stats.impl.SbeStatsInitializationReport";
    pub(crate) const UPDATE_CLASS: &str = "org.deeplearning4j.ui.model.stats.impl.SbeStatsReport";

    /// With the type id and the classes that DL4J 1.0.0-beta7 and later expect.
    pub fn new(session_id: impl Into<String>, worker_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            type_id: STATS_LISTENER.into(),
            worker_id: worker_id.into(),
            init_class: Self::INIT_CLASS.into(),
            update_class: Self::UPDATE_CLASS.into(),
            ..Self::default()
        }
    }
}

owned_message!(StorageMetadata, StorageMetadataView);

impl Encode for StorageMetadata {
    fn encoded_len(&self) -> usize {
        let texts = self.origin().text_len() + self.init_class.len() + self.update_class.len();
        wire::MIN_LEN + self.extra.len() * extra_meta_data_bytes::MIN_LEN + texts
    }

    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        wire::encode(sink, wire::Block::new().with_time_stamp(self.timestamp_ms))
            .extra_meta_data_bytes(|bytes| bytes.extend_from_bytes(&self.extra))
            .session_id(&self.session_id)
            .type_id(&self.type_id)
            .worker_id(&self.worker_id)
            .init_type_class(&self.init_class)
            .update_type_class(&self.update_class)
            .finish()
    }
}

/// A checked [`StorageMetadata`], read in place.
#[derive(Clone, Copy, Debug)]
pub struct StorageMetadataView<'a>(wire::View<'a>);

impl<'a> StorageMetadataView<'a> {
    /// Checks the whole message at the start of `bytes`. What follows the message is ignored.
    ///
    /// # Errors
    ///
    /// The bytes are not storage metadata, or are cut short.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        wire::View::parse(bytes).map(Self)
    }

    /// The bytes of the message, without what followed it.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.0.as_bytes()
    }

    /// Who wrote the message, and when.
    pub fn origin(&self) -> Origin<'a> {
        Origin::of(self.0.session_id(), self.0.type_id(), self.0.worker_id(), self.0.time_stamp())
    }

    /// The Java class of static info.
    pub fn init_class(&self) -> &'a str {
        self.0.init_type_class()
    }

    /// The Java class of updates.
    pub fn update_class(&self) -> &'a str {
        self.0.update_type_class()
    }

    /// An opaque blob.
    pub fn extra(&self) -> BlobView<'a> {
        BlobView::new(self.0.extra_meta_data_bytes())
    }

    /// Overwrites `metadata`, reusing its allocations.
    pub fn copy_into(&self, metadata: &mut StorageMetadata) {
        metadata.set_origin(self.origin());
        set_text(&mut metadata.init_class, self.init_class());
        set_text(&mut metadata.update_class, self.update_class());
        self.extra().copy_into(&mut metadata.extra);
    }
}
