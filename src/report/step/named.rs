//! Lists of names and numbers.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::{offset, part};
use crate::wire::__private::{clear_for, set_text};

/// Names and their values, in the order that they were pushed. All names share one allocation.
#[derive(Clone, Default, PartialEq)]
pub struct NamedValues<V> {
    /// Where each name ends, and its value.
    pub(super) entries: Vec<(u32, V)>,
    pub(super) names: String,
}

impl<V: Copy> NamedValues<V> {
    /// Adds a value, also if its name is there already.
    #[inline]
    pub fn push(&mut self, name: &str, value: V) {
        self.names.push_str(name);
        self.entries.push((offset(self.names.len()), value));
    }

    /// Each name with its value.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, V)> + Clone {
        with_names(&self.names, 0, self.entries.iter().copied())
    }

    /// The last value of that name, by a linear search.
    pub fn get(&self, name: &str) -> Option<V> {
        self.iter().filter(|entry| entry.0 == name).last().map(|entry| entry.1)
    }

    /// Whether there are no values.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Removes all values, and keeps the allocations.
    #[inline]
    pub fn clear(&mut self) {
        self.entries.clear();
        self.names.clear();
    }

    /// Copies a message's entries, whose names begin at `start` of its text.
    #[inline]
    pub(super) fn copy_from(
        &mut self,
        text: &str,
        start: u32,
        entries: impl ExactSizeIterator<Item = (u32, V)>,
    ) {
        clear_for(&mut self.entries, entries.len());
        let mut last_end = start;
        for (end, value) in entries {
            self.entries.push((end.saturating_sub(start), value));
            last_end = end;
        }
        set_text(&mut self.names, part(text, start, last_end));
    }
}

/// Turns the end of each entry's name into the name.
#[inline]
pub(super) fn with_names<V, I: ExactSizeIterator<Item = (u32, V)> + Clone>(
    text: &str,
    mut start: u32,
    entries: I,
) -> impl ExactSizeIterator<Item = (&str, V)> + Clone + use<'_, V, I> {
    let mut rest = text.get(start as usize..).unwrap_or_default();
    entries.map(move |(end, value)| {
        let len = end.wrapping_sub(core::mem::replace(&mut start, end));
        let name;
        (name, rest) = rest.split_at_checked(len as usize).unwrap_or_default();
        (name, value)
    })
}

impl<V: Copy + Default, N: AsRef<str>> FromIterator<(N, V)> for NamedValues<V> {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(entries: I) -> Self {
        let mut values = Self::default();
        entries.into_iter().for_each(|(name, value)| values.push(name.as_ref(), value));
        values
    }
}

impl<V: Copy + fmt::Debug> fmt::Debug for NamedValues<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
