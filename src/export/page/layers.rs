//! One worker's tensors against its steps, in a fixed number of columns.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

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

/// How many figures a parameter and a layer take for each column of the heat maps, at most.
pub fn figures_per_column((parameters, layers): (usize, usize)) -> usize {
    2 * (parameters + layers) + (7 * (3 * parameters + layers)).div_ceil(COARSER)
}

#[derive(Default)]
struct Row {
    /// The greatest of each column: a parameter's gradient size and update ratio, or a layer's size and zeros.
    cells: Vec<[f32; 2]>,
    /// Of the values or outputs, the gradients and the updates.
    spreads: [Vec<Spread>; 3],
    magnitude: Option<f64>,
}

/// The first and last position, and the first and last iteration.
type Column = [i64; 4];

struct Columns {
    all: Vec<Column>,
    most: u64,
}

impl Columns {
    /// The column of the `number`th of `total` messages.
    fn place(&mut self, number: u64, total: u64, position: i64, iteration: i64) -> usize {
        let is_due =
            (self.all.len() as u64) < self.most && self.all.len() as u64 * total <= number * self.most;
        match self.all.last_mut() {
            Some([_, end, _, last]) if !is_due || *end == position => {
                *end = position;
                *last = iteration;
            }
            _ => self.all.push([position, position, iteration, iteration]),
        }
        self.all.len() - 1
    }
}

pub struct Layers {
    parameters: ByName<Row>,
    layers: ByName<Row>,
    fine: Columns,
    coarse: Columns,
    messages: u64,
    total: u64,
}

impl Layers {
    /// For `total` messages with tensors.
    pub fn new(total: u64, columns: usize) -> Self {
        let [fine, coarse] =
            [columns, columns / COARSER].map(|most| Columns { all: Vec::new(), most: most as u64 });
        Self { parameters: ByName::default(), layers: ByName::default(), fine, coarse, messages: 0, total }
    }

    /// Gives the norm of the gradients. A step's norm leaves out values that are not finite, which a chart must
    /// not, so this one is then NaN.
    #[inline]
    pub fn add(&mut self, step: &StepView<'_>, position: i64) -> Option<f64> {
        let [fine, coarse] = [&mut self.fine, &mut self.coarse]
            .map(|it| it.place(self.messages, self.total, position, step.iteration()));
        self.messages += 1;
        let mut norm = NormSum::new(TensorRole::GRADIENTS);
        let mut is_spoilt = false;
        for tensor in step.tensors().filter(|tensor| tensor.role() <= TensorRole::ACTIVATIONS) {
            norm.add(&tensor);
            is_spoilt |= tensor.role() == TensorRole::GRADIENTS && tensor.has_non_finite();
            let table = if tensor.role() == TensorRole::ACTIVATIONS {
                &mut self.layers
            } else {
                &mut self.parameters
            };
            if let Some((_, row)) = table.entry(tensor.name()) {
                row.add(&tensor, fine, coarse);
            }
        }
        if is_spoilt { Some(f64::NAN) } else { norm.total(step) }
    }

    pub fn encode(&self, worker: usize) -> Encoded {
        let rows = |table: &ByName<Row>, of: fn(&str) -> &str| {
            let encode = |(name, row): &(String, Row)| EncodedRow {
                name: controls(name).into(),
                layer: controls(of(name)).into(),
                cells: encode(row.cells.iter().flatten().copied()),
                spreads: row.spreads.each_ref().map(|it| encode(it.iter().flat_map(Spread::figures))),
            };
            let mut rows = Vec::from_iter(&table.entries);
            if rows.iter().all(|(name, _)| depth(name).is_some()) {
                rows.sort_by_key(|(name, _)| depth(name));
            }
            rows.into_iter().map(encode).collect()
        };
        Encoded {
            worker,
            fine: self.fine.all.clone(),
            coarse: self.coarse.all.clone(),
            parameters: rows(&self.parameters, layer_of),
            layers: rows(&self.layers, |name| name),
        }
    }
}

impl Row {
    #[inline]
    fn add(&mut self, tensor: &TensorView<'_>, fine: usize, coarse: usize) {
        let size =
            tensor.mean_magnitude().or_else(|| Some(tensor.l2_norm()? / (tensor.count()? as f64).sqrt()));
        let cell = |figure: Option<f64>| figure.map_or(ABSENT, narrowed);
        // A mask has infinities, and is no fault.
        let is_spoilt =
            tensor.has_non_finite() && (tensor.nan() != Some(0) || tensor.role() == TensorRole::GRADIENTS);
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
    fine: Vec<Column>,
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
