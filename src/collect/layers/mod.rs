//! Timing a layer's forward and backward calls, and describing what passes through it.

mod state;

use std::mem::take;

use super::clock::Clock;
use super::quantiles::Quantiles;
use super::reduce::{Element, describe};
use crate::report::{LayerProfile, LayerTiming, Signal, TensorRole};
use crate::wire::__private::set_text;
pub use state::RestoreError;

/// Wraps the calls of one layer. It takes about 114 KiB, however long it runs.
///
/// ```
/// use statwire::collect::LayerMonitor;
/// use statwire::report::TensorRole;
///
/// let (mut dense, mut relu) = (LayerMonitor::new("dense"), LayerMonitor::new("relu"));
/// let hidden = dense.forward(4, || [-1.0_f32, 2.0, -3.0, 4.0]);
/// let output = relu.forward(4, || hidden.map(|value| value.max(0.0)));
/// relu.observe(TensorRole::ACTIVATIONS, &output);
///
/// relu.backward(4, |upstream| {
///     let gradient = hidden.map(|value| f32::from(value > 0.0));
///     upstream.exclude(|| dense.backward(4, |_| gradient));
/// });
///
/// let profile = LayerMonitor::profile([&dense, &relu]);
/// assert_eq!((profile.layers[0].backward_items, profile.signals[0].zeros), (4, 2));
/// ```
#[derive(Clone, Debug)]
pub struct LayerMonitor {
    clock: Clock,
    name: String,
    forward: Calls,
    backward: Calls,
    /// The latest statistics for each tensor role, sorted by role. Their names are filled in by
    /// `profile_into`.
    signals: Vec<Signal>,
}

impl LayerMonitor {
    /// A monitor that has seen no calls.
    pub fn new(name: impl Into<String>) -> Self {
        let (forward, backward) = (Calls::new(), Calls::new());
        Self { clock: Clock::default(), name: name.into(), forward, backward, signals: Vec::new() }
    }

    /// Replaces the system's clock.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// The layer's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Times a forward call on a batch of `items`. A call without items counts as having one.
    pub fn forward<R>(&mut self, items: usize, call: impl FnOnce() -> R) -> R {
        let (result, ns) = timed(&self.clock, call);
        self.forward.add(items, ns);
        result
    }

    /// Times a backward call, less what it spends in [`Upstream::exclude`].
    pub fn backward<R>(&mut self, items: usize, call: impl FnOnce(&mut Upstream<'_>) -> R) -> R {
        let mut upstream = Upstream { clock: &self.clock, excluded_ns: 0 };
        let (result, ns) = timed(&self.clock, || call(&mut upstream));
        self.backward.add(items, ns.saturating_sub(upstream.excluded_ns));
        result
    }

    /// Replaces the statistics of the layer's outputs, gradients or weights.
    ///
    /// The percentiles are exact, so this costs far more than [`summarize`](super::summarize).
    pub fn observe<T: Element>(&mut self, tensor: TensorRole, values: &[T]) {
        self.observe_parts(tensor, &[values]);
    }

    /// Like [`observe`](Self::observe) for several buffers together, such as weights and biases.
    pub fn observe_parts<T: Element>(&mut self, tensor: TensorRole, parts: &[&[T]]) {
        self.set_signal(Signal { tensor, ..describe(parts) });
    }

    /// A snapshot of these layers, in their order.
    pub fn profile<'a>(monitors: impl IntoIterator<Item = &'a Self>) -> LayerProfile {
        let mut profile = LayerProfile::default();
        Self::profile_into(monitors, &mut profile);
        profile
    }

    /// Overwrites the entries of `profile` with a snapshot, reusing its allocations.
    pub fn profile_into<'a>(monitors: impl IntoIterator<Item = &'a Self>, profile: &mut LayerProfile) {
        let (mut layers, mut signals) = (0, 0);
        for monitor in monitors {
            overwrite(&mut profile.layers, &mut layers, |entry| monitor.copy_timing(entry));
            for signal in &monitor.signals {
                overwrite(&mut profile.signals, &mut signals, |entry| {
                    *entry = Signal { name: take(&mut entry.name), ..*signal };
                    set_text(&mut entry.name, &monitor.name);
                });
            }
        }
        profile.layers.truncate(layers);
        profile.signals.truncate(signals);
    }

    fn set_signal(&mut self, signal: Signal) {
        self.signals.retain(|old| old.tensor != signal.tensor);
        let index = self.signals.partition_point(|other| other.tensor < signal.tensor);
        self.signals.insert(index, signal);
    }

    fn copy_timing(&self, entry: &mut LayerTiming) {
        let Self { name, forward, backward, .. } = self;
        set_text(&mut entry.name, name);
        entry.forward_batches = forward.per_item_ps.count();
        entry.forward_items = forward.items;
        entry.forward_mean_ns = forward.mean_ns();
        entry.forward_median_ns = forward.median_ns();
        entry.backward_batches = backward.per_item_ps.count();
        entry.backward_items = backward.items;
        entry.backward_mean_ns = backward.mean_ns();
        entry.backward_median_ns = backward.median_ns();
    }
}

/// Sets the entry at `next`, which is added if need be, and moves `next` on.
fn overwrite<T: Default>(entries: &mut Vec<T>, next: &mut usize, set: impl FnOnce(&mut T)) {
    entries.resize_with(entries.len().max(*next + 1), T::default);
    if let Some(entry) = entries.get_mut(*next) {
        set(entry);
    }
    *next += 1;
}

fn timed<R>(clock: &Clock, call: impl FnOnce() -> R) -> (R, u64) {
    let start_ns = clock.now_ns();
    let result = call();
    (result, clock.now_ns().saturating_sub(start_ns))
}

/// Lets a [backward](LayerMonitor::backward) call run other layers without counting their time as its own.
#[derive(Debug)]
pub struct Upstream<'a> {
    clock: &'a Clock,
    excluded_ns: u64,
}

impl Upstream<'_> {
    /// Runs `call`, and leaves its time out of this layer's.
    pub fn exclude<R>(&mut self, call: impl FnOnce() -> R) -> R {
        let (result, ns) = timed(self.clock, call);
        self.excluded_ns = self.excluded_ns.saturating_add(ns);
        result
    }
}

/// The calls in one direction.
#[derive(Clone, Debug)]
struct Calls {
    items: u64,
    total_ns: u64,
    /// In picoseconds, since an item of a large batch can take less than a nanosecond.
    per_item_ps: Quantiles,
}

impl Calls {
    fn new() -> Self {
        Self { items: 0, total_ns: 0, per_item_ps: Quantiles::up_to(u64::MAX) }
    }

    fn add(&mut self, items: usize, ns: u64) {
        let items = items.max(1) as u64;
        self.items = self.items.saturating_add(items);
        self.total_ns = self.total_ns.saturating_add(ns);
        self.per_item_ps.add(ns.saturating_mul(1000) / items, 1);
    }

    fn mean_ns(&self) -> Option<f64> {
        (self.items > 0).then(|| self.total_ns as f64 / self.items as f64)
    }

    fn median_ns(&self) -> Option<f64> {
        self.per_item_ps.percentile(50).map(|ps| ps as f64 / 1000.0)
    }
}
