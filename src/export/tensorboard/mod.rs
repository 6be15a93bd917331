//! TensorBoard's event files.

mod event;
mod files;
mod folder;
mod hparams;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use super::Tags;
use super::points::{Point, Value, expect_joined, exponents, for_each_point};
use crate::MessageView;
use crate::analysis::Position;
use crate::io::Error;
use event::{Event, SessionLog, Summary, SummaryValue};
use files::Files;

/// Writes one TensorBoard run for each session and worker, as `SESSION/WORKER/` in a folder.
///
/// An id is percent-encoded where it is not a plain file name, so none leads outside the folder.
/// An event file that an earlier export left in a run is replaced. Settings go to the HParams tab. Where a worker restarts, TensorBoard is told to forget
/// the steps that are abandoned.
///
/// Dropping the exporter writes what is left but hides any error, so [`flush`](Self::flush) first.
///
/// ```no_run
/// use statwire::analysis::{Found, Inputs, Scan};
/// use statwire::export::TensorBoardExporter;
///
/// let mut scan = Scan::open(Inputs::find(["run.statwire"])?)?;
/// let mut exporter = TensorBoardExporter::create("runs")?;
/// while let Some(written) = scan.advance(|finding| match finding.found {
///     Found::Message(frame, position) => exporter.write(&frame.view, position),
///     _ => Ok(finding.problem().iter().for_each(|problem| eprintln!("{problem}"))),
/// }) {
///     written?;
/// }
/// exporter.flush()?;
/// # Ok::<(), statwire::io::Error>(())
/// ```
#[derive(Debug)]
pub struct TensorBoardExporter {
    folder: PathBuf,
    tags: Tags,
    /// By [`Position::worker`].
    runs: HashMap<usize, Run>,
    files: Files,
    skipped_histograms: u64,
    overflowed_scalars: u64,
}

#[derive(Debug, Default)]
struct Run {
    /// A worker gets its file with its first step.
    file: Option<PathBuf>,
    settings: Option<Vec<u8>>,
    /// A restart that a message without a step has announced.
    restart: Option<i64>,
}

impl TensorBoardExporter {
    /// Creates the folder if it is missing.
    ///
    /// # Errors
    ///
    /// The folder cannot be created.
    pub fn create(folder: impl Into<PathBuf>) -> Result<Self, Error> {
        let folder = folder.into();
        fs::create_dir_all(&folder).map_err(Error::opening(&folder))?;
        let (tags, runs, files) = Default::default();
        Ok(Self { folder, tags, runs, files, skipped_histograms: 0, overflowed_scalars: 0 })
    }

    /// Which values to write. By default all.
    #[must_use]
    pub fn with_tags(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    /// Writes the values of a message that a [`Scan`](crate::analysis::Scan) has found, with its iteration as
    /// the step.
    ///
    /// # Errors
    ///
    /// The run's file cannot be written, or the message is only a part of a step.
    pub fn write(&mut self, message: &MessageView<'_>, position: Position) -> Result<(), Error> {
        expect_joined(message)?;
        let mut values = Vec::new();
        for_each_point(message, |point| {
            let Some(tag) = self.tags.tag(point) else { return };
            self.overflowed_scalars += u64::from(
                matches!(point.value, Value::Double(it) if it.is_finite() && (it as f32).is_infinite()),
            );
            match value(tag, point) {
                Some(value) => values.push(value),
                None => self.skipped_histograms += 1,
            }
        });
        let (run, origin) = (self.runs.entry(position.worker).or_default(), message.origin());
        run.restart = position.restart.or(run.restart);
        if let MessageView::StaticInfo(info) = message {
            run.settings = hparams::encode(info).or(run.settings.take());
        }
        let Some(step) = message.iteration() else { return Ok(()) };

        let blank = |step| Event { wall_time: origin.timestamp_ms as f64 / 1000.0, step, ..Event::default() };
        let start = |step| Event { session_log: Some(SessionLog::START), ..blank(step) };
        let mut events = Vec::new();
        let (is_new, restart) = (run.file.is_none(), run.restart.take());
        if is_new {
            events.push(Event { file_version: Some("brain.Event:2".into()), ..blank(0) });
            // TensorBoard ignores the first start that it sees. The second clears an earlier export.
            events.extend([start(step.min(0)), start(step.min(0))]);
        }
        events.extend(restart.map(start));
        if let Some(settings) =
            run.settings.clone().filter(|_| is_new || restart.is_some_and(|step| step <= 0))
        {
            events.push(Event {
                summary: Some(Summary { values: vec![hparams::value(settings)] }),
                ..blank(0)
            });
        }
        events
            .extend((!values.is_empty()).then(|| Event { summary: Some(Summary { values }), ..blank(step) }));
        let file = match &run.file {
            Some(file) => file,
            None => {
                let folder =
                    self.folder.join(folder::name(origin.session_id)).join(folder::name(origin.worker_id));
                run.file.insert(files::start(&folder).map_err(Error::opening(&folder))?)
            }
        };
        events.iter().try_for_each(|event| self.files.write(file, event))
    }

    /// Hands every event to the operating system, where TensorBoard sees it.
    ///
    /// # Errors
    ///
    /// A run's file cannot be written.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.files.flush()
    }

    /// The number of runs so far.
    pub fn run_count(&self) -> usize {
        self.runs.values().filter(|run| run.file.is_some()).count()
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
