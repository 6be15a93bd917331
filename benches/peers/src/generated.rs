//! Generated readers of small messages, beside hand-written ones that walk each message once.
//!
//! Both kinds check the ids and every length, follow longer blocks, and read every value.

use std::hint::black_box;

use market::{flat, nested};
use statwire::wire::AppendSink;

use crate::support::race::Case;

pub mod market {
    include!(concat!(env!("OUT_DIR"), "/market.rs"));
}

type Reader = fn(&[u8]) -> Option<u64>;

/// For each message, the generated reader and then the hand-written one.
pub fn cases<'a>() -> impl Iterator<Item = Case<'a>> {
    let flat = pair("flat", flat_message().leak(), [read_flat, read_flat_by_hand]);
    flat.into_iter().chain(pair("nested", nested_message().leak(), [read_nested, read_nested_by_hand]))
}

fn pair<'a>(name: &str, bytes: &'a [u8], readers: [Reader; 2]) -> [Case<'a>; 2] {
    assert_eq!(readers[0](bytes).unwrap(), readers[1](bytes).unwrap());
    readers.map(|read| {
        assert!((0..bytes.len()).all(|len| read(&bytes[..len]).is_none()));
        Case::new(name, move || read(black_box(bytes)))
    })
}

pub fn flat_message() -> Vec<u8> {
    let level = |n: u8| flat::levels::Block::new().with_price(n.into()).with_quantity(50).with_side(n % 2);
    let mut bytes = Vec::new();
    flat::encode(AppendSink::new(&mut bytes), flat::Block::new().with_time(1 << 60).with_sequence(7))
        .levels(|levels| levels.extend_from_slice(&[1, 2, 3].map(level)))
        .finish()
        .unwrap();
    bytes
}

pub fn nested_message() -> Vec<u8> {
    use nested::books::{self, levels};
    let level = |n: u8| levels::Block::new().with_price(n.into()).with_quantity(50).with_side(n % 2);
    let mut bytes = Vec::new();
    nested::encode(AppendSink::new(&mut bytes), nested::Block::new().with_time(1 << 60).with_sequence(7))
        .books(|books| {
            for instrument in [11, 12] {
                books.push(books::Block::new().with_instrument(instrument), |book| {
                    book.levels(|levels| levels.extend_from_slice(&[1, 2, 3].map(level)))
                });
            }
        })
        .note(b"opening auction")
        .finish()
        .unwrap();
    bytes
}

fn read_flat(bytes: &[u8]) -> Option<u64> {
    let view = flat::View::parse(bytes).ok()?;
    let mut sum = view.time() + u64::from(view.sequence());
    for level in view.levels() {
        sum += level.price() + u64::from(level.quantity()) + u64::from(level.side());
    }
    Some(sum)
}

fn read_nested(bytes: &[u8]) -> Option<u64> {
    let view = nested::View::parse(bytes).ok()?;
    let mut sum = view.time() + u64::from(view.sequence());
    for book in view.books() {
        sum += u64::from(book.instrument());
        for level in book.levels() {
            sum += level.price() + u64::from(level.quantity()) + u64::from(level.side());
        }
    }
    Some(sum + view.note().len() as u64)
}

fn read_flat_by_hand(mut rest: &[u8]) -> Option<u64> {
    Some(start(&mut rest, 1)? + levels(&mut rest)?)
}

fn read_nested_by_hand(mut rest: &[u8]) -> Option<u64> {
    let mut sum = start(&mut rest, 2)?;
    let [block_len, count] = shorts(&mut rest)?;
    for _ in 0..count {
        sum += u64::from(u32::from_le_bytes(*rest.split_off(..block_len)?.first_chunk()?));
        sum += levels(&mut rest)?;
    }
    let [len] = shorts(&mut rest)?;
    Some(sum + rest.get(..len)?.len() as u64)
}

/// The header and the block.
#[inline(always)]
fn start(rest: &mut &[u8], template: usize) -> Option<u64> {
    let [block_len, template_id, schema_id, _version] = shorts(rest)?;
    if (template_id, schema_id) != (template, 7) {
        return None;
    }
    let (time, block) = rest.split_off(..block_len)?.split_first_chunk()?;
    Some(u64::from_le_bytes(*time) + u64::from(u32::from_le_bytes(*block.first_chunk()?)))
}

#[inline(always)]
fn levels(rest: &mut &[u8]) -> Option<u64> {
    let [block_len, count] = shorts(rest)?;
    let mut sum = 0;
    for _ in 0..count {
        let (price, block) = rest.split_off(..block_len)?.split_first_chunk()?;
        let (quantity, block) = block.split_first_chunk()?;
        sum += u64::from_le_bytes(*price)
            + u64::from(u32::from_le_bytes(*quantity))
            + u64::from(*block.first()?);
    }
    Some(sum)
}

#[inline(always)]
fn shorts<const N: usize>(rest: &mut &[u8]) -> Option<[usize; N]> {
    let bytes = rest.split_off(..2 * N)?;
    Some(std::array::from_fn(|index| u16::from_le_bytes([bytes[2 * index], bytes[2 * index + 1]]).into()))
}
