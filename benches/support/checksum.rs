//! Reads every value of a report into one number, so that none of the reading can be skipped.

use statwire::ReportView;
use statwire::report::{LayerView, ParamView, StatsView, Visitor};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checksum(pub u64);

impl Checksum {
    #[inline(always)]
    pub fn int(&mut self, value: impl Into<i64>) {
        self.0 = self.0.wrapping_add(value.into() as u64);
    }

    #[inline(always)]
    pub fn float(&mut self, value: Option<f64>) {
        self.int(value.map_or(0, f64::to_bits) as i64);
    }

    #[inline(always)]
    pub fn single(&mut self, value: Option<f32>) {
        self.int(value.map_or(0, f32::to_bits));
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) {
        self.int(text.len() as i64);
    }

    #[inline(always)]
    pub fn memory(
        &mut self,
        host: [i64; 4],
        current: impl Iterator<Item = i64>,
        max: impl Iterator<Item = i64>,
    ) {
        host.iter().for_each(|&bytes| self.int(bytes));
        current.for_each(|bytes| self.int(bytes));
        max.for_each(|bytes| self.int(bytes));
    }

    #[inline(always)]
    pub fn histogram(&mut self, min: f64, max: f64, counts: impl Iterator<Item = u32>) {
        self.float(Some(min));
        self.float(Some(max));
        self.int(counts.fold(0, u32::wrapping_add));
    }

    #[inline(always)]
    fn stats(&mut self, stats: StatsView<'_>) {
        self.float(stats.mean);
        self.float(stats.stdev);
        self.float(stats.mean_magnitude);
        if let Some(histogram) = stats.histogram {
            self.histogram(histogram.min, histogram.max, histogram.counts.iter());
        }
    }

    /// Checks the message, and then reads it.
    pub fn in_two_passes(bytes: &[u8]) -> Self {
        let view = ReportView::parse(bytes).unwrap();
        let mut sum = Self::default();
        for param in view.params() {
            sum.param(param);
        }
        for layer in view.layers() {
            sum.layer(layer);
        }
        sum.with_rest(&view)
    }

    pub fn in_one_pass(bytes: &[u8]) -> Self {
        let mut sum = Self::default();
        let view = ReportView::parse_with(bytes, &mut sum).unwrap();
        sum.with_rest(&view)
    }

    /// Adds all but the parameters and the layers.
    #[inline(always)]
    fn with_rest(self, view: &ReportView<'_>) -> Self {
        let mut sum = self;
        let origin = view.origin();
        [origin.session_id, origin.type_id, origin.worker_id].into_iter().for_each(|text| sum.text(text));
        sum.int(origin.timestamp_ms);
        [view.iteration(), view.delta_time_ms(), view.collection_ms()]
            .into_iter()
            .for_each(|value| sum.int(value));
        sum.float(view.score());
        if let Some(memory) = view.memory() {
            let host = [memory.heap_current, memory.heap_max, memory.off_heap_current, memory.off_heap_max];
            sum.memory(host, memory.device_current, memory.device_max);
        }
        if let Some(figures) = view.performance() {
            [figures.runtime_ms, figures.examples, figures.minibatches]
                .into_iter()
                .for_each(|value| sum.int(value));
            sum.single(Some(figures.examples_per_second));
            sum.single(Some(figures.minibatches_per_second));
        }
        for gc in view.gc() {
            sum.text(gc.name);
            sum.int(gc.count);
            sum.int(gc.time_ms);
        }
        if let Some(metadata) = view.metadata() {
            sum.text(metadata.class);
            metadata.items.flat_map(|item| item.iter()).for_each(|byte| sum.int(byte));
        }
        sum
    }
}

impl Visitor<'_> for Checksum {
    #[inline(always)]
    fn param(&mut self, param: ParamView<'_>) {
        self.text(param.name);
        self.single(param.learning_rate);
        self.stats(param.parameters);
        self.stats(param.gradients);
        self.stats(param.updates);
    }

    #[inline(always)]
    fn layer(&mut self, layer: LayerView<'_>) {
        self.text(layer.name);
        self.stats(layer.activations);
    }
}
