//! Each kind of field and of data.

use statwire::wire::{Chars, CountSink, DecodeErrorKind, EncodeErrorKind};
use statwire_schemas::features::types::{
    Flags, Price, Quote, QuoteMarks, QuoteSize, QuoteState, Side, Urgency,
};
use statwire_schemas::features::{Message, charsets, constants, data, optionals, padded, primitives};

use crate::codecs::{self, encoded, hex};

#[track_caller]
fn expect(message: &[u8], bytes: &str, fields: &str) {
    assert_eq!(message, hex(bytes));
    assert_eq!(codecs::features().fields(message), fields);
    codecs::features().check(message);
}

#[test]
fn primitives_arrays_enums_and_sets() {
    let block = primitives::Block::new()
        .with_a(Chars(*b"x"))
        .with_b(-1)
        .with_c(-2)
        .with_d(-3)
        .with_e(i64::MIN + 1)
        .with_f(1)
        .with_g(2)
        .with_h(3)
        .with_i(u64::MAX - 1)
        .with_j(1.0)
        .with_k(-2.0)
        .with_symbol(Chars::new("AB").unwrap())
        .with_pair([1, -1])
        .with_raw([65, 0, 66])
        .with_side(Side::SELL)
        .with_flags(Flags::LAST | Flags::FIRST);
    let message = encoded(|sink| primitives::encode(sink, block).finish());
    expect(
        &message,
        "3f00 0100 0100 0100  78 ff feff fdffffff 0100000000000080 01 0200 03000000 feffffffffffffff
         0000803f 00000000000000c0 41420000 0100ffff 410042 53 0100000000000080",
        concat!(
            r#"{"a":"x","b":-1,"c":-2,"d":-3,"e":-9223372036854775807,"f":1,"g":2,"h":3,"#,
            r#""i":18446744073709551614,"j":1.0,"k":-2.0,"symbol":"AB","pair":[1,-1],"raw":[65,0,66],"#,
            r#""side":"Sell","flags":["first","last"]}"#,
        ),
    );
    assert_eq!(primitives::peek(&message), Ok(&block));
}

#[test]
fn values_that_json_lacks_stay_visible() {
    let block = primitives::Block::new()
        .with_side(Side::BUY)
        .with_a(Chars([0xE9]))
        .with_j(f32::NAN)
        .with_k(f64::NEG_INFINITY);
    let fields = codecs::features().fields(&encoded(|sink| primitives::encode(sink, block).finish()));
    assert!(
        fields.starts_with(r#"{"a":"é","#) && fields.contains(r#""j":"NaN","k":"-Infinity""#),
        "{fields}"
    );
}

#[test]
fn unset_optionals_are_the_schemas_null() {
    expect(
        &encoded(|sink| optionals::encode(sink, optionals::Block::default()).finish()),
        "1900 0200 0100 0100  0080 ff 0000c07f 0000 0000c0bf 2020 00800080 00 09 00000080",
        concat!(
            r#"{"signed":null,"unsigned":null,"real":null,"count":null,"ratio":null,"blank":null,"#,
            r#""pair":null,"side":null,"urgency":null,"price":{"mantissa":null,"exponent":-2}}"#,
        ),
    );
}

#[test]
fn a_custom_null_frees_the_default_one() {
    let block = optionals::Block::new()
        .with_signed(Some(0))
        .with_unsigned(Some(0))
        .with_real(Some(0.0))
        .with_count(Some(u16::MAX))
        .with_ratio(Some(f32::NAN))
        .with_blank(Chars::new(""))
        .with_pair(Some([i16::MIN, 0]))
        .with_side(Some(Side::BUY))
        .with_urgency(Some(Urgency::LOW))
        .with_price(Price::new().with_mantissa(Some(5)));
    expect(
        &encoded(|sink| optionals::encode(sink, block).finish()),
        "1900 0200 0100 0100  0000 00 00000000 ffff 0000c07f 0000 00800000 42 ff 05000000",
        concat!(
            r#"{"signed":0,"unsigned":0,"real":0.0,"count":65535,"ratio":"NaN","blank":"","#,
            r#""pair":[-32768,0],"side":"Buy","urgency":"Low","price":{"mantissa":5,"exponent":-2}}"#,
        ),
    );
    assert_eq!(block.with_real(Some(f32::from_bits(0xFFC0_0001))).real(), None);
}

#[test]
fn constants_take_no_bytes() {
    expect(
        &encoded(|sink| constants::encode(sink, constants::Block::new()).finish()),
        "0000 0300 0100 0100",
        r#"{"venue":"XLON","pi":3.141592653589793,"floor":-9223372036854775807,"side":"Buy","letter":"S","number":-1}"#,
    );
}

#[test]
fn gaps_and_padding_are_zero() {
    let quote = Quote::new()
        .with_state(QuoteState::FIRM)
        .with_marks(QuoteMarks::STALE)
        .with_size(QuoteSize::new().with_lots(Some(3)));
    #[expect(deprecated)]
    let block = padded::Block::new().with_old(1).with_quote(quote);
    let rows = [7, 8].map(|value| padded::rows::Block::new().with_value(value));
    let message =
        encoded(|sink| padded::encode(sink, block).rows(|group| group.extend_from_slice(&rows)).finish());
    expect(
        &message,
        "1000 0400 0100 0100  00 01 0000 00000080 00 02 02 00 0300 0000  0400 0200 00000700 00000800",
        concat!(
            r#"{"old":1,"quote":{"price":{"mantissa":null,"exponent":-2},"state":"Firm","marks":["stale"],"#,
            r#""size":{"lots":3}},"rows":[{"value":7},{"value":8}]}"#,
        ),
    );
    assert_eq!(padded::View::parse(&message).unwrap().rows().as_slice(), None);
    assert_eq!(
        (codecs::features().read)(&message).unwrap().debug,
        "Padded(Padded { old: 1, quote: Quote { price: Price { mantissa: None, exponent: -2 }, state: Firm, \
         marks: {stale}, size: Quote.size { lots: Some(3) } }, rows: [rows { value: 7 }, rows { value: 8 }] })",
    );
}

#[test]
fn data_with_each_width_of_length() {
    let mut message =
        encoded(|sink| data::encode(sink, data::Block::new()).text("é").ascii("a").blob(&[0xFF, 0]).finish());
    expect(
        &message,
        "0000 0500 0100 0100  02 c3a9 0100 61 02000000 ff00",
        r#"{"text":"é","ascii":"a","blob":"/wA="}"#,
    );
    message[10] = b'!';
    let error = Message::parse(&message).unwrap_err();
    assert_eq!(
        (error.kind(), error.element(), error.offset()),
        (DecodeErrorKind::InvalidUtf8, "Data.text", 9)
    );
}

#[test]
fn data_is_held_to_its_limits() {
    let size = |text: &str, ascii, blob: &[u8]| {
        let result =
            data::encode(CountSink::new(), data::Block::new()).text(text).ascii(ascii).blob(blob).finish();
        result.map_err(|error| (error.element(), error.kind()))
    };
    let too_long = |len| EncodeErrorKind::TooLong { len, limit: len - 1 };
    assert_eq!(size(&"x".repeat(254), "", &[0; 5]), Ok(data::MIN_LEN + 259));
    assert_eq!(size(&"x".repeat(255), "", &[]), Err(("Data.text", too_long(255))));
    assert_eq!(size("", "", &[0; 6]), Err(("Data.blob", too_long(6))));
    assert_eq!(size("", "é", &[]), Err(("Data.ascii", EncodeErrorKind::NotAscii)));
}

fn in_charsets(wide: &[u8], kanji: &[u8], wider: &[u8]) -> Vec<u8> {
    let block = charsets::Block::new()
        .with_latin_array(Chars(*b"\xE9\0zz"))
        .with_wide_array(Some(Chars(*b"A\0\0\x01\0\0")));
    encoded(|sink| charsets::encode(sink, block).latin(b"\xFC").wide(wide).kanji(kanji).wider(wider).finish())
}

#[test]
fn other_encodings_show_as_text() {
    let codec = codecs::features();
    for wide in [&b"\0h\0i"[..], b"\xFF\xFEh\0i\0"] {
        let message = in_charsets(wide, b"ok", b"");
        assert_eq!(
            codec.fields(&message),
            r#"{"latinArray":"é","wideArray":"AĀ","latin":"ü","wide":"hi","kanji":"ok","wider":""}"#,
        );
        assert_eq!(
            (codec.read)(&message).unwrap().debug,
            r#"Charsets(Charsets { latinArray: "é", wideArray: Some("AĀ"), latin: "ü", wide: "hi", kanji: "ok", wider: Some("") })"#,
        );
        codec.check(&message);
    }
}

#[test]
fn text_is_converted_as_far_as_it_can_be() {
    let fields = codecs::features().fields(&in_charsets(b"\0h\0", b"\x82\xA0", b""));
    assert!(fields.contains(r#""wide":"h�","kanji":"あ""#), "{fields}");
    let reading = (codecs::features().read)(&in_charsets(b"", b"", b"\0\0\0h")).unwrap();
    assert_eq!(reading.json.unwrap_err().to_string(), "the encoding UTF-32 is not known");
    assert!(reading.debug.contains(r#"wider: Some(b"\x00\x00\x00h")"#), "{}", reading.debug);
}
