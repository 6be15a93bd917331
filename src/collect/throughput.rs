//! Iteration time and rates, every so many iterations.

use std::fmt;
use std::mem::take;
use std::time::Duration;

use super::clock::{Clock, nanoseconds};
use super::window::Window;
use crate::report::Gc;
use crate::wire::__private::{set_each, set_text};

/// Measures how fast training goes, over all the iterations between two reports.
///
/// ```
/// use std::time::Duration;
/// use statwire::collect::{Iteration, ManualClock, ThroughputMeter};
///
/// let time = ManualClock::default();
/// let mut meter = ThroughputMeter::every(10).with_clock(time.clock());
/// meter.start();
/// for number in 1..=10 {
///     time.advance(Duration::from_millis(56));
///     if let Some(throughput) = meter.record(Iteration::new(number, 64).score(0.25)) {
///         assert_eq!(
///             throughput.to_string(),
///             "iteration 10; iteration time: 56.000 ms; samples/sec: 1142.857; batches/sec: 17.857; score: 0.25;"
///         );
///     }
/// }
/// ```
#[derive(Clone, Debug)]
pub struct ThroughputMeter {
    clock: Clock,
    period: u32,
    device: Option<u32>,
    /// A bit for each figure that is switched off.
    off: u8,
    window: Window,
    /// How many iterations since the previous report waited for data, and for how long.
    loads: u64,
    loading_ns: u64,
    /// The name, count and time of each garbage collector at the previous report.
    gc_totals: Vec<(String, u64, Duration)>,
    latest: Throughput,
}

/// A part of a [`Throughput`] that can be switched off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Figure {
    /// [`Throughput::data_loading`].
    DataLoading,
    /// [`Throughput::iteration`].
    Iteration,
    /// [`Throughput::iteration_time`].
    IterationTime,
    /// [`Throughput::samples_per_second`].
    SamplesPerSecond,
    /// [`Throughput::batches_per_second`].
    BatchesPerSecond,
    /// [`Throughput::score`].
    Score,
    /// [`Throughput::gc`].
    Gc,
}

impl ThroughputMeter {
    /// A meter that reports each iteration whose number is a multiple of `period`, or none for 0.
    pub fn every(period: u32) -> Self {
        Self {
            clock: Clock::default(),
            period,
            device: None,
            off: 0,
            window: Window::default(),
            loads: 0,
            loading_ns: 0,
            gc_totals: Vec::new(),
            latest: Throughput::default(),
        }
    }

    /// Replaces the system's clock.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, window: Window::default(), ..self }
    }

    /// Names a device in each report, to tell several meters apart.
    #[must_use]
    pub fn with_device(self, device: u32) -> Self {
        Self { device: Some(device), ..self }
    }

    /// Switches a figure on or off. All are on at first.
    #[must_use]
    pub fn with_figure(self, figure: Figure, on: bool) -> Self {
        let bit = 1 << figure as u8;
        Self { off: if on { self.off & !bit } else { self.off | bit }, ..self }
    }

    /// Says that an iteration begins now: before the first, or after a pause such as validation.
    ///
    /// Otherwise each begins where the previous one ended, and the first is not timed.
    pub fn start(&mut self) {
        self.window.began_ns = Some(self.clock.now_ns());
    }

    /// Ends an iteration, and gives a report if one is due.
    pub fn record(&mut self, iteration: Iteration<'_>) -> Option<&Throughput> {
        if self.window.end_iteration(self.clock.now_ns()) {
            self.window.add_samples(iteration.samples);
        }
        if let Some(loading) = iteration.data_loading {
            self.loads += 1;
            self.loading_ns = self.loading_ns.saturating_add(nanoseconds(loading));
        }
        (iteration.number.unsigned_abs().checked_rem(self.period.into()) == Some(0))
            .then(|| self.report(iteration))
    }

    fn report(&mut self, iteration: Iteration<'_>) -> &Throughput {
        let window = self.window.take();
        let off = self.off;
        let on = |figure| off & 1 << figure as u8 == 0;
        let mean = |total: u64, count| total.checked_div(count).map(Duration::from_nanos);
        self.latest = Throughput {
            device: self.device,
            data_loading: mean(take(&mut self.loading_ns), take(&mut self.loads))
                .filter(|_| on(Figure::DataLoading)),
            iteration: on(Figure::Iteration).then_some(iteration.number),
            iteration_time: mean(window.elapsed_ns, window.batches).filter(|_| on(Figure::IterationTime)),
            samples_per_second: window
                .per_second(window.samples.unwrap_or(0))
                .filter(|_| on(Figure::SamplesPerSecond)),
            batches_per_second: window.per_second(window.batches).filter(|_| on(Figure::BatchesPerSecond)),
            score: iteration.score.filter(|_| on(Figure::Score)),
            gc: if on(Figure::Gc) && !iteration.gc.is_empty() { self.gc_since(iteration.gc) } else { None },
        };
        &self.latest
    }

    fn gc_since(&mut self, totals: &[GcTotals<'_>]) -> Option<Vec<Gc>> {
        let mut deltas = self.latest.gc.take().unwrap_or_default();
        let before = |now: &GcTotals<'_>| self.gc_totals.iter().find(|(name, ..)| name == now.name);
        let known = || totals.iter().filter_map(|now| Some((now, before(now)?)));
        deltas.resize_with(known().count(), Gc::default);
        for (delta, (now, &(_, count, time))) in deltas.iter_mut().zip(known()) {
            set_text(&mut delta.name, now.name);
            delta.count = now.count.saturating_sub(count).try_into().unwrap_or(i32::MAX);
            // Rounding the totals, not the difference, lets fractions of a millisecond add up.
            let time_ms = now.time.as_millis().saturating_sub(time.as_millis());
            delta.time_ms = time_ms.try_into().unwrap_or(i32::MAX);
        }
        set_each(&mut self.gc_totals, totals.iter(), |(name, count, time), now| {
            set_text(name, now.name);
            *count = now.count;
            *time = now.time;
        });
        (!deltas.is_empty()).then_some(deltas)
    }
}

/// What the trainer knows of one iteration, for [`ThroughputMeter::record`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Iteration<'a> {
    number: i64,
    samples: u64,
    score: Option<f64>,
    data_loading: Option<Duration>,
    gc: &'a [GcTotals<'a>],
}

impl<'a> Iteration<'a> {
    /// The iteration's number, and the size of its batch.
    pub fn new(number: impl Into<i64>, batch_size: usize) -> Self {
        Self { number: number.into(), samples: batch_size as u64, score: None, data_loading: None, gc: &[] }
    }

    /// Sets the iteration's loss.
    pub fn score(self, score: impl Into<f64>) -> Self {
        Self { score: Some(score.into()), ..self }
    }

    /// Sets how long the iteration waited for its data.
    pub fn data_loading(self, time: Duration) -> Self {
        Self { data_loading: Some(time), ..self }
    }

    /// The running totals of the garbage collectors. They are read only if a report is due.
    pub fn gc(self, gc: &'a [GcTotals<'a>]) -> Self {
        Self { gc, ..self }
    }
}

/// All the work of one garbage collector so far, as its runtime reports it.
#[derive(Clone, Copy, Debug)]
pub struct GcTotals<'a> {
    name: &'a str,
    count: u64,
    time: Duration,
}

impl<'a> GcTotals<'a> {
    /// The collector, its number of collections and the time that they took.
    pub fn new(name: &'a str, count: u64, time: Duration) -> Self {
        Self { name, count, time }
    }
}

/// A report of a [`ThroughputMeter`], which displays as one line.
///
/// What was not measured, or is switched off, is `None` and is not displayed.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Throughput {
    /// The device that was given to [`ThroughputMeter::with_device`].
    pub device: Option<u32>,
    /// The mean wait for data, over the iterations that gave one.
    pub data_loading: Option<Duration>,
    /// The number of the last iteration.
    pub iteration: Option<i64>,
    /// The mean time of an iteration, data loading included.
    pub iteration_time: Option<Duration>,
    /// The samples since the previous report, divided by their time. `None` if no time passed.
    pub samples_per_second: Option<f64>,
    /// The iterations since the previous report, divided by their time. `None` if no time passed.
    pub batches_per_second: Option<f64>,
    /// The score of the last iteration.
    pub score: Option<f64>,
    /// Each collector's work since the previous report that had its totals.
    pub gc: Option<Vec<Gc>>,
}

impl fmt::Display for Throughput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ms = |time: Duration| time.as_secs_f64() * 1e3;
        let mut space = "";
        let mut part = |text: fmt::Arguments<'_>| write!(f, "{}{text};", std::mem::replace(&mut space, " "));
        if let Some(device) = self.device {
            part(format_args!("device: {device}"))?;
        }
        if let Some(time) = self.data_loading {
            part(format_args!("data loading: {:.3} ms", ms(time)))?;
        }
        if let Some(number) = self.iteration {
            part(format_args!("iteration {number}"))?;
        }
        if let Some(time) = self.iteration_time {
            part(format_args!("iteration time: {:.3} ms", ms(time)))?;
        }
        if let Some(rate) = self.samples_per_second {
            part(format_args!("samples/sec: {rate:.3}"))?;
        }
        if let Some(rate) = self.batches_per_second {
            part(format_args!("batches/sec: {rate:.3}"))?;
        }
        if let Some(score) = self.score {
            // Unlike `Display`, this turns to an exponent for a loss that has diverged.
            part(format_args!("score: {score:?}"))?;
        }
        for gc in self.gc.iter().flatten() {
            part(format_args!("GC {}: {} ({} ms)", gc.name.escape_debug(), gc.count, gc.time_ms))?;
        }
        Ok(())
    }
}
