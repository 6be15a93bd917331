//! What an event gives.

use statwire::Encode;
use statwire::io::{Event, Framing, SliceReader};

use crate::support::reading::{foreign, framed};

#[test]
fn a_foreign_record_has_its_bytes_and_can_be_copied() {
    for framing in [Framing::Log, Framing::Sofh] {
        let input = framed(framing, &[foreign()]);
        let Some(Event::Foreign(record)) = SliceReader::new(&input).unwrap().next() else {
            panic!("{framing}")
        };
        assert_eq!((record.range.clone(), record.bytes), (0..input.len() as u64, &*foreign()));
        assert_eq!((record.encoded_len(), record.to_vec().unwrap()), (foreign().len(), foreign()));
    }
}
