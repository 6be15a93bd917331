//! The code that statwire generates.

use codec::types::Side;
use codec::{basket, book, order};
use statwire::wire::{Chars, Sink, SliceSink};

use super::inputs::{Basket, Book, Order, Sum};

pub mod codec {
    include!(concat!(env!("OUT_DIR"), "/market.rs"));
}

#[inline(always)]
pub fn write_order(order: &Order, sink: impl Sink) -> Option<usize> {
    let block = order::Block::new()
        .with_client_id(Chars(order.client_id))
        .with_account(Chars(order.account))
        .with_ticker(Chars(order.ticker))
        .with_side(Side(order.side))
        .with_time(order.time)
        .with_price(order.price)
        .with_size(order.size)
        .with_shown(order.shown);
    order::encode(sink, block).finish().ok()
}

#[inline(always)]
pub fn write_book(book: &Book, sink: impl Sink) -> Option<usize> {
    let message = book::encode(sink, book::Block::new().with_time(book.time).with_sequence(book.sequence));
    let message = message.levels(|levels| {
        for level in &book.levels {
            let entry = book::levels::Block::new().with_price(level.price).with_size(level.size);
            levels.push(entry.with_shown(level.shown).with_side(Side(level.side)));
        }
    });
    message.finish().ok()
}

#[inline(always)]
pub fn write_basket(basket: &Basket, sink: impl Sink) -> Option<usize> {
    let message = basket::encode(sink, basket::Block::new().with_time(basket.time)).legs(|legs| {
        for leg in &basket.legs {
            legs.push(basket::legs::Block::new().with_ticker(Chars(leg.ticker)), |entry| {
                entry.fills(|fills| {
                    for &(price, size) in &leg.fills {
                        fills.push(basket::legs::fills::Block::new().with_price(price).with_size(size));
                    }
                })
            });
        }
    });
    message.note(&basket.note).finish().ok()
}

pub fn encode_order(order: &Order, buffer: &mut [u8]) -> Option<usize> {
    write_order(order, SliceSink::new(buffer))
}

pub fn encode_book(book: &Book, buffer: &mut [u8]) -> Option<usize> {
    write_book(book, SliceSink::new(buffer))
}

pub fn encode_basket(basket: &Basket, buffer: &mut [u8]) -> Option<usize> {
    write_basket(basket, SliceSink::new(buffer))
}

pub fn decode_order(bytes: &[u8]) -> Option<u64> {
    let order = order::View::parse(bytes).ok()?;
    let mut sum = Sum(order.time());
    sum.chars(order.client_id().0);
    sum.chars(order.account().0);
    sum.chars(order.ticker().0);
    sum.quote(order.price(), order.size(), order.shown(), order.side().0);
    Some(sum.0)
}

pub fn decode_book(bytes: &[u8]) -> Option<u64> {
    let book = book::View::parse(bytes).ok()?;
    let mut sum = Sum(book.time());
    sum.add(book.sequence());
    for level in book.levels() {
        sum.quote(level.price(), level.size(), level.shown(), level.side().0);
    }
    Some(sum.0)
}

/// The same through `Message` and `for_each`.
pub fn decode_book_from_message(bytes: &[u8]) -> Option<u64> {
    let codec::Message::Book(book) = codec::Message::parse(bytes).ok()? else { return None };
    let mut sum = Sum(book.time());
    sum.add(book.sequence());
    book.levels()
        .iter()
        .for_each(|level| sum.quote(level.price(), level.size(), level.shown(), level.side().0));
    Some(sum.0)
}

pub fn decode_basket(bytes: &[u8]) -> Option<u64> {
    let basket = basket::View::parse(bytes).ok()?;
    let mut sum = Sum(basket.time());
    for leg in basket.legs() {
        sum.chars(leg.ticker().0);
        for fill in leg.fills() {
            sum.add(fill.price() as u64);
            sum.add(fill.size());
        }
    }
    sum.data(basket.note());
    Some(sum.0)
}

// Each editor validates its message, and sets one field of it or of each innermost entry.

pub fn edit_order(bytes: &mut [u8]) -> Option<()> {
    order::edit(bytes).ok()?.set_size(1);
    Some(())
}

pub fn edit_book(bytes: &mut [u8]) -> Option<()> {
    book::edit(bytes).ok()?.levels().for_each(|mut level| level.set_size(1));
    Some(())
}

pub fn edit_basket(bytes: &mut [u8]) -> Option<()> {
    for mut leg in basket::edit(bytes).ok()?.legs() {
        leg.fills().for_each(|mut fill| fill.set_size(1));
    }
    Some(())
}
