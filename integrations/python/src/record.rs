//! The recorder as a Python class.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use statwire::collect::{self, Detail, Reduction};
use statwire::io::Error;
use statwire::report::{Model, TensorRole};

use crate::steps::{Batch, Step, Steps};
use crate::summary::Summary;
use crate::{describe, exception};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    name: Option<String>,
    session_id: Option<String>,
    default_session_id: Option<String>,
    worker_id: Option<String>,
    resume: bool,
    score: Option<String>,
    settings: Vec<(String, String)>,
    model: Option<String>,
    devices: Vec<(String, u64)>,
    periods: [u32; 3],
    bins: usize,
    exponents: bool,
    close_timeout: f64,
}

#[pyclass(frozen, module = "statwire._native")]
pub struct Recorder {
    #[pyo3(get)]
    session_id: String,
    #[pyo3(get)]
    worker_id: String,
    state: Option<Mutex<State>>,
    process: u32,
}

struct State {
    steps: Steps,
    is_closed: bool,
    warnings: Receiver<String>,
}

#[pymethods]
impl Recorder {
    #[new]
    fn new(py: Python<'_>, target: PathBuf, options: Options) -> PyResult<Self> {
        let [scalars, summaries, histograms] = options.periods;
        let (warn, warnings) = channel();
        let mut builder = collect::Recorder::builder()
            .close_timeout(close_timeout(options.close_timeout)?)
            .on_warning(move |problem| _ = warn.send(warning(problem)))
            .scalars_every(scalars)
            .summaries_every(summaries)
            .histograms_every(histograms)
            .bins(options.bins)
            .exponents(options.exponents)
            .model(Model { class: options.model.unwrap_or_default(), ..Model::default() });
        builder = options.name.into_iter().fold(builder, |it, name| it.name(name));
        builder = options.session_id.into_iter().fold(builder, |it, id| it.session_id(id));
        builder = options.default_session_id.into_iter().fold(builder, |it, id| it.default_session_id(id));
        builder = options.worker_id.into_iter().fold(builder, |it, id| it.worker_id(id));
        builder = options.settings.into_iter().fold(builder, |it, (name, value)| it.setting(name, value));
        builder = options.devices.into_iter().fold(builder, |it, (name, bytes)| it.device(name, bytes));
        builder = if options.resume { builder.resume() } else { builder };
        let recorder = py.detach(|| builder.open_any(target)).map_err(|error| exception(&error, None))?;
        Ok(Self {
            session_id: recorder.session_id().into(),
            worker_id: recorder.worker_id().into(),
            state: Some(Mutex::new(State {
                steps: Steps::new(recorder, options.score),
                is_closed: false,
                warnings,
            })),
            process: std::process::id(),
        })
    }

    fn lost(&self, py: Python<'_>) -> u64 {
        self.with_state(py, |state| state.steps.recorder.lost())
    }

    /// The destination's first error, and each outage, once.
    fn take_warning(&self, py: Python<'_>) -> Option<String> {
        self.with_state(py, |state| state.warnings.try_recv().ok())
    }

    fn log(&self, py: Python<'_>, figures: Vec<(String, f64)>, iteration: Option<i64>) -> PyResult<()> {
        self.with(py, |steps| steps.log(&figures, iteration))
    }

    fn record_scalar(&self, py: Python<'_>, iteration: Option<i64>, name: &str, value: f64) -> PyResult<()> {
        self.with(py, |steps| match iteration {
            Some(iteration) => steps.recorder.record_scalar_at(iteration, name, value),
            None => steps.recorder.record_scalar(name, value),
        })
    }

    fn update_settings(&self, py: Python<'_>, settings: Vec<(String, String)>) -> PyResult<()> {
        self.with(py, |steps| steps.recorder.update_settings(settings))
    }

    fn rewind(&self, py: Python<'_>, iteration: i64) -> PyResult<()> {
        self.with(py, |steps| steps.rewind(iteration))
    }

    fn is_due(&self, py: Python<'_>, iteration: i64) -> bool {
        self.with(py, |steps| steps.recorder.is_due(iteration, Detail::Tensors)).unwrap_or(false)
    }

    /// Gives the ticket by which the methods below know the step.
    fn begin(&self, py: Python<'_>, iteration: i64) -> PyResult<u64> {
        self.with(py, |steps| steps.begin(iteration))
    }

    fn end(&self, py: Python<'_>, step: u64) {
        self.with_state(py, |state| state.steps.end(step));
    }

    fn reduction(&self, py: Python<'_>, step: u64) -> PyResult<Option<(usize, bool)>> {
        self.in_step(py, step, |step| step.is_due(Detail::Tensors).then(|| parts(step.reduction())))
    }

    fn score(&self, py: Python<'_>, step: u64, value: f64) -> PyResult<()> {
        self.in_step(py, step, |step| _ = step.score(value))
    }

    fn scalar(&self, py: Python<'_>, step: u64, name: &str, value: f64) -> PyResult<()> {
        self.in_step(py, step, |step| _ = step.scalar(name, value))
    }

    fn learning_rate(&self, py: Python<'_>, step: u64, name: &str, rate: f64) -> PyResult<()> {
        self.in_step(py, step, |step| _ = step.learning_rate(name, rate))
    }

    fn batch_size(&self, py: Python<'_>, step: u64, examples: usize) -> PyResult<()> {
        self.in_step(py, step, |step| _ = step.batch_size(examples))
    }

    fn epoch(&self, py: Python<'_>, step: u64, epoch: u32) -> PyResult<()> {
        self.in_step(py, step, |step| _ = step.epoch(epoch))
    }

    fn data_loading(&self, py: Python<'_>, step: u64, seconds: f64) -> PyResult<()> {
        let time = Duration::try_from_secs_f64(seconds).map_err(invalid)?;
        self.in_step(py, step, |step| _ = step.data_loading(time))
    }

    fn device_memory(&self, py: Python<'_>, step: u64, device: u32, bytes: u64) -> PyResult<()> {
        self.in_step(py, step, |step| _ = step.device_memory(device, bytes))
    }

    fn summary(&self, py: Python<'_>, step: u64, role: &str, name: &str, summary: &Summary) -> PyResult<()> {
        let role: TensorRole = role.parse().map_err(invalid)?;
        self.in_step(py, step, |step| _ = step.summary(role, name, &summary.0))
    }

    fn count_from(&self, py: Python<'_>, iteration: i64) -> PyResult<()> {
        self.with(py, |steps| steps.count_from(iteration))
    }

    fn last_iteration(&self, py: Python<'_>) -> PyResult<i64> {
        self.with(py, |steps| steps.recorder.last_iteration().unwrap_or(0))
    }

    fn set_watch_period(&self, py: Python<'_>, period: i64) -> PyResult<()> {
        self.with(py, |steps| steps.set_watch_period(period))
    }

    fn record_fact(&self, py: Python<'_>, name: &str, value: f64) -> PyResult<()> {
        self.with(py, |steps| steps.record_fact(name, value))
    }

    fn next_batch(&self, py: Python<'_>, is_number_ahead: bool) -> PyResult<()> {
        self.with(py, |steps| steps.next_batch(is_number_ahead))
    }

    fn late_reduction(&self, py: Python<'_>) -> PyResult<Option<(usize, bool)>> {
        self.with(py, |steps| steps.late_reduction().map(parts))
    }

    fn batch_reduction(&self, py: Python<'_>) -> PyResult<Option<(usize, bool)>> {
        self.with(py, |steps| steps.batch_reduction().map(parts))
    }

    fn add_batch(
        &self,
        py: Python<'_>,
        tensors: Vec<(String, String, Bound<'_, Summary>)>,
        rates: Vec<(String, f64)>,
        incomplete: Vec<String>,
        owes_more: bool,
    ) -> PyResult<()> {
        let incomplete =
            incomplete.iter().map(|role| role.parse().map_err(invalid)).collect::<PyResult<_>>()?;
        let tensors = tensors
            .into_iter()
            .map(|(role, name, it)| Ok((role.parse().map_err(invalid)?, name, it.get().0.clone())));
        let tensors = tensors.collect::<PyResult<_>>()?;
        self.with(py, |steps| steps.add_batch(Batch { tensors, rates, incomplete, owes_more }))
    }

    /// Returns the run's first error.
    fn close(&self, py: Python<'_>, is_finished: bool) -> Option<String> {
        self.with_state(py, |State { steps, is_closed, .. }| {
            if !std::mem::replace(is_closed, true) {
                steps.finish();
            }
            let closed = if is_finished { steps.recorder.close() } else { steps.recorder.abandon() };
            closed.err().as_ref().map(describe)
        })
    }
}

impl Recorder {
    /// Runs `action` under the lock, with the GIL released.
    fn with_state<T: Default + Send>(
        &self,
        py: Python<'_>,
        action: impl FnOnce(&mut State) -> T + Send,
    ) -> T {
        let locked = |state: &Mutex<State>| action(&mut state.lock().unwrap_or_else(PoisonError::into_inner));
        py.detach(|| self.state.as_ref().map(locked).unwrap_or_default())
    }

    fn with<T: Send>(&self, py: Python<'_>, action: impl FnOnce(&mut Steps) -> T + Send) -> PyResult<T> {
        let result = self.with_state(py, |state| (!state.is_closed).then(|| action(&mut state.steps)));
        result.ok_or_else(|| PyRuntimeError::new_err("the recorder is closed"))
    }

    fn in_step<T: Send>(
        &self,
        py: Python<'_>,
        step: u64,
        action: impl FnOnce(&mut Step<'_>) -> T + Send,
    ) -> PyResult<T> {
        self.with(py, |steps| steps.in_step(step, action))?
            .ok_or_else(|| PyRuntimeError::new_err("its step has ended"))
    }
}

/// A forked process leaks its parent's recorder, because dropping it would write in the parent's name.
impl Drop for Recorder {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.state.take());
        }
    }
}

fn close_timeout(seconds: f64) -> PyResult<Duration> {
    if seconds == f64::INFINITY {
        Ok(Duration::MAX)
    } else {
        Duration::try_from_secs_f64(seconds).map_err(invalid)
    }
}

fn warning(problem: &Error) -> String {
    match problem {
        Error::Outage { .. } => format!("statwire keeps trying, but {problem}"),
        _ => format!("statwire has lost messages: {}", describe(problem)),
    }
}

fn parts(reduction: Reduction) -> (usize, bool) {
    (reduction.bins(), reduction.has_exponents())
}

fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}
