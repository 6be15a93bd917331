//! A message of any kind.

use core::fmt;

use super::owned::owned_message;
use super::*;
use crate::messages::{dl4j, native};
use crate::wire::__private::{copy_view, read_header};
use crate::wire::{DecodeError, EncodeError, Sink};

/// Every message of our own schema has an iteration, and of DL4J's only the update.
macro_rules! step {
    (native::$template:ident, $iteration:expr) => {
        Some($iteration)
    };
    (dl4j::update, $iteration:expr) => {
        Some(i64::from($iteration))
    };
    (dl4j::$template:ident, $iteration:expr) => {
        None
    };
    (numbers native, $view:expr) => {
        $view.writer().zip($view.sequence())
    };
    (numbers dl4j, $view:expr) => {
        None
    };
    (copy native, $view:expr, $sink:expr) => {
        Encode::encode_to($view, $sink)
    };
    (copy dl4j, $view:expr, $sink:expr) => {
        copy_view(
            $view.as_bytes(),
            Some(version_of($view.as_bytes())).filter(|&it| it > dl4j::SCHEMA_VERSION),
            $sink,
        )
    };
    (set native, $assignment:expr) => {
        $assignment
    };
    (set dl4j, $assignment:expr) => {
        false
    };
}

/// The one list of message kinds.
macro_rules! kinds {
    ($(#[$doc:meta] $kind:ident($owned:ident, $view:ident) = $name:literal, $schema:ident::$template:ident;)*) => {
        /// The kinds of message.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub enum Kind {
            $(#[$doc] #[cfg_attr(feature = "serde", serde(rename = $name))] $kind,)*
        }

        impl Kind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The header that this version writes.
            #[cfg(feature = "std")]
            pub(crate) const fn header(self) -> &'static [u8] {
                match self {
                    $(Self::$kind => $schema::$template::SPEC.header_bytes,)*
                }
            }

            /// The kind's name in the JSON form, such as `static_info`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }

        /// An owned message of any kind.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        // Nearly every message is one of the large kinds.
        #[allow(clippy::large_enum_variant)]
        pub enum Message {
            $(#[$doc] $kind($owned),)*
        }

        impl Message {
            /// The kind of this message.
            pub fn kind(&self) -> Kind {
                match self {
                    $(Self::$kind(_) => Kind::$kind,)*
                }
            }

            /// Who wrote the message, and when.
            pub fn origin(&self) -> Origin<'_> {
                match self {
                    $(Self::$kind(message) => message.origin(),)*
                }
            }

            /// The training step, for the kinds that have one.
            pub fn iteration(&self) -> Option<i64> {
                match self {
                    $(Self::$kind(_message) => step!($schema::$template, _message.iteration),)*
                }
            }

            /// Sets the step, the writer and the sequence number, and says whether the message has them.
            #[cfg(feature = "collect")]
            pub(crate) fn stamp(&mut self, iteration: i64, writer: u64, sequence: u64) -> bool {
                match self {
                    $(Self::$kind(_it) => step!(set $schema, {
                        _it.iteration = iteration;
                        _it.writer = Some(writer);
                        _it.sequence = Some(sequence);
                        true
                    }),)*
                }
            }

            /// Sets the session, type and worker ids, and the time.
            pub fn set_origin(&mut self, origin: Origin<'_>) {
                match self {
                    $(Self::$kind(message) => message.set_origin(origin),)*
                }
            }
        }

        impl Encode for Message {
            fn encoded_len(&self) -> usize {
                match self {
                    $(Self::$kind(message) => message.encoded_len(),)*
                }
            }

            fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
                match self {
                    $(Self::$kind(message) => message.encode_to(sink),)*
                }
            }
        }

        #[cfg(feature = "serde")]
        super::json::any_message!($($kind($owned) = $name),*);

        crate::wire::__private::arbitrary!(variants Message { $($kind,)* });

        $(impl From<$owned> for Message {
            fn from(message: $owned) -> Self {
                Self::$kind(message)
            }
        })*

        /// A checked message of any kind, read in place.
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub enum MessageView<'a> {
            $(#[$doc] $kind($view<'a>),)*
        }

        /// Copies [`as_bytes`](MessageView::as_bytes). That fails for a message of a newer version which may go
        /// on after them, so to pass on what a reader found, write its `Frame`.
        impl Encode for MessageView<'_> {
            fn encoded_len(&self) -> usize {
                self.as_bytes().len()
            }

            fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
                match self {
                    $(Self::$kind(view) => step!(copy $schema, view, sink),)*
                }
            }
        }

        impl<'a> MessageView<'a> {
            /// Checks the whole message at the start of `bytes`, whichever kind its header names.
            /// What follows the message is ignored.
            ///
            /// # Errors
            ///
            /// The bytes are of no known kind, are cut short, or contradict themselves.
            pub fn parse(bytes: &'a [u8]) -> Result<Self, DecodeError> {
                Self::parse_start(bytes).map_err(|error| unless_foreign(error, bytes))
            }

            /// For bytes that may go on, where a message that is cut short must not pass for another schema's.
            #[inline]
            pub(crate) fn parse_start(bytes: &'a [u8]) -> Result<Self, DecodeError> {
                let (schema_id, header) = match read_header(bytes, dl4j::update::SPEC.header) {
                    Ok(header) => (dl4j::SCHEMA_ID, header),
                    Err(_) => (native::SCHEMA_ID, read_header(bytes, native::metrics::SPEC.header)?),
                };
                match (schema_id, header.template_id) {
                    $(($schema::SCHEMA_ID, $schema::$template::TEMPLATE_ID) => $view::parse(bytes).map(Self::$kind),)*
                    _ => Err(header.foreign_template()),
                }
            }

            /// The kind of this message.
            pub fn kind(&self) -> Kind {
                match self {
                    $(Self::$kind(_) => Kind::$kind,)*
                }
            }

            /// The bytes of the message, without what followed it.
            pub fn as_bytes(&self) -> &'a [u8] {
                match self {
                    $(Self::$kind(view) => view.as_bytes(),)*
                }
            }

            /// Who wrote the message, and when.
            #[inline]
            pub fn origin(&self) -> Origin<'a> {
                match self {
                    $(Self::$kind(view) => view.origin(),)*
                }
            }

            /// The training step, for the kinds that have one.
            #[inline]
            pub fn iteration(&self) -> Option<i64> {
                match self {
                    $(Self::$kind(_view) => step!($schema::$template, _view.iteration()),)*
                }
            }

            /// The writer and the sequence number.
            #[cfg(any(feature = "analysis", feature = "collect"))]
            #[inline]
            pub(crate) fn numbering(&self) -> Option<(u64, u64)> {
                match self {
                    $(Self::$kind(_view) => step!(numbers $schema, _view),)*
                }
            }

            /// Overwrites `message`, reusing its allocations if it is of the same kind.
            pub fn copy_into(&self, message: &mut Message) {
                match (self, message) {
                    $(
                        (Self::$kind(view), Message::$kind(owned)) => view.copy_into(owned),
                        (Self::$kind(view), other) => *other = Message::$kind((*view).into()),
                    )*
                }
            }
        }
    };
}

kinds! {
    /// A step in DL4J's layout.
    Update(StatsReport, ReportView) = "update", dl4j::update;
    /// The software, hardware and model of a worker.
    StaticInfo(StaticInfo, StaticInfoView) = "static_info", dl4j::static_info;
    /// A session's entry in a DL4J store.
    StorageMetadata(StorageMetadata, StorageMetadataView) = "storage_metadata", dl4j::storage_meta_data;
    /// In format versions 1 and 2, what follows an update: the epoch, named scalars and counts of NaN.
    Metrics(Metrics, MetricsView) = "metrics", native::metrics;
    /// The times of ops.
    OpProfile(OpProfile, OpProfileView) = "op_profile", native::op_profile;
    /// The times and signals of layers.
    LayerProfile(LayerProfile, LayerProfileView) = "layer_profile", native::layer_profile;
    /// Copies of memory.
    TransferProfile(TransferProfile, TransferProfileView) = "transfer_profile", native::transfer_profile;
    /// A worker's first step, or its return to an earlier one.
    RunStart(RunStart, RunStartView) = "run_start", native::run_start;
    /// A worker's clean end.
    RunEnd(RunEnd, RunEndView) = "run_end", native::run_end;
    /// In format version 2, what precedes an update: its tensors' norms, ranges and counts by exponent.
    TensorDetails(TensorDetails, TensorDetailsView) = "tensor_details", native::tensor_details;
    /// All that was measured in one training step.
    Step(StepReport, StepView) = "step", native::step;
}

owned_message!(@encode Message);
owned_message!(@decode Message, MessageView, |bytes| match ReportView::peek(bytes) {
    Ok(_) => StatsReport::decode(bytes).map(Self::Update).map_err(|error| unless_foreign(error, bytes)),
    Err(_) => MessageView::parse(bytes).map(Self::from),
});

impl Kind {
    /// Whether the header in `bytes` has this kind's template id and schema id, whatever the writer's
    /// version.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn starts(self, bytes: &[u8]) -> bool {
        name_one_message(self.header(), bytes)
    }
}

/// Whether two headers have the same template id and schema id.
#[cfg(feature = "std")]
#[inline]
fn name_one_message(header: &[u8], other: &[u8]) -> bool {
    header.get(2..6) == other.get(2..6)
}

/// Whether `bytes` start with a header of our own schema that names no message of this release.
#[cfg(feature = "std")]
pub(crate) fn is_from_newer_release(bytes: &[u8]) -> bool {
    read_header(bytes, native::metrics::SPEC.header).is_ok()
        && native::Message::parse(bytes)
            .is_err_and(|error| matches!(error.kind(), crate::wire::DecodeErrorKind::ForeignTemplate { .. }))
}

/// Whether `bytes` are the greeting with which a sender asks for acknowledgements.
#[cfg(feature = "std")]
#[inline]
pub(crate) fn is_hello(bytes: &[u8]) -> bool {
    name_one_message(native::hello::SPEC.header_bytes, bytes)
}

impl<'a> MessageView<'a> {
    /// The iteration, if the message reports a pass of the training loop.
    #[cfg(any(feature = "collect", feature = "analysis"))]
    #[inline]
    pub(crate) fn training_iteration(&self) -> Option<i64> {
        match self {
            Self::Update(report) => Some(report.iteration().into()),
            Self::Step(step) if step.is_training_step() => Some(step.iteration()),
            _ => None,
        }
    }

    /// The message, if it is a step. `Input::steps` gives the steps of DL4J and of older logs too.
    #[inline]
    pub fn step(&self) -> Option<StepView<'a>> {
        match self {
            Self::Step(step) => Some(*step),
            _ => None,
        }
    }

    /// The message, if it is an update in DL4J's layout.
    #[inline]
    pub fn report(&self) -> Option<ReportView<'a>> {
        match self {
            Self::Update(report) => Some(*report),
            _ => None,
        }
    }
}

/// Other schemas have the id 1 too. DL4J's is frozen, so a header that it does not write is another schema's.
#[cold]
fn unless_foreign(error: DecodeError, bytes: &[u8]) -> DecodeError {
    let headers = [&dl4j::update::SPEC, &dl4j::static_info::SPEC, &dl4j::storage_meta_data::SPEC];
    let has_id = read_header(bytes, dl4j::update::SPEC.header).is_ok();
    if !has_id || error.is_foreign() || headers.iter().any(|spec| bytes.starts_with(spec.header_bytes)) {
        return error;
    }
    let kind = crate::wire::DecodeErrorKind::ForeignSchema { id: dl4j::SCHEMA_ID };
    crate::wire::__private::Fault::at(bytes, &dl4j::update::SPEC.header.element, kind).within(bytes)
}

/// The version in the header of a message of either schema.
#[inline]
pub(super) fn version_of(message: &[u8]) -> u32 {
    dl4j::update::SPEC.header.version.read_u32(message)
}

impl Default for Message {
    /// An empty update.
    fn default() -> Self {
        Self::Update(StatsReport::default())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
