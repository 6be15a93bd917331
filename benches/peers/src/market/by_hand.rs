//! The limit: safe code written for one message. It checks the ids and every length, zeroes padding and follows
//! longer blocks. A reader walks its message once, so it may have read a part before it finds a fault.

use super::inputs::{Basket, Book, NO_PRICE, NO_SIZE, Order, Sum};

/// Writes arrays one after another.
macro_rules! put {
    ($place:expr; $($bytes:expr),+) => {{
        let mut place: &mut [u8] = $place;
        $(*claim(&mut place)? = $bytes;)+
    }};
}

#[inline(always)]
fn claim<'a, const N: usize>(rest: &mut &'a mut [u8]) -> Option<&'a mut [u8; N]> {
    rest.split_off_mut(..N)?.first_chunk_mut()
}

#[inline(always)]
fn count(len: usize) -> Option<[u8; 2]> {
    u16::try_from(len).ok().map(u16::to_le_bytes)
}

pub fn encode_order(order: &Order, mut rest: &mut [u8]) -> Option<usize> {
    put!(claim::<67>(&mut rest)?; [59, 0, 1, 0, 7, 0, 0, 0], order.client_id, order.account, order.ticker, [order.side],
        order.time.to_le_bytes(), order.price.unwrap_or(NO_PRICE).to_le_bytes(), order.size.to_le_bytes(),
        order.shown.unwrap_or(NO_SIZE).to_le_bytes());
    Some(67)
}

pub fn encode_book(book: &Book, mut rest: &mut [u8]) -> Option<usize> {
    put!(claim::<24>(&mut rest)?; [12, 0, 2, 0, 7, 0, 0, 0], book.time.to_le_bytes(), book.sequence.to_le_bytes(), [24, 0],
        count(book.levels.len())?);
    let entries = rest.get_mut(..24 * book.levels.len())?;
    for (level, entry) in book.levels.iter().zip(entries.as_chunks_mut::<24>().0) {
        put!(entry; level.price.unwrap_or(NO_PRICE).to_le_bytes(), level.size.to_le_bytes(),
            level.shown.unwrap_or(NO_SIZE).to_le_bytes(), [level.side], [0; 7]);
    }
    Some(24 + entries.len())
}

pub fn encode_basket(basket: &Basket, mut rest: &mut [u8]) -> Option<usize> {
    let capacity = rest.len();
    put!(claim::<20>(&mut rest)?; [8, 0, 3, 0, 7, 0, 0, 0], basket.time.to_le_bytes(), [8, 0], count(basket.legs.len())?);
    for leg in &basket.legs {
        put!(claim::<12>(&mut rest)?; leg.ticker, [12, 0], count(leg.fills.len())?);
        let entries = rest.split_off_mut(..12 * leg.fills.len())?;
        for ((price, size), entry) in leg.fills.iter().zip(entries.as_chunks_mut::<12>().0) {
            put!(entry; price.to_le_bytes(), size.to_le_bytes());
        }
    }
    *claim(&mut rest)? = count(basket.note.len())?;
    rest.split_off_mut(..basket.note.len())?.copy_from_slice(&basket.note);
    Some(capacity - rest.len())
}

#[inline(always)]
fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.first_chunk().copied()
}

/// The first `N` bytes of a block of `len`.
#[inline(always)]
fn block<'a, const N: usize>(rest: &mut &'a [u8], len: usize) -> Option<&'a [u8]> {
    rest.split_off(..len)?.get(..N)
}

#[inline(always)]
fn root<'a, const N: usize>(rest: &mut &'a [u8], template: u8) -> Option<&'a [u8]> {
    let header: [u8; 8] = take(rest)?;
    if header[2..6] != [template, 0, 7, 0] {
        return None;
    }
    block::<N>(rest, u16::from_le_bytes([header[0], header[1]]).into())
}

/// The block length and the count.
#[inline(always)]
fn group(rest: &mut &[u8]) -> Option<(usize, u16)> {
    let header = &mut rest.split_off(..4)?;
    Some((u16::from_le_bytes(take(header)?).into(), u16::from_le_bytes(take(header)?)))
}

/// The price, the size and the shown size.
#[inline(always)]
fn quote(fields: &mut &[u8]) -> Option<(Option<i64>, u32, Option<u32>)> {
    let price = Some(i64::from_le_bytes(take(fields)?)).filter(|&price| price != NO_PRICE);
    let size = u32::from_le_bytes(take(fields)?);
    Some((price, size, Some(u32::from_le_bytes(take(fields)?)).filter(|&shown| shown != NO_SIZE)))
}

pub fn decode_order(mut rest: &[u8]) -> Option<u64> {
    let fields = &mut root::<59>(&mut rest, 1)?;
    let mut sum = Sum::default();
    sum.chars::<16>(take(fields)?);
    sum.chars::<10>(take(fields)?);
    sum.chars::<8>(take(fields)?);
    let [side] = take(fields)?;
    sum.add(u64::from_le_bytes(take(fields)?));
    let (price, size, shown) = quote(fields)?;
    sum.quote(price, size, shown, side);
    Some(sum.0)
}

pub fn decode_book(mut rest: &[u8]) -> Option<u64> {
    let fields = &mut root::<12>(&mut rest, 2)?;
    let mut sum = Sum(u64::from_le_bytes(take(fields)?));
    sum.add(u32::from_le_bytes(take(fields)?));
    let (len, count) = group(&mut rest)?;
    for _ in 0..count {
        let fields = &mut block::<17>(&mut rest, len)?;
        let (price, size, shown) = quote(fields)?;
        sum.quote(price, size, shown, *fields.first()?);
    }
    Some(sum.0)
}

pub fn decode_basket(mut rest: &[u8]) -> Option<u64> {
    let mut sum = Sum(u64::from_le_bytes(take(&mut root::<8>(&mut rest, 3)?)?));
    let (len, count) = group(&mut rest)?;
    for _ in 0..count {
        sum.chars::<8>(take(&mut block::<8>(&mut rest, len)?)?);
        let (len, count) = group(&mut rest)?;
        for _ in 0..count {
            let fields = &mut block::<12>(&mut rest, len)?;
            sum.add(u64::from_le_bytes(take(fields)?));
            sum.add(u32::from_le_bytes(take(fields)?));
        }
    }
    let len = u16::from_le_bytes(take(&mut rest)?);
    sum.data(rest.get(..len.into())?);
    Some(sum.0)
}
