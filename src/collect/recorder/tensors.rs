//! The statistics of a step's tensors, joined by name in whatever order they come.

use std::collections::HashMap;

use crate::report::{Counts, Histogram, Layer, Param, Stats, Tensor};

/// Twice what a report can hold. A trainer that makes up new names for ever reaches it, and the
/// table then starts afresh.
const MAX_REMEMBERED: usize = 1 << 17;

/// [`Stats`] whose histogram keeps its allocation while it is absent.
#[derive(Default)]
pub struct Slot {
    pub summaries: [Option<f64>; 3],
    pub range: Option<(f64, f64)>,
    pub counts: Counts,
}

impl Slot {
    fn stats(&self) -> Stats<&[u32]> {
        let [mean, stdev, mean_magnitude] = self.summaries;
        let histogram = self.range.map(|(min, max)| Histogram { min, max, counts: &*self.counts });
        Stats { mean, stdev, mean_magnitude, histogram }
    }
}

#[derive(Default)]
struct Row<const N: usize>
where
    [Slot; N]: Default,
{
    name: String,
    is_used: bool,
    learning_rate: Option<f32>,
    slots: [Slot; N],
}

#[derive(Default)]
struct Table<const N: usize>
where
    [Slot; N]: Default,
{
    rows: Vec<Row<N>>,
    by_name: HashMap<String, usize>,
    /// The rows of this step, in the order that they were first named.
    used: Vec<usize>,
}

impl<const N: usize> Table<N>
where
    [Slot; N]: Default,
{
    fn clear(&mut self) {
        for index in self.used.drain(..) {
            if let Some(row) = self.rows.get_mut(index) {
                row.is_used = false;
            }
        }
        if self.rows.len() > MAX_REMEMBERED {
            *self = Self::default();
        }
    }

    fn row(&mut self, name: &str) -> Option<&mut Row<N>> {
        let index = self.by_name.get(name).copied().unwrap_or_else(|| {
            self.by_name.insert(name.into(), self.rows.len());
            self.rows.push(Row { name: name.into(), ..Row::default() });
            self.rows.len() - 1
        });
        let row = self.rows.get_mut(index)?;
        if !row.is_used {
            (row.is_used, row.learning_rate) = (true, None);
            row.slots.iter_mut().for_each(|slot| (slot.summaries, slot.range) = ([None; 3], None));
            self.used.push(index);
        }
        Some(row)
    }

    fn used(&self) -> impl Iterator<Item = &Row<N>> + Clone {
        self.used.iter().filter_map(|&index| self.rows.get(index))
    }
}

#[derive(Default)]
pub struct Tensors {
    params: Table<3>,
    layers: Table<1>,
}

impl Tensors {
    pub fn clear(&mut self) {
        self.params.clear();
        self.layers.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.params.used.is_empty() && self.layers.used.is_empty()
    }

    /// `None` for a role from a newer schema, which an update has no place for.
    pub fn slot(&mut self, tensor: Tensor, name: &str) -> Option<&mut Slot> {
        match tensor {
            Tensor::ACTIVATIONS => self.layers.row(name)?.slots.first_mut(),
            Tensor::PARAMETERS | Tensor::GRADIENTS | Tensor::UPDATES => {
                self.params.row(name)?.slots.get_mut(usize::from(tensor.0))
            }
            _ => None,
        }
    }

    pub fn set_learning_rate(&mut self, name: &str, rate: f32) {
        if let Some(row) = self.params.row(name) {
            row.learning_rate = Some(rate);
        }
    }

    pub fn params(&self) -> impl Iterator<Item = Param<&str, &[u32]>> + Clone {
        self.params.used().map(|row| {
            let [parameters, gradients, updates] = row.slots.each_ref().map(Slot::stats);
            Param {
                name: row.name.as_str(),
                learning_rate: row.learning_rate,
                parameters,
                gradients,
                updates,
            }
        })
    }

    pub fn layers(&self) -> impl Iterator<Item = Layer<&str, &[u32]>> + Clone {
        self.layers
            .used()
            .map(|Row { name, slots: [slot], .. }| Layer { name: name.as_str(), activations: slot.stats() })
    }
}
