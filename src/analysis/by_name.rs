//! Something for each name of a run's tensors.

use foldhash::HashMap;

/// Bounds the memory of a run that keeps making up names.
const MAX_NAMES: usize = 1 << 16;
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
    #[inline]
    pub fn entry(&mut self, name: &str) -> Option<(usize, &mut T)> {
        let name = clipped(name);
        // Steps name their tensors in the same order, so this seldom has to hash.
        let is_at = |&index: &usize| self.entries.get(index).is_some_and(|(known, _)| known == name);
        self.latest = match [self.latest, self.latest + 1].into_iter().find(is_at) {
            Some(index) => index,
            None => self.look_up(name)?,
        };
        self.entries.get_mut(self.latest).map(|(_, entry)| (self.latest, entry))
    }

    fn look_up(&mut self, name: &str) -> Option<usize> {
        if let Some(&index) = self.indexes.get(name) {
            return Some(index);
        }
        let index = Some(self.entries.len()).filter(|&len| len < MAX_NAMES)?;
        self.indexes.insert(name.into(), index);
        self.entries.push((name.into(), T::default()));
        Some(index)
    }
}
