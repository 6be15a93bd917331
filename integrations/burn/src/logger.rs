//! A recorder that threads can share, and the logger that writes a `Learner`'s metrics to it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::train::logger::MetricLogger;
use burn::train::metric::store::{EpochSummary, MetricsUpdate, Split};
use burn::train::metric::{MetricDefinition, MetricId, NumericEntry};
use statwire::collect::{Destination, Recorder, Step};
use statwire::io::{Error, LogWriter};

/// The name of burn's loss metric, which is also recorded as the step's score.
const LOSS: &str = "Loss";

/// A recorder that numbers its steps itself. Clones share it, also between threads.
#[derive(Debug)]
pub struct Run<D: Destination = LogWriter>(Arc<Mutex<Shared<D>>>);

#[derive(Debug)]
struct Shared<D: Destination> {
    recorder: Recorder<D>,
    next: i32,
}

impl<D: Destination> Run<D> {
    /// Wraps a recorder. Steps are numbered from 0, or continue after the last step of a resumed log.
    pub fn new(recorder: Recorder<D>) -> Self {
        let next = recorder.last_iteration().and_then(|last| i32::try_from(last + 1).ok()).unwrap_or(0);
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

    /// A logger for one `Learner`. It numbers the batches from this run's next step.
    ///
    /// Each training batch is a step, with its metrics as `train/NAME` and the metric `Loss` as the
    /// score. If [`step`](Self::step) has recorded that step already, only the metrics are added.
    /// Validation gives each metric's mean over the epoch, as `valid/NAME`.
    pub fn logger(&self) -> Logger<D> {
        Logger { run: self.clone(), next: self.lock().next, names: HashMap::new(), sums: BTreeMap::new() }
    }

    /// Marks the run as finished and closes the destination, as [`Recorder::finish`] does. Record nothing
    /// through a clone or a logger afterwards.
    ///
    /// # Errors
    ///
    /// The first error of the whole run.
    pub fn finish(self) -> Result<(), Error> {
        self.lock().recorder.close()
    }

    fn lock(&self) -> MutexGuard<'_, Shared<D>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<D: Destination> Clone for Run<D> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// Records a `Learner`'s numeric metrics. Get one from [`Run::logger`], and pass it to `with_metric_logger`.
#[derive(Debug)]
pub struct Logger<D: Destination = LogWriter> {
    run: Run<D>,
    next: i32,
    names: HashMap<MetricId, String>,
    /// Each metric's weighted sum and count, by epoch and tag. They give the validation means, and the
    /// means that a `Learner` reads back to pick its checkpoints.
    sums: BTreeMap<(usize, String), (f64, usize)>,
}

impl<D: Destination + Send> MetricLogger for Logger<D> {
    fn log(&mut self, update: MetricsUpdate, epoch: usize, split: &Split) {
        let mut figures = Vec::new();
        for entry in update.entries_numeric {
            let Some((name, value)) = self.names.get(&entry.entry.metric_id).zip(entry.numeric_entry) else {
                continue;
            };
            let tag = format!("{split}/{name}");
            let sum = self.sums.entry((epoch, tag.clone())).or_default();
            let (value, count) = match value {
                NumericEntry::Value(value) => (value, 1),
                NumericEntry::Aggregated { aggregated_value, count } => (aggregated_value, count),
                NumericEntry::Final(value) => {
                    *sum = (value, 1);
                    continue;
                }
            };
            *sum = (sum.0 + value * count as f64, sum.1 + count);
            figures.push((tag, value, (name == LOSS).then_some(count)));
        }
        if !matches!(split, Split::Train) || figures.is_empty() {
            return;
        }

        let Shared { recorder, next } = &mut *self.run.lock();
        let iteration = self.next;
        self.next = iteration.saturating_add(1);
        if iteration < *next {
            return figures
                .iter()
                .for_each(|(tag, value, _)| recorder.record_scalar_at(iteration.into(), tag, *value));
        }
        *next = self.next;
        let mut step = recorder.step(iteration);
        step.epoch(epoch.try_into().unwrap_or(u32::MAX));
        for (tag, value, loss_count) in figures {
            if let Some(examples) = loss_count {
                step.score(value).batch_size(examples);
            }
            step.scalar(&tag, value);
        }
    }

    fn read_numeric(&mut self, name: &str, epoch: usize, split: &Split) -> Result<Vec<NumericEntry>, String> {
        let mean = |&(sum, count): &(f64, usize)| NumericEntry::Aggregated {
            aggregated_value: sum / count as f64,
            count,
        };
        Ok(Vec::from_iter(self.sums.get(&(epoch, format!("{split}/{name}"))).map(mean)))
    }

    fn log_metric_definition(&mut self, definition: MetricDefinition) {
        self.names.insert(definition.metric_id, definition.name.to_string());
    }

    fn log_epoch_summary(&mut self, EpochSummary { epoch_number, split }: EpochSummary) {
        if matches!(split, Split::Train) {
            return;
        }
        let (prefix, iteration) = (format!("{split}/"), i64::from(self.next - 1).max(0));
        for ((epoch, tag), (sum, count)) in &self.sums {
            if *epoch == epoch_number && tag.starts_with(&prefix) {
                self.run.lock().recorder.record_scalar_at(iteration, tag, sum / *count as f64);
            }
        }
    }
}
