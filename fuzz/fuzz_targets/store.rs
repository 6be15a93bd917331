//! Arbitrary index slots and records into the store reader.
//!
//! A store's first page is a mebibyte of mostly zeros. So an input is only the first 256 index
//! slots and then the data page, and the rest is filled in here.
#![no_main]

use std::io::Cursor;

use statwire::dl4j::Store;
use statwire::io::Event;

const HEADER: usize = 64;
const INDEX: usize = 16 + 8 * 256;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((front, data)) = input.split_at_checked(HEADER + INDEX) else { return };
    let mut file = vec![0; (1 << 20) + data.len()];
    file[..HEADER].copy_from_slice(&front[..HEADER]);
    file[32_864..][..INDEX].copy_from_slice(&front[HEADER..]);
    file[1 << 20..].copy_from_slice(data);

    let Ok(mut store) = Store::new(Cursor::new(&file)) else { return };
    let mut messages = 0;
    while let Some(event) = store.next_event().expect("memory cannot fail to be read") {
        assert!(!event.to_string().is_empty());
        messages += usize::from(matches!(event, Event::Message(_)));
    }
    assert_eq!(messages, store.len());
});
