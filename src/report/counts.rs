//! The bins of a histogram, owned and borrowed.

use alloc::vec::Vec;
use core::fmt;
use core::ops::{Deref, DerefMut};

use zerocopy::{FromBytes, IntoBytes};

use crate::messages::dl4j::update::per_parameter_stats::histograms::histogram_counts::Block as Bin;
use crate::wire::Fixed;
use crate::wire::values::Values;

/// DL4J's default, which is kept inline and folded without a loop.
const DEFAULT_BINS: usize = 20;

/// The counts of a histogram: a `[u32]` that needs no allocation for up to 20 bins.
///
/// ```
/// use statwire::report::Counts;
///
/// let mut counts = Counts::from([3, 0, 1]);
/// counts[1] += 2;
/// assert_eq!(counts.iter().sum::<u32>(), 6);
/// ```
#[derive(Clone, Default)]
pub struct Counts {
    len: usize,
    inline: [u32; DEFAULT_BINS],
    /// Holds the counts, and has their length, whenever they do not fit `inline`.
    spilled: Vec<u32>,
}

impl Counts {
    /// Makes it `len` zeros, keeping any allocation.
    pub fn reset(&mut self, len: usize) {
        self.resized(len).fill(0);
    }

    /// Makes it `len` long, with arbitrary contents.
    #[inline(always)]
    fn resized(&mut self, len: usize) -> &mut [u32] {
        self.len = len;
        if len > DEFAULT_BINS {
            self.spilled.resize(len, 0);
        }
        self
    }

    #[inline(always)]
    pub(super) fn copy_from(&mut self, view: CountsView<'_>) {
        let counts = self.resized(view.len());
        match view
            .0
            .packed()
            .filter(|bytes| cfg!(target_endian = "little") && bytes.len() == size_of_val(counts))
        {
            Some(bytes) => counts.as_mut_bytes().copy_from_slice(bytes),
            None => counts.iter_mut().zip(view.iter()).for_each(|(place, count)| *place = count),
        }
    }
}

impl Deref for Counts {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        self.inline.get(..self.len).unwrap_or(&self.spilled)
    }
}

impl DerefMut for Counts {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32] {
        self.inline.get_mut(..self.len).unwrap_or(&mut self.spilled)
    }
}

impl AsRef<[u32]> for Counts {
    #[inline(always)]
    fn as_ref(&self) -> &[u32] {
        self
    }
}

impl From<&[u32]> for Counts {
    fn from(values: &[u32]) -> Self {
        let mut counts = Self::default();
        counts.resized(values.len()).copy_from_slice(values);
        counts
    }
}

impl<const N: usize> From<[u32; N]> for Counts {
    fn from(values: [u32; N]) -> Self {
        values.as_slice().into()
    }
}

impl From<Vec<u32>> for Counts {
    fn from(values: Vec<u32>) -> Self {
        match values.len() {
            ..=DEFAULT_BINS => values.as_slice().into(),
            len => Self { len, inline: [0; DEFAULT_BINS], spilled: values },
        }
    }
}

impl FromIterator<u32> for Counts {
    fn from_iter<I: IntoIterator<Item = u32>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<'a> IntoIterator for &'a Counts {
    type Item = &'a u32;
    type IntoIter = core::slice::Iter<'a, u32>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: AsRef<[u32]> + ?Sized> PartialEq<T> for Counts {
    fn eq(&self, other: &T) -> bool {
        **self == *other.as_ref()
    }
}

impl Eq for Counts {}

impl fmt::Debug for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// The counts of a histogram, in the message's buffer.
#[derive(Clone, Copy)]
pub struct CountsView<'a>(Values<'a, Bin, DEFAULT_BINS>);

impl<'a> CountsView<'a> {
    #[inline(always)]
    pub(super) fn new(bins: Fixed<'a, Bin>) -> Self {
        Self(Values::new(bins))
    }

    /// The number of bins.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no bins.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The count of bin `index`.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<u32> {
        self.iter().nth(index)
    }

    /// The counts in order. `sum`, `fold` and `for_each` are faster than a `for` loop.
    #[inline(always)]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = u32> + Clone + use<'a> {
        self.0
    }

    /// The counts in a new vector.
    pub fn to_vec(&self) -> Vec<u32> {
        self.iter().collect()
    }

    /// The bins as a slice, unless a newer writer gave them further fields. They may be unaligned, so
    /// each is a block, whose `bin_count` gives the number.
    #[inline(always)]
    pub fn as_slice(&self) -> Option<&'a [Bin]> {
        <[Bin]>::ref_from_bytes(self.0.packed()?).ok()
    }
}

impl Default for CountsView<'_> {
    #[inline(always)]
    fn default() -> Self {
        Self::new(Fixed::default())
    }
}

impl PartialEq for CountsView<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl fmt::Debug for CountsView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
