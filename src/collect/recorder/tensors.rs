//! The statistics of a step's tensors, joined by name in whatever order they come.

use std::collections::HashMap;

use super::slot::{Slot, describe};
use crate::report::{Layer, ModelNorm, Origin, Param, Tensor, TensorDetail, TensorDetails};
use crate::wire::reuse::set_text;

/// The most names that a table remembers: twice what a report can hold. A trainer that keeps making up new
/// names reaches it, and the table then starts afresh.
const MAX_REMEMBERED: usize = 1 << 17;

#[derive(Default)]
struct Row<const N: usize>
where
    [Slot; N]: Default,
{
    name: String,
    is_used: bool,
    /// Whether the row goes into the update. A row with only counts of NaN or infinite values does not.
    is_listed: bool,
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

    fn row(&mut self, name: &str, lists: bool) -> Option<&mut Row<N>> {
        let index = self.by_name.get(name).copied().unwrap_or_else(|| {
            self.by_name.insert(name.into(), self.rows.len());
            self.rows.push(Row { name: name.into(), ..Row::default() });
            self.rows.len() - 1
        });
        let row = self.rows.get_mut(index)?;
        if !row.is_used {
            (row.is_used, row.is_listed, row.learning_rate) = (true, false, None);
            row.slots.iter_mut().for_each(Slot::clear);
            self.used.push(index);
        }
        row.is_listed |= lists;
        Some(row)
    }

    fn used(&self) -> impl Iterator<Item = &Row<N>> + Clone {
        self.used.iter().filter_map(|&index| self.rows.get(index)).filter(|row| row.is_listed)
    }
}

#[derive(Default)]
pub struct Tensors {
    params: Table<3>,
    layers: Table<1>,
    /// Whether this step has tensor data that forces a report.
    pub is_due: bool,
    details: TensorDetails,
    spare_details: Vec<TensorDetail>,
}

impl Tensors {
    pub fn clear(&mut self) {
        self.params.clear();
        self.layers.clear();
        self.is_due = false;
    }

    pub fn is_empty(&self) -> bool {
        self.params.used.is_empty() && self.layers.used.is_empty()
    }

    /// `None` for a role from a newer schema, which an update has no place for.
    pub fn slot(&mut self, tensor: Tensor, name: &str) -> Option<&mut Slot> {
        self.is_due |= tensor.name().is_some();
        self.find(tensor, name, true)
    }

    fn find(&mut self, tensor: Tensor, name: &str, lists: bool) -> Option<&mut Slot> {
        match tensor {
            Tensor::ACTIVATIONS => self.layers.row(name, lists)?.slots.first_mut(),
            Tensor::PARAMETERS | Tensor::GRADIENTS | Tensor::UPDATES => {
                self.params.row(name, lists)?.slots.get_mut(usize::from(tensor.0))
            }
            _ => None,
        }
    }

    /// The tensor's index in the step's list of non-finite tensors. A tensor without one is given `next`.
    pub fn non_finite_index(&mut self, tensor: Tensor, name: &str, next: usize) -> usize {
        self.find(tensor, name, false).map_or(next, |slot| *slot.non_finite_index.get_or_insert(next))
    }

    /// The `tensor_details` message that precedes the update, or `None` if no tensor has a `Summary`.
    #[inline]
    pub fn details(&mut self, origin: Origin<'_>, iteration: i32) -> Option<&TensorDetails> {
        if !self.is_due {
            return None;
        }
        let Self { params, layers, details, spare_details, .. } = self;
        // Reversed, so that `pop` gives each name the string that it had last time, which has room for it.
        spare_details.extend(details.tensors.drain(..).rev());
        details.norms.clear();
        let of_params = params
            .used()
            .flat_map(|row| row.slots.iter().zip(0..).map(|(slot, role)| (&row.name, Tensor(role), slot)));
        let of_layers =
            layers.used().map(|Row { name, slots: [slot], .. }| (name, Tensor::ACTIVATIONS, slot));
        let mut norms = [None; 4];
        for (name, tensor, slot) in of_params.chain(of_layers) {
            let Some(summary) = slot.summary() else { continue };
            let mut detail = spare_details.pop().unwrap_or_default();
            set_text(&mut detail.name, name);
            detail.tensor = tensor;
            describe(summary, &mut detail);
            if let (Some(norm), Some(part)) = (norms.get_mut(usize::from(tensor.0)), detail.l2_norm) {
                *norm = Some(part.hypot(norm.unwrap_or(0.0)));
            }
            details.tensors.push(detail);
        }
        let norms = norms
            .into_iter()
            .zip(0..)
            .filter_map(|(norm, role)| Some(ModelNorm { tensor: Tensor(role), l2_norm: norm? }));
        details.norms.extend(norms);
        details.set_origin(origin);
        details.iteration = iteration.into();
        (!details.tensors.is_empty()).then_some(details)
    }

    pub fn set_learning_rate(&mut self, name: &str, rate: f32) {
        if let Some(row) = self.params.row(name, true) {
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
