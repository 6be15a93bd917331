//! Big-endian messages with custom headers.

use statwire::EncodeError;
use statwire::wire::{CountSink, DecodeErrorKind, EncodeErrorKind, Sink};
use statwire_schemas::envelopes::types::{Bits, Kind, Span};
use statwire_schemas::envelopes::{Message, sample};

use crate::codecs::{self, encoded, hex};

fn write(sink: impl Sink, values: &[u16]) -> Result<usize, EncodeError> {
    let block = sample::Block::new()
        .with_real(1.0)
        .with_pair([1, 2])
        .with_kind(Kind::BIG)
        .with_bits(Bits::LOW)
        .with_span(Span::new().with_from(-2));
    sample::encode(sink, block).values(|group| group.extend_from_values(values)).note("hi").finish()
}

#[test]
fn every_number_is_big_endian() {
    let message = encoded(|sink| write(sink, &[3, 4]));
    let bytes = "03 00 00011170 0102 10 01 01 00  3f800000 00010002 0102 0001 fffe8000
                 02 00 0002 0003 0004  00000002 6869";
    assert_eq!(message, hex(bytes));
    assert_eq!(
        (codecs::envelopes().read)(&message).unwrap().json.unwrap(),
        concat!(
            r#"{"message":"Sample","version":3,"fields":{"real":1.0,"pair":[1,2],"kind":"Big","bits":["low"],"#,
            r#""span":{"from":-2,"to":null},"values":[{"value":3},{"value":4}],"note":"hi"}}"#,
        ),
    );
    assert!(sample::View::parse(&message).unwrap().values().values().eq([3, 4]));
    codecs::envelopes().check(&message);
}

#[test]
fn counts_are_held_to_the_dimensions_range() {
    let size = |values| write(CountSink::new(), values).map_err(|error| error.kind());
    assert_eq!(size(&[]), Err(EncodeErrorKind::TooFew { count: 0, limit: 1 }));
    assert_eq!(size(&[0; 3]), Ok(sample::MIN_LEN + 3 * sample::values::MIN_LEN + 2));
    assert_eq!(size(&[0; 4]), Err(EncodeErrorKind::TooMany { count: 4, limit: 3 }));
}

#[test]
fn a_foreign_header_is_refused() {
    for (at, kind) in [
        (5, DecodeErrorKind::ForeignTemplate { id: 0x11100 }),
        (7, DecodeErrorKind::ForeignSchema { id: 0x100 }),
        (8, DecodeErrorKind::BlockTooShort { len: 0, required: 16 }),
    ] {
        let mut message = encoded(|sink| write(sink, &[3]));
        message[at] = 0;
        assert_eq!(Message::parse(&message).unwrap_err().kind(), kind);
    }
}
