//! Counts of 64 bits, kept as a list of low words and a list of high words. The second is empty unless a
//! count needs it.

use alloc::vec::Vec;
use core::ops::Range;

/// Little-endian, as on the wire.
pub type Word = [u8; 4];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words {
    pub low: Vec<Word>,
    pub high: Vec<Word>,
}

impl Words {
    pub fn clear(&mut self) {
        self.low.clear();
        self.high.clear();
    }

    /// Puts `counts` in the place of `range`, and gives their number.
    #[inline]
    pub fn replace(&mut self, range: Range<usize>, counts: impl Iterator<Item = u64> + Clone) -> usize {
        let (before, mut all_bits) = (self.low.len(), 0);
        self.low.extend(counts.clone().map(|count| {
            all_bits |= count;
            (count as u32).to_le_bytes()
        }));
        if all_bits >> 32 > 0 || !self.high.is_empty() {
            self.high.resize(before, [0; 4]);
            self.high.extend(counts.map(|count| ((count >> 32) as u32).to_le_bytes()));
            self.high.resize(self.low.len(), [0; 4]);
        }
        let added = self.low.len() - before;
        if range.start < before {
            for list in [&mut self.low, &mut self.high].into_iter().filter(|list| !list.is_empty()) {
                list.get_mut(range.end..).unwrap_or_default().rotate_right(added);
                list.drain(range.clone());
            }
        }
        added
    }

    #[inline]
    pub fn view(&self) -> Counts<'_> {
        Counts { low: &self.low, high: &self.high }
    }
}

/// Iterates over the counts.
#[derive(Clone, Copy, Default)]
pub struct Counts<'a> {
    pub low: &'a [Word],
    pub high: &'a [Word],
}

impl Counts<'_> {
    #[inline]
    pub fn part(self, start: u32, end: u32) -> Self {
        let (start, end) = (start as usize, end as usize);
        let high = if self.high.is_empty() { self.high } else { self.high.get(start..).unwrap_or_default() };
        Self { low: self.low.get(start..end).unwrap_or_default(), high }
    }

    /// Appends the counts in one vectorised copy, which an iterator cannot promise to `extend`.
    #[cfg(feature = "arrow")]
    #[inline]
    pub fn append_signed(self, list: &mut Vec<i64>) {
        match self.high {
            [] => list.extend(self.low.iter().map(|word| number(word) as i64)),
            _ => list.extend(self.map(|count| count.try_into().unwrap_or(i64::MAX))),
        }
    }
}

#[inline(always)]
fn number(word: &Word) -> u64 {
    u32::from_le_bytes(*word).into()
}

/// Folds the first `COUNT` words, if there are so many. A constant count needs no loop.
#[inline(always)]
fn fold_first<const COUNT: usize, A>(words: &mut &[Word], total: A, step: &mut impl FnMut(A, u64) -> A) -> A {
    let Some((first, rest)) = words.split_first_chunk::<COUNT>() else { return total };
    *words = rest;
    first.iter().map(number).fold(total, step)
}

impl Iterator for Counts<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        Some(number(self.low.split_off_first()?) | self.high.split_off_first().map_or(0, number) << 32)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.low.len(), Some(self.low.len()))
    }

    #[inline(always)]
    fn fold<A, F: FnMut(A, u64) -> A>(self, mut total: A, mut step: F) -> A {
        if self.low.is_empty() {
            return total;
        }
        if !self.high.is_empty() {
            crate::wire::__private::cold();
            for count in self {
                total = step(total, count);
            }
            return total;
        }
        // The lists are short, so a vectorised loop would spend most of its time on its start and its tail.
        let (eights, mut rest) = self.low.as_chunks::<8>();
        for eight in eights {
            total = eight.iter().map(number).fold(total, &mut step);
        }
        total = fold_first::<4, A>(&mut rest, total, &mut step);
        total = fold_first::<2, A>(&mut rest, total, &mut step);
        fold_first::<1, A>(&mut rest, total, &mut step)
    }
}

impl ExactSizeIterator for Counts<'_> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_replaced_in_the_middle_and_only_large_counts_need_high_words() {
        let mut words = Words::default();
        assert_eq!(words.replace(0..0, 1..=70), 70);
        assert!(words.high.is_empty());
        for len in 0..=70 {
            assert_eq!(
                words.view().part(0, len).fold(vec![], |all, it| [all, vec![it]].concat()),
                Vec::from_iter(1..=len.into())
            );
        }
        words.replace(1..69, [u64::MAX, 1 << 32, 5].into_iter());
        assert_eq!(Vec::from_iter(words.view()), [1, u64::MAX, 1 << 32, 5, 70]);
        assert_eq!(words.view().part(2, 4).sum::<u64>(), (1 << 32) + 5);
    }
}
