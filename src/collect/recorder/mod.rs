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

use super::{Clock, Destination, Reduction, host};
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
    /// Whether it has written where it starts.
    has_started: bool,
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
    fn start(output: Output<D>, info: StaticInfo, schedule: Schedule, clock: Clock, past: Past) -> Self {
        let hardware = info.hardware.clone().unwrap_or_default();
        let mut step = StepReport::default();
        step.set_origin(info.origin());
        step.memory.heap_max = Some(hardware.heap_max).filter(|&bytes| bytes > 0);
        step.devices.extend(
            hardware.devices.iter().map(|it| DeviceMemory { current: None, max: Some(it.memory_max) }),
        );
        Self {
            output,
            info,
            schedule,
            throughput: Rates::new(clock.now_ns()),
            clock,
            memory_read_ns: None,
            pending: Pending::new(step),
            last_step: None,
            past,
            has_started: false,
        }
    }

    /// Starts a step, which is recorded when it is dropped. Call this for every batch, so that
    /// the throughput covers them all.
    pub fn step(&mut self, iteration: impl Into<i64>) -> Step<'_, D> {
        let iteration = iteration.into();
        self.end_open_step();
        let previous = self.last_step.replace(iteration);
        self.pending.begin(iteration, self.schedule.due(previous, iteration));
        Step::new(self)
    }

    /// The last step again, to give it more. If it has been written, what it gets is written as a further message.
    pub fn last_step(&mut self) -> Option<Step<'_, D>> {
        self.last_step.map(|_| Step::new(self))
    }

    /// Says that training goes back to `iteration`, as when a checkpoint is loaded. Readers then leave out what
    /// was recorded of that step and the later ones. Without this, a counter that goes back hides nothing.
    ///
    /// A new recorder's first step says the same, but what is recorded before that step needs this call to get
    /// the iteration before it.
    pub fn rewind(&mut self, iteration: impl Into<i64>) {
        let iteration = iteration.into();
        self.end_open_step();
        // Readers take the first start for that of the launch, which may only evaluate, and any further one for a rewind.
        if !self.has_started {
            self.write_start(iteration, None);
        }
        self.write_start(iteration, None);
        self.last_step = None;
        self.past.set_iteration((iteration > 0).then(|| iteration - 1));
    }

    /// Whether a step with that iteration, if it came next, would record `detail`. If not, there is
    /// no need to fetch its tensors. Unlike [`Step::is_due`], this cannot know of a score that is not
    /// finite, which makes the tensors due.
    pub fn is_due(&self, iteration: impl Into<i64>, detail: Detail) -> bool {
        self.schedule.due(self.last_step, iteration.into()).has(detail)
    }

    /// The distributions that a step has when its histograms are due.
    pub fn distributions(&self) -> Reduction {
        if self.schedule.histograms > 0 { self.schedule.distributions } else { Reduction::default() }
    }

    /// Writes a profile or any other message, with this recorder's ids and the time. A message
    /// of statwire's own schema also gets the [last iteration](Self::last_iteration), and a sequence number.
    pub fn record(&mut self, message: impl Into<Message>) {
        self.record_at(self.last_iteration().unwrap_or(0), message);
    }

    /// Like [`record`](Self::record), for any iteration.
    pub fn record_at(&mut self, iteration: i64, message: impl Into<Message>) {
        self.start_if_stepped();
        self.write_at(iteration, message.into());
    }

    /// Writes a named figure, whatever the period, as [`record`](Self::record) does. Use it for a figure that
    /// is computed between steps, such as a validation loss.
    pub fn record_scalar(&mut self, name: &str, value: impl Into<f64>) {
        self.record(single(name, value.into()));
    }

    /// Writes a named figure for any iteration, such as that of a checkpoint which was validated late.
    pub fn record_scalar_at(&mut self, iteration: i64, name: &str, value: impl Into<f64>) {
        self.record_at(iteration, single(name, value.into()));
    }

    /// Adds settings, or changes them, by writing the static info anew.
    pub fn update_settings(&mut self, changes: impl IntoIterator<Item = (impl Into<String>, impl ToString)>) {
        changes.into_iter().for_each(|(key, value)| set(&mut self.info, key.into(), value.to_string()));
        self.record(self.info.clone());
    }

    /// The iteration of the last step. Before the first step, it is the last iteration in the log of the
    /// session that is being continued, if there is one.
    pub fn last_iteration(&self) -> Option<i64> {
        self.last_step.or_else(|| self.past.iteration())
    }

    /// The single figures and the named ones of the last step with a score that the log held of this run, for
    /// going on as the run began.
    pub fn resumed_step(&self) -> Option<&StepReport> {
        self.past.scored.as_ref()
    }

    /// The first error of the destination, unless [`close`](Self::close) has returned it.
    pub fn first_error(&self) -> Option<&Error> {
        self.output.first_error.as_ref()
    }

    /// The id of the run, which every message of this recorder carries.
    pub fn session_id(&self) -> &str {
        &self.info.session_id
    }

    /// The id of this process within the run.
    pub fn worker_id(&self) -> &str {
        &self.info.worker_id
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
            self.record(RunEnd::default());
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

    fn write_at(&mut self, iteration: i64, mut message: Message) {
        message.set_origin(Origin { timestamp_ms: host::unix_time_ms(), ..self.info.origin() });
        self.output.write_at(iteration, message);
        self.output.flush();
    }

    /// The start waits until the first step ends or writes, so that it can have that step's epoch.
    #[inline]
    fn start_if_stepped(&mut self) {
        if let Some(iteration) = self.last_step.filter(|_| !self.has_started) {
            self.write_start(iteration, self.pending.step.epoch);
        }
    }

    #[cold]
    fn write_start(&mut self, iteration: i64, epoch: Option<u32>) {
        self.has_started = true;
        self.write_at(
            iteration,
            RunStart { epoch, not_before_ms: self.past.not_before_ms, ..RunStart::default() }.into(),
        );
    }

    fn write_what_is_left(&mut self) {
        self.end_open_step();
        if self.last_step.is_some() && self.schedule.scalars > 0 {
            self.report_step();
        }
    }
}

impl<D: Destination> Drop for Recorder<D> {
    fn drop(&mut self) {
        let _ = self.abandon();
    }
}

fn set(info: &mut StaticInfo, key: String, value: String) {
    let settings = &mut info.software.get_or_insert_default().environment;
    settings.retain(|(earlier, _)| *earlier != key);
    settings.push((key, value));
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
