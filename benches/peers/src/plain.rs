//! A report as ordinary structs, from which both rkyv and bitcode derive their formats.
//!
//! `C` holds a histogram's counts and `T` holds text.

use arrayvec::ArrayVec;
use statwire::{StatsReport, report};

use crate::support::checksum::Checksum;

/// Spares a peer the allocation per histogram, as statwire's `Counts` does for up to 20 bins.
pub type Inline<const BINS: usize> = ArrayVec<u32, BINS>;

/// A `Vec<u32>` or an [`Inline`].
pub trait Counts: AsRef<[u32]> + FromIterator<u32> + 'static {}

impl<C: AsRef<[u32]> + FromIterator<u32> + 'static> Counts for C {}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
pub struct Report<C, T = String> {
    pub session_id: T,
    pub type_id: T,
    pub worker_id: T,
    pub timestamp_ms: i64,
    pub iteration: i32,
    pub delta_time_ms: i32,
    pub collection_ms: i32,
    pub score: Option<f64>,
    pub memory: Option<Memory>,
    pub performance: Option<Performance>,
    pub gc: Vec<Gc<T>>,
    pub params: Vec<Param<C, T>>,
    pub layers: Vec<Layer<C, T>>,
    pub metadata: Option<Metadata<T>>,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
pub struct Memory {
    pub heap_current: i64,
    pub heap_max: i64,
    pub off_heap_current: i64,
    pub off_heap_max: i64,
    pub device_current: Vec<i64>,
    pub device_max: Vec<i64>,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
pub struct Performance {
    pub runtime_ms: i64,
    pub examples: i64,
    pub minibatches: i64,
    pub examples_per_second: f32,
    pub minibatches_per_second: f32,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
pub struct Gc<T> {
    pub name: T,
    pub count: i32,
    pub time_ms: i32,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
pub struct Param<C, T> {
    pub name: T,
    pub learning_rate: Option<f32>,
    pub parameters: Stats<C>,
    pub gradients: Stats<C>,
    pub updates: Stats<C>,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
pub struct Layer<C, T> {
    pub name: T,
    pub activations: Stats<C>,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
pub struct Stats<C> {
    pub mean: Option<f64>,
    pub stdev: Option<f64>,
    pub mean_magnitude: Option<f64>,
    pub histogram: Option<Histogram<C>>,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
pub struct Histogram<C> {
    pub min: f64,
    pub max: f64,
    pub counts: C,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
pub struct Metadata<T> {
    pub class: T,
    pub items: Vec<Vec<u8>>,
}

impl<C: Counts> From<&StatsReport> for Report<C> {
    fn from(report: &StatsReport) -> Self {
        let param = |param: &report::Param| Param {
            name: param.name.clone(),
            learning_rate: param.learning_rate,
            parameters: Stats::from(&param.parameters),
            gradients: Stats::from(&param.gradients),
            updates: Stats::from(&param.updates),
        };
        let layer = |layer: &report::Layer| Layer {
            name: layer.name.clone(),
            activations: Stats::from(&layer.activations),
        };
        let gc = |gc: &report::Gc| Gc { name: gc.name.clone(), count: gc.count, time_ms: gc.time_ms };
        Self {
            session_id: report.session_id.clone(),
            type_id: report.type_id.clone(),
            worker_id: report.worker_id.clone(),
            timestamp_ms: report.timestamp_ms,
            iteration: report.iteration,
            delta_time_ms: report.delta_time_ms,
            collection_ms: report.collection_ms,
            score: report.score,
            memory: report.memory.clone().map(|memory| Memory {
                heap_current: memory.heap_current,
                heap_max: memory.heap_max,
                off_heap_current: memory.off_heap_current,
                off_heap_max: memory.off_heap_max,
                device_current: memory.device_current,
                device_max: memory.device_max,
            }),
            performance: report.performance.map(|figures| Performance {
                runtime_ms: figures.runtime_ms,
                examples: figures.examples,
                minibatches: figures.minibatches,
                examples_per_second: figures.examples_per_second,
                minibatches_per_second: figures.minibatches_per_second,
            }),
            gc: report.gc.iter().map(gc).collect(),
            params: report.params.iter().map(param).collect(),
            layers: report.layers.iter().map(layer).collect(),
            metadata: report.metadata.clone().map(|data| Metadata { class: data.class, items: data.items }),
        }
    }
}

impl<C: Counts> From<&report::Stats> for Stats<C> {
    fn from(stats: &report::Stats) -> Self {
        Self {
            mean: stats.mean,
            stdev: stats.stdev,
            mean_magnitude: stats.mean_magnitude,
            histogram: stats.histogram.as_ref().map(|histogram| Histogram {
                min: histogram.min,
                max: histogram.max,
                counts: histogram.counts.iter().copied().collect(),
            }),
        }
    }
}

pub fn checksum(report: &Report<impl Counts, impl AsRef<str>>) -> Checksum {
    let mut sum = Checksum::default();
    [&report.session_id, &report.type_id, &report.worker_id]
        .into_iter()
        .for_each(|text| sum.text(text.as_ref()));
    sum.int(report.timestamp_ms);
    [report.iteration, report.delta_time_ms, report.collection_ms]
        .into_iter()
        .for_each(|value| sum.int(value));
    sum.float(report.score);
    if let Some(memory) = &report.memory {
        let host = [memory.heap_current, memory.heap_max, memory.off_heap_current, memory.off_heap_max];
        sum.memory(host, memory.device_current.iter().copied(), memory.device_max.iter().copied());
    }
    if let Some(figures) = &report.performance {
        [figures.runtime_ms, figures.examples, figures.minibatches]
            .into_iter()
            .for_each(|value| sum.int(value));
        sum.single(Some(figures.examples_per_second));
        sum.single(Some(figures.minibatches_per_second));
    }
    for gc in report.gc.iter() {
        sum.text(gc.name.as_ref());
        sum.int(gc.count);
        sum.int(gc.time_ms);
    }
    for param in report.params.iter() {
        sum.text(param.name.as_ref());
        sum.single(param.learning_rate);
        add_stats(&mut sum, &param.parameters);
        add_stats(&mut sum, &param.gradients);
        add_stats(&mut sum, &param.updates);
    }
    for layer in report.layers.iter() {
        sum.text(layer.name.as_ref());
        add_stats(&mut sum, &layer.activations);
    }
    if let Some(metadata) = &report.metadata {
        sum.text(metadata.class.as_ref());
        metadata.items.iter().flat_map(|item| item.iter()).for_each(|&byte| sum.int(byte));
    }
    sum
}

#[inline(always)]
fn add_stats(sum: &mut Checksum, stats: &Stats<impl Counts>) {
    sum.float(stats.mean);
    sum.float(stats.stdev);
    sum.float(stats.mean_magnitude);
    if let Some(histogram) = &stats.histogram {
        sum.histogram(histogram.min, histogram.max, histogram.counts.as_ref().iter().copied());
    }
}
