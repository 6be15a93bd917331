//! The part of an input that a reader holds in memory.

use std::io::{self, Read};
use std::ops::Range;

/// Small enough to stay in the processor's cache between the read and the checks.
const INITIAL_LEN: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Window {
    bytes: Vec<u8>,
    /// Where `bytes` start in the input.
    base: u64,
    /// How many of `bytes` have been read.
    filled: usize,
}

impl Window {
    #[inline]
    fn index(&self, offset: u64) -> usize {
        (offset - self.base) as usize
    }

    /// What has been read from `offset` of the input on.
    #[inline]
    pub fn from(&self, offset: u64) -> &[u8] {
        self.bytes.get(self.index(offset)..self.filled).unwrap_or_default()
    }

    /// A part of [`from`](Self::from).
    #[inline]
    pub fn part(&self, offset: u64, part: Range<usize>) -> &[u8] {
        self.bytes.get(self.index(offset) + part.start..self.index(offset) + part.end).unwrap_or_default()
    }

    /// The part of the input from `start` to `end` that is still in memory.
    pub fn between(&self, start: u64, end: u64) -> &[u8] {
        self.bytes.get(self.index(start.max(self.base))..self.index(end)).unwrap_or_default()
    }

    pub fn forget_from(&mut self, offset: u64) {
        self.filled = self.index(offset);
    }

    /// Copies what `other` has from `offset` on, and as much before it as a follower remembers.
    pub fn copy_from(&mut self, other: &Self, offset: u64) {
        self.base = offset.saturating_sub(super::follow::REMEMBERED as u64).max(other.base);
        let wanted = other.from(self.base);
        if self.bytes.len() < other.bytes.len() {
            self.bytes = vec![0; other.bytes.len()];
        }
        self.bytes.get_mut(..wanted.len()).unwrap_or_default().copy_from_slice(wanted);
        self.filled = wanted.len();
    }

    /// Reads once, and keeps the bytes from `offset` on. The buffer grows only while those nearly fill it.
    pub fn fill(&mut self, source: &mut impl Read, offset: u64, limit: usize) -> io::Result<usize> {
        // Move the pending bytes to the front only if the buffer is full, or if that frees as much as it
        // copies. Otherwise recovery, which advances in small steps, would copy them at every step.
        let start = self.index(offset);
        let (pending, is_full) = (self.filled - start, self.filled == self.bytes.len());
        if start > 0 && (is_full || start >= pending) {
            self.bytes.copy_within(start..self.filled, 0);
            self.base = offset;
            self.filled = pending;
        }
        if self.bytes.is_empty() {
            // Zeroed pages cost nothing until they are used, which matters for many small files.
            self.bytes = vec![0; INITIAL_LEN];
        } else if is_full && pending >= self.bytes.len() / 8 * 7 {
            let len = (2 * self.bytes.len()).min(limit.saturating_add(limit / 4));
            let len = len.max(self.bytes.len() + INITIAL_LEN);
            self.bytes.reserve_exact(len - self.bytes.len());
            self.bytes.resize(len, 0);
        }
        loop {
            match source.read(self.bytes.get_mut(self.filled..).unwrap_or_default()) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.inspect(|len| self.filled += len),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::follow::REMEMBERED;

    #[test]
    fn a_copy_leaves_out_what_was_read_long_ago() {
        let input: Vec<u8> = (0..=250).cycle().take(INITIAL_LEN).collect();
        let (mut window, mut copy, offset) = (Window::default(), Window::default(), INITIAL_LEN - 10);
        window.fill(&mut input.as_slice(), 0, INITIAL_LEN).unwrap();
        copy.copy_from(&window, offset as u64);
        assert_eq!(copy.between(0, INITIAL_LEN as u64), input.split_at(offset - REMEMBERED).1);
    }
}
