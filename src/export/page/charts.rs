//! Gathers the figures of workers in one pass, and shares out the room as more of them come.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::layers::Layers;
use super::line::{Line, Point};
use crate::analysis::by_name::ByName;
use crate::analysis::step_axis::StepAxis;
use crate::analysis::{Found, Worker};
use crate::export::Tags;
use crate::{MessageView, StepView};

pub const MAX_SCALARS: usize = 64;
/// The title and the unit of each line that a step has without a name.
pub const OWN: [(&str, &str); 7] = [
    ("score", ""),
    ("gradient norm", ""),
    ("learning rate", ""),
    ("examples per second", "/s"),
    ("batches per second", "/s"),
    ("memory", " MB"),
    ("device memory", " MB"),
];

/// How much is kept.
#[derive(Clone, Copy)]
pub struct Room {
    pub workers: usize,
    /// Of all lines together.
    pub stretches: usize,
    /// Of one worker's tensors, and for so many workers. Further workers share that.
    pub figures: usize,
    pub models: usize,
}

#[derive(Default)]
pub struct Drawn {
    /// As in [`OWN`].
    pub own: [Line; 7],
    pub scalars: ByName<Line>,
    pub layers: Layers,
    axis: StepAxis,
}

/// Which figures to gather. By default those of the first workers that come.
#[derive(Clone, Default)]
pub struct Choice {
    pub tags: Tags,
    pub workers: Option<BTreeSet<usize>>,
    /// The positions, and the only worker whose tensors are wanted.
    pub detail: Option<(RangeInclusive<i64>, Option<usize>)>,
}

pub struct Charts {
    /// By a scan's number of the worker.
    pub drawn: HashMap<usize, Box<Drawn>>,
    pub has_undrawn_scalars: bool,
    pub choice: Choice,
    room: Room,
    lines: usize,
    /// For each line.
    pub max_stretches: usize,
    figures_per_column: usize,
    models: usize,
}

impl Charts {
    pub fn new(room: Room, mut choice: Choice) -> Self {
        // The score is always drawn, so that a pattern for it has matched.
        choice.tags.passes_name("score");
        let drawn = HashMap::default();
        Self {
            drawn,
            has_undrawn_scalars: false,
            choice,
            room,
            lines: 0,
            max_stretches: 2000,
            figures_per_column: 0,
            models: 0,
        }
    }

    pub fn again(&self) -> Self {
        Self::new(self.room, self.choice.clone())
    }

    pub fn max_columns(&self) -> usize {
        (self.room.figures * self.models.min(self.room.models) / self.figures_per_column.max(1)).clamp(8, 400)
    }

    #[inline]
    pub fn add(&mut self, found: &Found<'_>) {
        if let Found::Message(frame, at) = found
            && let MessageView::Step(step) = &frame.view
        {
            self.add_step(step, at.worker);
        }
    }

    fn add_step(&mut self, step: &StepView<'_>, worker: usize) {
        let max_columns = if step.tensors().len() > 0 { self.max_columns() } else { 0 };
        let has_room = self.drawn.len() < self.room.workers;
        let drawn = match self.drawn.get_mut(&worker) {
            Some(drawn) => drawn,
            None if has_room && self.choice.workers.as_ref().is_none_or(|it| it.contains(&worker)) => {
                self.drawn.entry(worker).or_default()
            }
            None => return,
        };
        let position = drawn.axis.position(step);
        let has_layers = match &self.choice.detail {
            Some((range, _)) if !range.contains(&position) => return,
            Some((_, model)) => *model == Some(worker),
            None => true,
        };
        let norm = if max_columns > 0 && has_layers {
            let before = drawn.layers.figures_per_column();
            let norm = drawn.layers.add(step, position, max_columns);
            self.figures_per_column += drawn.layers.figures_per_column() - before;
            self.models += usize::from(before == 0 && drawn.layers.figures_per_column() > 0);
            norm
        } else {
            step.model_norm(crate::report::TensorRole::GRADIENTS)
        };
        let mut add = |line: &mut Line, value| {
            if line.is_empty() {
                self.lines += 1;
                self.max_stretches = (self.room.stretches / self.lines).clamp(64, 2000);
            }
            line.add(Point { position, iteration: step.iteration(), value }, self.max_stretches);
        };
        for (line, value) in drawn.own.iter_mut().zip(own_figures(step, norm)) {
            value.into_iter().for_each(|value| add(line, value));
        }
        for (name, value) in step.scalars().filter(|(name, _)| !name.starts_with(Worker::WATCH_PREFIX)) {
            if self.choice.tags.passes_name(name) {
                match drawn.scalars.entry_if(name, |len| len < MAX_SCALARS) {
                    Some((_, line)) => add(line, value),
                    None => self.has_undrawn_scalars = true,
                }
            }
        }
    }
}

/// Of the learning rates it takes the highest, and of the devices the sum.
#[inline]
fn own_figures(step: &StepView<'_>, norm: Option<f64>) -> [Option<f64>; 7] {
    let rate = step.learning_rates().map(|(_, rate)| f64::from(rate)).reduce(f64::max);
    let examples = step.measured_rate();
    let batches = step.performance().minibatches_per_second.filter(|_| examples.is_none()).map(f64::from);
    let megabytes = |bytes: i64| bytes as f64 / 1e6;
    let devices = step.devices().filter_map(|it| it.current).map(megabytes).reduce(|a, b| a + b);
    [step.score(), norm, rate, examples, batches, step.memory().heap_current.map(megabytes), devices]
}
