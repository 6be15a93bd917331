//! TensorBoard's event files.

mod event;
mod files;
mod folder;
mod hparams;

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::points::{Point, Value, expect_joined, exponents, for_each_point};
use super::{Outputs, Tags};
use crate::analysis::{Found, Overview, Ranking};
use crate::io::Error;
use event::{Event, SessionLog, Summary, SummaryValue};
use files::Files;
use folder::Labels;

/// Writes one TensorBoard run for each session and worker, as `SESSION/WORKER/` in a folder. A name that the
/// run was given takes the place of its session id.
///
/// An id is percent-encoded where it is not a plain file name, so none leads outside the folder.
/// An event file that an earlier export left in a run is replaced. The HParams tab gets each session's settings,
/// as a [`Comparison`](crate::analysis::Comparison) has them.
///
/// TensorBoard hides a chart's values from any step on that comes again. So where a counter goes back without a
/// restart, its values go on from the chart's last step.
///
/// Nothing shows, and nothing is replaced, before [`flush`](Self::flush).
///
/// ```no_run
/// use statwire::analysis::{Inputs, Scan};
/// use statwire::export::{Outputs, TensorBoardExporter};
///
/// let mut scan = Scan::open(Inputs::find(["run.statwire"])?)?;
/// let mut exporter = TensorBoardExporter::create("runs", Outputs::default())?;
/// scan.try_for_each(|scanned| exporter.write(&scanned.found))?;
/// exporter.flush()?;
/// # Ok::<(), statwire::io::Error>(())
/// ```
#[derive(Debug)]
pub struct TensorBoardExporter {
    folder: PathBuf,
    tags: Tags,
    /// By the worker's number, from its first step on.
    runs: HashMap<usize, Run>,
    labels: Labels,
    files: Files,
    overview: Overview,
    /// Whether a run or a setting has come since the settings were last written.
    has_news: bool,
    moved_values: u64,
    skipped_histograms: u64,
    overflowed_scalars: u64,
}

#[derive(Debug, Default)]
struct Run {
    file: usize,
    session_id: String,
    has_settings: bool,
    /// By tag, the last iteration and the step that it was shown at.
    charts: HashMap<Box<str>, (i64, i64)>,
}

impl TensorBoardExporter {
    /// Creates the folder if it is missing.
    ///
    /// # Errors
    ///
    /// The folder cannot be created.
    pub fn create(folder: impl Into<PathBuf>, outputs: Outputs) -> Result<Self, Error> {
        let folder = folder.into();
        let files = Files::new(&folder, outputs).map_err(Error::opening(&folder))?;
        Ok(Self {
            folder,
            tags: Tags::default(),
            runs: HashMap::default(),
            labels: Labels::default(),
            files,
            overview: Overview::default(),
            has_news: false,
            moved_values: 0,
            skipped_histograms: 0,
            overflowed_scalars: 0,
        })
    }

    /// Which values to write. By default all.
    #[must_use]
    pub fn with_tags(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    /// Writes the values of what a [`Scan`](crate::analysis::Scan) has found, with the iteration as the step.
    ///
    /// # Errors
    ///
    /// The run's file cannot be written, or the message is only a part of a step.
    pub fn write(&mut self, found: &Found<'_>) -> Result<(), Error> {
        self.overview.add(found, Path::new(""));
        let Found::Message(frame, position) = found else { return Ok(()) };
        let (message, origin) = (&frame.view, frame.view.origin());
        expect_joined(message)?;
        self.has_news |= position.is_news || message.iteration().is_none();
        let Some(iteration) = message.iteration() else { return Ok(()) };
        let blank = |step| Event { wall_time: origin.timestamp_ms as f64 / 1000.0, step, ..Event::default() };
        let start = |step| Event { session_log: Some(SessionLog::START), ..blank(step) };
        let mut events = Vec::new();
        let run = match self.runs.entry(position.worker) {
            Entry::Occupied(run) => run.into_mut(),
            Entry::Vacant(run) => {
                let named = self.overview.worker(position.worker).filter(|it| it.has_given_name);
                let label = self.labels.choose(origin.session_id, named.map(|it| it.name.as_str()));
                let folder = self.folder.join(folder::name(label)).join(folder::name(origin.worker_id));
                let file = self.files.start(&folder).map_err(Error::opening(&folder))?;
                self.has_news = true;
                events.push(Event { file_version: Some("brain.Event:2".into()), ..blank(0) });
                // TensorBoard ignores the first start that it sees. The second clears an earlier export.
                events.extend([start(iteration.min(0)), start(iteration.min(0))]);
                run.insert(Run { file, session_id: origin.session_id.into(), ..Run::default() })
            }
        };
        events.extend(position.restart.filter(|&step| position.is_news && run.forget_from(step)).map(start));
        let first_summary = events.len();
        for_each_point(message, |point| {
            let Some(tag) = self.tags.tag(point) else { return };
            self.overflowed_scalars += u64::from(
                matches!(point.value, Value::Double(it) if it.is_finite() && (it as f32).is_infinite()),
            );
            let Some(value) = value(tag, point) else { return self.skipped_histograms += 1 };
            let step = run.step_of(tag, iteration);
            self.moved_values += u64::from(step != iteration);
            if events.len() == first_summary || events.last().is_some_and(|event| event.step != step) {
                events.push(blank(step));
            }
            if let Some(event) = events.last_mut() {
                event.summary.get_or_insert_default().values.push(value);
            }
        });
        Ok(events.iter().try_for_each(|event| self.files.write(run.file, event))?)
    }

    /// Hands every event to the operating system, where TensorBoard sees it. A run's settings go with its first
    /// flush, since TensorBoard reads them only once.
    ///
    /// # Errors
    ///
    /// A run's file cannot be written.
    pub fn flush(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.has_news) {
            let comparison = self.overview.compare(&Ranking::default());
            let settings = hparams::encode(&comparison.runs, &self.labels);
            for run in self.runs.values_mut().filter(|run| !run.has_settings) {
                let Some(content) = settings.get(&*run.session_id) else { continue };
                let summary = Some(Summary { values: vec![hparams::value(content.clone())] });
                self.files.write(run.file, &Event { summary, ..Event::default() })?;
                run.has_settings = true;
            }
        }
        Ok(self.files.publish()?)
    }

    /// How many values are shown at a later step than their own, since their counter had gone back.
    pub fn moved_values(&self) -> u64 {
        self.moved_values
    }

    /// The number of runs so far.
    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// How many histograms were left out, for having no bins or no finite range.
    pub fn skipped_histograms(&self) -> u64 {
        self.skipped_histograms
    }

    /// How many finite values became infinite, since TensorBoard's scalars are `f32`.
    pub fn overflowed_scalars(&self) -> u64 {
        self.overflowed_scalars
    }
}

impl Run {
    fn step_of(&mut self, tag: &str, iteration: i64) -> i64 {
        let Some((last, step)) = self.charts.get_mut(tag) else {
            self.charts.insert(tag.into(), (iteration, iteration));
            return iteration;
        };
        if std::mem::replace(last, iteration) != iteration {
            *step = iteration.max(step.saturating_add(1));
        }
        *step
    }

    /// Whether TensorBoard may forget all from that step on. It would forget too much once values were moved.
    fn forget_from(&mut self, step: i64) -> bool {
        let is_plain = self.charts.values().all(|(last, shown)| last == shown);
        if is_plain {
            self.charts.retain(|_, (last, _)| *last < step);
            self.has_settings &= step > 0;
        }
        is_plain
    }
}

fn value(tag: &str, point: Point<'_>) -> Option<SummaryValue> {
    let (simple_value, histogram) = match point.value {
        Value::Integer(value) => (Some(value as f32), None),
        Value::Single(value) => (Some(value), None),
        Value::Double(value) => (Some(value as f32), None),
        Value::Histogram(tensor) => (None, Some(event::histogram(tensor)?)),
        Value::Exponents(tensor) => (None, Some(event::of_exponents(exponents(tensor)))),
    };
    Some(SummaryValue { tag: tag.into(), simple_value, histogram, ..SummaryValue::default() })
}
