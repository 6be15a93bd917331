//! A run that several threads feed, and a `Learner`'s metrics.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::train::logger::MetricLogger;
use burn::train::metric::store::{EpochSummary, MetricsUpdate, Split};
use burn::train::metric::{MetricDefinition, MetricId, NumericEntry};
use statwire::collect::{Destination, Recorder, Step};
use statwire::io::{Error, LogWriter};

/// The metric that is also the score.
const LOSS: &str = "Loss";

/// A recorder that counts its steps itself, and can be shared.
#[derive(Debug)]
pub struct Run<D: Destination = LogWriter>(Arc<Mutex<Shared<D>>>);

#[derive(Debug)]
struct Shared<D: Destination> {
    recorder: Recorder<D>,
    next: i32,
}

impl<D: Destination> Run<D> {
    /// Steps are counted from 0, or on from the last of a log that is being resumed.
    pub fn new(recorder: Recorder<D>) -> Self {
        let next = recorder.last_iteration().and_then(|last| i32::try_from(last + 1).ok()).unwrap_or(0);
        Self(Arc::new(Mutex::new(Shared { recorder, next })))
    }

    /// Takes the next step, in a loop of your own or in `TrainStep::step`.
    pub fn step<T>(&self, fill: impl FnOnce(&mut Step<'_, D>) -> T) -> T {
        let Shared { recorder, next } = &mut *self.lock();
        fill(&mut recorder.step(std::mem::replace(next, next.saturating_add(1))))
    }

    /// A logger for one `Learner`, which starts at the next step.
    ///
    /// Each training batch is a step, with its metrics as `train/NAME` and the metric `Loss` as the
    /// score. If [`step`](Self::step) has taken that step already, only the metrics are added.
    /// Validation gives each metric's mean over the epoch, as `valid/NAME`.
    pub fn logger(&self) -> Logger<D> {
        Logger { run: self.clone(), next: self.lock().next, names: HashMap::new(), sums: BTreeMap::new() }
    }

    /// As [`Recorder::finish`].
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

/// A `MetricLogger`, from [`Run::logger`].
#[derive(Debug)]
pub struct Logger<D: Destination = LogWriter> {
    run: Run<D>,
    next: i32,
    names: HashMap<MetricId, String>,
    /// The weighted sum and the count by epoch and tag, from which a `Learner` picks its checkpoints.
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
