//! The statistics of a step's tensors, joined by name in whatever order they come.

use std::collections::HashMap;

use super::schedule::Due;
use crate::StepReport;
use crate::collect::Summary;
use crate::report::{ModelNorm, TensorRole, TensorStats, Tensors};

/// The most names that are remembered beyond those of one step. A trainer that keeps making up new names
/// reaches it, and the table then starts afresh.
const MAX_REMEMBERED: usize = 1 << 17;

/// One parameter or layer. It keeps its allocations from step to step.
#[derive(Default)]
struct Row {
    name: String,
    is_used: bool,
    learning_rate: Option<f32>,
    /// A parameter's by their role, or a layer's one.
    slots: Vec<Slot>,
}

#[derive(Default)]
struct Slot {
    /// All parts that were given for the tensor, merged.
    summary: Summary,
    /// If not, only the counts of NaN and infinite values are known.
    is_reduced: bool,
}

#[derive(Default)]
struct TensorTable {
    rows: Vec<Row>,
    by_name: HashMap<String, usize>,
    /// The rows of this step, in the order that they were first named.
    used: Vec<usize>,
}

impl TensorTable {
    #[inline]
    fn clear(&mut self) {
        if self.rows.len() - self.used.len() > MAX_REMEMBERED {
            *self = Self::default();
        }
        for index in self.used.drain(..) {
            if let Some(row) = self.rows.get_mut(index) {
                row.is_used = false;
            }
        }
    }

    fn row(&mut self, name: &str) -> Option<&mut Row> {
        let index = self.by_name.get(name).copied().unwrap_or_else(|| {
            self.by_name.insert(name.into(), self.rows.len());
            self.rows.push(Row { name: name.into(), ..Row::default() });
            self.rows.len() - 1
        });
        let row = self.rows.get_mut(index)?;
        if !std::mem::replace(&mut row.is_used, true) {
            row.learning_rate = None;
            for Slot { summary, is_reduced } in &mut row.slots {
                summary.count = 0;
                summary.nan = 0;
                summary.infinite = 0;
                *is_reduced = false;
            }
            self.used.push(index);
        }
        Some(row)
    }

    #[inline]
    fn used(&self) -> impl Iterator<Item = &Row> {
        self.used.iter().filter_map(|&index| self.rows.get(index))
    }
}

#[derive(Default)]
pub struct Gathered {
    params: TensorTable,
    layers: TensorTable,
    incomplete: Vec<TensorRole>,
    /// Whether this step has tensor data that forces a report.
    pub is_due: bool,
}

impl Gathered {
    #[inline]
    pub fn clear(&mut self) {
        self.params.clear();
        self.layers.clear();
        self.incomplete.clear();
        self.is_due = false;
    }

    pub fn set_incomplete(&mut self, role: TensorRole) {
        self.incomplete.extend((!self.incomplete.contains(&role)).then_some(role));
    }

    pub fn add(&mut self, role: TensorRole, name: &str, part: &Summary) {
        if let Some(slot) = self.slot(role, name) {
            slot.summary.merge(part);
            slot.is_reduced = true;
        }
    }

    pub fn add_non_finite(&mut self, role: TensorRole, name: &str, nan: u64, infinite: u64) {
        if let Some(Slot { summary, .. }) = (nan | infinite > 0).then(|| self.slot(role, name)).flatten() {
            summary.nan = summary.nan.saturating_add(nan);
            summary.infinite = summary.infinite.saturating_add(infinite);
        }
    }

    pub fn set_learning_rate(&mut self, name: &str, rate: f32) {
        if let Some(row) = self.params.row(name) {
            row.learning_rate = Some(rate);
        }
    }

    fn slot(&mut self, role: TensorRole, name: &str) -> Option<&mut Slot> {
        self.is_due = true;
        let (table, index) = match role.0.checked_sub(TensorRole::ACTIVATIONS.0) {
            Some(index) => (&mut self.layers, usize::from(index)),
            None => (&mut self.params, usize::from(role.0)),
        };
        let slots = &mut table.row(name)?.slots;
        slots.resize_with(slots.len().max(index + 1), Slot::default);
        slots.get_mut(index)
    }

    /// Adds the parameters, with their learning rates, and then the layers.
    #[inline]
    pub fn add_to(&self, step: &mut StepReport, due: Due) {
        step.norms.clear();
        step.norms.extend(self.incomplete.iter().map(|&tensor| ModelNorm { tensor, l2_norm: f64::NAN }));
        for (table, first_role) in
            [(&self.params, TensorRole::PARAMETERS), (&self.layers, TensorRole::ACTIVATIONS)]
        {
            for Row { name, learning_rate, slots, .. } in table.used() {
                if let Some(rate) = *learning_rate {
                    step.learning_rates.push(name, rate);
                }
                for (slot, role) in slots.iter().zip(first_role.0..=u8::MAX) {
                    slot.add_to(&mut step.tensors, name, TensorRole(role), due);
                }
            }
        }
    }
}

impl Slot {
    fn add_to(&self, tensors: &mut Tensors, name: &str, role: TensorRole, due: Due) {
        let it = &self.summary;
        let mut stats =
            TensorStats { nan: Some(it.nan), infinite: Some(it.infinite), ..TensorStats::default() };
        if !self.is_reduced && it.nan | it.infinite == 0 {
            return;
        }
        if self.is_reduced {
            stats.count = Some(it.count);
            stats.zeros = Some(it.zeros);
        }
        // A tensor without finite values has only its counts.
        if it.count == 0 {
            tensors.push(name, role, stats);
            return;
        }
        [stats.l2_norm, stats.min, stats.max] = [it.l2_norm, it.min, it.max].map(Some);
        [stats.mean, stats.stdev, stats.mean_magnitude] =
            [it.mean, it.stdev, it.mean_magnitude].map(|figure| due.summaries.then_some(figure));
        let mut tensor = tensors.push(name, role, stats);
        if due.histograms && !it.histogram.is_empty() {
            tensor.histogram(it.min, it.max, it.histogram.iter().copied());
        }
        let exponents = it.exponents.iter();
        let first = exponents.clone().next().map_or(0, |(first, ..)| first);
        tensor.exponents(
            first,
            exponents.clone().map(|(_, plus, _)| plus),
            exponents.map(|(.., minus)| minus),
        );
    }
}
