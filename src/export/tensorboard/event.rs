//! The few messages of TensorBoard's protocol that an export needs.

use crate::report::TensorView;

#[derive(prost::Message)]
pub struct Event {
    #[prost(double, tag = "1")]
    pub wall_time: f64,
    #[prost(int64, tag = "2")]
    pub step: i64,
    #[prost(string, optional, tag = "3")]
    pub file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    pub summary: Option<Summary>,
    #[prost(message, optional, tag = "7")]
    pub session_log: Option<SessionLog>,
}

#[derive(prost::Message)]
pub struct SessionLog {
    #[prost(int32, tag = "1")]
    status: i32,
}

impl SessionLog {
    /// Has TensorBoard forget all from the event's step on.
    pub const START: Self = Self { status: 1 };
}

#[derive(prost::Message)]
pub struct Summary {
    #[prost(message, repeated, tag = "1")]
    pub values: Vec<SummaryValue>,
}

#[derive(prost::Message)]
pub struct SummaryValue {
    #[prost(string, tag = "1")]
    pub tag: String,
    #[prost(float, optional, tag = "2")]
    pub simple_value: Option<f32>,
    #[prost(message, optional, tag = "5")]
    pub histogram: Option<Histogram>,
    #[prost(message, optional, tag = "8")]
    pub tensor: Option<Tensor>,
    #[prost(message, optional, tag = "9")]
    pub metadata: Option<Metadata>,
}

#[derive(prost::Message)]
pub struct Tensor {
    #[prost(int32, tag = "1")]
    element_type: i32,
    #[prost(float, repeated, tag = "5")]
    floats: Vec<f32>,
}

impl Tensor {
    /// One `f32`, for a value whose content is all in its metadata.
    pub fn null() -> Self {
        Self { element_type: 1, floats: vec![0.0] }
    }
}

#[derive(prost::Message)]
pub struct Metadata {
    #[prost(message, optional, tag = "1")]
    pub plugin: Option<PluginData>,
}

#[derive(prost::Message)]
pub struct PluginData {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bytes = "vec", tag = "2")]
    pub content: Vec<u8>,
}

#[derive(prost::Message)]
pub struct Histogram {
    #[prost(double, tag = "1")]
    min: f64,
    #[prost(double, tag = "2")]
    max: f64,
    #[prost(double, tag = "3")]
    count: f64,
    #[prost(double, tag = "4")]
    sum: f64,
    #[prost(double, tag = "5")]
    sum_squares: f64,
    #[prost(double, repeated, tag = "6")]
    upper_edges: Vec<f64>,
    #[prost(double, repeated, tag = "7")]
    counts: Vec<f64>,
}

/// `None` for a histogram that TensorBoard could not draw.
pub fn histogram(tensor: &TensorView<'_>) -> Option<Histogram> {
    let (min, max) =
        tensor.histogram_range().filter(|(min, max)| min.is_finite() && max.is_finite() && min <= max)?;
    let counts: Vec<f64> = tensor.bins().map(|count| count as f64).collect();
    // Weighting both ends cannot overflow, as their difference could.
    let at = |bins: f64| {
        let share = bins / counts.len() as f64;
        (min * (1.0 - share) + max * share).clamp(min, max)
    };

    // Edges have to rise, also for a constant tensor.
    let mut previous = f64::NEG_INFINITY;
    let upper_edges = (1..=counts.len()).map(|bin| {
        previous = at(bin as f64).max(previous.next_up());
        previous
    });
    let count: f64 = counts.iter().sum();
    let from_bins =
        |power| counts.iter().zip(0..).map(|(count, bin)| count * at(f64::from(bin) + 0.5).powi(power)).sum();
    let sum = tensor.mean().map_or_else(|| from_bins(1), |mean| count * mean);
    let sum_squares = match tensor.mean().zip(tensor.stdev()) {
        Some((mean, stdev)) => (count - 1.0).max(0.0) * stdev * stdev + count * mean * mean,
        None => from_bins(2),
    };
    let upper_edges = upper_edges.collect();
    (!counts.is_empty()).then_some(Histogram { min, max, count, sum, sum_squares, upper_edges, counts })
}

/// TensorBoard spreads any histogram over equally wide bins, so the axis is the exponent itself,
/// and both signs count together.
pub fn of_exponents(counts: impl Iterator<Item = (i64, u64, u64)>) -> Histogram {
    let mut histogram = Histogram::default();
    for (exponent, plus, minus) in counts {
        let (low, count) = (exponent as f64, plus as f64 + minus as f64);
        if histogram.counts.is_empty() {
            histogram.min = low;
        }
        histogram.max = low + 1.0;
        histogram.count += count;
        histogram.sum += count * (low + 0.5);
        histogram.sum_squares += count * (low + 0.5).powi(2);
        histogram.upper_edges.push(low + 1.0);
        histogram.counts.push(count);
    }
    histogram
}
