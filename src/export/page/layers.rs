//! One worker's tensors against its steps, in a bounded number of columns.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::columns::{Column, Columns, halve};
use super::spread::{Spread, narrowed};
use crate::StepView;
use crate::analysis::by_name::ByName;
use crate::analysis::{depth, layer_of};
use crate::escape::controls;
use crate::report::{NormSum, TensorRole, TensorView};

/// The distributions have one column for so many of the heat maps.
const COARSER: usize = 4;
const ABSENT: f32 = -1.0;
/// It wins against any figure, so that thinning keeps it.
const SPOILT: f32 = f32::INFINITY;

#[derive(Clone, Default)]
struct Row {
    /// The greatest of each column: a parameter's gradient size and update ratio, or a layer's size and zeros.
    cells: Vec<[f32; 2]>,
    /// Of the values or outputs, the gradients and the updates.
    spreads: [Vec<Spread>; 3],
    magnitude: Option<f64>,
}

#[derive(Clone, Default)]
pub struct Layers {
    parameters: ByName<Row>,
    layers: ByName<Row>,
    fine: Columns,
    coarse: Columns,
}

impl Layers {
    /// How many figures it takes for each column, at most.
    pub fn figures_per_column(&self) -> usize {
        let (parameters, layers) = (self.parameters.entries.len(), self.layers.entries.len());
        2 * (parameters + layers) + 8 * (3 * parameters + layers) / COARSER
    }

    /// Gives the norm of the gradients.
    #[inline]
    pub fn add(&mut self, step: &StepView<'_>, position: i64, max_columns: usize) -> Option<f64> {
        self.thin(max_columns, max_columns / COARSER);
        let [fine, coarse] =
            [&mut self.fine, &mut self.coarse].map(|it| it.place(position, step.iteration()));
        let mut norm = NormSum::new(TensorRole::GRADIENTS);
        let mut is_spoilt = false;
        for tensor in step.tensors().filter(|tensor| tensor.role() <= TensorRole::ACTIVATIONS) {
            norm.add(&tensor);
            // DL4J counts no NaN, and has it only in its figures.
            is_spoilt |= tensor.role() == TensorRole::GRADIENTS && tensor.has_non_finite();
            let is_output = tensor.role() == TensorRole::ACTIVATIONS;
            let table = if is_output { &mut self.layers } else { &mut self.parameters };
            if let Some((_, row)) = table.entry(tensor.name()) {
                row.add(&tensor, fine, coarse);
            }
        }
        if is_spoilt { Some(f64::NAN) } else { norm.total(step) }
    }

    fn thin(&mut self, fine: usize, coarse: usize) {
        let rows = self.parameters.entries.iter_mut().chain(&mut self.layers.entries);
        let (fine, coarse) = (self.fine.thin(fine), self.coarse.thin(coarse));
        for (_, row) in rows.take_while(|_| fine + coarse > 0) {
            (0..fine).for_each(|_| {
                halve(&mut row.cells, |it, later| *it = [it[0].max(later[0]), it[1].max(later[1])])
            });
            (0..coarse).for_each(|_| row.spreads.iter_mut().for_each(|it| halve(it, Spread::merge)));
        }
    }

    /// `order` has the names of the layers, if the steps list them in another order than the model's.
    pub fn encode(&self, worker: usize, order: &[String], max_columns: usize) -> Encoded {
        let mut all = self.clone();
        all.thin(max_columns, max_columns / COARSER);
        let places = HashMap::<_, _>::from_iter(order.iter().map(String::as_str).zip(1..));
        let rows = |table: &ByName<Row>, of: fn(&str) -> &str| {
            let encode = |(name, row): &(String, Row)| EncodedRow {
                name: controls(name).into(),
                layer: controls(of(name)).into(),
                cells: encode(row.cells.iter().flatten().copied()),
                spreads: row.spreads.each_ref().map(|it| encode(it.iter().flat_map(Spread::figures))),
            };
            let mut rows = Vec::from_iter(&table.entries);
            let place = |name: &str| places.get(of(name)).copied().or(depth(name));
            if rows.iter().all(|(name, _)| depth(name).is_some()) || !order.is_empty() {
                rows.sort_by_key(|(name, _)| place(name));
            }
            rows.into_iter().map(encode).collect()
        };
        Encoded {
            worker,
            parameters: rows(&all.parameters, layer_of),
            layers: rows(&all.layers, |name| name),
            columns: all.fine.all,
            coarse: all.coarse.all,
        }
    }
}

impl Row {
    #[inline]
    fn add(&mut self, tensor: &TensorView<'_>, fine: usize, coarse: usize) {
        let size =
            tensor.mean_magnitude().or_else(|| Some(tensor.l2_norm()? / (tensor.count()? as f64).sqrt()));
        let cell = |figure: Option<f64>| figure.map_or(ABSENT, narrowed);
        let is_spoilt = tensor.has_non_finite();
        let checked = |figure| if is_spoilt { SPOILT } else { cell(figure) };
        let (figures, role) = match tensor.role() {
            TensorRole::PARAMETERS => {
                let before = std::mem::replace(&mut self.magnitude, size.filter(|&size| size > 0.0));
                // No update is recorded for a parameter that no optimiser has.
                ([ABSENT, checked((before.is_some() && before == size).then_some(0.0))], 0)
            }
            TensorRole::GRADIENTS => ([checked(size), ABSENT], 1),
            TensorRole::UPDATES => {
                ([ABSENT, checked(size.zip(self.magnitude).map(|(update, value)| update / value))], 2)
            }
            _ => {
                let zeros =
                    tensor.zeros().zip(tensor.count()).map(|(zeros, count)| zeros as f64 / count as f64);
                ([checked(size), checked(zeros)], 0)
            }
        };
        if self.cells.len() <= fine {
            self.cells.resize(fine + 1, [ABSENT; 2]);
        }
        for (cell, figure) in self.cells.last_mut().into_iter().flatten().zip(figures) {
            *cell = cell.max(figure);
        }
        let Some(spreads) = self.spreads.get_mut(role) else { return };
        if spreads.len() <= coarse {
            spreads.resize(coarse + 1, Spread::default());
        }
        if let Some(spread) = spreads.last_mut() {
            spread.add(tensor);
        }
    }
}

fn encode(figures: impl Iterator<Item = f32>) -> String {
    BASE64_STANDARD.encode(Vec::from_iter(figures.flat_map(f32::to_le_bytes)))
}

#[derive(Serialize)]
pub struct Encoded {
    worker: usize,
    columns: Vec<Column>,
    coarse: Vec<Column>,
    parameters: Vec<EncodedRow>,
    layers: Vec<EncodedRow>,
}

#[derive(Serialize)]
struct EncodedRow {
    name: String,
    layer: String,
    cells: String,
    spreads: [String; 3],
}
