//! The statistics of parameters and layers.

use alloc::string::String;

use super::counts::{Counts, CountsView};
use crate::wire::__private::{set_option, set_text};

/// Counts of values in equally wide bins from `min` to `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Histogram<C = Counts> {
    /// The lower edge of the first bin.
    pub min: f64,
    /// The upper edge of the last bin. It equals `min` for a constant tensor.
    pub max: f64,
    /// One count per bin, at most 65,534 of them.
    pub counts: C,
}

impl Histogram {
    /// Takes the counts as an array, a slice or a vector.
    pub fn new(min: f64, max: f64, counts: impl Into<Counts>) -> Self {
        Self { min, max, counts: counts.into() }
    }
}

/// The statistics of one tensor. Each is optional, and the default has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stats<C = Counts> {
    /// The arithmetic mean.
    pub mean: Option<f64>,
    /// The sample standard deviation.
    pub stdev: Option<f64>,
    /// The mean of the absolute values.
    pub mean_magnitude: Option<f64>,
    /// The distribution.
    pub histogram: Option<Histogram<C>>,
}

impl<C> Default for Stats<C> {
    #[inline]
    fn default() -> Self {
        Self { mean: None, stdev: None, mean_magnitude: None, histogram: None }
    }
}

impl<C> Stats<C> {
    /// Whether there is no summary and no histogram.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.histogram.is_none() && self.summaries() == [None; 3]
    }

    /// The mean, standard deviation and mean magnitude, in the order that they are written.
    #[inline]
    pub(crate) fn summaries(&self) -> [Option<f64>; 3] {
        [self.mean, self.stdev, self.mean_magnitude]
    }
}

impl Stats {
    /// All three summaries, without a histogram.
    pub fn new(mean: f64, stdev: f64, mean_magnitude: f64) -> Self {
        Self { mean: Some(mean), stdev: Some(stdev), mean_magnitude: Some(mean_magnitude), histogram: None }
    }

    /// Adds a histogram.
    #[must_use]
    pub fn with_histogram(self, histogram: Histogram) -> Self {
        Self { histogram: Some(histogram), ..self }
    }

    #[inline]
    fn copy_from(&mut self, view: StatsView<'_>) {
        self.mean = view.mean;
        self.stdev = view.stdev;
        self.mean_magnitude = view.mean_magnitude;
        set_option(&mut self.histogram, view.histogram, |histogram, view| {
            histogram.min = view.min;
            histogram.max = view.max;
            histogram.counts.copy_from(view.counts);
        });
    }
}

/// A trainable tensor, such as a layer's weights.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Param<T = String, C = Counts> {
    /// The parameter's name, such as `0_W` for the weights of DL4J's layer 0.
    pub name: T,
    /// A message holds a rate for every parameter or for none. If only some have one, the rest
    /// are written as 0, as DL4J does.
    pub learning_rate: Option<f32>,
    /// Statistics of the parameter's own values.
    pub parameters: Stats<C>,
    /// Statistics of the gradients, before the optimiser.
    pub gradients: Stats<C>,
    /// Statistics of the step that the optimiser computed from the gradients.
    pub updates: Stats<C>,
}

impl<T, C> Param<T, C> {
    /// The mean magnitude of the updates over that of the values. About 0.001 is healthy.
    pub fn update_ratio(&self) -> Option<f64> {
        let magnitude = self.parameters.mean_magnitude.filter(|&magnitude| magnitude != 0.0)?;
        Some(self.updates.mean_magnitude? / magnitude)
    }

    /// The statistics of the values, gradients and updates, in the order that they are written.
    #[inline]
    pub(crate) fn tensors(&self) -> [&Stats<C>; 3] {
        [&self.parameters, &self.gradients, &self.updates]
    }
}

impl Param {
    /// A parameter without statistics.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    #[inline]
    pub(super) fn copy_from(&mut self, view: ParamView<'_>) {
        set_text(&mut self.name, view.name);
        self.learning_rate = view.learning_rate;
        self.parameters.copy_from(view.parameters);
        self.gradients.copy_from(view.gradients);
        self.updates.copy_from(view.updates);
    }
}

/// A layer of the network.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Layer<T = String, C = Counts> {
    /// The layer's name. A parameter may have the same one.
    pub name: T,
    /// Statistics of the layer's output.
    pub activations: Stats<C>,
}

impl Layer {
    /// A layer with the statistics of its output.
    pub fn new(name: impl Into<String>, activations: Stats) -> Self {
        Self { name: name.into(), activations }
    }

    #[inline]
    pub(super) fn copy_from(&mut self, view: LayerView<'_>) {
        set_text(&mut self.name, view.name);
        self.activations.copy_from(view.activations);
    }
}

/// [`Stats`] borrowed from a message.
pub type StatsView<'a> = Stats<CountsView<'a>>;
/// A [`Param`] borrowed from a message.
pub type ParamView<'a> = Param<&'a str, CountsView<'a>>;
/// A [`Layer`] borrowed from a message.
pub type LayerView<'a> = Layer<&'a str, CountsView<'a>>;
