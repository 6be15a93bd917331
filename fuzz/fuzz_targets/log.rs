//! Arbitrary bytes, and logs with arbitrary damage, into recognition and both readers.
#![no_main]

use statwire::io::Framing;
use statwire_fuzz::reading;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let step = 1 + bytes.len() % 17;
    reading::check_readers(bytes, Framing::Log, step);
    reading::check_readers(&reading::assemble(Framing::Log, bytes), Framing::Log, step);
});
