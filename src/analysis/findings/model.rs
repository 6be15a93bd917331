//! The latest figures of each parameter and layer.

use super::Streak;
use crate::StepView;
use crate::analysis::by_name::ByName;
use crate::report::{TensorRole, TensorView};

/// The layer that a parameter belongs to: `fc1` for `fc1.weight`, and `0` for DL4J's `0_W`.
pub fn layer_of(parameter: &str) -> &str {
    parameter.rsplit_once(['.', '/']).or(parameter.rsplit_once('_')).map_or(parameter, |(layer, _)| layer)
}

/// DL4J lists its tensors in no order, but a plain stack of layers numbers them.
pub fn depth(name: &str) -> Option<u32> {
    if name == "input" { Some(0) } else { layer_of(name).parse::<u32>().ok()?.checked_add(1) }
}

/// A tensor in one step. A figure that is not known is NaN, so that no comparison with it holds.
#[derive(Clone, Copy, Debug)]
pub struct Measure {
    pub magnitude: f64,
    /// The root mean square of the values that are not zero, which a sparse gradient does not dilute.
    pub size: f64,
    pub norm: f64,
    /// How many values are finite.
    pub count: f64,
    pub zeros: f64,
    pub non_finite: f64,
    /// DL4J does not tell infinities from NaN, so they all count as NaN there.
    pub has_nan: bool,
    pub has_infinity: bool,
    pub is_spoilt: bool,
    pub mean: f64,
    /// The greatest magnitude of a finite value. Only outputs have it.
    pub peak: f64,
}

impl Measure {
    #[inline(always)]
    fn of(tensor: &TensorView<'_>) -> Self {
        let known = |figure: Option<f64>| figure.unwrap_or(f64::NAN);
        let counted = |count: Option<u64>| known(count.map(|count| count as f64));
        let (count, zeros, mean) = (counted(tensor.count()), counted(tensor.zeros()), known(tensor.mean()));
        let (nan, infinite) = (tensor.nan().unwrap_or(0), tensor.infinite().unwrap_or(0));
        let size = match (tensor.l2_norm(), tensor.stdev()) {
            (Some(norm), _) if zeros <= count => norm / (count - zeros).max(1.0).sqrt(),
            (_, Some(stdev)) => stdev.max(mean.abs()),
            _ => known(tensor.mean_magnitude()),
        };
        let is_spoilt = tensor.has_non_finite();
        Self {
            magnitude: tensor.mean_magnitude().unwrap_or(size),
            size,
            norm: tensor.l2_norm().unwrap_or(size),
            count,
            zeros,
            non_finite: nan.saturating_add(infinite) as f64,
            has_nan: is_spoilt && (nan > 0 || infinite == 0),
            has_infinity: infinite > 0,
            is_spoilt,
            mean,
            peak: f64::NAN,
        }
    }

    fn fingerprint(&self) -> [u64; 3] {
        [self.magnitude, self.norm, self.mean].map(f64::to_bits)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Parameter {
    pub values: Option<Measure>,
    pub gradients: Option<Measure>,
    pub updates: Option<Measure>,
    pub has_rate: bool,
    /// Those of the last step before this one that had them.
    pub earlier_values: Option<Measure>,
    /// Whether it has had infinite values from the start, and no NaN.
    pub is_mask: bool,
    pub began_at_zero: bool,
    pub unchanged: Option<Streak>,
    pub first_unchanged_gradient: f64,
    pub overshoots: Option<Streak>,
    /// The finding's figure, if it is not updated for a reason other than its rate.
    pub ignored_gradient: Option<f64>,
    /// Whether its layer is the last that no gradient reaches.
    pub passes_only_zeros: Option<Streak>,
    depth: Option<u32>,
    /// A bit for each role that it has had figures of.
    roles_seen: u8,
    is_listed: bool,
}

impl Parameter {
    #[inline]
    pub fn is_unchanged(&self) -> bool {
        match (self.updates, self.values, self.earlier_values) {
            (Some(updates), ..) => updates.magnitude == 0.0,
            (None, Some(now), Some(before)) => {
                now.magnitude >= 0.0 && now.fingerprint() == before.fingerprint()
            }
            _ => false,
        }
    }

    /// Whether it has ever had gradients.
    pub fn is_trained(&self) -> bool {
        self.roles_seen & (1 << TensorRole::GRADIENTS.0) != 0
    }

    pub fn has_spoilt_values(&self) -> bool {
        self.values.is_some_and(|it| it.has_nan || (it.is_spoilt && !self.is_mask))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub output: Option<Measure>,
    pub is_known: bool,
    /// Whether it has had infinite values, or NaN, in a step that they did no harm.
    pub is_mask: bool,
    pub may_have_nan: bool,
    pub dead: Option<Streak>,
    pub living_zeros: Option<f64>,
    pub has_lived: bool,
    depth: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub all_parameters: ByName<Parameter>,
    pub all_layers: ByName<Layer>,
    /// Those that the present step has. The layers are in the order that they ran.
    listed_parameters: Vec<usize>,
    listed_layers: Vec<usize>,
    /// Whether the latest values of any parameter are not finite.
    pub is_spoilt: bool,
    has_values: bool,
    /// Where the present message has the name of its latest parameter.
    latest_name: Option<(u32, u32)>,
    /// Whether the figures are DL4J's, which has no counts of NaN.
    pub is_shuffled: bool,
}

impl Model {
    #[inline(always)]
    pub fn add(&mut self, tensor: &TensorView<'_>, score: Option<f64>) {
        match tensor.role() {
            TensorRole::ACTIVATIONS => self.add_output(tensor),
            role if role < TensorRole::ACTIVATIONS => self.add_to_parameter(tensor, score),
            _ => {}
        }
    }

    /// To be called after a message's tensors.
    pub fn end_message(&mut self, step: &StepView<'_>) {
        self.latest_name = None;
        // Rates matter only if a parameter stands still.
        if self.parameters().any(|(_, it)| it.gradients.is_some() && it.is_unchanged()) {
            for (name, _) in step.learning_rates() {
                if let Some(parameter) = self.parameter(name) {
                    parameter.has_rate = true;
                }
            }
        }
    }

    #[inline(always)]
    fn add_output(&mut self, tensor: &TensorView<'_>) {
        let name = tensor.name();
        let peak = tensor.min().zip(tensor.max()).map_or(f64::NAN, |(min, max)| max.max(-min));
        if let Some((index, layer)) = self.all_layers.entry(name)
            && layer.output.replace(Measure { peak, ..Measure::of(tensor) }).is_none()
        {
            if !layer.is_known {
                layer.depth = depth(name);
            }
            self.listed_layers.push(index);
        }
    }

    #[inline(always)]
    fn add_to_parameter(&mut self, tensor: &TensorView<'_>, score: Option<f64>) {
        let measure = Measure::of(tensor);
        // A parameter's tensors share their name, which is then looked up once.
        if self.latest_name != Some(tensor.name_range()) {
            self.latest_name = self.parameter(tensor.name()).map(|_| tensor.name_range());
        }
        let Some(parameter) = self.latest_name.and(self.all_parameters.latest()) else { return };
        // DL4J writes NaN for the figures that a parameter lacks.
        let role = 1 << tensor.role().0;
        if measure.has_nan
            && tensor.nan().is_none()
            && parameter.roles_seen & role == 0
            && score.is_some_and(f64::is_finite)
        {
            return;
        }
        parameter.roles_seen |= role;
        match tensor.role() {
            TensorRole::GRADIENTS => parameter.gradients = Some(measure),
            TensorRole::UPDATES => parameter.updates = Some(measure),
            _ => {
                parameter.is_mask |=
                    parameter.earlier_values.is_none() && measure.is_spoilt && measure.count > 0.0;
                parameter.is_mask &= !measure.has_nan;
                parameter.values = Some(measure);
                let is_spoilt = parameter.has_spoilt_values();
                self.is_spoilt = is_spoilt || (self.is_spoilt && self.has_values);
                self.has_values = true;
            }
        }
    }

    #[inline(always)]
    fn parameter(&mut self, name: &str) -> Option<&mut Parameter> {
        let (index, parameter) = self.all_parameters.entry(name)?;
        if !std::mem::replace(&mut parameter.is_listed, true) {
            if parameter.earlier_values.is_none() {
                parameter.depth = depth(name);
            }
            self.listed_parameters.push(index);
        }
        Some(parameter)
    }

    /// Puts the present step's tensors in the model's order, as far as their names tell that.
    pub fn sort(&mut self) {
        self.listed_parameters.sort_by_key(|&at| self.all_parameters.entries.get(at).map(|(_, it)| it.depth));
        self.listed_layers.sort_by_key(|&at| self.all_layers.entries.get(at).map(|(_, it)| it.depth));
    }

    /// The names of all layers in the order that they run, if that is known.
    pub fn order(&self) -> Option<Vec<&str>> {
        let mut layers =
            Vec::from_iter(self.all_layers.entries.iter().map(|(name, it)| (it.depth, name.as_str())));
        if self.is_shuffled {
            layers.iter().try_for_each(|(depth, _)| depth.map(drop))?;
            layers.sort_unstable();
        }
        Some(layers.into_iter().map(|(_, name)| name).collect())
    }

    /// Whether the present step has no tensors.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.listed_parameters.is_empty() && self.listed_layers.is_empty()
    }

    #[inline]
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &Parameter)> + Clone {
        let entries =
            self.listed_parameters.iter().filter_map(|&index| self.all_parameters.entries.get(index));
        entries.map(|(name, parameter)| (name.as_str(), parameter))
    }

    /// The gradients that an optimiser uses. The others may add up for ever, since nothing clears them.
    #[inline]
    pub fn used_gradients(&self) -> impl Iterator<Item = (&str, Measure)> + Clone {
        self.parameters()
            .filter(|(_, it)| !it.is_unchanged())
            .filter_map(|(name, it)| Some((name, it.gradients?)))
    }

    #[inline]
    pub fn layers(&self) -> impl Iterator<Item = (&str, &Layer, Measure)> + Clone {
        let entries = self.listed_layers.iter().filter_map(|&index| self.all_layers.entries.get(index));
        entries.filter_map(|(name, layer)| Some((name.as_str(), layer, layer.output?)))
    }

    #[inline]
    pub fn each_parameter(&mut self, mut action: impl FnMut(&str, &mut Parameter)) {
        for &index in &self.listed_parameters {
            if let Some((name, parameter)) = self.all_parameters.entries.get_mut(index) {
                action(name, parameter);
            }
        }
    }

    #[inline]
    pub fn each_layer(&mut self, mut action: impl FnMut(&mut Layer, Measure)) {
        for &index in &self.listed_layers {
            if let Some((_, layer)) = self.all_layers.entries.get_mut(index)
                && let Some(output) = layer.output
            {
                action(layer, output);
            }
        }
    }

    pub fn end_step(&mut self) {
        self.each_parameter(|_, it| {
            it.earlier_values = it.values.take().or(it.earlier_values);
            it.gradients = None;
            it.updates = None;
            it.has_rate = false;
            it.is_listed = false;
        });
        self.each_layer(|layer, _| {
            layer.output = None;
            layer.is_known = true;
        });
        self.listed_parameters.clear();
        self.listed_layers.clear();
        self.has_values = false;
    }
}
