//! The recorder: a few calls per training step become reports.

mod builder;
mod pending;
mod progress;
mod scribe;
mod step;
mod tensors;

use std::fmt;
use std::path::Path;

use super::{Clock, Destination, host};
use crate::io::{Error, LogWriter};
use crate::report::{Memory, Message, Metrics, Origin, ReportRef, Scalar, StaticInfo};
pub use builder::RecorderBuilder;
use pending::Pending;
use progress::Progress;
use scribe::Scribe;
pub use step::{Detail, Step};

const NS_PER_MS: u64 = 1_000_000;

/// Asking the system costs more than all the rest of a small step.
const MEMORY_INTERVAL_NS: u64 = 250 * NS_PER_MS;

/// Turns the figures and tensors of each training step into DL4J-compatible reports.
///
/// It does not allocate once it has seen a step of each shape. A failing destination never stops
/// training: errors are counted, and [`finish`](Self::finish) returns the first. For one that may
/// stall, use a [`BackgroundWriter`](super::BackgroundWriter).
///
/// ```
/// use statwire::collect::Recorder;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.statwire");
/// # let (loss, accuracy, weights, gradients) = (0.5, 0.9, [0.1f32; 8], [0.01f32; 8]);
/// let mut recorder = Recorder::open(&path)?;
/// for iteration in 0..100 {
///     // ... train ...
///     let mut step = recorder.step(iteration);
///     step.score(loss).batch_size(64).scalar("accuracy", accuracy);
///     step.parameters("0_W", &weights).gradients("0_W", &gradients);
/// }
/// recorder.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Recorder<D: Destination = LogWriter> {
    scribe: Scribe<D>,
    info: StaticInfo,
    schedule: Schedule,
    clock: Clock,
    progress: Progress,
    memory: Memory,
    memory_read_ns: Option<u64>,
    pending: Pending,
}

#[derive(Clone, Copy, Debug)]
struct Schedule {
    scalars: u32,
    summaries: u32,
    histograms: u32,
    bins: usize,
}

impl Recorder {
    /// Records into a log with the default options. It appends to one that exists, as a new
    /// session beside the earlier ones.
    ///
    /// # Errors
    ///
    /// As [`LogWriter::open`].
    pub fn open(log: impl AsRef<Path>) -> Result<Self, Error> {
        Self::builder().open(log)
    }

    /// Sets options, and chooses any [`Destination`].
    pub fn builder() -> RecorderBuilder {
        RecorderBuilder::new()
    }
}

impl<D: Destination> Recorder<D> {
    fn start(destination: D, info: StaticInfo, schedule: Schedule, clock: Clock) -> Self {
        let hardware = info.hardware.clone().unwrap_or_default();
        let device_max: Vec<_> = hardware.devices.iter().map(|device| device.memory_max).collect();
        Self {
            scribe: Scribe::open(destination, &info),
            info,
            schedule,
            progress: Progress::new(clock.now_ns()),
            clock,
            memory: Memory {
                heap_max: hardware.heap_max,
                device_current: vec![0; device_max.len()],
                device_max,
                ..Memory::default()
            },
            memory_read_ns: None,
            pending: Pending::default(),
        }
    }

    /// Starts a step, which is recorded when it is dropped. Call this for every batch, so that
    /// the throughput covers them all. The number is an `i32` because DL4J's update holds no more.
    pub fn step(&mut self, iteration: i32) -> Step<'_, D> {
        self.pending.begin(iteration);
        Step::new(self)
    }

    /// Whether that iteration records `detail`. If not, there is no need to fetch its tensors.
    pub fn is_due(&self, iteration: i32, detail: Detail) -> bool {
        let Schedule { scalars, summaries, histograms, .. } = self.schedule;
        let is_multiple = |period| iteration.unsigned_abs().checked_rem(period) == Some(0);
        match detail {
            Detail::Scalars => is_multiple(scalars),
            Detail::Summaries => is_multiple(summaries),
            Detail::Histograms => is_multiple(histograms),
            Detail::Tensors => is_multiple(summaries) || is_multiple(histograms),
        }
    }

    /// Writes a profile or any other message, with this recorder's ids and the time. A message
    /// of statwire's own schema also gets the iteration of the last step.
    pub fn record(&mut self, message: impl Into<Message>) {
        let mut message = message.into();
        message.set_origin(Origin { timestamp_ms: host::unix_time_ms(), ..self.info.origin() });
        let iteration = self.pending.iteration.into();
        match &mut message {
            Message::Metrics(metrics) => metrics.iteration = iteration,
            Message::OpProfile(profile) => profile.iteration = iteration,
            Message::LayerProfile(profile) => profile.iteration = iteration,
            Message::TransferProfile(profile) => profile.iteration = iteration,
            Message::Update(_) | Message::StaticInfo(_) | Message::StorageMetadata(_) => {}
        }
        self.scribe.write(&message);
        self.scribe.flush();
    }

    /// Writes a named figure at once, whatever the period, with the iteration of the last step.
    /// It is for one that comes between steps, such as a validation loss.
    pub fn record_scalar(&mut self, name: &str, value: impl Into<f64>) {
        self.record(Metrics { scalars: vec![Scalar::new(name, value.into())], ..Metrics::default() });
    }

    /// The run.
    pub fn session_id(&self) -> &str {
        &self.info.session_id
    }

    /// The destination, for example to read a background writer's counts.
    pub fn destination(&self) -> &D {
        &self.scribe.destination
    }

    /// How many writes and flushes have failed.
    pub fn error_count(&self) -> u64 {
        self.scribe.error_count
    }

    /// How many messages have not reached the destination: it did not take them, refused them, or
    /// failed while it held them. Those still on their way count only after [`close`](Self::close).
    pub fn lost(&self) -> u64 {
        self.scribe.lost()
    }

    /// Like [`finish`](Self::finish), but keeps the recorder, so that [`lost`](Self::lost) and the
    /// destination's counts can be read. Record nothing after it.
    ///
    /// # Errors
    ///
    /// As [`finish`](Self::finish), once.
    pub fn close(&mut self) -> Result<(), Error> {
        self.scribe.close();
        self.scribe.first_error.take().map_or(Ok(()), Err)
    }

    /// Closes the destination. Dropping the recorder does the same, but cannot report an error.
    ///
    /// # Errors
    ///
    /// The first error of the whole run. After a background writer's drops it is
    /// [`Error::Undelivered`], with their number and the cause.
    pub fn finish(mut self) -> Result<(), Error> {
        self.close()
    }

    fn end_step(&mut self) {
        let now_ns = self.clock.now_ns();
        self.progress.count(self.pending.batch_size, now_ns);
        let iteration = self.pending.iteration;
        let has_tensors = !self.pending.tensors.is_empty() || !self.pending.metrics.non_finite.is_empty();
        if !self.is_due(iteration, Detail::Scalars) && !has_tensors {
            return;
        }
        if self.memory_read_ns.is_none_or(|read_ns| now_ns.saturating_sub(read_ns) >= MEMORY_INTERVAL_NS) {
            self.memory_read_ns = Some(now_ns);
            self.memory.heap_current = host::resident_memory().unwrap_or(0);
        }

        let pending = &mut self.pending;
        let origin = Origin { timestamp_ms: host::unix_time_ms(), ..self.info.origin() };
        let mut report = ReportRef::new(origin);
        report.iteration = iteration;
        report.collection_ms = whole_ms(pending.collection_ns);
        report.score = pending.score;
        report.memory = Some(self.memory.as_borrowed());
        report.performance = self.progress.close_window(now_ns);
        let (gc, gc_len) = pending.gc();
        report.gc = gc.get(..gc_len).unwrap_or_default();
        self.scribe
            .write(&report.with_params(pending.tensors.params()).with_layers(pending.tensors.layers()));
        if let Some(metrics) = pending.metrics(origin) {
            self.scribe.write(metrics);
        }
        pending.reported();
        self.scribe.flush();
    }
}

impl<D: Destination> fmt::Debug for Recorder<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut debug = f.debug_struct("Recorder");
        debug
            .field("origin", &self.info.origin())
            .field("error_count", &self.error_count())
            .finish_non_exhaustive()
    }
}

fn whole_ms(ns: u64) -> i32 {
    (ns / NS_PER_MS).try_into().unwrap_or(i32::MAX)
}

fn saturate(value: u64) -> i64 {
    value.try_into().unwrap_or(i64::MAX)
}
