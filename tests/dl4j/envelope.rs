//! The router's envelope.

use serde_json::{Value, json};
use statwire::dl4j::{Envelope, EnvelopeError};
use statwire::report::Kind;

use crate::support::vectors;

fn request(index: usize) -> Value {
    let request = std::fs::read_to_string(vectors().join(format!("router/request-{index}.http"))).unwrap();
    serde_json::from_str(request.split_once("\r\n\r\n").unwrap().1).unwrap()
}

fn open_with(key: &str, value: &str) -> Result<Kind, EnvelopeError> {
    let mut body = request(2);
    body[key] = json!(value);
    serde_json::from_str::<Envelope>(&body.to_string())
        .unwrap()
        .open(&mut Vec::new())
        .map(|frame| frame.view.kind())
}

#[test]
fn wrapping_gives_what_dl4j_posted() {
    for body in (0..5).map(request) {
        let (text, mut buffer) = (body.to_string(), vec![1, 2, 3]);
        let frame =
            serde_json::from_reader::<_, Envelope>(text.as_bytes()).unwrap().open(&mut buffer).unwrap();
        assert_eq!(serde_json::to_value(Envelope::wrap(&frame)).unwrap(), body);
    }
}

#[test]
fn old_classes_and_any_case_are_taken() {
    assert_eq!(open_with("class", "org.deeplearning4j.ui.stats.impl.SbeStatsReport"), Ok(Kind::Update));
    assert_eq!(open_with("type", "uPDATE"), Ok(Kind::Update));
}

#[test]
fn each_fault_is_told_apart() {
    assert_eq!(open_with("class", "org.example.NotSbeStatsReport"), Err(EnvelopeError::ForeignClass));
    assert_eq!(open_with("type", "Report"), Err(EnvelopeError::UnknownType));
    assert_eq!(open_with("data", "*"), Err(EnvelopeError::Base64));
    assert!(matches!(open_with("data", "AAAA"), Err(EnvelopeError::Invalid(_))));
    for result in [open_with("type", "MetaData"), open_with("class", "SbeStorageMetaData")] {
        assert!(matches!(result, Err(EnvelopeError::Mismatch { found: Kind::Update, .. })));
    }
}
