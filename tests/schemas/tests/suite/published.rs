//! What exchanges' schemas do, each in a minimal schema.

use statwire::Encode;
use statwire::wire::{Chars, DecodeErrorKind, EncodeErrorKind};
use statwire_schemas as schemas;
use statwire_schemas::grown::{self, plan};

use crate::codecs::{self, encoded, hex};

#[test]
fn the_further_members_of_a_header_are_read_written_and_edited() {
    use schemas::header_extra_member::{ping, types::MessageHeader};
    let header = MessageHeader::new().with_sequence(0x0102_0304);
    let mut message =
        encoded(|sink| ping::encode(sink, ping::Block::new().with_a(5)).with_header(header).finish());
    assert_eq!(message, hex("0400 0100 0700 04030201 0000  05000000"));
    assert_eq!(ping::View::parse(&message).unwrap().header(), header);
    let json = r#"{"message":"Ping","version":0,"header":{"sequence":16909060},"fields":{"a":5}}"#;
    assert_eq!((codecs::header_extra_member().read)(&message).unwrap().json.unwrap(), json);
    codecs::header_extra_member().check(&message);

    // A header that was parsed holds the standard members of another message.
    let other = *MessageHeader::parse(&hex("ffff ffff ffff 09000000 ffff")).unwrap();
    ping::edit(&mut message).unwrap().set_header(other);
    assert_eq!(message, hex("0400 0100 0700 09000000 0000  05000000"));
}

#[test]
fn a_composite_that_no_message_uses_stands_alone() {
    use schemas::unused_composite::types::PacketHead;
    let (head, bytes) = (PacketHead::new().with_seq(1).with_sent_at(2), hex("01000000 0200000000000000 ff"));
    assert_eq!((head.as_bytes(), PacketHead::parse(&bytes)), (&bytes[..PacketHead::LEN], Ok(&head)));
    assert_eq!(
        PacketHead::parse(&bytes[..11]).unwrap_err().to_string(),
        "PacketHead at byte 0: the message is cut short, and needs at least 12 bytes"
    );
}

#[test]
fn a_constant_schema_id_takes_no_bytes() {
    use schemas::constant_schema_id::ping;
    let message = encoded(|sink| ping::encode(sink, ping::Block::new().with_a(5)).finish());
    assert_eq!(message, hex("0400 0100 0000  05000000"));
    codecs::constant_schema_id().check(&message);
}

#[test]
fn a_schema_of_types_alone_has_its_types() {
    assert_eq!("Red".parse(), Ok(schemas::no_messages::types::Tint::RED));
}

#[test]
fn the_digit_and_nul_are_both_null_and_an_option_says_which_is_written() {
    for nulls in ["3030", "0000"] {
        let message = hex(&format!("0200 0100 0700 0000 {nulls}"));
        for codec in [codecs::char_null_zero(), codecs::char_null_nul()] {
            assert_eq!(codec.fields(&message), r#"{"flag":null,"reason":null}"#);
            codec.check_agreement(&message);
        }
    }
    assert_eq!(schemas::char_null_zero::ping::Owned::default().to_vec().unwrap()[8..], *b"00");
    assert_eq!(schemas::char_null_nul::ping::Owned::default().to_vec().unwrap()[8..], [0, 0]);
}

/// One `Plan` as each version writes it.
const PLANS: [&str; 4] = [
    "05 01 09 00 01 01 0700  08 09 e941 05                 00 01000000",
    "06 01 09 01 01 01 0700  08 09 e941 05 06              02 01000000 0102",
    "07 01 09 02 01 01 0700  08 09 e941 05 06 ff           03 01000000 0102ff  02 e900",
    "0b 01 09 03 01 01 0700  08 09 e941 05 06 ff 0000c03f  03 01000000 0102ff  02 e900",
];

#[test]
fn a_member_that_a_composite_gained_is_none_in_older_messages() {
    for (version, message) in PLANS.map(hex).iter().enumerate() {
        let view = plan::View::parse(message).unwrap();
        let route = view.trip().route();
        assert_eq!((route.lane(), route.zone()), (5, (version >= 1).then_some(6)));
        assert_eq!(route.speed(), (version >= 2).then_some(grown::types::Speed::SLOW));
        assert_eq!(view.trip().toll(), (version >= 3).then_some(1.5));
        // Fields keep the names that the header and `Encode` would take.
        assert_eq!((view.header(), view.encoded_len(), view.header_2().sequence()), (8, 9, Some(7)));
        codecs::grown().check_prefixes(message);
        codecs::grown().check_changes(message);
    }
    assert_eq!(
        codecs::grown().fields(&hex(PLANS[0])),
        concat!(
            r#"{"header":8,"encodedLen":9,"trip":{"town":"éA","route":{"lane":5,"zone":null,"speed":null,"unit":null},"#,
            r#""toll":null},"legs":[{"route":null}],"note":null}"#,
        )
    );
    codecs::grown().check(&hex(PLANS[3]));
}

#[test]
fn an_older_message_is_written_in_the_current_version() {
    let (old, codec) = (hex(PLANS[0]), codecs::grown());
    let expected = hex("0b 01 09 03 01 01 0700  08 09 e941 05 ff 80 cdcccc3d  03 01000000 ffff80  00");
    assert_eq!(plan::Owned::decode(&old).unwrap().to_vec().unwrap(), expected);
    assert_eq!((codec.from_json)(&(codec.read)(&old).unwrap().json.unwrap()).unwrap(), expected);
}

#[test]
fn a_field_that_the_message_has_no_room_for_is_not_edited() {
    let mut old = hex(PLANS[1]);
    let mut editor = plan::edit(&mut old).unwrap();
    let route = grown::types::Route::new().with_speed(grown::types::Speed::SLOW);
    let error =
        editor.set_trip(grown::types::Trip::new().with_route(route).with_town(Chars(*b"XY"))).unwrap_err();
    assert_eq!(
        (error.element(), error.kind()),
        ("Plan.trip", EncodeErrorKind::NotInVersion { version: 1, since: 3 })
    );
    assert!(editor.legs().next().unwrap().set_route(route).is_err());
    assert_eq!(editor.note(), None);
    assert_eq!(old, hex(PLANS[1]));
}

#[test]
fn billions_of_empty_entries_are_neither_copied_nor_listed() {
    let message = hex("05 01 09 00 01 01 0700  08 09 e941 05  00 ffffffff");
    assert_eq!(plan::Owned::decode(&message).unwrap_err().kind(), DecodeErrorKind::TooManyEmptyEntries);
    assert_eq!(plan::Owned::from(plan::View::parse(&message).unwrap()).legs.len(), 65_535);
    codecs::grown().check_agreement(&message);
}
