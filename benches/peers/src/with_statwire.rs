//! statwire, through the same calls as in the codec benchmark.

use std::hint::black_box;

use statwire::{ReportView, StatsReport};

use crate::Row;
use crate::support::checksum::Checksum;
use crate::support::race::Case;

pub fn row<'a>(report: &'a StatsReport, bytes: &'a [u8]) -> Row<'a> {
    let (mut buffer, mut reused) = (bytes.to_vec(), StatsReport::decode(bytes).unwrap());
    assert_eq!(&reused, report);
    reused.decode_from(bytes).unwrap();
    assert_eq!(&reused, report);
    Row {
        name: "statwire",
        size: bytes.len(),
        checksums: vec![Checksum::in_two_passes(bytes), Checksum::in_one_pass(bytes)],
        cases: vec![
            Case::new("encode", move || black_box(report).encode(black_box(&mut buffer)).unwrap()),
            Case::new("check", move || ReportView::parse(black_box(bytes))),
            Case::new("check and read", move || Checksum::in_two_passes(black_box(bytes))),
            Case::new("one pass", move || Checksum::in_one_pass(black_box(bytes))),
            Case::new("decode, reused", move || {
                black_box(&mut reused).decode_from(black_box(bytes)).unwrap()
            }),
            Case::new("decode, fresh", move || StatsReport::decode(black_box(bytes)).unwrap()),
        ],
    }
}
