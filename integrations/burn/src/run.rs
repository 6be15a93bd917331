//! A recorder that threads can share.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use statwire::collect::{Destination, Recorder, Step};
use statwire::io::{Error, LogWriter};

use crate::Logger;

/// A recorder that numbers its steps itself. Clones share it, also between threads.
#[derive(Debug)]
pub struct Run<D: Destination = LogWriter>(Arc<Mutex<Shared<D>>>);

#[derive(Debug)]
pub(crate) struct Shared<D: Destination> {
    pub recorder: Recorder<D>,
    /// The iteration of the next step.
    pub next: i64,
}

impl<D: Destination> Run<D> {
    /// Wraps a recorder. Steps are numbered from 0, or continue after the last step of a resumed log.
    pub fn new(recorder: Recorder<D>) -> Self {
        let next = recorder.last_iteration().map_or(0, |last| last.saturating_add(1));
        Self(Arc::new(Mutex::new(Shared { recorder, next })))
    }

    /// Begins the next step, passes it to `fill`, and records it.
    ///
    /// Call it in a loop of your own, or once for each batch in `TrainStep::step`. The run is locked
    /// while `fill` runs, so `fill` must not use this `Run` or a clone of it.
    pub fn step<T>(&self, fill: impl FnOnce(&mut Step<'_, D>) -> T) -> T {
        let Shared { recorder, next } = &mut *self.lock();
        fill(&mut recorder.step(std::mem::replace(next, next.saturating_add(1))))
    }

    /// A logger for one `Learner`, whose artifacts go to `directory`. It numbers the batches from this
    /// run's next step.
    ///
    /// Each training batch is a step, with its metrics as `train/NAME` and the metric `Loss` as the
    /// score. If [`step`](Self::step) has recorded that step already, only the metrics are added.
    /// Each metric's value over a whole epoch is `train_epoch/NAME` or `valid/NAME`.
    pub fn logger(&self, directory: impl AsRef<Path>) -> Logger<D> {
        Logger::new(self.clone(), directory.as_ref())
    }

    /// Lends the recorder, for example to record a scalar or to ask what was lost. The run is locked
    /// meanwhile, as in [`step`](Self::step).
    pub fn with_recorder<T>(&self, action: impl FnOnce(&mut Recorder<D>) -> T) -> T {
        action(&mut self.lock().recorder)
    }

    /// Marks the run as finished and closes the destination, as [`Recorder::finish`] does. Record nothing
    /// through a clone or a logger afterwards. A run that is only dropped stays unfinished.
    ///
    /// # Errors
    ///
    /// The first error of the whole run.
    pub fn finish(self) -> Result<(), Error> {
        self.with_recorder(Recorder::close)
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Shared<D>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<D: Destination> Clone for Run<D> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
