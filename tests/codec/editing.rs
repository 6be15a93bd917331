//! Changing a report in place.

use proptest::prelude::*;
use statwire::Encode;
use statwire::report::ReportMut;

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
fn editing_does_not_allocate_and_touches_only_its_value() {
    let mut bytes = [vector("everything"), vec![0; 3]].concat();
    assert_eq!(ReportMut::parse(&mut bytes).unwrap().to_vec().unwrap(), vector("everything"));
    let edit = || ReportMut::parse(&mut bytes).unwrap().set_score(Some(f64::from_bits(u64::MAX)));
    assert_eq!(allocation_counter::measure(edit).count_total, 0);
    assert_eq!(bytes.iter().zip(vector("everything")).filter(|(new, old)| **new != *old).count(), 8);
}
