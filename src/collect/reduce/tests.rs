//! Every instruction set that this processor has, against a plain two-pass version. These are unit
//! tests because the public API does not let a caller choose the set.

use fearless_simd::Level;
use half::{bf16, f16};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::element::BLOCK;
use super::{Element, Exponents, Reduction, Summary};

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
    let mut exponents = Exponents::default();
    for value in finite().filter(|value| *value != 0.0) {
        // The logarithm can round up to the next integer.
        let guess = value.abs().log2().floor();
        let exponent = guess - f64::from(guess.exp2() > value.abs());
        exponents.add(exponent as i16, (value > 0.0).into(), (value < 0.0).into());
    }
    Summary {
        zeros: finite().filter(|value| *value == 0.0).count() as u64,
        exponents,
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
    let counts = |s: &Summary| (s.count, s.zeros, s.nan, s.infinite, s.exponents.clone());
    let figures = |s: &Summary| [s.mean, s.stdev, s.mean_magnitude, s.l2_norm, s.min, s.max];
    let expected = two_pass(values, bins);
    // A mean that cancels to zero has no relative error.
    let floors = [1e-14 * expected.mean_magnitude, 0.0, 0.0, 0.0, 0.0, 0.0];
    let agrees = |actual: &Summary, case: &dyn std::fmt::Debug| {
        assert_eq!(counts(actual), counts(&expected), "{case:?}");
        for ((got, want), floor) in figures(actual).into_iter().zip(figures(&expected)).zip(floors) {
            let close = (got - want).abs() <= 1e-9 * want.abs() + floor;
            assert!(close || got.is_nan() && want.is_nan(), "{case:?}: {actual:?} is not {expected:?}");
        }
    };
    let reduce = |level, values: &[T]| {
        let mut summary = Summary::default();
        summary.reduce(
            level,
            T::values(&[values]),
            Reduction::default().with_bins(bins).with_exponents(true),
        );
        summary
    };
    for level in levels() {
        let actual = reduce(level, values);
        agrees(&actual, &level);
        assert_eq!(actual.histogram, expected.histogram, "{level:?}");
    }

    let (front, back) = values.split_at(bins % (values.len() + 1));
    let mut merged = Summary::default();
    [front, back].into_iter().for_each(|part| merged.merge(&reduce(Level::new(), part)));
    agrees(&merged, &"merged");
    // No value moves further than the next bin.
    let up_to = |summary: &Summary, bin: usize| summary.histogram.iter().take(bin).sum::<u64>();
    assert_eq!(up_to(&merged, bins), merged.count);
    for bin in 1..bins {
        assert!((up_to(&expected, bin - 1)..=up_to(&expected, bin + 1)).contains(&up_to(&merged, bin)));
    }
}

fn check_every_length(value: impl Strategy<Value = f64> + Clone) {
    let stride = if std::env::var_os("STATWIRE_FULL").is_some() { 1 } else { 13 };
    for len in (0..=300).step_by(stride).chain([BLOCK - 1, BLOCK, BLOCK + 1, 3 * BLOCK + 77]) {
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
fn zeros_and_subnormal_values() {
    let tiny = (-1.0..1.0, -46..-30).prop_map(|(digits, power)| digits * 10_f64.powi(power));
    check_every_length(prop_oneof![5 => tiny, 2 => Just(0.0), 1 => Just(-0.0), 1 => Just(1e-30)]);
}

#[test]
fn the_ends_of_both_ranges_have_their_exponents() {
    fn ends<T: Element>(values: [T; 2]) -> Vec<(i16, u64, u64)> {
        let mut summary = Summary::default();
        summary.summarize_with(&values.repeat(100), Reduction::default().with_exponents(true));
        summary.exponents.iter().filter(|(_, plus, minus)| plus + minus > 0).collect()
    }
    assert_eq!(ends([f32::from_bits(1), f32::MIN]), [(-149, 100, 0), (127, 0, 100)]);
    assert_eq!(ends([-f64::from_bits(1), f64::MAX]), [(-1074, 0, 100), (1023, 100, 0)]);
}

#[test]
fn some_values_not_finite() {
    let odd = prop::sample::select(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY][..]);
    check_every_length(prop_oneof![50 => -1.0..1.0, 1 => odd.clone()]);
    check_every_length(prop_oneof![1 => -1.0..1.0, 5 => odd]);
}

#[test]
fn a_whole_block_in_one_bin_does_not_overflow_a_lane() {
    for (usual, odd) in [(1.0_f32, 0.0), (1.0, 2.0), (-1e-30, 1e30)] {
        let mut values = vec![usual; 2 * BLOCK];
        values.insert(BLOCK, odd);
        check(&values, 20);
    }
}
