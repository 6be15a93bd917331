//! Makes up a run: jobs of one or several launches, kills, resumes, rewinds, epochs and evaluations.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use statwire::report::{Origin, RunEnd, RunStart, Software, StaticInfo, StorageMetadata};
use statwire::{Message, StepReport};

use super::model::Model;

const HOUR_MS: i64 = 3_600_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    SharedLog,
    Listener,
    /// Nothing but the clocks orders these files, so they are not skewed by more than a pause between jobs.
    LogForEachWorker,
}

pub struct Event {
    pub message: Message,
    pub writer: u64,
    /// Whether every launch of its job has started, and will write again.
    pub is_mid_job: bool,
}

pub struct Story {
    pub random: TestRng,
    pub route: Route,
    pub events: Vec<Event>,
    pub model: Model,
    /// Unknown if the last job never trained.
    pub is_finished: Option<bool>,
    /// The steps of an epoch, if the counter starts anew in each.
    epoch_len: Option<i64>,
    states_epochs: bool,
    now: i64,
    latest_timestamp: i64,
    values: f64,
    writers: u64,
}

struct Launch {
    worker: String,
    writer: u64,
    sequence: u64,
    skew: i64,
    not_before: Option<i64>,
}

impl Story {
    pub fn new(seed: u64) -> Self {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        let mut story = Self {
            route: [Route::SharedLog, Route::Listener, Route::LogForEachWorker][random.random_range(0..3)],
            epoch_len: random.random_bool(0.4).then(|| random.random_range(3..8)),
            states_epochs: random.random_bool(0.5),
            random,
            events: Vec::new(),
            model: Model::default(),
            is_finished: None,
            now: 1000 * HOUR_MS,
            latest_timestamp: 0,
            values: 0.0,
            writers: 0,
        };
        for _ in 0..story.random.random_range(1..6) {
            story.job();
            if story.random.random_bool(0.3) && !story.model.steps.is_empty() {
                story.evaluation();
            }
        }
        story
    }

    fn job(&mut self) {
        let count = self.random.random_range(1..4);
        let name = self.random.random_bool(0.4).then(|| format!("host_{}_", self.writers));
        let workers =
            Vec::from_iter((0..count).map(|rank| format!("{}{rank}", name.as_deref().unwrap_or(""))));
        let mut launches = self.open(workers);
        self.is_finished = None;
        if self.random.random_bool(0.1) {
            return;
        }
        let (mut iteration, mut epoch) = self.checkpoint(true);
        let stated = self.states_epochs.then_some(epoch);
        self.model.take_over(iteration, stated);
        self.start(&mut launches, iteration, stated);
        let mut present = launches.len();
        for stretch in (0..self.random.random_range(1..4)).rev() {
            for left in (0..self.random.random_range(2..10)).rev() {
                // A kill may come between the steps of two ranks.
                if (stretch, left) == (0, 0) && iteration > 0 && self.random.random_bool(0.3) {
                    present = self.random.random_range(1..=present);
                }
                let scores = Vec::from_iter(
                    launches[..present].iter_mut().map(|it| self.step(it, iteration, Some(epoch))),
                );
                self.events.last_mut().unwrap().is_mid_job = left > 1;
                self.model.train(iteration, epoch, scores);
                (iteration, epoch) = self.after(iteration, epoch);
            }
            if stretch > 0 {
                (iteration, epoch) = self.checkpoint(false);
                self.model.take_over(iteration, None);
                self.start(&mut launches, iteration, None);
            }
        }
        let is_finished = present == launches.len() && self.random.random_bool(0.5);
        self.is_finished = Some(is_finished);
        if is_finished {
            self.finish(&mut launches, self.model.steps.last().unwrap().iteration);
        }
    }

    /// Scores checkpoints in a loop of steps, as a job that knows nothing of the training would.
    fn evaluation(&mut self) {
        let worker = if self.random.random_bool(0.5) { "0" } else { "evaluation" };
        let mut launches = self.open(vec![worker.into()]);
        let first = self.random.random_range(0..self.model.last_lap().len());
        let mut iteration = self.model.last_lap()[first].iteration;
        self.start(&mut launches, iteration, None);
        for index in (first..self.model.last_lap().len()).step_by(3) {
            iteration = self.model.last_lap()[index].iteration;
            let figure = self.step(&mut launches[0], iteration, None);
            self.model.last_lap()[index].evaluations.push(figure);
        }
        self.finish(&mut launches, iteration);
    }

    fn after(&self, iteration: i64, epoch: u32) -> (i64, u32) {
        if Some(iteration + 1) == self.epoch_len { (0, epoch + 1) } else { (iteration + 1, epoch) }
    }

    /// A step of the last lap, or the next one. Only a stated epoch tells the start of the next lap from a takeover.
    fn checkpoint(&mut self, is_launch: bool) -> (i64, u32) {
        let Some(last) = self.model.steps.last() else { return (0, 0) };
        let next = self.after(last.iteration, last.epoch);
        if self.random.random_bool(0.3) && (next.0 > 0 || is_launch && self.states_epochs) {
            return next;
        }
        let lap = self.model.last_lap();
        let step = &lap[self.random.random_range(0..lap.len())];
        (step.iteration, step.epoch)
    }

    fn open(&mut self, workers: Vec<String>) -> Vec<Launch> {
        self.now += 1000;
        let hours = if self.route == Route::LogForEachWorker { 0 } else { self.random.random_range(-2..3) };
        let launch = |worker: String| {
            self.writers += 1;
            let launch = Launch {
                worker,
                writer: self.writers,
                sequence: 0,
                skew: hours * HOUR_MS + self.random.random_range(0..3),
                not_before: (self.route == Route::SharedLog).then_some(self.latest_timestamp + 1),
            };
            let software = Software {
                runtime_name: "statwire".into(),
                runtime_uid: launch.writer.to_string(),
                ..Software::default()
            };
            self.write(&launch, StorageMetadata::new("", "").into());
            self.write(&launch, StaticInfo { software: Some(software), ..StaticInfo::new("", "") }.into());
            launch
        };
        let launches = workers.into_iter().map(launch).collect();
        self.now += 10;
        launches
    }

    fn start(&mut self, launches: &mut [Launch], iteration: i64, epoch: Option<u32>) {
        for it in launches {
            let (writer, sequence) = it.number();
            self.latest_timestamp = self.latest_timestamp.max(it.not_before.unwrap_or(0));
            self.write(
                it,
                RunStart {
                    iteration,
                    writer,
                    sequence,
                    epoch,
                    not_before_ms: it.not_before,
                    ..RunStart::default()
                }
                .into(),
            );
        }
    }

    /// Without an epoch it is an evaluation.
    fn step(&mut self, launch: &mut Launch, iteration: i64, epoch: Option<u32>) -> (String, f64) {
        self.values += 1.0;
        let mut step = StepReport::default();
        step.iteration = iteration;
        step.collection_ms = Some(0);
        step.epoch = epoch.filter(|_| self.states_epochs);
        (step.writer, step.sequence) = launch.number();
        let mut further = step.clone();
        match epoch {
            Some(_) => step.score = Some(self.values),
            None => step.scalars.push("accuracy", self.values),
        }
        self.write(launch, step.into());
        if self.random.random_bool(0.1) {
            (further.writer, further.sequence) = launch.number();
            self.write(launch, further.into());
        }
        (launch.worker.clone(), self.values)
    }

    fn finish(&mut self, launches: &mut [Launch], iteration: i64) {
        for it in launches {
            let (writer, sequence) = it.number();
            self.write(it, RunEnd { iteration, writer, sequence, ..RunEnd::default() }.into());
        }
    }

    fn write(&mut self, launch: &Launch, mut message: Message) {
        self.now += self.random.random_range(0..2);
        self.latest_timestamp = self.latest_timestamp.max(self.now + launch.skew);
        message.set_origin(Origin::new("run", &launch.worker, self.now + launch.skew));
        self.events.push(Event { message, writer: launch.writer, is_mid_job: false });
    }
}

impl Launch {
    fn number(&mut self) -> (Option<u64>, Option<u64>) {
        self.sequence += 1;
        (Some(self.writer), Some(self.sequence - 1))
    }
}
