//! bitcode, with a reused `Buffer` in every case. It checks only by decoding, and cannot decode
//! into an existing value.

use std::hint::black_box;

use bitcode::{Buffer, DecodeOwned, Encode};
use statwire::StatsReport;

use crate::Row;
use crate::plain::{Counts, Report, checksum};
use crate::support::race::Case;

pub fn row<C: Counts + Encode + DecodeOwned>(name: &'static str, report: &StatsReport) -> Row<'static> {
    let report = Report::<C>::from(report);
    let bytes: &[u8] = bitcode::encode(&report).leak();
    let [mut encoder, mut reader, mut decoder] = [(); 3].map(|()| Buffer::new());

    // Reading borrows the names from the message.
    let mut read = move || checksum(&reader.decode::<Report<C, &str>>(black_box(bytes)).unwrap());
    let mut decode = move || decoder.decode::<Report<C>>(black_box(bytes)).unwrap();
    Row {
        name,
        size: bytes.len(),
        checksums: vec![read(), checksum(&decode())],
        cases: vec![
            Case::new("encode", move || black_box(encoder.encode(black_box(&report))).len()),
            Case::new("check and read", read),
            Case::new("decode, fresh", decode),
        ],
    }
}
