//! Arbitrary messages through every sink, the decoder and JSON.
#![no_main]

use statwire::Message;

libfuzzer_sys::fuzz_target!(|messages: (Message, Message)| statwire_fuzz::invariants::round_trip(
    &messages.0,
    messages.1
));
