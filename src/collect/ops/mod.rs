//! Timing the ops of a model with scope guards.

mod table;

use std::fmt::{self, Display, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::clock::{Clock, nanoseconds};
use crate::report::{OpProfile, OpTiming, Phase};
use table::OpTable;

/// Times ops, which may nest and may run on several threads. `Display` prints one line for each op.
///
/// ```
/// use std::time::Duration;
/// use statwire::collect::{ManualClock, OpProfiler};
/// use statwire::report::Phase;
///
/// let time = ManualClock::default();
/// let profiler = OpProfiler::aggregate().with_clock(time.clock());
/// for micros in [10, 30] {
///     let pass = profiler.pass(Phase::TRAINING);
///     let _op = pass.described_op("fc1", format_args!("matmul {:?}", [64, 784]));
///     time.advance(Duration::from_micros(micros));
/// }
/// let fc1 = &profiler.profile().ops[0];
/// assert_eq!((fc1.count, fc1.mean_ns, &*fc1.description), (2, 20_000.0, "matmul [64, 784]"));
/// ```
#[derive(Debug)]
pub struct OpProfiler {
    clock: Clock,
    mode: Mode,
    phase: Option<Phase>,
    had_pass: AtomicBool,
    table: Mutex<OpTable>,
}

#[derive(Clone, Copy, Debug)]
enum Mode {
    Aggregate,
    FirstPass { threshold_ns: u64 },
}

impl OpProfiler {
    /// The most entries in a profile. Runs that would need a further entry are [`dropped`](Self::dropped).
    pub const MAX_OPS: usize = 16_384;

    /// The most bytes in a name or a description. Runs with a longer name are
    /// [`dropped`](Self::dropped), and a longer description is cut to end in `…`.
    pub const MAX_TEXT_LEN: usize = 4096;

    /// A profiler that keeps statistics of every op, by name. Each name takes about 38 KiB.
    pub fn aggregate() -> Self {
        Self::new(Mode::Aggregate)
    }

    /// A profiler that lists each run in the first pass that takes longer than `threshold`.
    pub fn first_pass(threshold: Duration) -> Self {
        Self::new(Mode::FirstPass { threshold_ns: nanoseconds(threshold) })
    }

    fn new(mode: Mode) -> Self {
        Self { clock: Clock::default(), mode, phase: None, had_pass: false.into(), table: Mutex::default() }
    }

    /// Replaces the system's clock.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Ignores the passes of every other phase.
    #[must_use]
    pub fn with_phase(self, phase: Phase) -> Self {
        Self { phase: Some(phase), ..self }
    }

    /// Begins a pass over the model. The ops of a pass that is ignored cost one branch each.
    pub fn pass(&self, phase: Phase) -> Pass<'_> {
        let wanted = self.phase.is_none_or(|only| only == phase)
            && (matches!(self.mode, Mode::Aggregate) || !self.had_pass.swap(true, Relaxed));
        Pass { profiler: wanted.then_some(self), phase }
    }

    /// A snapshot of the ops that have finished, in the order that they first started.
    pub fn profile(&self) -> OpProfile {
        let mut profile = OpProfile::default();
        self.profile_into(&mut profile);
        profile
    }

    /// Overwrites the entries of `profile` with a snapshot, reusing its allocations.
    pub fn profile_into(&self, profile: &mut OpProfile) {
        let table = self.table();
        table.copy_into(&mut profile.ops);
        profile.dropped = table.dropped;
    }

    /// Forgets all finished runs, and makes the next pass the first again.
    ///
    /// An aggregating profiler keeps its names, descriptions and memory, so known ops do not allocate again.
    pub fn clear(&self) {
        self.table().clear();
        self.had_pass.store(false, Relaxed);
    }

    /// How many runs the limits have left out since the profiler was made.
    pub fn dropped(&self) -> u64 {
        self.table().dropped
    }

    fn begin(&self, name: &str, description: &dyn Display, phase: Phase) -> Option<Run<'_>> {
        if name.len() > Self::MAX_TEXT_LEN {
            self.table().dropped += 1;
            return None;
        }
        // The description is the caller's code, so it must not run under the lock.
        let place = match self.mode {
            Mode::Aggregate => {
                let known = self.table().find(name);
                Target::Op(known.or_else(|| self.add_op(name, description))?)
            }
            Mode::FirstPass { threshold_ns } => {
                let (name, description) = (name.into(), bounded(description));
                let entry = Box::new(OpTiming { name, description, ..OpTiming::default() });
                Target::List { entry, threshold_ns, order: self.table().next_order() }
            }
        };
        Some(Run { profiler: self, place, phase, start_ns: self.clock.now_ns() })
    }

    #[cold]
    fn add_op(&self, name: &str, description: &dyn Display) -> Option<usize> {
        let description = if self.table().has_room() { bounded(description) } else { String::new() };
        self.table().add_op(name, description)
    }

    fn table(&self) -> MutexGuard<'_, OpTable> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn bounded(description: &dyn Display) -> String {
    let mut text = String::new();
    // A description that fails is kept as far as it got.
    let _ = write!(text, "{description}");
    if text.len() > OpProfiler::MAX_TEXT_LEN {
        let room = OpProfiler::MAX_TEXT_LEN - '…'.len_utf8();
        text.truncate((0..=room).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0));
        text.push('…');
    }
    text.shrink_to_fit();
    text
}

impl Display for OpProfiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = Duration::from_nanos;
        for op in self.profile().ops {
            write!(f, "{}: ", op.name.escape_debug())?;
            match self.mode {
                Mode::FirstPass { .. } => write!(f, "{:.3?}", time(op.max_ns))?,
                Mode::Aggregate => {
                    write!(f, "count {}", op.count)?;
                    let (mean, stdev) = (op.mean_ns.round() as u64, op.stdev_ns.round() as u64);
                    let labels = ["mean", "stdev", "min", "p50", "p90", "p99", "max"];
                    let figures = [mean, stdev, op.min_ns, op.p50_ns, op.p90_ns, op.p99_ns, op.max_ns];
                    for (label, ns) in labels.into_iter().zip(figures) {
                        write!(f, ", {label} {:.3?}", time(ns))?;
                    }
                }
            }
            if !op.description.is_empty() {
                write!(f, "; {}", op.description.escape_debug())?;
            }
            writeln!(f)?;
        }
        match self.dropped() {
            0 => Ok(()),
            dropped => writeln!(f, "runs dropped: {dropped}"),
        }
    }
}

/// One pass over the model, from [`OpProfiler::pass`]. Copy it to each thread that takes part.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Pass<'a> {
    profiler: Option<&'a OpProfiler>,
    phase: Phase,
}

impl<'a> Pass<'a> {
    /// Whether ops are timed in this pass. If not, there is no need to wait for a device after each.
    #[inline]
    pub fn is_timed(&self) -> bool {
        self.profiler.is_some()
    }

    /// Times an op until the guard is dropped. Wait for an asynchronous device before that.
    #[inline]
    pub fn op(&self, name: &str) -> OpGuard<'a> {
        self.described_op(name, "")
    }

    /// Like [`op`](Self::op), with a description such as the op's type, shapes and arguments.
    ///
    /// An aggregating profiler formats the description only on a name's first run, so `format_args!` costs
    /// nothing afterwards.
    #[inline]
    pub fn described_op(&self, name: &str, description: impl Display) -> OpGuard<'a> {
        OpGuard(self.profiler.and_then(|profiler| profiler.begin(name, &description, self.phase)))
    }
}

/// An op in progress, from [`Pass::op`]. Dropping it ends the op.
#[derive(Debug)]
#[must_use = "the op ends when the guard is dropped"]
pub struct OpGuard<'a>(Option<Run<'a>>);

impl Drop for OpGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(run) = self.0.take() {
            run.end();
        }
    }
}

#[derive(Debug)]
struct Run<'a> {
    profiler: &'a OpProfiler,
    place: Target,
    phase: Phase,
    start_ns: u64,
}

/// Where the time of a run goes: into an op's statistics, or into the first pass's list of runs.
#[derive(Debug)]
enum Target {
    Op(usize),
    List { entry: Box<OpTiming>, threshold_ns: u64, order: u64 },
}

impl Run<'_> {
    fn end(self) {
        let ns = self.profiler.clock.now_ns().saturating_sub(self.start_ns);
        match self.place {
            Target::Op(index) => self.profiler.table().add_run(index, self.phase, ns),
            Target::List { entry, threshold_ns, order } if ns > threshold_ns => {
                self.profiler.table().list(order, *entry, self.phase, ns);
            }
            Target::List { .. } => {}
        }
    }
}
