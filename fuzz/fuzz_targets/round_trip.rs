//! Arbitrary messages through every sink, the decoder and JSON.
#![no_main]

use statwire_fuzz::{generate, invariants};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut source = arbitrary::Unstructured::new(bytes);
    if let (Ok(message), Ok(reused)) = (generate::message(&mut source), generate::message(&mut source)) {
        invariants::round_trip(&message, reused);
    }
});
