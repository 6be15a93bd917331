//! Arbitrary bytes into every decoder and accessor.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = statwire_fuzz::invariants::read_everything(bytes);
});
