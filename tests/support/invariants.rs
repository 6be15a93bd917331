//! What holds for every message and for every input, for property tests and fuzzing alike.

use std::fmt::Debug;

use statwire::messages::{dl4j, extra};
use statwire::wire::{CountSink, EncodeErrorKind};
use statwire::{DecodeError, Encode, Message, MessageView, ReportView};

/// Equality in which NaN equals NaN.
#[track_caller]
pub fn assert_same<T: Debug + PartialEq>(left: &T, right: &T) {
    if left != right {
        let (left, right) = (format!("{left:?}"), format!("{right:?}"));
        assert!(left == right && left.contains("NaN"), "{left}\n  differs from\n{right}");
    }
}

/// Sizes are exact, every sink gives the same bytes, and the bytes and the JSON read back.
pub fn round_trip(message: &Message, mut reused: Message) {
    let len = message.encoded_len();
    assert_eq!(message.encode_to(CountSink::new()), Ok(len));

    let (mut zeroed, mut dirty, mut appended) = (vec![0; len], vec![0xAA; len], vec![7]);
    assert_eq!(message.encode(&mut zeroed), Ok(len));
    assert_eq!(message.encode(&mut dirty), Ok(len));
    assert_eq!(message.append_to(&mut appended), Ok(len));
    assert_eq!(dirty, zeroed);
    assert_eq!(appended[1..], zeroed);

    for available in [len - 1, len / 2, 0] {
        let error = message.encode(&mut dirty[..available]).unwrap_err();
        assert_eq!(error.kind(), EncodeErrorKind::BufferTooSmall { needed: len, available });
    }

    assert_same(&Message::decode(&zeroed).unwrap(), message);
    reused.decode_from(&zeroed).unwrap();
    assert_same(&reused, message);
    let json = serde_json::to_string(message).unwrap();
    assert_same(&serde_json::from_str(&json).unwrap(), message);
}

/// Runs every decoder and accessor. What they accept survives being written again.
pub fn read_everything(bytes: &[u8]) -> Result<Message, DecodeError> {
    let flyweight = dl4j::Message::parse(bytes).map(|message| format!("{message:?}"));
    let extra = extra::Message::parse(bytes).map(|message| format!("{message:?}"));
    let peek = ReportView::peek(bytes);
    let view = MessageView::parse(bytes).inspect_err(|error| {
        assert!(error.offset() <= bytes.len(), "{error}");
        assert!(!error.element().is_empty());
    })?;
    assert!(bytes.starts_with(view.as_bytes()));
    assert!(flyweight.is_ok() != extra.is_ok());
    assert!(!format!("{view:?}").is_empty());

    let message = Message::from(view);
    assert_eq!(view.origin(), message.origin());
    if let (MessageView::Update(view), Message::Update(report)) = (view, &message) {
        let peek = peek.unwrap();
        assert_same(
            &(peek.timestamp_ms, peek.iteration, peek.score),
            &(report.timestamp_ms, report.iteration, report.score),
        );
        assert_eq!(
            (view.params().count(), view.layers().count()),
            (report.params.len(), report.layers.len())
        );
        assert!(report.params.last().is_none_or(|last| view.param(&last.name).is_some()));
        assert!(report.layers.last().is_none_or(|last| view.layer(&last.name).is_some()));
    }
    match message.to_vec() {
        Ok(again) => assert_same(&Message::decode(&again).unwrap(), &message),
        // Readers accept counts that writers may not produce.
        Err(error) => assert!(matches!(error.kind(), EncodeErrorKind::TooMany { .. }), "{error}"),
    }
    Ok(message)
}
