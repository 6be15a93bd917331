//! Changing a report in place.

use proptest::prelude::*;
use statwire::report::{EditError, Histogram, ReportMut, Stats, TensorRole};
use statwire::{Encode, StatsReport};

use crate::support::invariants::edit_everything;
use crate::support::{seeded, strategies, vector};

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn editing_in_place_gives_the_bytes_of_encoding_anew(report in strategies::report()) {
        let mut bytes = report.to_vec()?;
        let expected = edit_everything(&mut bytes);
        prop_assert_eq!(bytes, expected.to_vec()?);
    }
}

#[test]
fn an_edit_that_does_not_fit_changes_nothing() {
    let mut bytes = [vector("everything"), vec![0; 3]].concat();
    let mut report = ReportMut::parse(&mut bytes).unwrap();
    let wrong_bins = Stats::new(1.0, 2.0, 3.0).with_histogram(Histogram::new(0.0, 1.0, [1; 19]));
    let mut param = report.param("1_W").unwrap();
    assert_eq!(param.name(), "1_W");
    assert_eq!(
        param.set_stats(TensorRole::UPDATES, &wrong_bins),
        Err(EditError::BinCount { bins: 20, given: 19 })
    );
    assert_eq!(
        param.set_stats(TensorRole::ACTIVATIONS, &wrong_bins),
        Err(EditError::Absent { what: "mean" })
    );
    let layer = StatsReport::decode(report.as_bytes()).unwrap().layers.pop().unwrap().name;
    assert_eq!(
        report.layer(&layer).unwrap().set_learning_rate(1.0),
        Err(EditError::Absent { what: "learning_rate" })
    );
    assert!(report.param("nope").is_none() && report.layer("nope").is_none());
    assert_eq!((report.encoded_len(), report.to_vec().unwrap()), (2283, vector("everything")));

    let mut bytes = vector("means-only");
    let mut report = ReportMut::parse(&mut bytes).unwrap();
    let refused =
        report.params().next().unwrap().set_stats(TensorRole::PARAMETERS, &Stats::new(1.0, 2.0, 3.0));
    assert_eq!((refused, bytes), (Err(EditError::Absent { what: "stdev" }), vector("means-only")));
}

#[test]
fn editing_does_not_allocate_and_touches_only_its_value() {
    let mut bytes = vector("everything");
    let only_stdev: Stats<&[u32]> = Stats { stdev: Some(f64::from_bits(u64::MAX)), ..Stats::default() };
    let edit = || {
        ReportMut::parse(&mut bytes)
            .unwrap()
            .param("0_b")
            .unwrap()
            .set_stats(TensorRole::GRADIENTS, &only_stdev)
            .unwrap()
    };
    assert_eq!(allocation_counter::measure(edit).count_total, 0);
    assert_eq!(bytes.iter().zip(vector("everything")).filter(|(new, old)| **new != *old).count(), 8);
}
