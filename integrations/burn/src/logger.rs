//! Writing a `Learner`'s metrics to a run.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;

use burn::train::logger::{FileMetricLogger, MetricLogger};
use burn::train::metric::store::{EpochSummary, MetricsUpdate, Split};
use burn::train::metric::{MetricDefinition, MetricId, NumericEntry};
use statwire::collect::Destination;
use statwire::io::LogWriter;

use crate::run::{Run, Shared};

/// The tag of burn's loss metric, which is also recorded as the step's score.
const LOSS: &str = "train/Loss";

/// Records a `Learner`'s numeric metrics. Get one from [`Run::logger`], and pass it to `with_metric_logger`.
///
/// It also writes the files of burn's default logger, which it replaces. A `Learner` reads those for its
/// summary, and to find the best checkpoint even among the epochs before a restart.
pub struct Logger<D: Destination = LogWriter> {
    run: Run<D>,
    files: FileMetricLogger,
    /// The iteration of the next training batch.
    next: i64,
    names: HashMap<MetricId, String>,
}

impl<D: Destination> Logger<D> {
    pub(crate) fn new(run: Run<D>, directory: &Path) -> Self {
        let next = run.lock().next;
        Self { run, files: FileMetricLogger::new(directory), next, names: HashMap::new() }
    }

    fn record_batch(&mut self, figures: &BTreeMap<String, f64>, epoch: usize) {
        let iteration = self.next;
        self.next = iteration.saturating_add(1);
        let Shared { recorder, next } = &mut *self.run.lock();
        if iteration < *next {
            return figures.iter().for_each(|(tag, value)| recorder.record_scalar_at(iteration, tag, *value));
        }
        *next = self.next;
        let mut step = recorder.step(iteration);
        step.epoch(epoch.try_into().unwrap_or(u32::MAX));
        if let Some(&loss) = figures.get(LOSS) {
            step.score(loss);
        }
        figures.iter().for_each(|(tag, value)| _ = step.scalar(tag, *value));
    }
}

impl<D: Destination + Send> MetricLogger for Logger<D> {
    fn log(&mut self, update: MetricsUpdate, epoch: usize, split: &Split) {
        let entries = &update.entries_numeric;
        // burn ends each split with an update of the whole epoch, in which each metric has a value but no
        // running one.
        let is_batch =
            entries.iter().any(|entry| entry.running_entry.is_some() || entry.numeric_entry.is_none());
        let is_training = matches!(split, Split::Train);
        let prefix = if is_training && !is_batch { "train_epoch".into() } else { split.to_string() };
        let figures = BTreeMap::from_iter(entries.iter().filter_map(|entry| {
            let name = self.names.get(&entry.entry.metric_id)?;
            Some((format!("{prefix}/{name}"), entry.numeric_entry.as_ref()?.current()))
        }));
        if !is_batch {
            let (iteration, recorder) = ((self.next - 1).max(0), &mut self.run.lock().recorder);
            figures.iter().for_each(|(tag, value)| recorder.record_scalar_at(iteration, tag, *value));
        } else if is_training {
            self.record_batch(&figures, epoch);
        }
        self.files.log(update, epoch, split);
    }

    fn read_numeric(&mut self, name: &str, epoch: usize, split: &Split) -> Result<Vec<NumericEntry>, String> {
        self.files.read_numeric(name, epoch, split)
    }

    fn log_metric_definition(&mut self, definition: MetricDefinition) {
        self.names.insert(definition.metric_id.clone(), definition.name.to_string());
        self.files.log_metric_definition(definition);
    }

    fn log_epoch_summary(&mut self, summary: EpochSummary) {
        self.files.log_epoch_summary(summary);
    }
}

impl<D: Destination> fmt::Debug for Logger<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Logger").field("next", &self.next).finish_non_exhaustive()
    }
}
