//! What the messages mean: owned reports, views that read in place, and the JSON form.
//!
//! | Message | Owned | Borrowed from bytes |
//! |---|---|---|
//! | the statistics of one step | [`StatsReport`] | [`ReportView`] |
//! | software, hardware and model | [`StaticInfo`] | [`StaticInfoView`] |
//! | a session's entry in a DL4J store | [`StorageMetadata`] | [`StorageMetadataView`] |
//! | epoch, named scalars, non-finite counts | [`Metrics`] | [`MetricsView`] |
//! | the times of ops | [`OpProfile`] | [`OpProfileView`] |
//! | the times and signals of layers | [`LayerProfile`] | [`LayerProfileView`] |
//! | copies of memory | [`TransferProfile`] | [`TransferProfileView`] |
//! | norms, ranges and counts by exponent | [`TensorDetails`] | [`TensorDetailsView`] |
//! | a worker's first step, and its clean end | [`RunStart`], [`RunEnd`] | [`RunStartView`], [`RunEndView`] |
//! | any of them | [`Message`] | [`MessageView`] |
//!
//! The parts of a report, such as [`Param`] and [`Stats`], are generic over how they hold text
//! and lists. By default they own them; a view yields the same structs with borrowed contents,
//! and a [`ReportRef`] writes from them. A [`ReportMut`] changes an encoded report in place.

#[cfg(feature = "arbitrary")]
mod arbitrary;
mod blob;
mod counts;
#[cfg(feature = "serde")]
mod json;
mod message;
mod native;
mod numbers;
mod origin;
mod owned;
#[cfg(feature = "export")]
pub(crate) mod rows;
#[cfg(feature = "std")]
mod shared;
mod static_info;
mod storage_metadata;
mod tensor;
mod update;

pub use crate::wire::Encode;
pub use blob::BlobView;
pub use counts::{Counts, CountsView};
pub use message::{Kind, Message, MessageView};
#[cfg(feature = "std")]
pub(crate) use message::{is_from_newer_release, is_hello};
pub use native::*;
pub use numbers::{Numbers, NumbersIter};
pub use origin::Origin;
#[cfg(feature = "std")]
pub use shared::SharedMessage;
pub use static_info::{Device, Hardware, Model, Software, StaticInfo, StaticInfoView};
pub use storage_metadata::{StorageMetadata, StorageMetadataView};
pub use tensor::{Histogram, Layer, LayerView, Param, ParamView, Stats, StatsView};
pub use update::{
    EditError, EntryMut, Gc, Memory, Metadata, Peek, Performance, ReportMut, ReportRef, ReportView,
    StatsReport, Visitor,
};

/// The type id under which DL4J's UI looks for training statistics.
pub const STATS_LISTENER: &str = "StatsListener";
