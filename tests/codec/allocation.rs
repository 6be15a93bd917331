//! The paths that promise not to allocate.

#[allow(dead_code)]
#[path = "../../benches/support/checksum.rs"]
mod checksum;

use std::hint::black_box;

use statwire::report::{Histogram, Layer, Stats};
use statwire::{Message, StatsReport};

use crate::support::vector;

fn allocations(work: impl FnOnce()) -> u64 {
    allocation_counter::measure(work).count_total
}

#[test]
fn sizing_writing_checking_and_walking_do_not_allocate() {
    let bytes = vector("everything");
    let mut report = StatsReport::decode(&bytes).unwrap();
    let mut buffer = bytes.clone();
    assert!(allocations(|| report = StatsReport::decode(&bytes).unwrap()) > 0, "the counter has to work");
    let count = allocations(|| {
        assert_eq!(report.encoded_len(), report.encode(&mut buffer).unwrap());
        buffer.clear();
        report.append_to(&mut buffer).unwrap();
        black_box(checksum::Checksum::in_two_passes(&bytes));
        black_box(checksum::Checksum::in_one_pass(&bytes));
    });
    assert_eq!(count, 0);
}

#[test]
fn a_warm_decode_does_not_allocate() {
    let layers =
        vec![Layer::new("wide", Stats::default().with_histogram(Histogram::new(0.0, 1.0, [1; 100])))];
    let wide = StatsReport { layers, ..StatsReport::default() }.to_vec().unwrap();
    for bytes in
        [vector("everything"), vector("unicode"), vector("static-full"), vector("storage-metadata"), wide]
    {
        let mut message = Message::decode(&bytes).unwrap();
        assert_eq!(allocations(|| message.decode_from(&bytes).unwrap()), 0);
    }
}
