//! Reading runs.

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use statwire::Message;
use statwire::analysis::{Filter, Found, History, Inputs, Scan, Scanned};
use statwire::export::{Batches, Outputs, Page, Tags};
use statwire::io::Event;
use statwire::report::Kind;

use crate::exception;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Selection {
    session: Vec<String>,
    worker: Vec<String>,
    kind: Vec<String>,
    name: Vec<String>,
    iterations: Option<(i64, i64)>,
    /// `None` for the messages as they are stored.
    abandoned: Option<bool>,
}

#[pyclass(frozen, module = "statwire._native")]
pub struct Source {
    scan: Mutex<Scan>,
    has_ended: AtomicBool,
    paths: Vec<PathBuf>,
}

#[pymethods]
impl Source {
    #[new]
    fn new(py: Python<'_>, paths: Vec<PathBuf>, selection: Selection) -> PyResult<Self> {
        let kind = |name: &String| {
            let known = Kind::ALL.iter().copied().find(|kind| kind.name() == name);
            known.ok_or_else(|| PyValueError::new_err(format!("there is no kind of message {name:?}")))
        };
        let filter = Filter::default()
            .with_sessions(selection.session)
            .with_workers(selection.worker)
            .with_names(selection.name)
            .with_kinds(selection.kind.iter().map(kind).collect::<PyResult<Vec<_>>>()?);
        let filter = selection
            .iterations
            .into_iter()
            .fold(filter, |it, (first, last)| it.with_iterations(first..=last));
        let history = selection
            .abandoned
            .map_or(History::Stored, |all| if all { History::All } else { History::Surviving });
        let scan = py.detach(|| Scan::open(Inputs::find(&paths)?));
        let scan = scan.map_err(|error| exception(&error, paths.first().map(PathBuf::as_path)))?;
        // Only the tables need steps, and they join them themselves.
        let scan = scan.with_filter(filter).with_history(history).without_joining();
        Ok(Self { scan: Mutex::new(scan), has_ended: false.into(), paths })
    }

    fn files(&self) -> Vec<PathBuf> {
        self.scan().inputs().names().map(PathBuf::from).collect()
    }

    /// The files in groups that can be read apart.
    fn independent_files(&self, py: Python<'_>) -> Vec<Vec<PathBuf>> {
        py.detach(|| self.scan().independent_inputs())
    }

    fn table(&self, table: &str, tags: Vec<String>) -> PyResult<Table> {
        let table = table.parse().map_err(|error| PyValueError::new_err(format!("{error}")))?;
        let tags = Tags::matching(tags.iter().filter(|_| table == statwire::export::Table::Scalars));
        let batches = Batches::new(self.scan().replay(), table).with_tags(tags.clone());
        Ok(Table {
            batches: Mutex::new(batches),
            paths: self.paths.clone(),
            filter: self.scan().filter().clone(),
            tags,
        })
    }

    /// The HTML, and the warnings for the user.
    fn page(&self, py: Python<'_>, tags: Vec<String>) -> PyResult<(String, Vec<String>)> {
        py.detach(|| {
            let (mut warnings, mut failure) = (Vec::new(), None);
            let observer =
                |it: &Scanned<'_>| failure = failure.take().or(note(it, &self.paths, &mut warnings).err());
            let tags = Tags::matching(tags);
            let html = Page::default().with_tags(tags.clone()).render(&mut self.scan().replay(), observer);
            warnings.extend(unmatched(self.scan().filter(), &tags));
            failure.map_or(Ok((html.map_err(|error| exception(&error, None))?, warnings)), Err)
        })
    }

    /// The next batch of messages as JSON, and the warnings for the user. Both are empty at the end.
    fn next_messages(&self, py: Python<'_>) -> PyResult<(Vec<String>, Vec<String>)> {
        py.detach(|| {
            let (mut lines, mut warnings, mut len) = (Vec::new(), Vec::new(), 0);
            let stop = self.scan().find_map(|scanned| {
                let Found::Message(frame, _) = scanned.found else {
                    return note(&scanned, &self.paths, &mut warnings).err().map(Err);
                };
                match serde_json::to_string(&Message::from(frame.view)) {
                    Ok(line) => {
                        len += line.len();
                        lines.push(line);
                    }
                    Err(error) => return Some(Err(PyValueError::new_err(error.to_string()))),
                }
                (len >= 64 << 10).then_some(Ok(()))
            });
            if stop.transpose()?.is_none() && !self.has_ended.swap(true, Relaxed) {
                warnings.extend(self.scan().filter().warnings());
            }
            Ok((lines, warnings))
        })
    }
}

#[pyclass(frozen, module = "statwire._native")]
pub struct Table {
    batches: Mutex<Batches>,
    filter: Filter,
    tags: Tags,
    paths: Vec<PathBuf>,
}

#[pymethods]
impl Table {
    /// Reads all inputs once, which spares each stream that pass, and returns the warnings for the user.
    fn check(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        py.detach(|| {
            let (mut warnings, mut failure) = (Vec::new(), None);
            let observer =
                |it: &Scanned<'_>| failure = failure.take().or(note(it, &self.paths, &mut warnings).err());
            self.batches.lock().unwrap_or_else(PoisonError::into_inner).look_ahead(observer);
            warnings.extend(unmatched(&self.filter, &self.tags));
            failure.map_or(Ok(warnings), Err)
        })
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let batches = self.batches.lock().unwrap_or_else(PoisonError::into_inner).replay();
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), c"arrow_array_stream")
    }
}

/// Writes a file that appears whole or not at all.
#[pyfunction]
pub fn save(py: Python<'_>, path: PathBuf, text: &str) -> PyResult<()> {
    py.detach(|| {
        let mut outputs = Outputs::default();
        let mut file = outputs.create(&path)?;
        file.write_all(text.as_bytes())?;
        statwire::io::sync(&file)?;
        Ok(outputs.publish()?)
    })
}

impl Source {
    fn scan(&self) -> std::sync::MutexGuard<'_, Scan> {
        self.scan.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// No tag can match if the filter has stopped everything.
fn unmatched(filter: &Filter, tags: &Tags) -> Vec<String> {
    Some(filter.warnings()).filter(|it| !it.is_empty()).unwrap_or_else(|| tags.warnings())
}

/// Adds a warning if the scan has found a problem. An incomplete last message is not one, since any log that is
/// still being written may end that way.
fn note(scanned: &Scanned<'_>, named: &[PathBuf], warnings: &mut Vec<String>) -> PyResult<()> {
    const MOST: usize = 10;

    let problem = match &scanned.found {
        // Only a file that the caller named raises an exception. One found in a folder gives a warning.
        Found::Failure(error) if named.iter().any(|path| path == scanned.input) => {
            return Err(exception(error, Some(scanned.input)));
        }
        Found::Other(event @ Event::Foreign(_)) => Some(event.to_string()),
        _ => scanned.problem().map(ToString::to_string),
    };
    match problem {
        Some(_) if warnings.len() == MOST => warnings.push("there is more that cannot be read".into()),
        Some(problem) if warnings.len() < MOST => {
            warnings.push(format!("{}: {problem}", scanned.input.display()))
        }
        _ => {}
    }
    Ok(())
}
