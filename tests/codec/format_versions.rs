//! What a release stored opens in every later one. The fixtures are never written again.

use statwire::io::{Event, SliceReader};
use statwire::report::{Metrics, Scalar};

use crate::support::{canonical, canonical_lines};

#[test]
fn a_log_of_format_version_1_opens_whole() {
    opens_whole(
        include_bytes!("../fixtures/format-1.statwire"),
        include_str!("../fixtures/format-1.jsonl"),
        "update static_info storage_metadata metrics op_profile layer_profile transfer_profile",
    );
}

#[test]
fn a_log_of_format_version_2_opens_whole() {
    opens_whole(
        include_bytes!("../fixtures/format-2.statwire"),
        include_str!("../fixtures/format-2.jsonl"),
        "update static_info storage_metadata metrics op_profile layer_profile transfer_profile run_start run_end \
         tensor_details",
    );
}

#[test]
fn a_log_of_format_version_3_opens_whole() {
    opens_whole(
        include_bytes!("../fixtures/format-3.statwire"),
        include_str!("../fixtures/format-3.jsonl"),
        "static_info storage_metadata op_profile layer_profile transfer_profile run_start run_end step",
    );
}

/// These are postcard's bytes for a `run_end` of format version 2.
#[test]
fn a_message_in_a_compact_format_opens_without_the_keys_that_came_later() {
    let mut stored =
        [&[1, 7][..], b"run_end", &[1, 7], b"run_end", &[1, 1, b's', 1, 0, 1, 1, b'w', 1, 10, 1, 14]]
            .concat();
    stored.push(99);
    let (message, after) = postcard::from_bytes::<(statwire::Message, u8)>(&stored).unwrap();
    let expected = statwire::report::RunEnd {
        timestamp_ms: 5,
        iteration: 7,
        type_id: "".into(),
        ..statwire::report::RunEnd::new("s", "w")
    };
    assert_eq!((message, after), (expected.into(), 99));
}

fn opens_whole(log: &[u8], json: &str, expected_kinds: &str) {
    let (mut lines, mut kinds) = (Vec::new(), std::collections::BTreeSet::new());
    for event in SliceReader::new(log).unwrap() {
        let Event::Message(frame) = event else { panic!("{event}") };
        kinds.insert(frame.view.kind());
        lines.push(canonical(&serde_json::to_string(&statwire::Message::from(frame.view)).unwrap()));
    }
    assert_eq!(lines, canonical_lines(json));
    assert_eq!(Vec::from_iter(kinds.iter().map(|kind| kind.name())).join(" "), expected_kinds);
}

#[test]
fn our_own_schema_has_the_documented_layout() {
    let mut metrics = Metrics::default();
    (metrics.timestamp_ms, metrics.iteration, metrics.epoch) = (1, 2, Some(3));
    (metrics.session_id, metrics.scalars) = ("s".into(), vec![Scalar { name: "a".into(), value: 1.0 }]);
    let expected: &[&[u8]] = &[
        &[44, 0, 1, 0, 0x57, 0x53, 1, 0],
        &[1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0],
        &[0xFF; 24],
        &[8, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xF0, 0x3F, 1, 0, 0, 0, b'a'],
        &[17, 0, 0, 0, 0, 0],
        &[1, 0, 0, 0, b's', 0, 0, 0, 0, 0, 0, 0, 0],
    ];
    assert_eq!(metrics.to_vec().unwrap(), expected.concat());
}
