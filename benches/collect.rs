//! What collecting costs, as ratios to the plain alternatives: `cargo bench --bench collect`.

#[path = "support/race.rs"]
mod race;

use std::hint::black_box;

use race::{Case, race};
use statwire::collect::{
    AnyTensor, Clock, Iteration, LayerMonitor, OpProfiler, Reduction, Summary, ThroughputMeter,
    TransferTracker, bf16, f16, summarize, summarize_all,
};
use statwire::report::{Direction, Phase, TensorRole};

const BINS: usize = 20;

fn main() {
    for (len, rounds) in [(10_000, 100), (1_000_000, 60), (25_000_000, 8)] {
        reduction(&weights(len), rounds);
    }
    threads(&weights(25_000_000));
    variants(&weights(1_000_000));
    guards();
}

/// Bell-shaped values, the same on every run.
fn weights(len: usize) -> Vec<f32> {
    let mut state = 1_u64;
    let mut uniform = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) as f32 / (1 << 24) as f32 - 0.5
    };
    (0..len).map(|_| uniform() + uniform() + uniform() + uniform()).collect()
}

/// The obvious code: one pass for the sums and the range, and one for the bins.
fn scalar_loop(values: &[f32]) -> ([f64; 3], [u64; BINS]) {
    let (mut sum, mut squares, mut magnitudes) = (0.0, 0.0, 0.0);
    let (mut min, mut max) = (f32::INFINITY, f32::NEG_INFINITY);
    for &value in values {
        let wide = f64::from(value);
        sum += wide;
        squares += wide * wide;
        magnitudes += wide.abs();
        min = min.min(value);
        max = max.max(value);
    }
    let width = (max - min) / BINS as f32;
    let mut counts = [0; BINS];
    for &value in values {
        counts[(((value - min) / width) as usize).min(BINS - 1)] += 1;
    }
    let n = values.len() as f64;
    ([sum / n, ((squares - sum * sum / n) / (n - 1.0)).sqrt(), magnitudes / n], counts)
}

fn plain_read(values: &[f32]) -> u32 {
    values.iter().fold(0, |bits, value| bits ^ value.to_bits())
}

fn summary<'a, T: statwire::collect::Element>(name: &str, values: &'a [T], bins: usize) -> Case<'a> {
    let mut summary = Summary::default();
    Case::new(name, move || black_box(&mut summary).summarize_from(black_box(values), bins))
}

/// What a recorder computes by default.
fn everything<'a, T: statwire::collect::Element>(name: &str, values: &'a [T]) -> Case<'a> {
    let (mut summary, reduction) =
        (Summary::default(), Reduction::default().with_bins(BINS).with_exponents(true));
    Case::new(name, move || black_box(&mut summary).summarize_with(black_box(values), reduction))
}

fn reduction(values: &[f32], rounds: usize) {
    assert_eq!(summarize(values, BINS).histogram, scalar_loop(values).1);
    let brains: Vec<_> = values.iter().copied().map(bf16::from_f32).collect();
    // Like a real gradient, most of these are orders of magnitude below the greatest.
    let spread: Vec<_> = values.iter().map(|value| value.powi(5)).collect();
    let cases = &mut [
        Case::new("plain read", || plain_read(black_box(values))),
        everything("all statistics", values),
        everything("all statistics, bf16", &brains),
        everything("all statistics, wide spread", &spread),
        summary("summarize, 20 bins", values, BINS),
        summary("summarize, no bins", values, 0),
        Case::new("scalar loop, 20 bins", || scalar_loop(black_box(values))),
    ];
    print(&format!("{} f32, per value", values.len()), cases, rounds, values.len());
}

fn threads(values: &[f32]) {
    let reduction = Reduction::default().with_bins(BINS).with_exponents(true);
    for (title, len) in [("One tensor", values.len()), ("Tensors of 100,000", 100_000)] {
        let tensors = &Vec::from_iter(values.chunks(len).map(AnyTensor::F32));
        let on =
            |name, threads| Case::new(name, move || summarize_all(black_box(tensors), reduction, threads));
        print(
            &format!("{title}, per value"),
            &mut [on("two threads", 2), on("one thread", 1)],
            8,
            values.len(),
        );
    }
}

fn variants(values: &[f32]) {
    let doubles: Vec<_> = values.iter().copied().map(f64::from).collect();
    let halves: Vec<_> = values.iter().copied().map(f16::from_f32).collect();
    let brains: Vec<_> = values.iter().copied().map(bf16::from_f32).collect();
    let mut spoiled = values.to_vec();
    spoiled.iter_mut().step_by(100).for_each(|value| *value = f32::NAN);
    let mut layer = LayerMonitor::new("layer");
    let cases = &mut [
        summary("f32, 20 bins", values, BINS),
        summary("f64", &doubles, BINS),
        summary("f16", &halves, BINS),
        summary("bf16", &brains, BINS),
        summary("f32, 1% NaN", &spoiled, BINS),
        summary("f32, 80 bins", values, 80),
        summary("f32, 1000 bins", values, 1000),
        Case::new("f32, LayerMonitor::observe", || layer.observe(TensorRole::PARAMETERS, black_box(values))),
    ];
    print("Other inputs of a million, per value", cases, 20, values.len());
}

fn guards() {
    let clock = Clock::default();
    let profiler = OpProfiler::aggregate().with_phase(Phase::TRAINING);
    let (timed, ignored) = (profiler.pass(Phase::TRAINING), profiler.pass(Phase::INFERENCE));
    let names: Vec<_> = (0..100).map(|layer| format!("encoder.{layer}.matmul")).collect();
    names.iter().for_each(|name| drop(timed.op(name)));
    let (mut in_order, mut reversed) = (names.iter().cycle(), names.iter().rev().cycle());
    let (on, off) = (TransferTracker::new(), TransferTracker::new());
    off.set_enabled(false);
    let (mut layer, mut meter) = (LayerMonitor::new("layer"), ThroughputMeter::every(10));
    let mut numbers = 0_i64..;
    let cases = &mut [
        Case::new("two clock reads", || (clock.now_ns(), clock.now_ns())),
        Case::new("op guard, 100 ops in order", || drop(timed.op(in_order.next().unwrap()))),
        Case::new("op guard, out of order", || drop(timed.op(reversed.next().unwrap()))),
        Case::new("op guard, phase ignored", || drop(black_box(&ignored).op("matmul"))),
        Case::new("transfer guard", || drop(black_box(&on).start(0, Direction::HOST_TO_DEVICE, 64))),
        Case::new("transfer guard, off", || drop(black_box(&off).start(0, Direction::HOST_TO_DEVICE, 64))),
        Case::new("layer forward", || layer.forward(black_box(64), || ())),
        Case::new("throughput record", || {
            meter.record(Iteration::new(numbers.next().unwrap(), 64)).is_some()
        }),
    ];
    print("Profilers, per call", cases, 100, 1);
}

/// Prints each case's time per unit, and its ratio to the first case's.
fn print(title: &str, cases: &mut [Case<'_>], rounds: usize, units: usize) {
    let times = race(cases, rounds);
    println!("{title}");
    for (case, time) in cases.iter().zip(&times) {
        println!("  {:<28} {:>8.3} ns {:>7.2}x", case.name, time / units as f64, time / times[0]);
    }
}
