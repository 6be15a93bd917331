//! The recorder: a few calls per training step become reports.

mod builder;
mod output;
mod pending;
mod rates;
mod report;
mod resume;
mod schedule;
mod step;
mod tensors;

use std::fmt;
use std::path::Path;

use super::{Clock, Destination, host};
use crate::io::{Error, LogWriter};
use crate::report::{DeviceMemory, Message, Origin, RunEnd, RunStart, StaticInfo, StepReport};
pub use builder::RecorderBuilder;
use output::Output;
use pending::Pending;
use rates::Rates;
use resume::Past;
use schedule::Schedule;
pub use step::{Detail, Step};

const NS_PER_MS: u64 = 1_000_000;

/// How many messages `record` may hold back until the first step.
const MAX_EARLY: usize = 64;

/// Turns the figures and tensors of each training step into a [`StepReport`].
///
/// It does not allocate once it has seen a step of each shape. A failing destination never stops
/// training: errors are counted, and [`finish`](Self::finish) returns the first. If the destination may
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
    output: Output<D>,
    info: StaticInfo,
    schedule: Schedule,
    clock: Clock,
    throughput: Rates,
    memory_read_ns: Option<u64>,
    pending: Pending,
    last_step: Option<i64>,
    past: Past,
    /// What was recorded before the first step of a run that may be resumed.
    early: Vec<Message>,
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

    /// A builder, to set options and choose any [`Destination`].
    pub fn builder() -> RecorderBuilder {
        RecorderBuilder::new()
    }
}

impl<D: Destination> Recorder<D> {
    fn start(destination: D, info: StaticInfo, schedule: Schedule, clock: Clock, past: Past) -> Self {
        let hardware = info.hardware.clone().unwrap_or_default();
        let mut step = StepReport::default();
        step.set_origin(info.origin());
        step.memory.heap_max = Some(hardware.heap_max).filter(|&bytes| bytes > 0);
        step.devices.extend(
            hardware.devices.iter().map(|it| DeviceMemory { current: None, max: Some(it.memory_max) }),
        );
        Self {
            output: Output::open(destination, &info),
            info,
            schedule,
            throughput: Rates::new(clock.now_ns()),
            clock,
            memory_read_ns: None,
            pending: Pending::new(step),
            last_step: None,
            past,
            early: Vec::new(),
        }
    }

    /// Starts a step, which is recorded when it is dropped. Call this for every batch, so that
    /// the throughput covers them all.
    pub fn step(&mut self, iteration: impl Into<i64>) -> Step<'_, D> {
        let iteration = iteration.into();
        let previous = self.last_step.replace(iteration);
        if previous.is_none_or(|previous| iteration < previous) {
            self.mark_start(iteration);
        }
        self.pending.begin(iteration, self.schedule.due(previous, iteration));
        Step::new(self)
    }

    /// Whether a step with that iteration, if it came next, would record `detail`. If not, there is
    /// no need to fetch its tensors. Unlike [`Step::is_due`], this cannot know of a score that is not
    /// finite, which makes the tensors due.
    pub fn is_due(&self, iteration: impl Into<i64>, detail: Detail) -> bool {
        self.schedule.due(self.last_step, iteration.into()).has(detail)
    }

    /// Writes a profile or any other message, with this recorder's ids and the time. A message
    /// of statwire's own schema also gets the iteration of the last step, and a sequence number.
    ///
    /// Before the first step of a run that may be resumed, that iteration is not known yet. Up to
    /// 64 such messages then wait for the first step, and get the iteration before it.
    pub fn record(&mut self, message: impl Into<Message>) {
        self.early.push(message.into());
        if self.last_step.is_some() || self.past == Past::Nothing || self.early.len() > MAX_EARLY {
            self.write_early(self.current_iteration());
        }
    }

    /// Writes a named figure, whatever the period, as [`record`](Self::record) does. Use it for a figure that
    /// is computed between steps, such as a validation loss.
    pub fn record_scalar(&mut self, name: &str, value: impl Into<f64>) {
        self.record(single(name, value.into()));
    }

    /// Writes a named figure at once, for any iteration. An iteration in the past, such as that of a
    /// checkpoint which was validated late, does not count as a restart.
    pub fn record_scalar_at(&mut self, iteration: i64, name: &str, value: impl Into<f64>) {
        self.write_at(iteration, single(name, value.into()).into());
    }

    /// The iteration of the last step. Before the first step, it is the last iteration in the log of the
    /// session that is being continued, if there is one.
    pub fn last_iteration(&self) -> Option<i64> {
        (self.last_step.is_some() || matches!(self.past, Past::EndedAt(_))).then(|| self.current_iteration())
    }

    /// The first error of the destination, unless [`close`](Self::close) has returned it.
    pub fn first_error(&self) -> Option<&Error> {
        self.output.first_error.as_ref()
    }

    /// The id of the run, which every message of this recorder carries.
    pub fn session_id(&self) -> &str {
        &self.info.session_id
    }

    /// The destination, for example to read a background writer's counts.
    pub fn destination(&self) -> &D {
        &self.output.destination
    }

    /// How many writes and flushes have failed.
    pub fn error_count(&self) -> u64 {
        self.output.error_count
    }

    /// How many messages have not reached the destination: it did not take them, refused them, or
    /// failed while it held them. Those still on their way count only after [`close`](Self::close).
    pub fn lost(&self) -> u64 {
        self.output.lost()
    }

    /// Like [`finish`](Self::finish), but keeps the recorder, so that [`lost`](Self::lost) and the
    /// destination's counts can be read. Record nothing after it.
    ///
    /// # Errors
    ///
    /// As [`finish`](Self::finish). A second call does not return the error again.
    pub fn close(&mut self) -> Result<(), Error> {
        if !self.output.is_closed {
            self.write_what_is_left();
            self.write_at(self.current_iteration(), RunEnd::default().into());
        }
        self.abandon()
    }

    /// Like [`close`](Self::close), but leaves the run unfinished, as dropping the recorder does.
    ///
    /// # Errors
    ///
    /// As [`finish`](Self::finish). A second call does not return the error again.
    pub fn abandon(&mut self) -> Result<(), Error> {
        if !self.output.is_closed {
            self.write_what_is_left();
        }
        self.output.close();
        self.output.first_error.take().map_or(Ok(()), Err)
    }

    /// Reports the last step's scalars, marks the run as finished, and closes the destination.
    /// Dropping the recorder does the same without the mark, and cannot report an error.
    ///
    /// # Errors
    ///
    /// The first error of the whole run. If a background writer has dropped messages, the error is
    /// [`Error::Undelivered`], with their number and the cause.
    pub fn finish(mut self) -> Result<(), Error> {
        self.close()
    }

    fn current_iteration(&self) -> i64 {
        match (self.last_step, self.past) {
            (Some(iteration), _) | (None, Past::EndedAt(iteration)) => iteration,
            (None, _) => 0,
        }
    }

    fn write_at(&mut self, iteration: i64, mut message: Message) {
        message.set_origin(Origin { timestamp_ms: host::unix_time_ms(), ..self.info.origin() });
        self.output.write_at(iteration, message);
        self.output.flush();
    }

    fn write_early(&mut self, iteration: i64) {
        std::mem::take(&mut self.early).into_iter().for_each(|message| self.write_at(iteration, message));
    }

    #[cold]
    fn mark_start(&mut self, iteration: i64) {
        self.write_at(iteration, RunStart::default().into());
        self.write_early(if iteration > 0 { iteration - 1 } else { iteration });
    }

    fn write_what_is_left(&mut self) {
        self.write_early(self.current_iteration());
        if self.schedule.reports_last_step && self.schedule.scalars > 0 {
            self.report_step();
        }
    }
}

impl<D: Destination> Drop for Recorder<D> {
    fn drop(&mut self) {
        let _ = self.abandon();
    }
}

fn single(name: &str, value: f64) -> StepReport {
    let mut step = StepReport::default();
    step.scalars.push(name, value);
    step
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
