//! How generated code describes a schema to the runtime.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::value::{Order, Value};

/// An unsigned member of a message header, a group header or a length prefix. Its methods are
/// `inline(always)`, since they are one load or store once `self` is a constant.
#[derive(Clone, Copy, Debug)]
pub struct Uint {
    offset: usize,
    size: usize,
    order: Order,
}

impl Uint {
    pub const fn new(offset: usize, size: usize, order: Order) -> Self {
        Self { offset, size, order }
    }

    /// Saturates, so a value beyond the address space fails the bounds check that follows.
    #[inline(always)]
    pub fn read(self, header: &[u8]) -> usize {
        let Self { offset, size, order } = self;
        let value: u64 = match size {
            1 => order.get::<u8>(header, offset).into(),
            2 => order.get::<u16>(header, offset).into(),
            4 => order.get::<u32>(header, offset).into(),
            _ => order.get(header, offset),
        };
        usize::try_from(value).unwrap_or(usize::MAX)
    }

    #[inline(always)]
    pub fn read_u32(self, header: &[u8]) -> u32 {
        saturate(self.read(header))
    }

    /// Writes only as many low bytes of `value` as the member has. The caller checks the schema's limit.
    #[inline(always)]
    pub(super) fn write(self, header: &mut [u8], value: usize) {
        let Self { offset, size, order } = self;
        let value = u64::try_from(value).unwrap_or(u64::MAX);
        let (little, big) = (value.to_le_bytes(), value.to_be_bytes());
        let bytes = match order {
            Order::Little => little.get(..size),
            Order::Big => big.get(big.len().saturating_sub(size)..),
        };
        if let (Some(place), Some(bytes)) = (header.get_mut(offset..offset + size), bytes) {
            place.copy_from_slice(bytes);
        }
    }
}

#[inline]
pub fn saturate(value: usize) -> u32 {
    u32::try_from(value).unwrap_or(u32::MAX)
}

/// The header that all messages of a schema share.
#[derive(Debug)]
pub struct HeaderSpec {
    pub element: &'static str,
    pub len: usize,
    pub block_length: Uint,
    pub template_id: Uint,
    /// `None` if it is a constant, and so not on the wire.
    pub schema_id: Option<Uint>,
    pub version: Uint,
    pub expected_schema_id: u32,
}

/// One message type.
#[derive(Debug)]
pub struct MessageSpec {
    pub element: &'static str,
    pub header: &'static HeaderSpec,
    /// The bytes of the header as this version of the schema writes it.
    pub header_bytes: &'static [u8],
    pub template_id: u32,
    pub block_len: usize,
}

/// One repeating group.
#[derive(Debug)]
pub struct GroupSpec {
    pub element: &'static str,
    /// The header of the group when it is empty.
    pub header_bytes: &'static [u8],
    pub block_length: Uint,
    pub count: Uint,
    pub min_count: usize,
    pub max_count: usize,
    pub block_len: usize,
}

/// One variable-length field.
#[derive(Debug)]
pub struct DataSpec {
    pub element: &'static str,
    pub prefix_len: usize,
    pub length: Uint,
    pub max_len: usize,
    pub ascii: bool,
}

/// The fixed fields of a message or a group entry. Its size excludes trailing padding.
pub trait Block: FromBytes + IntoBytes + KnownLayout + Immutable + Copy + 'static {
    /// What a reader gets: `&Self`, or a version-aware view if fields were added later.
    type Ref<'a>: Copy;
    /// The first version that has every field.
    const COMPLETE_SINCE: u32;
    /// The zeros that an encoder writes after the fields.
    const PADDING: usize;
    fn required_len(version: u32) -> usize;
    fn read(bytes: &[u8], version: u32) -> Option<Self::Ref<'_>>;
}

/// The block of a message whose header has "further" members: those that the SBE standard does not define.
pub trait Headed: Block {
    type Header: FromBytes + IntoBytes + Immutable;
    /// The start and end offset of each further member in the header.
    const FURTHER: &'static [(usize, usize)];

    /// Copies the further members from one header to another.
    #[inline]
    fn copy_further(from: &[u8], to: &mut [u8]) {
        for &(start, end) in Self::FURTHER {
            if let (Some(from), Some(to)) = (from.get(start..end), to.get_mut(start..end)) {
                to.copy_from_slice(from);
            }
        }
    }
}

/// A block that is one required number and nothing else.
pub trait Single: Block {
    type Value: Value + FromBytes + IntoBytes + Immutable;
    const ORDER: Order;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_of_any_size_touches_only_its_bytes() {
        for size in [1, 2, 4, 8] {
            let (member, mut header) = (Uint::new(1, size, Order::Big), [9; 10]);
            member.write(&mut header, 200);
            assert_eq!(header[..], [&[9][..], &vec![0; size - 1], &[200], &vec![9; 9 - size]].concat());
            assert_eq!(member.read(&header), 200);
        }
    }
}
