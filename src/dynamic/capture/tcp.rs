//! Putting the segments of one direction of a TCP connection in order.

use std::collections::BTreeMap;

use super::Place;

/// How much may wait behind missing bytes, which is more than a receive window holds.
const MAX_WAITING: usize = 16 << 20;
/// What a waiting segment costs beside its bytes.
const SEGMENT_COST: usize = 256;

/// The next part of a stream.
pub enum Piece {
    Bytes(Vec<u8>),
    Gap(u64),
}

/// Offsets count from the first byte that the capture has.
pub struct Segments {
    /// The sequence number of offset 0.
    pub first: u32,
    /// The offset of the next byte in order.
    next: u64,
    /// By offset: a segment's packet and its bytes.
    waiting: BTreeMap<u64, (Place, Vec<u8>)>,
    pub waiting_cost: usize,
    /// How far the stream is known to reach, and the packet that shows it.
    end: Option<(u64, Place)>,
}

impl Segments {
    pub fn starting_at(first: u32) -> Self {
        Self { first, next: 0, waiting: BTreeMap::new(), waiting_cost: 0, end: None }
    }

    /// Sequence numbers wrap, so each stands for the nearest offset that has it.
    pub fn offset(&self, sequence: u32) -> i64 {
        self.next as i64 + i64::from(sequence.wrapping_sub(self.first.wrapping_add(self.next as u32)) as i32)
    }

    /// Gives how many of the bytes lie before offset 0, where it is too late to read them.
    pub fn push(&mut self, place: Place, sequence: u32, bytes: &[u8]) -> usize {
        let start = self.offset(sequence);
        let early = usize::try_from(-start).unwrap_or(0).min(bytes.len());
        let (start, bytes) = (start.max(0) as u64, bytes.get(early..).unwrap_or_default());
        if bytes.len() > self.waiting.get(&start).map_or(0, |(_, known)| known.len()) {
            let replaced = self.waiting.insert(start, (place, bytes.into()));
            self.waiting_cost += bytes.len() + SEGMENT_COST;
            self.waiting_cost -= replaced.map_or(0, |(_, known)| known.len() + SEGMENT_COST);
        }
        early
    }

    /// Takes note that the bytes before `sequence` were sent.
    pub fn expect(&mut self, place: Place, sequence: u32) {
        let end = u64::try_from(self.offset(sequence)).unwrap_or(0);
        if end > self.end.map_or(0, |(known, _)| known) {
            self.end = Some((end, place));
        }
    }

    /// Bytes that were sent again come once. Missing ones are waited for, unless the capture `has_ended`.
    pub fn pop(&mut self, has_ended: bool) -> Option<(Place, Piece)> {
        loop {
            let Some(first) = self.waiting.first_entry() else {
                let (end, place) = self.end.filter(|&(end, _)| has_ended && end > self.next)?;
                return Some((place, self.skip_to(end)));
            };
            let (start, place) = (*first.key(), first.get().0);
            if start > self.next {
                return (has_ended || self.waiting_cost > MAX_WAITING).then(|| (place, self.skip_to(start)));
            }
            let (_, mut bytes) = first.remove();
            self.waiting_cost -= bytes.len() + SEGMENT_COST;
            bytes.drain(..bytes.len().min((self.next - start) as usize));
            if !bytes.is_empty() {
                self.next += bytes.len() as u64;
                return Some((place, Piece::Bytes(bytes)));
            }
        }
    }

    fn skip_to(&mut self, offset: u64) -> Piece {
        Piece::Gap(offset - std::mem::replace(&mut self.next, offset))
    }
}
