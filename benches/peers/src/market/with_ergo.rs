//! The code that `ergo-sbe` generates, through its checked constructors and its decoders that walk once.

use codec::sbe_rt::DecodeError;
use codec::*;

use super::inputs::{Basket, Book, NO_PRICE, NO_SIZE, Order, Sum};

#[allow(warnings, clippy::all, unsafe_code)]
mod codec {
    include!(concat!(env!("OUT_DIR"), "/ergo.rs"));
}

#[inline(always)]
fn side(number: u8) -> Side {
    if number & 1 == 0 { Side::Buy } else { Side::Sell }
}

pub fn encode_order(order: &Order, buffer: &mut [u8]) -> Option<usize> {
    let Order { client_id, account, ticker, time, price, size, shown, .. } = *order;
    let fields =
        OrderFixedFields { client_id, account, ticker, side: side(order.side), time, price, size, shown };
    Some(OrderEncoder::try_wrap_and_apply_header(buffer, 0).ok()?.fixed(&fields).encoded_length_with_header())
}

pub fn encode_book(book: &Book, buffer: &mut [u8]) -> Option<usize> {
    let fields = BookFixedFields { time: book.time, sequence: book.sequence };
    let encoder = BookEncoder::try_wrap_and_apply_header(buffer, 0).ok()?.fixed(&fields);
    let complete = encoder.levels(book.levels.len().try_into().ok()?, |levels| {
        for it in &book.levels {
            levels.add(|level| {
                level.price(it.price.unwrap_or(NO_PRICE)).size(it.size);
                level.shown(it.shown.unwrap_or(NO_SIZE)).side(side(it.side));
                Ok(())
            })?;
        }
        Ok(())
    });
    Some(complete.ok()?.encoded_length_with_header())
}

pub fn encode_basket(basket: &Basket, buffer: &mut [u8]) -> Option<usize> {
    let encoder = BasketEncoder::try_wrap_and_apply_header(buffer, 0)
        .ok()?
        .fixed(&BasketFixedFields { time: basket.time });
    let after_legs = encoder.legs(basket.legs.len().try_into().ok()?, |legs| {
        for it in &basket.legs {
            legs.add(|mut leg| {
                leg.ticker(it.ticker);
                leg.fills(it.fills.len() as u16, |fills| {
                    for &(price, size) in &it.fills {
                        fills.add_struct(&BasketLegsFillsEntry { price, size })?;
                    }
                    Ok(())
                })
            })?;
        }
        Ok(())
    });
    Some(after_legs.ok()?.note(&basket.note).ok()?.encoded_length_with_header())
}

pub fn decode_order(bytes: &[u8]) -> Option<u64> {
    let order = OrderDecoder::try_decode(bytes, 0).ok()?;
    let mut sum = Sum(order.time());
    sum.chars(order.client_id());
    sum.chars(order.account());
    sum.chars(order.ticker());
    sum.quote(order.price(), order.size(), order.shown(), order.side() as u8);
    Some(sum.0)
}

pub fn decode_book(bytes: &[u8]) -> Option<u64> {
    let book = BookDecoder::try_decode(bytes, 0).ok()?;
    let mut sum = Sum(book.time());
    sum.add(book.sequence());
    for level in book.levels().ok()? {
        sum.quote(level.price(), level.size(), level.shown(), level.side() as u8);
    }
    Some(sum.0)
}

pub fn decode_basket(bytes: &[u8]) -> Option<u64> {
    let basket = BasketDecoder::try_decode(bytes, 0).ok()?;
    let mut sum = Sum(basket.time());
    let after_legs = basket.into_legs(|leg| -> Result<_, DecodeError> {
        sum.chars(leg.ticker());
        let mut fills = leg.into_fills()?;
        for fill in &mut fills {
            sum.add(fill.price() as u64);
            sum.add(fill.size());
        }
        fills.finish()
    });
    let (note, _) = after_legs.ok()?.into_note().ok()?;
    sum.data(note);
    Some(sum.0)
}
