//! A recorder whose step stays open between calls.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use self_cell::{MutBorrow, self_cell};
use statwire::collect::{self, AnyDestination, BackgroundWriter, Detail};
use statwire::report::{Model, TensorRole};

use crate::summary::Summary;
use crate::{describe, exception};

type Inner = collect::Recorder<AnyDestination>;
type Step<'r> = collect::Step<'r, AnyDestination>;

self_cell!(
    struct OpenStep {
        owner: MutBorrow<Inner>,
        #[not_covariant]
        dependent: Step,
    }
);

#[derive(Default)]
enum State {
    Idle(Box<Inner>),
    InStep(OpenStep),
    #[default]
    Closed,
}

impl State {
    fn end_step(&mut self) -> Option<Inner> {
        match std::mem::take(self) {
            Self::Idle(recorder) => Some(*recorder),
            Self::InStep(step) => Some(step.into_owner().into_inner()),
            Self::Closed => None,
        }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    session_id: Option<String>,
    worker_id: Option<String>,
    resume: bool,
    settings: Vec<(String, String)>,
    model: Option<String>,
    devices: Vec<(String, u64)>,
    periods: [u32; 3],
    bins: usize,
    exponents: bool,
}

#[pyclass(frozen, module = "statwire._native")]
pub struct Recorder {
    state: Mutex<State>,
    process: u32,
}

#[pymethods]
impl Recorder {
    #[new]
    fn new(py: Python<'_>, target: PathBuf, options: Options) -> PyResult<Self> {
        let [scalars, summaries, histograms] = options.periods;
        let mut builder = collect::Recorder::builder()
            .scalars_every(scalars)
            .summaries_every(summaries)
            .histograms_every(histograms)
            .bins(options.bins)
            .exponents(options.exponents)
            .model(Model { class: options.model.unwrap_or_default(), ..Model::default() });
        builder = options.session_id.into_iter().fold(builder, |it, id| it.session_id(id));
        builder = options.worker_id.into_iter().fold(builder, |it, id| it.worker_id(id));
        builder = options.settings.into_iter().fold(builder, |it, (name, value)| it.setting(name, value));
        builder = options.devices.into_iter().fold(builder, |it, (name, bytes)| it.device(name, bytes));
        builder = if options.resume { builder.resume() } else { builder };
        let recorder = py.detach(|| builder.open_any(target)).map_err(|error| exception(error, None))?;
        Ok(Self { state: Mutex::new(State::Idle(Box::new(recorder))), process: std::process::id() })
    }

    /// Ends any open step, and begins step `iteration` unless it is `None`. Returns the run's first error.
    fn begin(&self, py: Python<'_>, iteration: Option<i64>) -> Option<String> {
        self.with(py, |state| {
            let recorder = state.end_step()?;
            let error = recorder.first_error().map(describe);
            *state = match iteration {
                Some(number) => {
                    State::InStep(OpenStep::new(MutBorrow::new(recorder), |it| it.borrow_mut().step(number)))
                }
                None => State::Idle(Box::new(recorder)),
            };
            error
        })
    }

    /// Whether tensors are due, and whether histograms are: in step `iteration` if it came next, or for
    /// `None` in the open step.
    fn due(&self, py: Python<'_>, iteration: Option<i64>) -> [bool; 2] {
        let details = [Detail::Tensors, Detail::Histograms];
        let due = match iteration {
            Some(number) => self.ask(py, |recorder| details.map(|detail| recorder.is_due(number, detail))),
            None => self.in_step(py, |step| details.map(|detail| step.is_due(detail))),
        };
        due.unwrap_or_default()
    }

    fn make_due(&self, py: Python<'_>, distributions: bool) {
        self.in_step(py, |step| {
            _ = step.make_due(if distributions { Detail::Tensors } else { Detail::Summaries })
        });
    }

    fn score(&self, py: Python<'_>, value: f64) {
        self.in_step(py, |step| _ = step.score(value));
    }

    fn scalar(&self, py: Python<'_>, name: &str, value: f64) {
        self.in_step(py, |step| _ = step.scalar(name, value));
    }

    fn learning_rate(&self, py: Python<'_>, name: &str, rate: f64) {
        self.in_step(py, |step| _ = step.learning_rate(name, rate));
    }

    fn batch_size(&self, py: Python<'_>, examples: usize) {
        self.in_step(py, |step| _ = step.batch_size(examples));
    }

    fn epoch(&self, py: Python<'_>, epoch: u32) {
        self.in_step(py, |step| _ = step.epoch(epoch));
    }

    fn data_loading(&self, py: Python<'_>, seconds: f64) -> PyResult<()> {
        let time =
            Duration::try_from_secs_f64(seconds).map_err(|error| PyValueError::new_err(error.to_string()))?;
        self.in_step(py, |step| _ = step.data_loading(time));
        Ok(())
    }

    fn device_memory(&self, py: Python<'_>, device: u32, bytes: u64) {
        self.in_step(py, |step| _ = step.device_memory(device, bytes));
    }

    fn summary(&self, py: Python<'_>, role: &str, name: &str, summary: &Summary) -> PyResult<()> {
        let role: TensorRole = role.parse().map_err(|error| PyValueError::new_err(format!("{error}")))?;
        self.in_step(py, |step| _ = step.summary(role, name, &summary.0));
        Ok(())
    }

    fn record_scalar(&self, py: Python<'_>, iteration: Option<i64>, name: &str, value: f64) {
        self.with(py, |state| {
            match (state, iteration) {
                (State::Idle(recorder), Some(at)) => recorder.record_scalar_at(at, name, value),
                (State::Idle(recorder), None) => recorder.record_scalar(name, value),
                (State::InStep(open), Some(at)) => {
                    open.with_dependent_mut(|_, step| _ = step.record_scalar_at(at, name, value))
                }
                (State::InStep(open), None) => {
                    open.with_dependent_mut(|_, step| _ = step.record_scalar(name, value))
                }
                (State::Closed, _) => {}
            }
            Some(())
        });
    }

    /// The session id, the last iteration and the number of lost messages.
    fn facts(&self, py: Python<'_>) -> Option<(String, Option<i64>, u64)> {
        self.ask(py, |recorder| (recorder.session_id().into(), recorder.last_iteration(), recorder.lost()))
    }

    /// Returns the numbers of lost and of unconfirmed messages, and the run's first error.
    fn close(&self, py: Python<'_>, is_finished: bool) -> (u64, u64, Option<String>) {
        let outcome = self.with(py, |state| {
            let mut recorder = state.end_step()?;
            let error = if is_finished { recorder.close() } else { recorder.abandon() }.err();
            let writer = recorder.destination().downcast_ref::<BackgroundWriter>();
            Some((
                recorder.lost(),
                writer.map_or(0, |it| it.delivery().unconfirmed),
                error.as_ref().map(describe),
            ))
        });
        outcome.unwrap_or_default()
    }
}

impl Recorder {
    /// Runs `action` under the lock, with the GIL released. It does nothing in a forked process, whose
    /// copy of the lock may never be released.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        action: impl FnOnce(&mut State) -> Option<T> + Send,
    ) -> Option<T> {
        if self.process != std::process::id() {
            return None;
        }
        py.detach(|| action(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    fn in_step<T: Send>(&self, py: Python<'_>, action: impl FnOnce(&mut Step<'_>) -> T + Send) -> Option<T> {
        self.with(py, |state| match state {
            State::InStep(open) => Some(open.with_dependent_mut(|_, step| action(step))),
            _ => None,
        })
    }

    fn ask<T: Send>(&self, py: Python<'_>, question: impl FnOnce(&Inner) -> T + Send) -> Option<T> {
        self.with(py, |state| match state {
            State::Idle(recorder) => Some(question(recorder)),
            State::InStep(open) => Some(open.with_dependent(|_, step| question(step.recorder()))),
            State::Closed => None,
        })
    }
}

/// A forked process leaks the library's recorder, because dropping it would write to the parent's log.
impl Drop for Recorder {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(std::mem::take(&mut self.state));
        }
    }
}
