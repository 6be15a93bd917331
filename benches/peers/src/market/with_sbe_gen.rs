//! The code that `sbe_gen` generates, through its encoders into a slice and its views.

use codec::types::Side;
use codec::{MessageHeader, basket, book, order};
use zerocopy::FromBytes;

use super::inputs::{Basket, Book, NO_PRICE, NO_SIZE, Order, Sum};

#[allow(warnings, clippy::all)]
mod codec {
    include!(concat!(env!("OUT_DIR"), "/sbe_gen/modules.rs"));
}

#[inline(always)]
fn header(block_length: u16, template_id: u16) -> MessageHeader {
    MessageHeader {
        block_length: block_length.into(),
        template_id: template_id.into(),
        schema_id: 7.into(),
        version: 0.into(),
    }
}

#[inline(always)]
fn split_header(bytes: &[u8], template_id: u16) -> Option<(&MessageHeader, &[u8])> {
    let (header, body) = MessageHeader::ref_from_prefix(bytes).ok()?;
    (header.template_id.get() == template_id && header.schema_id.get() == 7).then_some((header, body))
}

pub fn encode_order(it: &Order, buffer: &mut [u8]) -> Option<usize> {
    let written = order::Order::encode_with_header_into(buffer, header(59, 1), |order| {
        order.client_id(it.client_id).account(it.account).ticker(it.ticker).side(Side(it.side)).time(it.time);
        order
            .price(it.price.unwrap_or(NO_PRICE).into())
            .size(it.size)
            .shown(it.shown.unwrap_or(NO_SIZE).into());
        Ok(())
    });
    written.ok()
}

pub fn encode_book(it: &Book, buffer: &mut [u8]) -> Option<usize> {
    let written = book::Book::encode_with_header_into(buffer, header(12, 2), |book| {
        book.time(it.time).sequence(it.sequence).levels(|levels| {
            for it in &it.levels {
                levels.entry(|level| {
                    level.price(it.price.unwrap_or(NO_PRICE).into()).size(it.size);
                    level.shown(it.shown.unwrap_or(NO_SIZE).into()).side(Side(it.side));
                    Ok(())
                })?;
            }
            Ok(())
        })?;
        Ok(())
    });
    written.ok()
}

pub fn encode_basket(it: &Basket, buffer: &mut [u8]) -> Option<usize> {
    let written = basket::Basket::encode_with_header_into(buffer, header(8, 3), |basket| {
        basket.time(it.time).legs(|legs| {
            for it in &it.legs {
                legs.entry(|leg| {
                    leg.ticker(it.ticker).fills(|fills| {
                        for &(price, size) in &it.fills {
                            fills.entry(|fill| {
                                fill.price(price).size(size);
                                Ok(())
                            })?;
                        }
                        Ok(())
                    })?;
                    Ok(())
                })?;
            }
            Ok(())
        })?;
        basket.note(&it.note).map(drop)
    });
    written.ok()
}

pub fn decode_order(bytes: &[u8]) -> Option<u64> {
    let (header, body) = split_header(bytes, 1)?;
    let order = order::parse_with_header(body, header)?.0.body;
    let mut sum = Sum(order.time.get());
    sum.chars(order.client_id);
    sum.chars(order.account);
    sum.chars(order.ticker);
    sum.quote(order.price_opt(), order.size.get(), order.shown_opt(), order.side.0);
    Some(sum.0)
}

pub fn decode_book(bytes: &[u8]) -> Option<u64> {
    let (header, body) = split_header(bytes, 2)?;
    let (book, rest) = book::parse_with_header(body, header)?;
    let mut sum = Sum(book.body.time.get());
    sum.add(book.body.sequence.get());
    for level in book::parse_levels(rest)?.iter() {
        let level = level.body;
        sum.quote(level.price_opt(), level.size.get(), level.shown_opt(), level.side.0);
    }
    Some(sum.0)
}

pub fn decode_basket(bytes: &[u8]) -> Option<u64> {
    let (header, body) = split_header(bytes, 3)?;
    let (basket, rest) = basket::parse_with_header(body, header)?;
    let mut sum = Sum(basket.body.time.get());
    let mut legs = basket::parse_legs(rest)?.iter();
    for leg in &mut legs {
        sum.chars(leg.body.ticker);
        for fill in leg.fills.iter() {
            sum.add(fill.body.price.get() as u64);
            sum.add(fill.body.size.get());
        }
    }
    sum.data(basket.parse_note(legs.remainder())?.0.bytes);
    Some(sum.0)
}
