//! Any answers, at any moment, into a sender's outbox.
#![no_main]

libfuzzer_sys::fuzz_target!(|script: &[u8]| statwire_fuzz::window::check(script));
