//! What was read is written back, and nothing is made up.

use statwire::Encode;
use statwire::wire::{AppendSink, EncodeErrorKind, ParseDecimalError};
use statwire_schemas::money::trade::{self, legs};
use statwire_schemas::money::types::{Amount, Cents, Side};
use statwire_schemas::{char_null_nul, char_null_zero, v1, v2};

use crate::codecs::{self, hex};

#[test]
fn a_view_that_may_lack_newer_data_is_not_written() {
    let newer =
        v2::order::Owned { side: v2::types::Side::BUY, memo: Some("rush".into()), ..Default::default() };
    let bytes = newer.to_vec().unwrap();
    let view = v1::Message::parse(&bytes).unwrap();
    let refusal = Err(EncodeErrorKind::NewerVersion { version: 2 });
    assert_eq!(view.to_vec().map_err(|error| error.kind()), refusal);
    assert_eq!(v1::order::View::parse(&bytes).unwrap().to_vec().map_err(|error| error.kind()), refusal);
    assert_eq!(codecs::v1().decoder.parse(&bytes).unwrap().to_vec().map_err(|error| error.kind()), refusal);

    // Where nothing follows, the newer version has added fields alone.
    assert_eq!(v1::Message::parse(view.as_bytes()).unwrap().to_vec().unwrap(), view.as_bytes());
    assert_eq!(v2::Message::parse(&[&bytes[..], b"next"].concat()).unwrap().to_vec().unwrap(), bytes);
}

#[test]
fn what_an_older_message_lacked_stays_absent() {
    let owned = trade::Owned::decode(&hex("0400 0100 0600 0000  00 01 9600  0100 0000")).unwrap();
    assert_eq!((owned.count, owned.fee, owned.hedge), (None, None, None));
    let bytes = owned.to_vec().unwrap();
    assert_eq!(bytes, hex("0b00 0100 0600 0100  00 01 9600 ffffffff 80ff ff  0100 0000"));
    assert_eq!(trade::Owned::decode(&bytes).unwrap(), owned);
    assert!(codecs::money().fields(&bytes).contains(r#""count":null,"fee":null,"hedge":null"#));
    codecs::money().check(&bytes);
}

#[test]
fn an_owned_message_refuses_a_required_enum_that_was_never_set() {
    let unset = |error: statwire::EncodeError| (error.kind(), error.element());
    let mut owned = trade::Owned::default();
    assert_eq!(owned.to_vec().map_err(unset), Err((EncodeErrorKind::NotSet, "Trade.side")));
    owned.side = Side::BUY;
    assert_eq!(trade::Owned::decode(&owned.to_vec().unwrap()).unwrap(), owned);
    assert_eq!((owned.usual, owned.hedge), (Side::SELL, None));
    owned.legs.push(legs::Owned::default());
    assert_eq!(owned.to_vec().map_err(unset), Err((EncodeErrorKind::NotSet, "Trade.legs.side")));
}

/// Newer schemas add values, and some feeds send the null for "either side".
#[test]
fn no_value_of_a_required_enum_is_taken_for_unset() {
    for side in (0..=u8::MAX).map(Side) {
        let mut bytes = Vec::new();
        trade::encode(AppendSink::new(&mut bytes), trade::Block::new().with_side(side).with_hedge(Side::BUY))
            .legs(|group| group.extend_from_slice(&[legs::Block::new().with_side(side)]))
            .finish()
            .unwrap();
        let owned = trade::Owned::decode(&bytes).unwrap();
        assert_eq!((owned.side, owned.legs[0].side), (side, side));
        codecs::money().check_copy(&bytes);

        let by_hand = trade::Owned { side, allows_null_enums: side.0 == u8::MAX, ..Default::default() };
        assert_eq!(by_hand.to_vec().unwrap()[8], side.0);
    }
}

#[test]
fn either_null_of_a_char_is_written_back() {
    for nulls in ["0000", "3030", "0030"] {
        let bytes = hex(&format!("0200 0100 0700 0000 {nulls}"));
        let owned = char_null_zero::ping::Owned::decode(&bytes).unwrap();
        assert_eq!((owned.flag, owned.reason, owned.to_vec().unwrap()), (None, None, bytes.clone()));
        assert_eq!(char_null_nul::ping::Owned::decode(&bytes).unwrap().to_vec().unwrap(), bytes);
    }
}

#[test]
fn decimals_display_and_parse_exactly() {
    let price: Cents = "-1.5".parse().unwrap();
    assert_eq!((price.mantissa(), price.to_string()), (Some(-150), "-1.50".into()));
    assert_eq!((Cents::new().to_string(), "null".parse()), ("null".into(), Ok(Cents::new())));
    assert_eq!("0.001".parse::<Cents>(), Err(ParseDecimalError::Inexact));
    assert_eq!("-327.68".parse::<Cents>(), Err(ParseDecimalError::OutOfRange));

    let amount: Amount = "25000".parse().unwrap();
    assert_eq!((amount.mantissa(), amount.exponent(), amount.to_string()), (250, 2, "25000".into()));
    assert_eq!("null".parse::<Amount>(), Err(ParseDecimalError::Syntax));
}

#[test]
fn a_member_as_old_as_its_message_is_no_option() {
    let bytes = hex("0100 0200 0500 0200  09  0100 0000");
    assert_eq!(v2::cancel::View::parse(&bytes).unwrap().reason().code(), 9);
    assert_eq!(
        statwire_schemas::money::refund::Owned::decode(&hex("0100 0200 0600 0100 07")).unwrap().code,
        7
    );
}
