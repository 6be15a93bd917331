//! Constant templates, sizes from counts, routing by the header, and patching.

use statwire::Encode;
use statwire::wire::{Chars, EncodeErrorKind};
use statwire_schemas::gateway::order::{self, Block, Lengths, legs};
use statwire_schemas::gateway::types::{Route, Side};
use statwire_schemas::gateway::{self, cancel};

use crate::codecs::{self, encoded, hex};

const TEMPLATE: Block<order::UnsetSide> = {
    let route = Route::new().with_hops(2).with_side(Side::BUY);
    let mut block = Block::new().with_id(Chars::from_bytes(b"ab").unwrap()).with_route(route);
    block.set_shown(Some(5));
    block
};

const ORDER: &str = "0c00 0100 0b00 0100  61620000 00 0500 0200 000000  0100 0200  01 0300 0100 000000 02 6869  01 0300 0100 000000 02 6869";

#[test]
fn a_template_gives_the_bytes_and_the_counts_give_the_size() {
    let bytes = encoded(|sink| {
        let message = order::encode(sink, TEMPLATE.with_side(Side::BUY)).legs(|group| {
            for _ in 0..2 {
                let fill = legs::fills::Block::new();
                group.push(legs::Block::new().with_size(1), |leg| {
                    leg.fills(|fills| fills.push(fill)).note("hi")
                });
            }
        });
        message.finish()
    });
    assert_eq!(bytes, hex(ORDER));
    codecs::gateway().check(&bytes);

    const LEN: usize = order::encoded_len(Lengths { legs: 2, legs_fills: 2, legs_note: 4 });
    assert_eq!(LEN, bytes.len());
    assert_eq!(order::encoded_len(Lengths { legs: usize::MAX, ..Lengths::EMPTY }), usize::MAX);
    assert_eq!((order::BLOCK_LENGTH, legs::fills::BLOCK_LENGTH, cancel::encoded_len()), (12, 3, 16));
}

#[test]
fn the_header_alone_gives_the_template_id() {
    let bytes = hex(ORDER);
    assert_eq!(gateway::peek_template_id(&bytes[..gateway::HEADER_LENGTH]), Ok(order::TEMPLATE_ID));
    assert_eq!(gateway::peek_template_id(&bytes[..7]).unwrap_err().needed(), Some(8));
    assert!(gateway::peek_template_id(&[0; 8]).unwrap_err().is_foreign());
}

#[test]
fn an_editor_reads_what_it_changes() {
    let mut bytes = hex(ORDER);
    let mut editor = order::edit(&mut bytes).unwrap();
    editor.set_shown(editor.shown().map(|shown| shown + 1));
    assert_eq!((editor.shown(), editor.id_ref().to_str()), (Some(6), Some("ab")));
    assert_eq!(bytes, hex(&ORDER.replace("0500", "0600")));

    let mut older = hex("0400 0200 0b00 0000  61626364");
    let editor = cancel::edit(&mut older).unwrap();
    assert_eq!((editor.id().to_str(), editor.parent(), editor.parent_ref()), (Some("abcd"), None, None));
}

#[test]
fn text_outlives_its_view() {
    let bytes = hex(ORDER);
    let id = order::View::parse(&bytes).unwrap().id_ref().to_str().unwrap();
    assert_eq!((id, id.as_ptr()), ("ab", bytes[8..].as_ptr()));

    let bytes = hex("0800 0200 0b00 0100  61000000 62000000");
    let parent = cancel::View::parse(&bytes).unwrap().parent_ref().and_then(Chars::to_str);
    assert_eq!(parent, Some("b"));
}

#[test]
fn an_unset_enum_in_a_composite_is_named() {
    let error = order::Owned { side: Side::BUY, ..Default::default() }.to_vec().unwrap_err();
    assert_eq!((error.kind(), error.element()), (EncodeErrorKind::NotSet, "Order.route.side"));
}

#[test]
fn an_unfinished_block_can_be_printed_and_a_derive_reaches_a_finished_one() {
    assert!(format!("{TEMPLATE:?}").contains("side: Side(255)"));
    let route = Route::new().with_side(Side::BUY);
    assert!(route.with_hops(1) < route.with_hops(2));
}
