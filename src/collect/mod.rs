//! Collecting statistics during training, without any ML framework.
//!
//! A [`Recorder`] turns each step's figures and tensors into reports, with [`summarize`] for the
//! reduction. A [`ThroughputMeter`], an [`OpProfiler`], a [`LayerMonitor`] and a
//! [`TransferTracker`] measure where the time goes; [`Recorder::record`] writes their profiles.

mod any_destination;
mod background;
mod clock;
mod destination;
mod host;
mod layers;
mod ops;
mod quantiles;
mod recorder;
mod reduce;
mod throughput;
mod transfers;
mod window;

pub use any_destination::AnyDestination;
pub use background::BackgroundWriter;
pub use clock::{Clock, ManualClock};
pub use destination::Destination;
pub use half::{bf16, f16};
pub use layers::{LayerMonitor, RestoreError, Upstream};
pub use ops::{OpGuard, OpProfiler, Pass};
pub use recorder::{Detail, Recorder, RecorderBuilder, Step};
pub use reduce::{AnyTensor, Element, Exponents, Reduction, Summary, summarize, summarize_all};
pub use throughput::{Figure, GcTotals, Iteration, Throughput, ThroughputMeter};
pub use transfers::{TransferGuard, TransferTracker};
