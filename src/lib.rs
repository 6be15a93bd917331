//! A zero-copy codec for training statistics, which also reads and writes the bytes of Deeplearning4j (DL4J).
//!
//! A step is written into a buffer whose exact size is known beforehand, and read in place
//! after one check. No input makes the library panic.
//!
//! ```
//! use statwire::report::{TensorRole, TensorStats};
//! use statwire::{StepReport, StepView};
//!
//! let mut step = StepReport::new("run-1", "worker-0");
//! (step.iteration, step.score) = (10, Some(0.42));
//! step.tensors.push("0_W", TensorRole::GRADIENTS, TensorStats { stdev: Some(0.02), ..TensorStats::default() });
//! let mut buffer = vec![0; step.encoded_len()];
//! step.encode(&mut buffer)?;
//!
//! let view = StepView::parse(&buffer)?;
//! assert_eq!(view.score(), Some(0.42));
//! assert_eq!(view.tensor("0_W", TensorRole::GRADIENTS).unwrap().stdev(), Some(0.02));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where to start
//!
//! `docs/guide.md` in the repository goes through all of this in prose.
//!
//! | To | Use | Feature |
//! |---|---|---|
//! | write and read single steps | [`StepReport`], [`StepView`], [`report`] | none: `no_std` with `alloc` |
//! | write and read DL4J's updates | [`StatsReport`], [`ReportView`] | none |
//! | record a training run | `collect::Recorder` | `collect` (default) |
//! | read a log, a stream or a DL4J file | `Input` | `std` (default) |
//! | write logs and sockets | `io` | `std` (default), and `tokio` for a codec |
//! | send with acknowledgements, or listen | `net` | `std` (default); `listen`; `http` to post to DL4J |
//! | convert to and from JSON | `Serialize` and `Deserialize` on [`Message`] and its kinds | `serde` |
//! | read JSON files as people save them | `json::Reader` | `json` |
//! | find what went wrong with runs, and compare them | `analysis` | `analysis` |
//! | show runs on one page | `export::Page` | `html` |
//! | write CSV, TensorBoard runs, Arrow or Parquet | `export` | `export`; `arrow`; `parquet` |
//! | compile an SBE schema of your own | `codegen::Config`, or the crate `statwire-schema` alone | `codegen` |
//! | decode with any SBE schema at run time | `dynamic::Decoder` | `dynamic` |
//! | read such messages from pcap and pcapng | `dynamic::Capture` | `capture` |
//! | tell whether a schema can follow another | `sbe::check` | `codegen` or `dynamic` |
//! | read and write text in a schema's legacy encodings | generated code | `encodings` |
//! | fuzz round trips | `Arbitrary` on [`Message`] and its kinds | `arbitrary` |
//!
//! # Stability
//!
//! A program that follows a release's README and `docs/` keeps working, or `CHANGELOG.md` has its upgrade step.
//! Anything else may change. Every release opens what an earlier one stored.
//!
//! The structs of statwire's own schema may gain fields, so end their literals with `..Default::default()`.
//! DL4J's schema is frozen.
#![cfg_attr(not(any(feature = "std", test)), no_std)]
#![forbid(unsafe_code)]
#![cfg_attr(
    not(test),
    deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

extern crate alloc;

#[cfg(feature = "analysis")]
pub mod analysis;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "collect")]
pub mod collect;
#[cfg(feature = "std")]
pub mod dl4j;
#[cfg(feature = "dynamic")]
pub mod dynamic;
#[cfg(feature = "std")]
mod escape;
#[cfg(feature = "export")]
pub mod export;
#[cfg(feature = "std")]
mod input;
#[cfg(feature = "std")]
pub mod io;
#[cfg(feature = "json")]
pub mod json;
pub mod messages;
#[cfg(feature = "std")]
pub mod net;
pub mod report;

#[cfg(any(feature = "codegen", feature = "dynamic"))]
pub use statwire_schema as sbe;
#[cfg(feature = "codegen")]
pub use statwire_schema::codegen;
pub use statwire_wire as wire;

#[cfg(feature = "std")]
pub use input::{Input, InputOptions, Items};
pub use report::{Message, MessageView, ReportView, StatsReport, StepReport, StepView};
pub use wire::{DecodeError, Encode, EncodeError};

#[doc(hidden)]
pub use wire::__private;
