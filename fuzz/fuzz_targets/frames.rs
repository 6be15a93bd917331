//! Arbitrary bytes, and SOFH and raw streams with arbitrary damage, into the decoder and the readers.
#![no_main]

use statwire::io::Framing;
use statwire_fuzz::reading;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let step = 1 + bytes.len() % 17;
    for framing in [Framing::Sofh, Framing::Raw] {
        for input in [bytes, &reading::assemble(framing, bytes)] {
            reading::check_decoder(input, step);
            reading::check_readers(input, framing, step);
        }
    }
});
