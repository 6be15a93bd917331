//! Arbitrary bodies into the router's envelope.
#![no_main]

use statwire::dl4j::Envelope;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let Ok(envelope) = serde_json::from_slice::<Envelope>(body) else { return };
    let (mut first, mut second) = (Vec::new(), Vec::new());
    if let Ok(frame) = envelope.open(&mut first) {
        let again = Envelope::wrap(&frame).expect("an envelope holds only DL4J's kinds");
        assert_eq!(again.open(&mut second).unwrap().bytes, frame.bytes);
    }
});
