//! Positions in a message as plain offsets. Unlike a view they borrow nothing, so an editor can find a
//! position first and then borrow the message mutably.

use super::group::Group;
use super::layout::Block;

/// The offset of `part`, which has to be borrowed from `whole`.
#[inline]
pub fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr())
}

/// Replaces the block at `offset`. Any fields that a newer schema version appended to it are left alone.
#[inline]
pub fn update_block<B: Block>(bytes: &mut [u8], offset: usize, change: impl FnOnce(B) -> B) {
    if let Some(Ok((block, _))) = bytes.get_mut(offset..).map(B::mut_from_prefix) {
        *block = change(*block);
    }
}

/// Where a group lies in its message.
#[derive(Clone, Copy, Debug)]
pub struct GroupPlace {
    pub offset: usize,
    byte_len: usize,
    block_len: usize,
    len: usize,
    version: u32,
}

impl GroupPlace {
    pub fn of<E>(group: &Group<'_, E>, message: &[u8]) -> Self {
        let (block_len, version) = group.layout();
        Self {
            offset: offset_in(message, group.as_bytes()),
            byte_len: group.as_bytes().len(),
            block_len,
            len: group.len(),
            version,
        }
    }

    /// Rebuilds the group over `entries`, which start at one of its entries. The count stays that of the
    /// whole group.
    pub fn over<'a, E>(&self, entries: &'a [u8]) -> Group<'a, E> {
        Group::new(entries.get(..self.byte_len).unwrap_or(entries), self.block_len, self.len, self.version)
    }
}
