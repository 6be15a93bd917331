//! Three versions of one schema, each read with the others.

use statwire::wire::DecodeErrorKind;
use statwire_schemas::{v0, v1, v2};

use crate::codecs::{self, encoded};

fn written_by_v0() -> Vec<u8> {
    use v0::order::{Block, encode, fills, notes};
    encoded(|sink| {
        encode(
            sink,
            Block::new().with_id(9).with_side(v0::types::Side::BUY).with_flags(v0::types::Flags::URGENT),
        )
        .fills(|group| group.extend_from_slice(&[1, 2].map(|size| fills::Block::new().with_size(size))))
        .notes(|group| group.push(notes::Block::new(), |note| note.text("é")))
        .finish()
    })
}

fn written_by_v1() -> Vec<u8> {
    use v1::order::{Block, encode, fills};
    encoded(|sink| {
        encode(sink, Block::new().with_id(9).with_side(v1::types::Side::BUY).with_account(4))
            .fills(|group| group.push(fills::Block::new().with_size(1)))
            .notes(|_| {})
            .tags(|_| {})
            .finish()
    })
}

fn written_by_v2() -> Vec<u8> {
    use v2::order::{Block, encode, fills, notes};
    use v2::types::{Flags, Side};
    let block = Block::new().with_id(9).with_side(Side::SHORT).with_flags(Flags::URGENT | Flags::HIDDEN);
    let fill = |size| fills::Block::new().with_size(size).with_venue(Some(5));
    encoded(|sink| {
        encode(sink, block.with_account(4).with_fee(-1))
            .fills(|group| group.extend_from_slice(&[fill(1), fill(2)]))
            .notes(|group| {
                for text in ["é", "b"] {
                    group.push(notes::Block::new().with_author(0xFF), |note| note.text(text));
                }
            })
            .tags(|group| group.extend_from_values(&[6]))
            .memo("m")
            .finish()
    })
}

#[test]
fn a_new_reader_sees_none_for_what_the_writer_lacked() {
    // The padding of version 0 covers the place of `account`.
    assert_eq!(
        codecs::v2().fields(&written_by_v0()),
        concat!(
            r#"{"id":9,"side":"Buy","flags":["urgent"],"account":null,"fee":null,"#,
            r#""fills":[{"size":1,"venue":null},{"size":2,"venue":null}],"#,
            r#""notes":[{"author":null,"text":"é"}],"tags":null,"memo":null}"#,
        ),
    );
    assert_eq!(
        codecs::v2().fields(&written_by_v1()),
        concat!(
            r#"{"id":9,"side":"Buy","flags":[],"account":4,"fee":null,"#,
            r#""fills":[{"size":1,"venue":null}],"notes":[],"tags":[],"memo":null}"#,
        ),
    );
    let message = written_by_v0();
    let order = v2::order::View::parse(&message).unwrap();
    assert_eq!((order.acting_version(), order.fills().as_slice()), (0, None));
    assert_eq!(v2::order::peek(&message).unwrap().account(), None);
}

#[test]
fn an_old_reader_skips_new_fields_and_keeps_new_values() {
    let message = written_by_v2();
    assert_eq!(
        codecs::v0().fields(&message),
        concat!(
            r#"{"id":9,"side":7,"flags":["urgent",3],"fills":[{"size":1},{"size":2}],"#,
            r#""notes":[{"text":"é"},{"text":"b"}]}"#,
        ),
    );
    let order = v0::order::View::parse(&message).unwrap();
    assert_eq!(format!("{:?} {:?}", order.side(), order.flags()), "Side(7) {urgent, 0x8}");
    assert_eq!((order.fills().as_slice(), order.fills().get(1).map(|fill| fill.size())), (None, Some(2)));
    let unknown = v2::order::tags::MIN_LEN + 4 + "m".len() + 1;
    assert_eq!(order.as_bytes().len(), message.len() - unknown);
}

#[test]
fn every_reader_stands_damage_to_every_writers_message() {
    let messages = [written_by_v0(), written_by_v1(), written_by_v2()];
    for codec in [codecs::v0(), codecs::v1(), codecs::v2()] {
        codec.check_copy(&messages[codec.version as usize]);
        for message in &messages {
            codec.check_prefixes(message);
            codec.check_changes(message);
        }
    }
}

#[test]
fn a_block_has_to_hold_the_fields_of_its_version() {
    let mut message = written_by_v0();
    for (version, element, len, required) in [(1, "Order.fills", 2, 3), (2, "Order", 8, 10)] {
        message[6] = version;
        let error = v2::Message::parse(&message).unwrap_err();
        assert_eq!(
            (error.element(), error.kind()),
            (element, DecodeErrorKind::BlockTooShort { len, required })
        );
    }
}

#[test]
fn a_new_message_is_foreign_to_an_old_reader() {
    let block = v2::cancel::Block::new().with_reason(v2::types::Reason::new().with_code(1));
    let message =
        encoded(|sink| v2::cancel::encode(sink, block).ids(|ids| ids.extend_from_values(&[2])).finish());
    assert_eq!(codecs::v2().fields(&message), r#"{"reason":{"code":1},"ids":[{"id":2}]}"#);
    assert_eq!(v1::Message::parse(&message).unwrap_err().kind(), DecodeErrorKind::ForeignTemplate { id: 2 });
}

#[test]
fn edition_2021_reads_the_same() {
    assert_eq!(statwire_schemas_2021::order_id(&written_by_v0()), Ok(9));
}
