//! Something for each name of a run's tensors.

use foldhash::HashMap;

/// Bounds the memory of a run that keeps making up names.
const MAX_NAMES: usize = 1 << 16;
const UNINDEXED: usize = 64;
const MAX_TEXT: usize = 512;

/// Bounds the memory that a name can take.
#[inline]
pub fn clipped(text: &str) -> &str {
    if text.len() <= MAX_TEXT {
        return text;
    }
    (0..=MAX_TEXT).rev().find_map(|len| text.get(..len)).unwrap_or_default()
}

/// Entries in the order that they were first named.
#[derive(Clone, Debug, Default)]
pub struct ByName<T> {
    pub entries: Vec<(String, T)>,
    indexes: HashMap<String, usize>,
    latest: usize,
}

impl<T: Default> ByName<T> {
    /// `None` for a new name beyond the limit.
    #[inline(always)]
    pub fn entry(&mut self, name: &str) -> Option<(usize, &mut T)> {
        self.entry_if(name, |len| len < MAX_NAMES)
    }

    /// The entry that was named last.
    #[inline(always)]
    pub fn latest(&mut self) -> Option<&mut T> {
        self.entries.get_mut(self.latest).map(|(_, entry)| entry)
    }

    /// A new name is added only if `has_room` says so, given the number of entries.
    #[inline(always)]
    pub fn entry_if(&mut self, name: &str, has_room: impl FnOnce(usize) -> bool) -> Option<(usize, &mut T)> {
        // Steps give their names in the same order, so this seldom has to hash.
        let next = if self.latest + 1 < self.entries.len() { self.latest + 1 } else { 0 };
        let is_at = |index: usize| self.entries.get(index).is_some_and(|(known, _)| known == name);
        self.latest = if is_at(next) { next } else { self.look_up(clipped(name), has_room)? };
        self.entries.get_mut(self.latest).map(|(_, entry)| (self.latest, entry))
    }

    #[inline(never)]
    fn look_up(&mut self, name: &str, has_room: impl FnOnce(usize) -> bool) -> Option<usize> {
        if self.entries.get(self.latest).is_some_and(|(latest, _)| latest == name) {
            return Some(self.latest);
        }
        // Thousands of workers may each have a few names, which need no index.
        let few = || self.entries.iter().take(UNINDEXED).position(|(known, _)| known == name);
        if let Some(index) = self.indexes.get(name).copied().or_else(few) {
            return Some(index);
        }
        let index = self.entries.len();
        has_room(index).then(|| {
            self.indexes.extend((index >= UNINDEXED).then(|| (name.into(), index)));
            self.entries.push((name.into(), T::default()));
            index
        })
    }
}
