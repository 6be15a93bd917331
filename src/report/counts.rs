//! The bins of a histogram, owned and borrowed.

use alloc::vec;
use alloc::vec::Vec;
use core::fmt;
use core::ops::{Deref, DerefMut};

use zerocopy::{FromBytes, IntoBytes};

use crate::messages::dl4j::update::per_parameter_stats::histograms::histogram_counts::Block as Bin;
use crate::wire::__private::Values;
use crate::wire::Fixed;

/// DL4J's default number of bins. Up to this many are stored inline, and exactly this many are folded without
/// a loop. Inline storage saves most allocations of a fresh decode, which takes a tenth to a fifth longer with `tinyvec`.
pub(super) const DEFAULT_BINS: usize = 20;

/// The counts of a histogram: a `[u32]` that needs no allocation for up to 20 bins.
///
/// ```
/// use statwire::report::Counts;
///
/// let mut counts = Counts::from([3, 0, 1]);
/// counts[1] += 2;
/// assert_eq!(counts.iter().sum::<u32>(), 6);
/// ```
#[derive(Clone)]
pub struct Counts(Storage);

#[derive(Clone)]
enum Storage {
    Inline {
        len: u32,
        counts: [u32; DEFAULT_BINS],
    },
    /// On the heap. Counts stay there even when they would fit inline again, to keep the allocation.
    Spilled(Vec<u32>),
}

impl Counts {
    /// Sets the length to `new_len`. The caller has to overwrite the contents.
    #[inline]
    fn resized(&mut self, new_len: usize) -> &mut [u32] {
        match &mut self.0 {
            Storage::Inline { len, .. } if new_len <= DEFAULT_BINS => *len = new_len as u32,
            Storage::Inline { .. } => self.0 = Storage::Spilled(vec![0; new_len]),
            Storage::Spilled(counts) => counts.resize(new_len, 0),
        }
        self
    }

    #[inline]
    pub(super) fn copy_from(&mut self, view: CountsView<'_>) {
        // A copy of constant length is compiled inline, with no call to `memcpy`.
        if let Storage::Inline { len, counts } = &mut self.0
            && let Some(bytes) = view.native_bytes().filter(|bytes| bytes.len() == size_of_val(counts))
        {
            *len = DEFAULT_BINS as u32;
            return counts.as_mut_bytes().copy_from_slice(bytes);
        }
        self.copy_any(view);
    }

    fn copy_any(&mut self, view: CountsView<'_>) {
        if view.len() > DEFAULT_BINS && matches!(self.0, Storage::Inline { .. }) {
            self.0 = Storage::Spilled(Vec::with_capacity(view.len()));
        }
        let counts = self.resized(view.len());
        match view.native_bytes().filter(|bytes| bytes.len() == size_of_val(counts)) {
            Some(bytes) => counts.as_mut_bytes().copy_from_slice(bytes),
            None => counts.iter_mut().zip(view.iter()).for_each(|(place, count)| *place = count),
        }
    }
}

impl Default for Counts {
    #[inline]
    fn default() -> Self {
        Self(Storage::Inline { len: 0, counts: [0; DEFAULT_BINS] })
    }
}

impl Deref for Counts {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        match &self.0 {
            Storage::Inline { len, counts } => counts.get(..*len as usize).unwrap_or(counts),
            Storage::Spilled(counts) => counts,
        }
    }
}

impl DerefMut for Counts {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u32] {
        match &mut self.0 {
            Storage::Inline { len, counts } => counts.get_mut(..*len as usize).unwrap_or_default(),
            Storage::Spilled(counts) => counts,
        }
    }
}

impl AsRef<[u32]> for Counts {
    #[inline]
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
            _ => Self(Storage::Spilled(values)),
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
    #[inline]
    pub(super) fn new(bins: Fixed<'a, Bin>) -> Self {
        Self(Values::new(bins))
    }

    /// A view of consecutive little-endian `u32`, with no further fields between them.
    #[inline]
    pub(super) fn packed(bytes: &'a [u8]) -> Self {
        Self::new(Fixed::new(bytes, size_of::<Bin>(), bytes.len() / size_of::<Bin>(), 0))
    }

    /// The counts as little-endian `u32`, unless a newer writer put further fields between them.
    #[inline]
    pub(crate) fn packed_bytes(&self) -> Option<&'a [u8]> {
        self.0.packed()
    }

    /// The bytes of the counts, if they can be copied straight into a `[u32]` on this machine.
    #[inline]
    fn native_bytes(&self) -> Option<&'a [u8]> {
        self.packed_bytes().filter(|_| cfg!(target_endian = "little"))
    }

    /// The number of bins.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no bins.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The count of bin `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Option<u32> {
        self.iter().nth(index)
    }

    /// The counts in order. `sum`, `fold` and `for_each` are faster than a `for` loop.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = u32> + Clone + use<'a> {
        self.0
    }

    /// The counts in a new vector.
    pub fn to_vec(&self) -> Vec<u32> {
        self.iter().collect()
    }

    /// The bins as a slice, unless a newer writer gave them further fields. They may be unaligned, so
    /// each is a block, whose `bin_count` gives the number.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [Bin]> {
        <[Bin]>::ref_from_bytes(self.0.packed()?).ok()
    }
}

impl Default for CountsView<'_> {
    #[inline]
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
