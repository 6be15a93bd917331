//! Putting the segments of one direction of a TCP connection in order.

use std::collections::BTreeMap;
use std::ops::Range;

/// How much may wait behind missing bytes, which is more than a receive window holds.
const MAX_WAITING: usize = 16 << 20;
/// What a waiting segment costs beside its bytes.
const SEGMENT_COST: usize = 64;

/// The next part of a stream. Offsets count from the first byte that the capture has.
pub enum Piece {
    Bytes { packet: u64, bytes: Vec<u8> },
    Gap { packet: u64, range: Range<u64> },
}

pub struct Segments {
    /// The sequence number of offset 0.
    pub first: u32,
    /// The offset of the next byte in order.
    next: u64,
    /// By offset: a segment's packet and its bytes.
    waiting: BTreeMap<u64, (u64, Vec<u8>)>,
    waiting_cost: usize,
}

impl Segments {
    pub fn starting_at(first: u32) -> Self {
        Self { first, next: 0, waiting: BTreeMap::new(), waiting_cost: 0 }
    }

    /// Gives how many of the bytes lie before offset 0, where it is too late to read them.
    pub fn push(&mut self, packet: u64, sequence: u32, bytes: &[u8]) -> usize {
        // Sequence numbers wrap, so each stands for the nearest offset that has it.
        let ahead = sequence.wrapping_sub(self.first.wrapping_add(self.next as u32)) as i32;
        let start = self.next as i64 + i64::from(ahead);
        let early = usize::try_from(-start).unwrap_or(0).min(bytes.len());
        let (start, bytes) = (start.max(0) as u64, bytes.get(early..).unwrap_or_default());
        if bytes.len() > self.waiting.get(&start).map_or(0, |(_, known)| known.len()) {
            let replaced = self.waiting.insert(start, (packet, bytes.into()));
            self.waiting_cost += bytes.len() + SEGMENT_COST;
            self.waiting_cost -= replaced.map_or(0, |(_, known)| known.len() + SEGMENT_COST);
        }
        early
    }

    /// Bytes that were sent again come once. Missing ones are waited for, unless the capture `has_ended`.
    pub fn pop(&mut self, has_ended: bool) -> Option<Piece> {
        loop {
            let first = self.waiting.first_entry()?;
            let start = *first.key();
            if start > self.next {
                let packet = first.get().0;
                return (has_ended || self.waiting_cost > MAX_WAITING)
                    .then(|| Piece::Gap { packet, range: std::mem::replace(&mut self.next, start)..start });
            }
            let (packet, mut bytes) = first.remove();
            self.waiting_cost -= bytes.len() + SEGMENT_COST;
            bytes.drain(..bytes.len().min((self.next - start) as usize));
            if !bytes.is_empty() {
                self.next += bytes.len() as u64;
                return Some(Piece::Bytes { packet, bytes });
            }
        }
    }
}
