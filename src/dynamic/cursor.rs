//! Walks a message by the schema's model. If there are several faults, it reports the same one as generated
//! code does.

use std::fmt::Display;

use super::Error;
use crate::sbe::model::{self, Body, Data, Group};
use crate::wire::__private::{Order, Uint, check_utf8, saturate};
use crate::wire::DecodeErrorKind as Kind;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    message: &'a [u8],
    pub offset: usize,
    pub order: Order,
    pub version: u32,
}

pub fn uint(member: model::Uint, order: Order) -> Uint {
    Uint::new(member.offset, member.size, order)
}

pub fn order(order: model::Order) -> Order {
    match order {
        model::Order::Little => Order::Little,
        model::Order::Big => Order::Big,
    }
}

impl<'a> Cursor<'a> {
    pub fn new(message: &'a [u8], byte_order: model::Order) -> Self {
        Self { message, offset: 0, order: order(byte_order), version: 0 }
    }

    pub fn consumed(&self) -> &'a [u8] {
        self.message.get(..self.offset).unwrap_or_default()
    }

    #[inline]
    pub fn take(&mut self, len: usize, element: impl Display) -> Result<&'a [u8], Error> {
        let bytes = self.message.get(self.offset..).and_then(|rest| rest.get(..len));
        let bytes = bytes.ok_or_else(|| Error::truncated(element, self.offset, len))?;
        self.offset += len;
        Ok(bytes)
    }

    /// Reads a group's header, and gives the block length and the number of entries.
    pub fn group_header(&mut self, group: &Group) -> Result<(usize, usize), Error> {
        let header = self.take(group.header_bytes.len(), &group.body.element)?;
        Ok((uint(group.block_length, self.order).read(header), uint(group.count, self.order).read(header)))
    }

    pub fn data(&mut self, data: &Data) -> Result<&'a [u8], Error> {
        let prefix = self.take(data.prefix_len, &data.element)?;
        self.take(uint(data.length, self.order).read(prefix), &data.element)
    }

    pub fn check(&mut self, body: &Body, block_len: usize) -> Result<(), Error> {
        self.body(body, block_len, true).map(drop)
    }

    /// Steps over a message or an entry. Gives the number of zero-length entries within it.
    fn body(&mut self, body: &Body, block_len: usize, checks_text: bool) -> Result<usize, Error> {
        let (start, version, mut empty_entries) = (self.offset, self.version, 0);
        self.take(block_len, &body.element)?;
        self.require(body, block_len, start)?;
        for group in body.groups.iter().filter(|group| group.since <= version) {
            if checks_text && group.body.is_only_text() {
                { *self }.group(group, false)?;
            }
            empty_entries = self.group(group, checks_text)?.saturating_add(empty_entries);
        }
        for data in body.data.iter().filter(|data| data.since <= version) {
            let bytes = self.data(data)?;
            if checks_text && data.is_str() {
                check_utf8(bytes)
                    .map_err(|rest| Error::new(Kind::InvalidUtf8, &data.element, self.offset - rest.len()))?;
            }
        }
        Ok(empty_entries)
    }

    fn require(&self, body: &Body, len: usize, place: usize) -> Result<(), Error> {
        let lens = body.fields_len_by_version.iter().find(|(since, _)| *since <= self.version);
        match lens.map_or(0, |(_, required)| *required) {
            required if len < required => Err(Error::new(
                Kind::BlockTooShort { len: saturate(len), required: saturate(required) },
                &body.element,
                place,
            )),
            _ => Ok(()),
        }
    }

    /// Steps over a group. Gives the number of zero-length entries that it holds, at any depth.
    pub fn group(&mut self, group: &Group, checks_text: bool) -> Result<usize, Error> {
        let header = self.offset;
        let (block_len, count) = self.group_header(group)?;
        if count > 0 && group.body.is_fixed() {
            self.require(&group.body, block_len, header)?;
            let entries = self.take(count.saturating_mul(block_len), &group.body.element)?;
            return Ok(if entries.is_empty() { count } else { 0 });
        }
        let mut empty_entries = 0;
        for _ in 0..count {
            let before = self.offset;
            empty_entries = self.body(&group.body, block_len, checks_text)?.saturating_add(empty_entries);
            // An entry takes no bytes in a version that has none of its parts. All others are then empty too,
            // so there is no need to loop over a count that may be huge.
            if self.offset == before {
                return Ok(count);
            }
        }
        Ok(empty_entries)
    }

    /// Steps over an entry of a checked message.
    pub fn skip(&mut self, body: &Body, block_len: usize) -> Result<(), Error> {
        self.body(body, block_len, false).map(drop)
    }
}
