//! Chooses the workers to draw, shares out the room, and gathers their figures.

use std::collections::HashMap;

use super::layers::{Layers, figures_per_column};
use super::line::{Line, Point};
use crate::StepView;
use crate::analysis::by_name::ByName;
use crate::analysis::step_axis::StepAxis;
use crate::analysis::{Comparison, Overview, Worker};
use crate::export::Tags;

const MAX_WORKERS: usize = 100;
const MAX_SCALARS: usize = 64;
/// The room for all lines, about 1.3 MB, and for one worker's tensors, 3.2 MB.
const STRETCHES: usize = 30_000;
const FIGURES: usize = 600_000;

pub struct Drawn<'a> {
    pub worker: &'a Worker,
    /// Of its run.
    pub rank: usize,
    /// The score, the gradient norm and the throughput.
    pub own: [Line; 3],
    pub scalars: ByName<Line>,
    pub layers: Layers,
    axis: StepAxis,
}

pub struct Charts<'a> {
    pub drawn: Vec<Drawn<'a>>,
    pub undrawn_workers: usize,
    pub has_undrawn_scalars: bool,
    /// Indexes into `drawn`, by a scan's number of the worker.
    indexes: HashMap<usize, Option<usize>, foldhash::fast::RandomState>,
    stretches: usize,
    tags: Tags,
}

impl<'a> Charts<'a> {
    pub fn new(overview: &'a Overview, comparison: &Comparison, mut tags: Tags) -> Self {
        let ranks = HashMap::<_, _>::from_iter(comparison.runs.iter().map(|run| &run.session_id).zip(0..));
        let has_figures = |it: &&Worker| it.updates > 0 || !it.scalars.is_empty();
        let ranked = overview
            .workers
            .iter()
            .filter(has_figures)
            .filter_map(|it| Some((*ranks.get(&it.session_id)?, it)));
        let mut workers: Vec<(usize, &Worker)> = ranked.collect();
        // The best runs, and then those that the findings point to.
        workers.sort_by_key(|&(rank, it)| {
            (rank >= MAX_WORKERS / 2 && it.findings.is_empty(), it.measurements == 0, rank)
        });
        let undrawn_workers = workers.drain(workers.len().min(MAX_WORKERS)..).count();
        workers.sort_by_key(|&(rank, _)| rank);
        let lines: usize = workers.iter().map(|(_, it)| 3 + it.scalars.len()).sum();
        let measured = workers.iter().filter(|(_, it)| it.measurements > 0).count();
        let figures: usize = workers.iter().map(|(_, it)| figures_per_column(it.tensor_names())).sum();
        let columns = (FIGURES * measured.min(3) / figures.max(1)).clamp(8, 400);
        let draw = |(rank, worker): (usize, &'a Worker)| Drawn {
            worker,
            rank,
            own: Default::default(),
            scalars: ByName::default(),
            layers: Layers::new(worker.measurements, columns),
            axis: StepAxis::default(),
        };
        // The score is always drawn, so that a pattern for it has matched.
        tags.passes_name("score");
        Self {
            drawn: workers.into_iter().map(draw).collect(),
            undrawn_workers,
            has_undrawn_scalars: false,
            indexes: HashMap::default(),
            stretches: (STRETCHES / lines.max(1)).clamp(64, 5000),
            tags,
        }
    }

    #[inline]
    pub fn add(&mut self, step: &StepView<'_>, worker: usize) {
        let index = *self.indexes.entry(worker).or_insert_with(|| {
            let ids = (step.origin().session_id, step.origin().worker_id);
            self.drawn.iter().position(|it| (&*it.worker.session_id, &*it.worker.worker_id) == ids)
        });
        let Some(drawn) = index.and_then(|index| self.drawn.get_mut(index)) else { return };
        let position = drawn.axis.position(step);
        let iteration = step.iteration();
        let norm = if step.tensors().len() > 0 { drawn.layers.add(step, position) } else { None };
        for (line, value) in drawn.own.iter_mut().zip([step.score(), norm, step.measured_rate()]) {
            if let Some(value) = value {
                line.add(Point { position, iteration, value }, self.stretches);
            }
        }
        for (name, value) in step.scalars().filter(|(name, _)| self.tags.passes_name(name)) {
            match drawn.scalars.entry(name).filter(|&(index, _)| index < MAX_SCALARS) {
                Some((_, line)) => line.add(Point { position, iteration, value }, self.stretches),
                None => self.has_undrawn_scalars = true,
            }
        }
    }
}
