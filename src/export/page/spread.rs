//! How a tensor's values are spread, in eight figures.

use crate::report::TensorView;

const SHARES: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];

/// The extremes of some steps, and the quantiles of the first that has a histogram. What is not known is NaN.
#[derive(Clone, Copy)]
pub struct Spread {
    min: f32,
    quantiles: [f32; 5],
    max: f32,
    is_spoilt: bool,
}

impl Default for Spread {
    fn default() -> Self {
        Self { min: f32::NAN, quantiles: [f32::NAN; 5], max: f32::NAN, is_spoilt: false }
    }
}

/// Finite, and other than zero, as far as it was.
#[inline]
pub fn narrowed(value: f64) -> f32 {
    let least = if value == 0.0 { 0.0 } else { f32::MIN_POSITIVE };
    (value.abs() as f32).clamp(least, f32::MAX).copysign(value as f32)
}

impl Spread {
    #[inline]
    pub fn add(&mut self, tensor: &TensorView<'_>) {
        self.is_spoilt |= tensor.has_non_finite();
        let Some((min, max)) = tensor.min().zip(tensor.max()) else { return };
        self.min = self.min.min(narrowed(min));
        self.max = self.max.max(narrowed(max));
        if self.quantiles[0].is_nan() && tensor.bins().len() + tensor.positive().len() > 0 {
            self.quantiles = quantiles(tensor).map(|it| narrowed(it.max(min).min(max)));
        }
    }

    pub fn merge(&mut self, later: &Self) {
        self.min = self.min.min(later.min);
        self.max = self.max.max(later.max);
        self.is_spoilt |= later.is_spoilt;
        if self.quantiles[0].is_nan() {
            self.quantiles = later.quantiles;
        }
    }

    pub fn figures(&self) -> impl Iterator<Item = f32> {
        [self.min].into_iter().chain(self.quantiles).chain([self.max, u8::from(self.is_spoilt).into()])
    }
}

#[cold]
fn quantiles(tensor: &TensorView<'_>) -> [f64; 5] {
    let (bins, exponents) = (linear(tensor), by_exponent(tensor));
    let total = |bins: &[Bin]| bins.iter().map(|bin| bin.count).sum::<f64>();
    // Equal bins say little if a long tail squeezes most values into one of them.
    let fullest =
        |bins: &[Bin]| bins.iter().filter(|it| it.low < it.high).fold(0.0, |most, it| it.count.max(most));
    let is_finer =
        total(&exponents) >= total(&bins) && (bins.is_empty() || fullest(&exponents) < fullest(&bins));
    let bins = if is_finer { exponents } else { bins };
    SHARES.map(|share| {
        let mut left = share * total(&bins);
        let within = bins.iter().find_map(|Bin { low, high, count }| {
            left -= count;
            (left < 0.0).then(|| high + (high - low) * left / count)
        });
        within.unwrap_or(f64::NAN)
    })
}

struct Bin {
    low: f64,
    high: f64,
    count: f64,
}

fn linear(tensor: &TensorView<'_>) -> Vec<Bin> {
    let (min, max) = tensor.histogram_range().unwrap_or_default();
    let edge = |index: usize| min + (max - min) * index as f64 / tensor.bins().len() as f64;
    let bin =
        |(index, count): (usize, u64)| Bin { low: edge(index), high: edge(index + 1), count: count as f64 };
    tensor.bins().enumerate().map(bin).collect()
}

fn by_exponent(tensor: &TensorView<'_>) -> Vec<Bin> {
    let lows =
        || std::iter::successors(Some(2f64.powi(tensor.first_exponent().into())), |low| Some(2.0 * low));
    let negative = lows().zip(tensor.negative()).map(|(low, count)| (-2.0 * low, -low, count));
    let mut bins = Vec::from_iter(negative);
    bins.reverse();
    bins.push((0.0, 0.0, tensor.zeros().unwrap_or(0)));
    bins.extend(lows().zip(tensor.positive()).map(|(low, count)| (low, 2.0 * low, count)));
    bins.into_iter().map(|(low, high, count)| Bin { low, high, count: count as f64 }).collect()
}
