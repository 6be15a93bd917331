//! Updates from a writer with a newer schema.

use statwire::report::{Histogram, Metadata, Param, Stats};
use statwire::{ReportView, StatsReport};

use crate::support::vector;

/// A group whose entries each have three bytes more in their block than this version knows.
fn grown(block_len: u16, entries: &[(&[u8], &[u8])]) -> Vec<u8> {
    let mut bytes = [(block_len + 3).to_le_bytes(), (entries.len() as u16).to_le_bytes()].concat();
    for (block, parts) in entries {
        bytes.extend([block, &[0xEE; 3][..], parts].concat());
    }
    bytes
}

#[test]
fn longer_blocks_and_unknown_values_are_passed_over() {
    let summary = |tensor: u8, kind: u8| [&[tensor, kind][..], &2.5f64.to_le_bytes()].concat();
    let summaries = grown(
        10,
        &[(&summary(1, 1), &[]), (&summary(9, 0), &[]), (&summary(0, 9), &[]), (&summary(0, 9), &[])],
    );
    let counts = grown(4, &[(&[7, 0, 0, 0], &[]), (&[8, 0, 0, 0], &[])]);
    let histogram = |tensor: u8| [&[tensor][..], &[0; 16], &[2, 0, 0, 0]].concat();
    let histograms = grown(21, &[(&histogram(200), &counts), (&histogram(2), &counts)]);
    let flags = (1u32 << 31 | 1 << 21).to_le_bytes();
    let bytes = [
        &[35, 0, 2, 0, 1, 0, 5, 0][..],
        &[&[0; 16][..], &flags, &[0; 12], &[0xEE; 3]].concat(),
        &grown(9, &[(&[1, 4, 0, 0, 0, 0, 0, 0, 0], &[]), (&[77; 9], &[])]),
        &grown(32, &[]),
        &grown(8, &[]),
        &grown(0, &[(&[], &[1, 0, 0, 0, b'w'])]),
        &grown(0, &[]),
        &grown(4, &[(&[0; 4], &[summaries, histograms].concat())]),
        &grown(0, &[(&[], &grown(1, &[(&[1], &[]), (&[2], &[])]))]),
        &[0; 16],
        b"a part that this version does not know",
    ]
    .concat();

    let report = StatsReport::decode(&bytes).unwrap();
    let expected = Param {
        gradients: Stats { stdev: Some(2.5), ..Stats::default() },
        updates: Stats::default().with_histogram(Histogram::new(0.0, 0.0, [7, 8])),
        ..Param::new("w")
    };
    assert_eq!(report.params, [expected]);
    assert_eq!(report.memory.unwrap().heap_max, 4);
    assert_eq!(report.metadata, Some(Metadata { class: String::new(), items: vec![vec![1, 2]] }));

    crate::support::invariants::edit_everything(&mut bytes.clone());

    let view = ReportView::parse(&bytes).unwrap();
    let counts = view.param("w").unwrap().updates.histogram.unwrap().counts;
    assert!(counts.as_slice().is_none());
    assert_eq!((counts.get(1), counts.get(2), counts.iter().sum()), (Some(8), None, 15u32));
    let flyweight = statwire::messages::dl4j::update::View::parse(&bytes).unwrap();
    assert_eq!((flyweight.acting_version(), flyweight.memory_use().as_bytes()), (5, None));
    assert_eq!((flyweight.param_names().is_empty(), flyweight.layer_names().is_empty()), (false, true));
    assert_eq!(format!("{:?}", flyweight.param_names()), r#"[paramNames { paramName: "w" }]"#);
    let blob = view.metadata().unwrap().items.next().unwrap();
    assert_eq!((blob.len(), blob.as_slice()), (2, None));
}

#[test]
fn only_three_flags_decide_anything() {
    let mut bytes = vector("everything");
    let expected = StatsReport::decode(&bytes).unwrap();
    bytes[24..28].copy_from_slice(&(1u32 | 1 << 20 | 1 << 21).to_le_bytes());
    assert_eq!(StatsReport::decode(&bytes).unwrap(), expected);

    bytes[24..28].fill(0);
    let report = StatsReport::decode(&bytes).unwrap();
    assert_eq!((report.score, report.params[0].learning_rate, report.metadata), (None, None, None));
}

#[test]
fn an_empty_group_may_state_any_block_length() {
    let mut bytes = vector("empty");
    // The block length of `memoryUse`.
    bytes[40] = 0;
    assert_eq!(StatsReport::decode(&bytes), StatsReport::decode(&vector("empty")));
}

#[test]
fn memory_figures_may_come_in_any_order() {
    let mut bytes = vector("everything");
    let mut expected = StatsReport::decode(&bytes).unwrap().memory.unwrap();
    let entries = &mut bytes[44..][..9 * (4 + expected.device_current.len() + expected.device_max.len())];
    entries.as_chunks_mut::<9>().0.reverse();
    expected.device_current.reverse();
    expected.device_max.reverse();
    assert_eq!(StatsReport::decode(&bytes).unwrap().memory, Some(expected));
}
