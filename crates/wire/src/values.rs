//! The numbers of a group whose entries are one number each.

use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::fixed::Fixed;
use super::layout::Single;
use super::value::Value;

/// Iterates over the numbers. `USUAL` is the most common count, for which `fold` has a fast path, or 0.
#[derive(Clone, Copy, Debug)]
pub struct Values<'a, T, const USUAL: usize> {
    bytes: &'a [u8],
    /// At least the size of a number, which each entry starts with.
    stride: usize,
    entry: PhantomData<T>,
}

impl<'a, T: Single, const USUAL: usize> Values<'a, T, USUAL> {
    const SIZE: usize = T::Value::SIZE;

    #[inline]
    pub fn new(group: Fixed<'a, T>) -> Self {
        // An empty group may claim any stride.
        Self { bytes: group.raw_bytes(), stride: group.stride().max(Self::SIZE), entry: PhantomData }
    }

    /// The bytes, if nothing lies between the numbers.
    #[inline]
    pub fn packed(&self) -> Option<&'a [u8]> {
        (self.stride == Self::SIZE || self.bytes.is_empty()).then_some(self.bytes)
    }

    #[inline]
    fn fold_packed<A>(bytes: &[u8], mut total: A, step: &mut impl FnMut(A, T::Value) -> A) -> A {
        for entry in bytes.chunks_exact(Self::SIZE) {
            total = step(total, T::ORDER.get(entry, 0));
        }
        total
    }

    /// Folds the first `COUNT` numbers, if there are so many. A constant count needs no loop.
    #[inline]
    fn fold_first<const COUNT: usize, A>(&mut self, total: A, step: &mut impl FnMut(A, T::Value) -> A) -> A {
        match self.bytes.split_off(..COUNT * Self::SIZE) {
            Some(first) => Self::fold_packed(first, total, step),
            None => total,
        }
    }
}

impl<T: Single, const USUAL: usize> Iterator for Values<'_, T, USUAL> {
    type Item = T::Value;

    #[inline]
    fn next(&mut self) -> Option<T::Value> {
        self.bytes.split_off(..self.stride).map(|entry| T::ORDER.get(entry, 0))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len =
            self.packed().map_or_else(|| self.bytes.len() / self.stride, |bytes| bytes.len() / Self::SIZE);
        (len, Some(len))
    }

    #[inline]
    fn nth(&mut self, index: usize) -> Option<T::Value> {
        self.bytes = self.bytes.get(index.saturating_mul(self.stride)..).unwrap_or_default();
        self.next()
    }

    /// On a short list, a vectorised loop spends most of its time on its setup and its tail, so this folds in
    /// pieces of constant length. Inlining keeps the iterator in registers.
    #[inline(always)]
    fn fold<A, F: FnMut(A, T::Value) -> A>(mut self, mut total: A, mut step: F) -> A {
        if self.stride == Self::SIZE {
            if self.bytes.len() == USUAL * Self::SIZE {
                return self.fold_first::<USUAL, A>(total, &mut step);
            }
            while self.bytes.len() >= 32 * Self::SIZE {
                total = self.fold_first::<32, A>(total, &mut step);
            }
            total = self.fold_first::<16, A>(total, &mut step);
            total = self.fold_first::<8, A>(total, &mut step);
            total = self.fold_first::<4, A>(total, &mut step);
        }
        for value in self {
            total = step(total, value);
        }
        total
    }
}

impl<T: Single, const USUAL: usize> ExactSizeIterator for Values<'_, T, USUAL> {}
impl<T: Single, const USUAL: usize> FusedIterator for Values<'_, T, USUAL> {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::Bin;

    #[test]
    fn every_way_of_reading_gives_the_numbers_in_order() {
        for (len, stride) in (0..70).flat_map(|len| [(len, 4), (len, 5), (len, 8)]) {
            let expected: Vec<u32> = (1000..).take(len).collect();
            let entry = |value: &u32| value.to_le_bytes().into_iter().chain([0xEE; 4]).take(stride);
            let bytes: Vec<u8> = expected.iter().flat_map(entry).collect();
            let values = Values::<Bin, 20>::new(Fixed::new(&bytes, stride, len, 0));

            assert_eq!(values.fold(vec![], |all, value| [all, vec![value]].concat()), expected);
            assert!(values.eq(expected.iter().copied()));
            assert_eq!(values.len(), len);
            assert_eq!(values.packed(), (stride == 4 || len == 0).then_some(&bytes[..]));
            for index in [0, 1, 19, 69, usize::MAX] {
                assert_eq!(values.clone().nth(index), expected.get(index).copied());
            }
        }
    }

    #[test]
    fn an_empty_group_may_claim_entries_of_no_bytes() {
        let mut values = Values::<Bin, 20>::new(Fixed::new(&[], 0, 0, 0));
        assert_eq!((values.len(), values.next()), (0, None));
    }
}
