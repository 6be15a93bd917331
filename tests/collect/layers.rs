use proptest::collection::vec;
use proptest::prelude::*;
use statwire::collect::{Element, LayerMonitor, ManualClock, f16};
use statwire::report::{LayerProfile, LayerTiming, Signal, TensorRole};

use super::{allocations, assert_close, ms, ns};
use crate::support::seeded;

fn monitor() -> (ManualClock, LayerMonitor) {
    let time = ManualClock::default();
    (time.clone(), LayerMonitor::new("layer").with_clock(time.clock()))
}

fn timing(monitor: &LayerMonitor) -> LayerTiming {
    LayerMonitor::profile([monitor]).layers.remove(0)
}

fn signal<T: Element>(parts: &[&[T]]) -> Signal {
    let (_, mut monitor) = monitor();
    monitor.observe_parts(TensorRole::PARAMETERS, parts);
    LayerMonitor::profile([&monitor]).signals.remove(0)
}

#[test]
fn forward_has_a_mean_over_items_and_a_median_over_calls() {
    let (time, mut monitor) = monitor();
    for (items, millis) in [(10, 10), (10, 20), (20, 370)] {
        monitor.forward(items, || time.advance(ms(millis)));
    }
    let timing = timing(&monitor);
    assert_eq!((timing.forward_batches, timing.forward_items, timing.forward_mean_ns), (3, 40, Some(10e6)));
    assert_close(timing.forward_median_ns.unwrap(), 2e6, 0.004);
    assert_eq!(
        (timing.backward_batches, timing.backward_mean_ns, timing.backward_median_ns),
        (0, None, None)
    );
}

#[test]
fn backward_is_divided_by_the_batch_once_and_leaves_out_upstream_layers() {
    let (time, mut monitor) = monitor();
    let mut first = monitor.clone();
    let result = monitor.backward(32, |upstream| {
        time.advance(ms(60));
        upstream.exclude(|| first.backward(32, |_| time.advance(ms(320))));
        time.advance(ms(4));
        upstream.exclude(|| (time.advance(ms(1)), "gradient").1)
    });
    let (own, first) = (timing(&monitor), timing(&first));
    assert_eq!((own.backward_mean_ns, own.backward_median_ns), (Some(2e6), Some(2e6)));
    assert_eq!((result, first.backward_mean_ns), ("gradient", Some(10e6)));
}

#[test]
fn counters_pass_32_bits_and_items_take_fractions_of_a_nanosecond() {
    let (time, mut monitor) = monitor();
    (0..4).for_each(|_| monitor.forward(1 << 31, || time.advance(ns(1 << 29))));
    let timing = timing(&monitor);
    assert_eq!((timing.forward_items, timing.forward_median_ns), (1 << 33, Some(0.25)));
}

#[test]
fn a_call_without_items_has_one() {
    let (time, mut monitor) = monitor();
    monitor.forward(0, || time.advance(ns(5)));
    assert_eq!((timing(&monitor).forward_items, timing(&monitor).forward_mean_ns), (1, Some(5.0)));
}

#[test]
fn percentiles_index_the_values_of_all_parts() {
    let values: Vec<f32> = (1..=100_u8).rev().map(f32::from).collect();
    for parts in [&[&values[..]][..], &[&values[..1], &[], &values[1..]]] {
        let signal = signal(parts);
        assert_eq!([signal.p50, signal.p75, signal.p90], [51.0, 76.0, 91.0].map(Some));
        assert_eq!([signal.min, signal.max, signal.mean], [1.0, 100.0, 50.5].map(Some));
    }
}

#[test]
fn stdev_is_the_population_form_and_does_not_cancel() {
    assert_close(signal(&[&[1e9 + 1.0], &[1e9 + 2.0, 1e9 + 3.0]]).stdev.unwrap(), 0.816_496_6, 1e-7);
}

#[test]
fn signs_and_exponents_leave_out_zeros_and_what_is_not_finite() {
    let s = signal(&[&[0.0, -9e-21, 1e-20, -100.0, 1000.0, f64::NAN, f64::NEG_INFINITY]]);
    assert_eq!((s.count, s.non_finite, s.zeros, s.negative, s.positive), (5, 2, 2, 1, 2));
    assert_close(s.mean_exponent.unwrap(), -5.0, 1e-12);
    assert_close(s.mean.unwrap(), 180.0, 1e-12);
}

#[test]
fn what_cannot_be_measured_is_none() {
    let s = signal(&[&[f32::NAN]]);
    assert_eq!([s.min, s.max, s.mean, s.stdev, s.mean_exponent, s.p50, s.p75, s.p90], [None; 8]);
    assert_eq!(signal(&[&[0.0_f32]]).mean_exponent, None);
}

#[test]
fn layers_share_a_profile_with_their_latest_signals() {
    let mut layers = ["a", "b", "c"].map(LayerMonitor::new);
    layers[0].observe(TensorRole::ACTIVATIONS, &[1.0; 9]);
    layers[0].observe(TensorRole::GRADIENTS, &[1.0; 2]);
    layers[0].observe(TensorRole::ACTIVATIONS, &[1.0; 3]);
    layers[2].observe(TensorRole::PARAMETERS, &[1.0; 4]);
    let mut profile = LayerMonitor::profile(&layers);
    let signals: Vec<_> = profile.signals.iter().map(|s| (&*s.name, s.tensor, s.count)).collect();
    assert_eq!(
        signals,
        [
            ("a", TensorRole::GRADIENTS, 2),
            ("a", TensorRole::ACTIVATIONS, 3),
            ("c", TensorRole::PARAMETERS, 4)
        ]
    );
    assert_eq!(profile.layers.len(), 3);

    LayerMonitor::profile_into(&layers[1..], &mut profile);
    assert_eq!(profile, LayerMonitor::profile(&layers[1..]));
}

#[test]
fn a_warm_monitor_does_not_allocate() {
    let ((time, mut monitor), mut profile) = (monitor(), LayerProfile::default());
    let mut round = |power: u32| {
        monitor.forward(8, || time.advance(ns(1 << power)));
        monitor.backward(8, |_| time.advance(ns(1 << power)));
        monitor.observe(TensorRole::ACTIVATIONS, &[0.5_f32; 5000][..power as usize * 80]);
        LayerMonitor::profile_into([&monitor], &mut profile);
    };
    round(0);
    assert_eq!(allocations(|| (1..62).for_each(round)), 0);
}

fn check_percentiles<T: Element + Into<f64>>(values: impl Iterator<Item = T>) {
    let values: Vec<T> = values.collect();
    let mut sorted: Vec<f64> = values.iter().map(|&value| value.into()).filter(|v| v.is_finite()).collect();
    sorted.sort_by(f64::total_cmp);
    let expected = [50, 75, 90].map(|percent| sorted.get(sorted.len() * percent / 100).copied());
    let signal = signal(&[&values]);
    assert_eq!([signal.p50, signal.p75, signal.p90], expected);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn percentiles_equal_those_of_a_sort(bits in vec(any::<u64>(), 0..300)) {
        check_percentiles(bits.iter().map(|&bits| f64::from_bits(bits)));
        check_percentiles(bits.iter().map(|&bits| f32::from_bits(bits as u32)));
        check_percentiles(bits.iter().map(|&bits| f16::from_bits(bits as u16)));
        check_percentiles(bits.iter().map(|&bits| f64::from_bits((-1.0_f64).to_bits() + bits % 40)));
    }
}
