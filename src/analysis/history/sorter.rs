//! Sorting more records than fit in memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Read};
use std::ops::Range;

use zerocopy::{Immutable, IntoBytes, TryFromBytes};

use crate::analysis::spool::Spool;

/// How many records are sorted at once, and how many all the runs share while they are merged.
const IN_MEMORY: usize = 1 << 13;
const LEAST_READ: usize = 8;

/// Sorts batches in memory, and keeps each as a run.
pub struct Sorter<T, K> {
    key: fn(&T) -> K,
    batch: Vec<T>,
    spool: Spool,
    runs: Vec<Range<u64>>,
}

impl<T: Immutable + IntoBytes + TryFromBytes, K: Ord> Sorter<T, K> {
    pub fn by(key: fn(&T) -> K) -> Self {
        Self { key, batch: Vec::new(), spool: Spool::default(), runs: Vec::new() }
    }

    pub fn push(&mut self, record: T) -> io::Result<()> {
        self.batch.push(record);
        if self.batch.len() == IN_MEMORY { self.end_run() } else { Ok(()) }
    }

    pub fn sorted(mut self) -> io::Result<Sorted<T, K>> {
        self.end_run()?;
        let runs = self.runs.into_iter().map(|bytes| Run { bytes, next: 0, read: Vec::new() }).collect();
        let mut sorted = Sorted { key: self.key, spool: self.spool, runs, heads: BinaryHeap::new() };
        sorted.rewind()?;
        Ok(sorted)
    }

    fn end_run(&mut self) -> io::Result<()> {
        self.batch.sort_unstable_by_key(self.key);
        let start = self.spool.append(self.batch.as_bytes())?;
        self.runs.push(start..self.spool.len());
        self.batch.clear();
        Ok(())
    }
}

/// Merges the runs.
pub struct Sorted<T, K> {
    key: fn(&T) -> K,
    spool: Spool,
    runs: Vec<Run<T>>,
    heads: BinaryHeap<Reverse<(K, usize)>>,
}

struct Run<T> {
    /// Where it lies in the spool, and the first byte that has not been read.
    bytes: Range<u64>,
    next: u64,
    /// The next record comes last.
    read: Vec<T>,
}

impl<T: TryFromBytes, K: Ord> Sorted<T, K> {
    pub fn rewind(&mut self) -> io::Result<()> {
        self.heads.clear();
        for run in &mut self.runs {
            run.next = run.bytes.start;
            run.read.clear();
        }
        (0..self.runs.len()).try_for_each(|run| self.offer(run))
    }

    pub fn next(&mut self) -> io::Result<Option<T>> {
        let Some(Reverse((_, run))) = self.heads.pop() else { return Ok(None) };
        let record = self.runs.get_mut(run).and_then(|run| run.read.pop());
        self.offer(run).map(|()| record)
    }

    /// Enters the run's next record among the heads.
    fn offer(&mut self, index: usize) -> io::Result<()> {
        let share = LEAST_READ.max(IN_MEMORY / self.runs.len()) * size_of::<T>();
        let Some(Run { bytes: Range { end, .. }, next, read }) = self.runs.get_mut(index) else {
            return Ok(());
        };
        if read.is_empty() {
            let mut bytes = vec![0; (*end - *next).min(share as u64) as usize];
            self.spool.read_from(*next).read_exact(&mut bytes)?;
            *next += bytes.len() as u64;
            for record in bytes.rchunks_exact(size_of::<T>()) {
                read.push(T::try_read_from_bytes(record).or(Err(io::ErrorKind::InvalidData))?);
            }
        }
        self.heads.extend(read.last().map(|record| Reverse(((self.key)(record), index))));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_beyond_memory_come_back_in_order_each_time() {
        let (mut sorter, len) = (Sorter::by(|record: &u64| *record), 20 * IN_MEMORY as u64 + 1);
        (0..len).for_each(|index| sorter.push(index * 7 % len).unwrap());
        let mut sorted = sorter.sorted().unwrap();
        for _ in 0..2 {
            assert!(std::iter::from_fn(|| sorted.next().unwrap()).eq(0..len));
            sorted.rewind().unwrap();
        }
    }
}
