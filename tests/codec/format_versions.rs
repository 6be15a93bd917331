//! What a release stored opens in every later one. The fixtures are never written again.

use statwire::io::{Event, SliceReader};
use statwire::report::{Kind, Metrics, Scalar};

use crate::support::{canonical, canonical_lines};

#[test]
fn a_log_of_format_version_1_opens_whole() {
    opens_whole(
        include_bytes!("../fixtures/format-1.statwire"),
        include_str!("../fixtures/format-1.jsonl"),
        7,
    );
}

#[test]
fn a_log_of_format_version_2_opens_whole() {
    opens_whole(
        include_bytes!("../fixtures/format-2.statwire"),
        include_str!("../fixtures/format-2.jsonl"),
        10,
    );
}

fn opens_whole(log: &[u8], json: &str, kind_count: usize) {
    let (mut lines, mut kinds) = (Vec::new(), std::collections::BTreeSet::new());
    for event in SliceReader::new(log).unwrap() {
        let Event::Message(frame) = event else { panic!("{event}") };
        kinds.insert(frame.view.kind());
        lines.push(canonical(&serde_json::to_string(&statwire::Message::from(frame.view)).unwrap()));
    }
    assert_eq!(lines, canonical_lines(json));
    assert!(kinds.iter().eq(&Kind::ALL[..kind_count]));
}

#[test]
fn our_own_schema_has_the_documented_layout() {
    let mut metrics = Metrics::default();
    (metrics.timestamp_ms, metrics.iteration, metrics.epoch) = (1, 2, Some(3));
    (metrics.session_id, metrics.scalars) = ("s".into(), vec![Scalar::new("a", 1.0)]);
    let expected: &[&[u8]] = &[
        &[28, 0, 1, 0, 0x57, 0x53, 0, 0],
        &[1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0],
        &[0xFF; 8],
        &[8, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xF0, 0x3F, 1, 0, 0, 0, b'a'],
        &[17, 0, 0, 0, 0, 0],
        &[1, 0, 0, 0, b's', 0, 0, 0, 0, 0, 0, 0, 0],
    ];
    assert_eq!(metrics.to_vec().unwrap(), expected.concat());
}
