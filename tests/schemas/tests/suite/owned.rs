//! Owned types, their JSON, and editing in place.

use statwire::Encode;
use statwire_schemas::orders::{Message, OwnedMessage, order};

use crate::codecs::{self, hex};

const ORDER: &str = "0400 0100 0700 0000  07000000  0200 0200 6400 c800  04 72757368";

#[test]
fn an_owned_message_is_a_plain_struct() {
    let fills = [100, 200].map(|size| order::fills::Owned { size }).into();
    let owned = order::Owned { id: 7, fills, memo: "rush".into() };
    assert_eq!(owned.to_vec(), Ok(hex(ORDER)));
    assert_eq!(OwnedMessage::from(Message::parse(&hex(ORDER)).unwrap()), owned.into());
}

#[test]
fn a_copy_reuses_its_allocations_and_the_run_time_decoder_makes_none() {
    let (bytes, decoder) = (hex(ORDER), codecs::orders().decoder);
    let (mut owned, mut json) = (OwnedMessage::decode(&bytes).unwrap(), Vec::with_capacity(1000));
    let (grown, plan) = (codecs::features().decoder, (codecs::features().draw)(&[0x5A; 400]));
    json.reserve(100 * plan.len());
    let allocations = allocation_counter::measure(|| {
        owned.decode_from(&bytes).unwrap();
        serde_json::to_writer(&mut json, &decoder.parse(&bytes).unwrap()).unwrap();
        serde_json::to_writer(&mut json, &grown.parse(&plan).unwrap()).unwrap();
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn bad_json_is_an_error_with_its_path() {
    let refusal = |codec: codecs::Codec, json: &str| (codec.from_json)(json).unwrap_err().to_string();
    for (fields, expected) in [
        (
            r#"{"id":1,"fills":[{"size":1},{"size":70000}],"memo":""}"#,
            "fields.fills[1].size: invalid value: integer `70000`",
        ),
        (r#"{"id":1,"fills":[{}],"memo":""}"#, "fields.fills[0]: missing field `size`"),
        (
            r#"{"id":1,"fills":[[1]],"memo":""}"#,
            "fields.fills[0]: invalid type: sequence, expected an object",
        ),
        (r#"{"id":1,"fills":[],"memo":"","note":1}"#, "fields.note: unknown field `note`"),
        (r#"{"fills":[],"memo":""}"#, "fields: missing field `id`"),
    ] {
        let error = refusal(codecs::orders(), &format!(r#"{{"fields":{fields},"message":"Order"}}"#));
        assert!(error.starts_with(expected), "{error}");
    }
    assert!(
        refusal(codecs::orders(), r#"{"message":"Quote","fields":{}}"#).contains("unknown variant `Quote`")
    );
    for (trip, expected) in [
        (r#"{"town":"畳","route":{"lane":1}}"#, "fields.trip: the text does not fit `town` in ISO-8859-1"),
        (r#"{"town":"","route":{"lane":1,"unit":"mi"}}"#, r#"fields.trip.route: `unit` is always "km""#),
        (
            r#"{"town":"","route":{"lane":1,"speed":"Fast"}}"#,
            r#"fields.trip.route.speed: invalid value: string "Fast""#,
        ),
    ] {
        let json =
            format!(r#"{{"message":"Plan","fields":{{"header":0,"encodedLen":0,"trip":{trip},"legs":[]}}}}"#);
        let error = refusal(codecs::grown(), &json);
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn fields_are_edited_in_place_in_groups_too() {
    let mut bytes = hex(ORDER);
    let mut editor = order::edit(&mut bytes).unwrap();
    editor.set_id(editor.block().id() + 1);
    for mut fill in editor.fills() {
        fill.set_size(fill.block().size() + 1);
    }
    assert_eq!(editor.memo(), "rush");
    assert_eq!(bytes, hex("0400 0100 0700 0000  08000000  0200 0200 6500 c900  04 72757368"));
    assert!(order::edit(&mut bytes[..20]).is_err());
}

#[test]
fn arbitrary_messages_are_valid_and_both_decoders_agree_on_them() {
    let mut state = 21_335_u64;
    let mut byte = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 56) as u8
    };
    // A megabyte block is passed by value.
    let check = move || {
        for (name, codec) in codecs::ALL.iter().map(|(name, codec)| (name, codec())) {
            println!("{name}");
            for len in (0..if *name == "limits" { 5 } else { 100 }).map(|round| round * 20) {
                codec.check_agreement(&(codec.draw)(&Vec::from_iter((0..len).map(|_| byte()))));
            }
        }
    };
    std::thread::Builder::new().stack_size(256 << 20).spawn(check).unwrap().join().unwrap();
}
