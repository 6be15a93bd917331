//! Every instruction set that this processor has, against a plain two-pass version. These are unit
//! tests because the public API does not let a caller choose the set.

use fearless_simd::Level;
use half::{bf16, f16};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::element::BLOCK;
use super::{Element, Summary};

fn levels() -> Vec<Level> {
    let best = Level::new();
    let levels = [Some(best), Some(Level::baseline())].into_iter();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = levels.chain([best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)]);
    levels.flatten().collect()
}

fn two_pass<T: Element>(values: &[T], bins: usize) -> Summary {
    let all = || values.iter().map(|&value| -> f64 { value.into() });
    let finite = || all().filter(|value| value.is_finite());
    let n = finite().count() as f64;
    let mean = finite().sum::<f64>() / n;
    let spread: f64 = finite().map(|value| (value - mean).powi(2)).sum();
    let (min, max) = (finite().fold(f64::NAN, f64::min), finite().fold(f64::NAN, f64::max));
    let mut histogram = vec![0; bins];
    for value in finite() {
        let bin = match size_of::<T>() {
            8 => ((value - min) / ((max - min) / bins as f64)) as usize,
            _ => ((value as f32 - min as f32) / ((max as f32 - min as f32) / bins as f32)) as usize,
        };
        histogram[bin.min(bins - 1)] += 1;
    }
    Summary {
        count: n as u64,
        mean,
        stdev: if n == 0.0 { f64::NAN } else { (spread / (n - 1.0).max(1.0)).sqrt() },
        mean_magnitude: finite().map(f64::abs).sum::<f64>() / n,
        min,
        max,
        l2_norm: finite().map(|value| value * value).sum::<f64>().sqrt(),
        nan: all().filter(|value| value.is_nan()).count() as u64,
        infinite: all().filter(|value| value.is_infinite()).count() as u64,
        histogram,
    }
}

fn check<T: Element>(values: &[T], bins: usize) {
    let counts = |s: &Summary| (s.count, s.nan, s.infinite, s.histogram.clone());
    let figures = |s: &Summary| [s.mean, s.stdev, s.mean_magnitude, s.l2_norm, s.min, s.max];
    let expected = two_pass(values, bins);
    // A mean that cancels to zero has no relative error.
    let floors = [1e-14 * expected.mean_magnitude, 0.0, 0.0, 0.0, 0.0, 0.0];
    for level in levels() {
        let mut actual = Summary::default();
        actual.reduce(level, T::values(&[values]), bins);
        assert_eq!(counts(&actual), counts(&expected), "{level:?}");
        for ((got, want), floor) in figures(&actual).into_iter().zip(figures(&expected)).zip(floors) {
            let close = (got - want).abs() <= 1e-9 * want.abs() + floor;
            assert!(close || got.is_nan() && want.is_nan(), "{level:?}: {actual:?} is not {expected:?}");
        }
    }
}

fn check_every_length(value: impl Strategy<Value = f64> + Clone) {
    for len in (0..=300).chain([BLOCK - 1, BLOCK, BLOCK + 1, 3 * BLOCK + 77]) {
        let rng_seed = RngSeed::Fixed(len as u64);
        let config = Config { cases: 2, rng_seed, failure_persistence: None, ..Config::default() };
        let inputs = (vec(value.clone(), len), prop_oneof![Just(20), 1..300_usize]);
        let outcome = TestRunner::new(config).run(&inputs, |(values, bins)| {
            check(&values, bins);
            check(&values.iter().map(|&value| value as f32).collect::<Vec<_>>(), bins);
            check(&values.iter().copied().map(f16::from_f64).collect::<Vec<_>>(), bins);
            check(&values.iter().copied().map(bf16::from_f64).collect::<Vec<_>>(), bins);
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn values_around_zero() {
    check_every_length(-1.0..1.0);
}

#[test]
fn mean_1e4_and_stdev_1() {
    check_every_length(1e4 - 3_f64.sqrt()..1e4 + 3_f64.sqrt());
}

#[test]
fn values_on_bin_edges() {
    check_every_length((0..=20).prop_map(|edge| f64::from(edge) * 0.1 - 0.7));
}

#[test]
fn magnitudes_far_apart() {
    check_every_length((-1.0..1.0, -25..25).prop_map(|(digits, power)| digits * 10_f64.powi(power)));
}

#[test]
fn some_values_not_finite() {
    let odd = prop::sample::select(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY][..]);
    check_every_length(prop_oneof![50 => -1.0..1.0, 1 => odd.clone()]);
    check_every_length(prop_oneof![1 => -1.0..1.0, 5 => odd]);
}

#[test]
fn a_whole_block_in_one_bin_does_not_overflow_a_lane() {
    let mut values = vec![1.0_f32; 2 * BLOCK];
    values.push(0.0);
    check(&values, 20);
}
