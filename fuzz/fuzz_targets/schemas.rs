//! Any bytes into the generated and the run-time decoder of each test schema, which have to agree.
#![no_main]

#[allow(dead_code)]
#[path = "../../tests/schemas/tests/suite/codec.rs"]
mod codec;

libfuzzer_sys::fuzz_target!(|input: (u8, [(u8, u8); 2], &[u8])| {
    let (choice, changes, bytes) = input;
    // The megabyte blocks of `limits` would only slow the search down.
    let codecs: Vec<_> = codec::ALL.iter().filter(|(name, _)| *name != "limits").collect();
    let codec = codecs[usize::from(choice) % codecs.len()].1();
    codec.check_agreement(bytes);

    let mut message = (codec.draw)(bytes);
    codec.check_agreement(&message);
    for (place, byte) in changes {
        let place = usize::from(place) % message.len();
        message[place] = byte;
        codec.check_agreement(&message);
    }
});
