//! TensorBoard's event files.

mod event;
mod folder;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::points::{Point, SCALAR, Value, for_each_point, is_family};
use crate::MessageView;
use crate::io::{Error, Framing, Writer};
use event::{Event, Summary, SummaryValue};

/// TensorBoard reads every file with `tfevents` in its name.
const FILE_NAME: &str = "events.out.tfevents.0.statwire";
const MAX_OPEN_FILES: usize = 128;

/// Writes one TensorBoard run for each session and worker, as `SESSION/WORKER/` in a folder.
///
/// An id is percent-encoded where it is not a plain file name, so none leads outside the folder.
/// An event file that an earlier export left in a run is replaced.
///
/// Dropping the exporter writes what is left but hides any error, so [`flush`](Self::flush) first.
///
/// ```no_run
/// use statwire::export::TensorBoardExporter;
/// use statwire::io::Event;
///
/// let mut input = statwire::Input::open("run.statwire")?;
/// let mut exporter = TensorBoardExporter::create("runs")?;
/// while let Some(event) = input.next_event()? {
///     match event {
///         Event::Message(frame) => exporter.write(&frame.view)?,
///         other => eprintln!("{other}"),
///     }
/// }
/// exporter.flush()?;
/// # Ok::<(), statwire::io::Error>(())
/// ```
#[derive(Debug)]
pub struct TensorBoardExporter {
    folder: PathBuf,
    started: HashSet<PathBuf>,
    open: HashMap<PathBuf, Writer<File>>,
    skipped_histograms: u64,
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
        Ok(Self { folder, started: HashSet::new(), open: HashMap::new(), skipped_histograms: 0 })
    }

    /// Writes the values of a message, with its iteration as the step.
    ///
    /// # Errors
    ///
    /// The run's file cannot be written.
    pub fn write(&mut self, message: &MessageView<'_>) -> Result<(), Error> {
        let Some(step) = message.iteration() else { return Ok(()) };
        let mut values = Vec::new();
        for_each_point(message, |point| match value(point) {
            Some(value) => values.push(value),
            None => self.skipped_histograms += 1,
        });
        let origin = message.origin();
        let wall_time = origin.timestamp_ms as f64 / 1000.0;
        let run = self.folder.join(folder::name(origin.session_id)).join(folder::name(origin.worker_id));
        let event = Event { wall_time, step, file_version: None, summary: Some(Summary { values }) };
        self.writer(run.clone(), wall_time)?.write(&event).map_err(naming(&run))
    }

    /// Hands every event to the operating system, where TensorBoard sees it.
    ///
    /// # Errors
    ///
    /// A run's file cannot be written.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.open.iter_mut().try_for_each(|(run, writer)| writer.flush().map_err(naming(run)))
    }

    /// The number of runs so far.
    pub fn run_count(&self) -> usize {
        self.started.len()
    }

    /// How many histograms were left out, for having no bins or no finite range.
    pub fn skipped_histograms(&self) -> u64 {
        self.skipped_histograms
    }

    fn writer(&mut self, run: PathBuf, wall_time: f64) -> Result<&mut Writer<File>, Error> {
        if self.open.len() >= MAX_OPEN_FILES && !self.open.contains_key(&run) {
            self.flush()?;
            self.open.clear();
        }
        match self.open.entry(run) {
            Entry::Occupied(open) => Ok(open.into_mut()),
            Entry::Vacant(closed) => {
                let (path, is_new) = (closed.key().join(FILE_NAME), !self.started.contains(closed.key()));
                let file = if is_new { start_file(&path) } else { File::options().append(true).open(&path) };
                let mut writer = Writer::new(file.map_err(Error::opening(&path))?, Framing::Log)
                    .with_max_message_len(usize::MAX);
                if is_new {
                    writer.write(&Event {
                        wall_time,
                        step: 0,
                        file_version: Some("brain.Event:2".into()),
                        summary: None,
                    })?;
                    self.started.insert(closed.key().clone());
                }
                Ok(closed.insert(writer))
            }
        }
    }
}

fn naming(run: &Path) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Io(error) => {
            io::Error::new(error.kind(), format!("cannot write {}: {error}", run.join(FILE_NAME).display()))
                .into()
        }
        other => other,
    }
}

/// Follows no link below the export's folder, since one could lead out of it.
fn start_file(path: &Path) -> io::Result<File> {
    if path.ancestors().skip(1).take(2).any(Path::is_symlink) {
        return Err(io::Error::other("its folder is a symbolic link"));
    }
    path.parent().map(fs::create_dir_all).transpose()?;
    if path.symlink_metadata().is_ok() {
        fs::remove_file(path)?;
    }
    File::create_new(path)
}

fn value(point: Point<'_>) -> Option<SummaryValue> {
    let (simple_value, histogram) = match point.value {
        Value::Integer(value) => (Some(value as f32), None),
        Value::Single(value) => (Some(value), None),
        Value::Double(value) => (Some(value as f32), None),
        Value::Distribution(stats) => (None, Some(event::histogram(stats)?)),
    };
    Some(SummaryValue { tag: tag(point), simple_value, histogram })
}

/// TensorBoard groups charts by what comes before the first `/`.
fn tag(point: Point<'_>) -> String {
    let is_free =
        |name: &str| name.split(['.', '/']).next().is_some_and(|word| !word.is_empty() && !is_family(word));
    match (point.name, point.metric) {
        (None, metric) => metric.join("/"),
        (Some(name), [SCALAR]) if is_free(name) => name.into(),
        (Some(name), metric) => format!("{}/{name}", metric.join(".")),
    }
}
