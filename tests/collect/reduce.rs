use proptest::collection::vec;
use proptest::prelude::*;
use statwire::collect::{Element, Summary, bf16, f16, summarize};

use super::{allocations, assert_close};
use crate::support::seeded;

#[test]
fn histograms_follow_the_dl4j_rule() {
    assert_eq!(summarize(&[0.0_f32, 1.0, 2.0, 3.0, 4.0], 4).histogram, [1, 1, 1, 2]);
    assert_eq!(summarize(&[2.0_f32; 3], 4).histogram, [3, 0, 0, 0]);
}

#[test]
fn infinity_does_not_spoil_the_range() {
    let summary = summarize(&[0.0, 1.0, f32::INFINITY], 4);
    assert_eq!((summary.count, summary.infinite, summary.max, summary.mean), (2, 1, 1.0, 0.5));
    assert_eq!(summary.histogram, [1, 0, 0, 1]);
}

#[test]
fn stdev_is_the_sample_form() {
    assert_close(summarize(&[1.0, 2.0, 3.0, 4.0], 0).stdev, 1.290_994_4, 1e-7);
}

#[test]
fn without_finite_values_there_are_no_statistics() {
    for values in [&[][..], &[f32::NAN; 100]] {
        let s = summarize(values, 3);
        assert!([s.mean, s.stdev, s.mean_magnitude, s.min, s.max].iter().all(|figure| figure.is_nan()));
        assert_eq!((s.count, s.nan, s.l2_norm, s.histogram), (0, values.len() as u64, 0.0, vec![0; 3]));
    }
}

#[test]
fn single_and_constant_values_have_no_spread() {
    for value in [0.0, -0.1, 1e9 + 0.1, f64::MAX, 5e-324] {
        for len in [1, 7, 5000] {
            let s = summarize(&vec![value; len], 2);
            assert_eq!((s.mean, s.stdev, s.min, s.max), (value, 0.0, value, value));
            assert_close(s.mean_magnitude, value.abs(), 1e-12);
            assert_eq!(s.histogram, [len as u64, 0]);
        }
    }
}

#[test]
fn the_widest_range_of_each_type() {
    fn check<T: Element>([low, zero, high]: [T; 3], max: f64) {
        let s = summarize(&[low, zero, zero, high], 3);
        assert_eq!((s.mean, s.min, s.max, s.histogram), (0.0, -max, max, vec![1, 2, 1]));
        assert_close(s.stdev, max / 1.5_f64.sqrt(), 1e-15);
        assert_close(s.mean_magnitude, max / 2.0, 1e-15);
    }
    check([f32::MIN, 0.0, f32::MAX], f32::MAX.into());
    check([f64::MIN, 0.0, f64::MAX], f64::MAX);
    check([f16::MIN, f16::ZERO, f16::MAX], f16::MAX.into());
    check([bf16::MIN, bf16::ZERO, bf16::MAX], bf16::MAX.into());
}

#[test]
fn only_a_figure_beyond_f64_is_infinite() {
    let s = summarize(&[f64::MIN, f64::MAX], 2);
    assert_eq!((s.mean, s.mean_magnitude, s.stdev, s.l2_norm), (0.0, f64::MAX, f64::INFINITY, f64::INFINITY));
}

#[test]
fn subnormal_values() {
    let single = summarize(&[0, 1, 2].map(f32::from_bits), 5);
    let double = summarize(&[0, 1, 2].map(f64::from_bits), 5);
    for (s, unit) in [(single, f32::from_bits(1).into()), (double, f64::from_bits(1))] {
        assert_eq!((s.mean, s.stdev, s.histogram), (unit, unit, vec![1, 0, 1, 0, 1]));
    }
}

#[test]
fn squares_that_overflow_or_underflow() {
    let values: Vec<f64> = (0..5000).map(|index| f64::from(index).sin() + 0.5).collect();
    let plain = summarize(&values, 20);
    for scale in [-1000, -540, -330, 330, 510, 1000].map(|power| 2_f64.powi(power)) {
        let scaled = summarize(&values.iter().map(|value| value * scale).collect::<Vec<_>>(), 20);
        assert_close(scaled.mean, plain.mean * scale, 1e-12);
        assert_close(scaled.stdev, plain.stdev * scale, 1e-12);
        assert_close(scaled.l2_norm, plain.l2_norm * scale, 1e-12);
        assert_eq!(scaled.histogram, plain.histogram);
    }
}

#[test]
fn an_outlier_in_first_place_costs_no_precision() {
    let mut values: Vec<f64> = (0..1_000_000).map(|index| f64::from(index).sin()).collect();
    values[0] = 1e12;
    let first = summarize(&values, 0);
    values.reverse();
    let last = summarize(&values, 0);
    assert_close(first.mean, last.mean, 1e-9);
    assert_close(first.stdev, last.stdev, 1e-9);
}

#[test]
fn a_large_mean_after_a_run_of_nan_does_not_cancel() {
    for run in [1, 2047, 2048, 5000] {
        let mut values = vec![f64::NAN; run];
        values.extend([1e15 + 1.0, 1e15 + 2.0, 1e15 + 3.0].repeat(3000));
        let summary = summarize(&values, 0);
        assert_eq!((summary.nan, summary.mean), (run as u64, 1e15 + 2.0));
        assert_close(summary.stdev, (6000.0_f64 / 8999.0).sqrt(), 1e-9);
    }
}

#[test]
fn any_bin_count_works() {
    for bins in [0, 1, 255, 256, 257, 65_536, Summary::MAX_BINS, usize::MAX] {
        let histogram = summarize(&[1.0_f32, 2.0, f32::NAN, 3.0], bins).histogram;
        assert_eq!(histogram.len(), bins.min(Summary::MAX_BINS));
        assert_eq!(histogram.iter().sum::<u64>(), if bins == 0 { 0 } else { 3 });
        assert_ne!(histogram.last(), Some(&0));
    }
}

#[test]
fn summarize_from_overwrites_without_allocating() {
    let mut summary = summarize(&[f32::NAN, 5.0, f32::INFINITY], 300);
    let values = [1.0, 2.0, 4.0].map(f16::from_f32);
    assert_eq!(allocations(|| summary.summarize_from(&values, 20)), 0);
    assert_eq!(summary, summarize(&values, 20));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_bits_give_a_consistent_summary(bits in vec(any::<u64>(), 1..200), bins in 1..400_usize) {
        let shifted = |by: u32| bits.iter().map(move |bits| bits >> by);
        for s in [
            summarize(&shifted(0).map(f64::from_bits).collect::<Vec<_>>(), bins),
            summarize(&shifted(11).map(f64::from_bits).collect::<Vec<_>>(), bins),
            summarize(&shifted(32).map(|bits| f32::from_bits(bits as u32)).collect::<Vec<_>>(), bins),
            summarize(&shifted(48).map(|bits| f16::from_bits(bits as u16)).collect::<Vec<_>>(), bins),
            summarize(&shifted(48).map(|bits| bf16::from_bits(bits as u16)).collect::<Vec<_>>(), bins),
        ] {
            prop_assert_eq!(s.count + s.nan + s.infinite, bits.len() as u64);
            prop_assert_eq!(s.histogram.iter().sum::<u64>(), s.count);
            prop_assert!(s.count == 0 || (s.min..=s.max).contains(&s.mean) && s.stdev >= 0.0);
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_figures_of_one_pass() {
    use statwire::collect::{AnyTensor, Reduction, Summary, summarize_all};

    let mut large = Vec::from_iter((0..1_200_000_u32).map(|index| (index as f32 * 0.37).sin().powi(3)));
    large[700_000] = f32::NAN;
    let (constant, reduction) =
        (vec![2.0_f32; 600_000], Reduction::default().with_bins(20).with_exponents(true));
    let tensors = [&large[..], &[], &constant, &large[..100]];
    let [one, three] = [1, 3].map(|threads| summarize_all(&tensors.map(AnyTensor::F32), reduction, threads));
    assert_eq!(format!("{one:?}"), format!("{three:?}"));
    for (values, shared) in tensors.into_iter().zip(three) {
        let mut whole = Summary::default();
        whole.summarize_with(values, reduction);
        assert_eq!((shared.count, shared.nan, shared.zeros), (whole.count, whole.nan, whole.zeros));
        assert_eq!((&shared.histogram, &shared.exponents), (&whole.histogram, &whole.exponents));
        assert!((shared.l2_norm - whole.l2_norm).abs() <= 1e-9 * whole.l2_norm);
    }
}
