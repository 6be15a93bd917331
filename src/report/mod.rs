//! What the messages mean: owned reports, views that read in place, and the JSON form.
//!
//! | Message | Owned | Borrowed from bytes |
//! |---|---|---|
//! | all of a training step | [`StepReport`] | [`StepView`] |
//! | a step in DL4J's layout | [`StatsReport`] | [`ReportView`] |
//! | software, hardware and model | [`StaticInfo`] | [`StaticInfoView`] |
//! | a session's entry in a DL4J store | [`StorageMetadata`] | [`StorageMetadataView`] |
//! | the times of ops | [`OpProfile`] | [`OpProfileView`] |
//! | the times and signals of layers | [`LayerProfile`] | [`LayerProfileView`] |
//! | copies of memory | [`TransferProfile`] | [`TransferProfileView`] |
//! | a worker's first step, and its clean end | [`RunStart`], [`RunEnd`] | [`RunStartView`], [`RunEndView`] |
//! | parts of a step in format versions 1 and 2 | [`Metrics`], [`TensorDetails`] | [`MetricsView`], [`TensorDetailsView`] |
//! | any of them | [`Message`] | [`MessageView`] |
//!
//! The parts of DL4J's messages, such as [`Param`] and [`Stats`], are generic over how they hold text and
//! lists. By default they own them, and a view yields the same structs with borrowed contents. A
//! [`ReportMut`] changes an encoded update in place.

#[cfg(feature = "arbitrary")]
mod arbitrary;
mod blob;
mod counts;
#[cfg(feature = "serde")]
mod json;
mod message;
mod native;
mod origin;
mod owned;
mod static_info;
mod step;
mod storage_metadata;
mod tensor;
mod update;

use crate::wire::Encode;
pub use blob::BlobView;
pub use counts::{Counts, CountsView};
pub use message::{Kind, Message, MessageView};
#[cfg(feature = "std")]
pub(crate) use message::{is_from_newer_release, is_hello};
pub use native::*;
pub use origin::Origin;
pub use static_info::{Device, Hardware, Model, Software, StaticInfo, StaticInfoView};
#[cfg(feature = "arrow")]
pub(crate) use step::TensorCounts;
#[cfg(feature = "std")]
pub(crate) use step::hypot;
pub use step::{
    DeviceMemory, HostMemory, ModelNorm, NamedValues, NewTensor, Progress, StepFigures, StepReport, StepView,
    TensorStats, TensorView, Tensors,
};
#[cfg(feature = "analysis")]
pub(crate) use step::{NormSum, UpdateRatios};
pub use storage_metadata::{StorageMetadata, StorageMetadataView};
pub use tensor::{Histogram, Layer, LayerView, Param, ParamView, Stats, StatsView};
pub use update::{Gc, Memory, Metadata, Peek, Performance, ReportMut, ReportView, StatsReport, Visitor};

/// The type id under which DL4J's UI looks for training statistics.
pub const STATS_LISTENER: &str = "StatsListener";

/// The key of the setting in static info that holds the name of a run.
pub const RUN_NAME: &str = "statwire.name";
