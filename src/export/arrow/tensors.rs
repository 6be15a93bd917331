//! The table of tensors.

use super::columns::{Columns, Type};
use super::table::columns_of;
use crate::StepView;
use crate::export::points::{role, stats};
use crate::report::TensorStats;
use crate::wire::rows::Rows;

pub fn columns() -> impl Iterator<Item = (&'static str, Type)> {
    [("name", Type::Name), ("role", Type::Name)].into_iter().chain(columns_of(TensorStats::TABLE)).chain([
        ("f16_underflow", Type::Float),
        ("f16_overflow", Type::Float),
        ("histogram", Type::Counts),
        ("histogram_min", Type::Float),
        ("histogram_max", Type::Float),
        ("first_exponent", Type::Integer),
        ("positive", Type::Counts),
        ("negative", Type::Counts),
    ])
}

/// Rows of only the names, for learning those.
pub fn add_names(step: &StepView<'_>, columns: &mut Columns) {
    step.tensors()
        .for_each(|tensor| _ = columns.row().name(Some(tensor.name())).name(Some(role(tensor.role()))));
}

pub fn add(step: &StepView<'_>, columns: &mut Columns) {
    for tensor in step.tensors() {
        let mut row = columns.row();
        row.name(Some(tensor.name())).name(Some(role(tensor.role())));
        stats(&tensor).rows(&mut |_, cells| row.cells(cells));
        let ([underflow, overflow], (min, max)) = (tensor.f16_losses(), tensor.histogram_range().unzip());
        let [bins, positive, negative] = tensor.lists();
        row.float(underflow).float(overflow).counts(min.map(|_| bins)).float(min).float(max);
        let is_counted = positive.len() + negative.len() > 0;
        row.integer(is_counted.then(|| tensor.first_exponent()));
        row.counts(is_counted.then_some(positive)).counts(is_counted.then_some(negative));
    }
}
