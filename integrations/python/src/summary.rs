//! Reducing arrays.

use half::slice::HalfBitsSliceExt;
use half::{bf16, f16};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use statwire::collect::{self, Reduction};

/// A flat array. NumPy has no `bf16`, so both 16-bit types come as their bits.
#[derive(FromPyObject)]
enum Flat<'py> {
    Single(PyReadonlyArray1<'py, f32>),
    Double(PyReadonlyArray1<'py, f64>),
    Bits(PyReadonlyArray1<'py, u16>),
}

#[pyclass(frozen, module = "statwire._native")]
pub struct Summary(pub collect::Summary);

#[pymethods]
impl Summary {
    /// Builds a summary from statistics that were computed elsewhere, such as on a GPU.
    #[new]
    fn new(
        counts: [u64; 4],
        figures: [f64; 6],
        histogram: Vec<u64>,
        exponents: Vec<(i16, u64, u64)>,
    ) -> Self {
        let mut it = collect::Summary::default();
        [it.count, it.zeros, it.nan, it.infinite] = counts;
        [it.mean, it.stdev, it.mean_magnitude, it.l2_norm, it.min, it.max] = figures;
        it.histogram = histogram;
        exponents.into_iter().for_each(|(exponent, plus, minus)| it.exponents.add(exponent, plus, minus));
        Self(it)
    }

    #[staticmethod]
    fn of(py: Python<'_>, values: Flat<'_>, is_bf16: bool, bins: usize, exponents: bool) -> PyResult<Self> {
        fn reduce<T: collect::Element + Sync>(py: Python<'_>, values: &[T], reduction: Reduction) -> Summary {
            let mut summary = collect::Summary::default();
            py.detach(|| summary.summarize_with(values, reduction));
            Summary(summary)
        }

        let reduction = Reduction::default().with_bins(bins).with_exponents(exponents);
        Ok(match values {
            Flat::Single(values) => reduce(py, values.as_slice()?, reduction),
            Flat::Double(values) => reduce(py, values.as_slice()?, reduction),
            Flat::Bits(bits) if is_bf16 => reduce(py, bits.as_slice()?.reinterpret_cast::<bf16>(), reduction),
            Flat::Bits(bits) => reduce(py, bits.as_slice()?.reinterpret_cast::<f16>(), reduction),
        })
    }

    /// The summary's contents, in the form of the constructor's arguments.
    #[allow(clippy::type_complexity)]
    fn parts(&self) -> ([u64; 4], [f64; 6], Vec<u64>, Vec<(i16, u64, u64)>) {
        let it = &self.0;
        let figures = [it.mean, it.stdev, it.mean_magnitude, it.l2_norm, it.min, it.max];
        (
            [it.count, it.zeros, it.nan, it.infinite],
            figures,
            it.histogram.clone(),
            it.exponents.iter().collect(),
        )
    }
}
