//! prost, with counts as packed `fixed32`. It checks only by decoding.

use std::hint::black_box;

use prost::Message;
use statwire::{StatsReport, report};

use crate::Row;
use crate::support::checksum::Checksum;
use crate::support::race::Case;

pub fn row(report: &StatsReport) -> Row<'static> {
    let report = Report::from(report);
    let bytes: &[u8] = report.encode_to_vec().leak();
    let mut buffer = bytes.to_vec();

    let decode = move || Report::decode(black_box(bytes)).unwrap();
    // This keeps the outermost strings and vectors, which is all the reuse that prost offers.
    let refill = move |report: &mut Report| {
        report.clear();
        report.merge(black_box(bytes)).unwrap();
    };
    let (mut scratch, mut reused) = (decode(), decode());
    let mut read = move || {
        refill(&mut scratch);
        checksum(&scratch)
    };
    Row {
        name: "prost",
        size: bytes.len(),
        checksums: vec![read(), checksum(&decode())],
        cases: vec![
            Case::new("encode", move || {
                buffer.clear();
                // `encode` would first walk the whole report for its size, which a `Vec` does not need.
                black_box(&report).encode_raw(black_box(&mut buffer));
            }),
            Case::new("check and read", read),
            Case::new("decode, reused", move || refill(black_box(&mut reused))),
            Case::new("decode, fresh", decode),
        ],
    }
}

#[derive(Message)]
struct Report {
    #[prost(string, tag = "1")]
    session_id: String,
    #[prost(string, tag = "2")]
    type_id: String,
    #[prost(string, tag = "3")]
    worker_id: String,
    #[prost(sfixed64, tag = "4")]
    timestamp_ms: i64,
    #[prost(int32, tag = "5")]
    iteration: i32,
    #[prost(int32, tag = "6")]
    delta_time_ms: i32,
    #[prost(int32, tag = "7")]
    collection_ms: i32,
    #[prost(double, optional, tag = "8")]
    score: Option<f64>,
    #[prost(message, optional, tag = "9")]
    memory: Option<Memory>,
    #[prost(message, optional, tag = "10")]
    performance: Option<Performance>,
    #[prost(message, repeated, tag = "11")]
    gc: Vec<Gc>,
    #[prost(message, repeated, tag = "12")]
    params: Vec<Param>,
    #[prost(message, repeated, tag = "13")]
    layers: Vec<Layer>,
    #[prost(message, optional, tag = "14")]
    metadata: Option<Metadata>,
}

#[derive(Message)]
struct Memory {
    #[prost(sfixed64, tag = "1")]
    heap_current: i64,
    #[prost(sfixed64, tag = "2")]
    heap_max: i64,
    #[prost(sfixed64, tag = "3")]
    off_heap_current: i64,
    #[prost(sfixed64, tag = "4")]
    off_heap_max: i64,
    #[prost(sfixed64, repeated, tag = "5")]
    device_current: Vec<i64>,
    #[prost(sfixed64, repeated, tag = "6")]
    device_max: Vec<i64>,
}

#[derive(Message)]
struct Performance {
    #[prost(sfixed64, tag = "1")]
    runtime_ms: i64,
    #[prost(sfixed64, tag = "2")]
    examples: i64,
    #[prost(sfixed64, tag = "3")]
    minibatches: i64,
    #[prost(float, tag = "4")]
    examples_per_second: f32,
    #[prost(float, tag = "5")]
    minibatches_per_second: f32,
}

#[derive(Message)]
struct Gc {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int32, tag = "2")]
    count: i32,
    #[prost(int32, tag = "3")]
    time_ms: i32,
}

#[derive(Message)]
struct Param {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(float, optional, tag = "2")]
    learning_rate: Option<f32>,
    #[prost(message, required, tag = "3")]
    parameters: Stats,
    #[prost(message, required, tag = "4")]
    gradients: Stats,
    #[prost(message, required, tag = "5")]
    updates: Stats,
}

#[derive(Message)]
struct Layer {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, required, tag = "2")]
    activations: Stats,
}

#[derive(Message)]
struct Stats {
    #[prost(double, optional, tag = "1")]
    mean: Option<f64>,
    #[prost(double, optional, tag = "2")]
    stdev: Option<f64>,
    #[prost(double, optional, tag = "3")]
    mean_magnitude: Option<f64>,
    #[prost(message, optional, tag = "4")]
    histogram: Option<Histogram>,
}

#[derive(Message)]
struct Histogram {
    #[prost(double, tag = "1")]
    min: f64,
    #[prost(double, tag = "2")]
    max: f64,
    #[prost(fixed32, repeated, tag = "3")]
    counts: Vec<u32>,
}

#[derive(Message)]
struct Metadata {
    #[prost(string, tag = "1")]
    class: String,
    #[prost(bytes, repeated, tag = "2")]
    items: Vec<Vec<u8>>,
}

impl From<&StatsReport> for Report {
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

impl From<&report::Stats> for Stats {
    fn from(stats: &report::Stats) -> Self {
        Self {
            mean: stats.mean,
            stdev: stats.stdev,
            mean_magnitude: stats.mean_magnitude,
            histogram: stats.histogram.as_ref().map(|histogram| Histogram {
                min: histogram.min,
                max: histogram.max,
                counts: histogram.counts.to_vec(),
            }),
        }
    }
}

fn checksum(report: &Report) -> Checksum {
    let mut sum = Checksum::default();
    [&report.session_id, &report.type_id, &report.worker_id].into_iter().for_each(|text| sum.text(text));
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
        sum.text(&gc.name);
        sum.int(gc.count);
        sum.int(gc.time_ms);
    }
    for param in report.params.iter() {
        sum.text(&param.name);
        sum.single(param.learning_rate);
        add_stats(&mut sum, &param.parameters);
        add_stats(&mut sum, &param.gradients);
        add_stats(&mut sum, &param.updates);
    }
    for layer in report.layers.iter() {
        sum.text(&layer.name);
        add_stats(&mut sum, &layer.activations);
    }
    if let Some(metadata) = &report.metadata {
        sum.text(&metadata.class);
        metadata.items.iter().flat_map(|item| item.iter()).for_each(|&byte| sum.int(byte));
    }
    sum
}

#[inline(always)]
fn add_stats(sum: &mut Checksum, stats: &Stats) {
    sum.float(stats.mean);
    sum.float(stats.stdev);
    sum.float(stats.mean_magnitude);
    if let Some(histogram) = &stats.histogram {
        sum.histogram(histogram.min, histogram.max, histogram.counts.iter().copied());
    }
}
