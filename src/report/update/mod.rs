//! The statistics of one training step: DL4J's `Update`.

mod copy;
mod edit;
mod entry;
mod flags;
mod join;
mod memory;
mod names;
mod parse;
mod view;
mod write;

use alloc::string::String;
use alloc::vec::Vec;

use super::STATS_LISTENER;
use super::owned::owned_message;
use super::tensor::{Layer, Param};
pub use edit::ReportMut;
pub use parse::Visitor;
pub use view::{Peek, ReportView};

/// A training step in DL4J's layout, byte for byte. [`StepReport`](super::StepReport) holds more, and is faster.
///
/// ```
/// use statwire::StatsReport;
/// use statwire::report::{Histogram, Param, Stats};
///
/// let weights = Stats::new(0.01, 0.2, 0.15).with_histogram(Histogram::new(-0.5, 0.5, [4, 90, 6]));
/// let report = StatsReport {
///     iteration: 10,
///     score: Some(0.42),
///     params: vec![Param { parameters: weights, ..Param::new("0_W") }],
///     ..StatsReport::new("run-1", "worker-0")
/// };
///
/// let mut buffer = vec![0; report.encoded_len()];
/// report.encode(&mut buffer)?;
/// assert_eq!(StatsReport::decode(&buffer)?, report);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StatsReport {
    /// Identifies the training run.
    pub session_id: String,
    /// The producer, normally [`STATS_LISTENER`].
    pub type_id: String,
    /// The process or thread within the run.
    pub worker_id: String,
    /// Milliseconds since 1970.
    pub timestamp_ms: i64,
    /// The training step.
    pub iteration: i32,
    /// Milliseconds since the previous report. DL4J always writes 0.
    pub delta_time_ms: i32,
    /// Milliseconds spent on collecting this report.
    pub collection_ms: i32,
    /// The loss.
    pub score: Option<f64>,
    /// Memory in use and its limits.
    pub memory: Option<Memory>,
    /// Progress and throughput.
    pub performance: Option<Performance>,
    /// One entry per garbage collector.
    pub gc: Vec<Gc>,
    /// The parameters. Together with the layers, there can be at most 65,534.
    pub params: Vec<Param>,
    /// The layers whose activations were measured.
    pub layers: Vec<Layer>,
    /// Opaque data about the batch.
    pub metadata: Option<Metadata>,
}

impl StatsReport {
    /// An empty report with the type id that DL4J's UI expects.
    pub fn new(session_id: impl Into<String>, worker_id: impl Into<String>) -> Self {
        let (session_id, worker_id) = (session_id.into(), worker_id.into());
        Self { session_id, type_id: STATS_LISTENER.into(), worker_id, ..Self::default() }
    }
}

owned_message!(StatsReport, ReportView, ReportView::decode);

/// Memory in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory<D = Vec<i64>> {
    /// The heap in use.
    pub heap_current: i64,
    /// The limit of the heap.
    pub heap_max: i64,
    /// Native memory in use.
    pub off_heap_current: i64,
    /// The limit of native memory.
    pub off_heap_max: i64,
    /// The memory in use on each device.
    pub device_current: D,
    /// The capacity of each device.
    pub device_max: D,
}

impl<D> Memory<D> {
    #[inline]
    fn with_devices<E>(&self, device_current: E, device_max: E) -> Memory<E> {
        let Self { heap_current, heap_max, off_heap_current, off_heap_max, .. } = *self;
        Memory { heap_current, heap_max, off_heap_current, off_heap_max, device_current, device_max }
    }
}

/// Progress since training began, and throughput since the previous report.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Performance {
    /// Milliseconds since training began.
    pub runtime_ms: i64,
    /// Examples so far.
    pub examples: i64,
    /// Batches so far.
    pub minibatches: i64,
    /// Examples a second.
    pub examples_per_second: f32,
    /// Batches a second.
    pub minibatches_per_second: f32,
}

/// The work of one garbage collector since the previous report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gc<T = String> {
    /// The name of the garbage collector.
    pub name: T,
    /// The number of collections.
    pub count: i32,
    /// The milliseconds spent in those collections.
    pub time_ms: i32,
}

/// Opaque blobs about a batch. DL4J puts serialised Java objects there; nothing here reads them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Metadata<T = String, I = Vec<Vec<u8>>> {
    /// The type of the blobs. DL4J writes the name of their Java class.
    pub class: T,
    /// The blobs, of at most 65,534 bytes each.
    pub items: I,
}
