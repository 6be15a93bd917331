//! Reducing arrays.

use half::slice::HalfBitsSliceExt;
use half::{bf16, f16};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use statwire::collect::{self, AnyTensor, Reduction};

/// A flat array. NumPy has no `bf16`, so both 16-bit types come as their bits.
#[derive(FromPyObject)]
pub enum Flat<'py> {
    Single(PyReadonlyArray1<'py, f32>),
    Double(PyReadonlyArray1<'py, f64>),
    Bits(PyReadonlyArray1<'py, u16>),
}

/// Each array comes with whether it holds `bf16`.
#[pyfunction]
pub fn summarize_all(
    py: Python<'_>,
    arrays: Vec<(Flat<'_>, bool)>,
    bins: usize,
    exponents: bool,
    threads: usize,
) -> PyResult<Vec<Summary>> {
    let tensors = arrays.iter().map(|(array, is_bf16)| {
        Ok(match array {
            Flat::Single(values) => AnyTensor::F32(values.as_slice()?),
            Flat::Double(values) => AnyTensor::F64(values.as_slice()?),
            Flat::Bits(bits) if *is_bf16 => AnyTensor::Bf16(bits.as_slice()?.reinterpret_cast::<bf16>()),
            Flat::Bits(bits) => AnyTensor::F16(bits.as_slice()?.reinterpret_cast::<f16>()),
        })
    });
    let tensors = tensors.collect::<PyResult<Vec<_>>>()?;
    let reduction = Reduction::default().with_bins(bins).with_exponents(exponents);
    Ok(py.detach(|| collect::summarize_all(&tensors, reduction, threads)).into_iter().map(Summary).collect())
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

    /// Of the same values times `factor`, which is positive. Only a power of two keeps the counts by exponent.
    fn scaled(&self, factor: f64) -> Self {
        let mut it = self.0.clone();
        for figure in
            [&mut it.mean, &mut it.stdev, &mut it.mean_magnitude, &mut it.l2_norm, &mut it.min, &mut it.max]
        {
            *figure *= factor;
        }
        let (exponents, shift) = (std::mem::take(&mut it.exponents), factor.log2());
        for (exponent, plus, minus) in exponents.iter().filter(|_| shift.fract() == 0.0) {
            it.exponents.add(exponent.saturating_add(shift as i16), plus, minus);
        }
        Self(it)
    }

    fn is_zero(&self) -> bool {
        self.0.zeros == self.0.count
    }

    fn has_nan(&self) -> bool {
        self.0.nan > 0
    }

    fn has_non_finite(&self) -> bool {
        self.0.nan | self.0.infinite > 0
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
