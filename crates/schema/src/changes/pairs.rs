//! Which element of the old schema each one of the new schema is.

use std::collections::HashMap;

pub struct Pairs<'s, T> {
    old: &'s [T],
    new: &'s [T],
    /// For each new element, the index of the old one.
    pub partners: Vec<Option<usize>>,
}

impl<'s, T> Pairs<'s, T> {
    /// Pairs by name, and what is left by number: an id, an offset or a value.
    pub fn of(old: &'s [T], new: &'s [T], name: fn(&T) -> &str, number: impl Fn(&T) -> i128) -> Self {
        let mut by_name: HashMap<_, _> = old.iter().map(name).zip(0..).collect();
        let mut partners: Vec<_> = new.iter().map(|it| by_name.remove(name(it))).collect();
        let left = old.iter().zip(0..).filter(|(it, _)| by_name.contains_key(name(it)));
        let mut by_number: HashMap<_, _> = left.map(|(it, index)| (number(it), index)).collect();
        for (partner, new) in partners.iter_mut().zip(new).filter(|(partner, _)| partner.is_none()) {
            *partner = by_number.remove(&number(new));
        }
        Self { old, new, partners }
    }

    /// Each new element, after the old one that it is.
    pub fn iter(&self) -> impl Iterator<Item = (Option<&'s T>, &'s T)> {
        self.partners.iter().map(|partner| self.old.get((*partner)?)).zip(self.new)
    }

    pub fn removed(&self) -> impl Iterator<Item = &'s T> + use<'s, T> {
        let mut left: Vec<_> = self.old.iter().map(Some).collect();
        self.partners.iter().flatten().for_each(|&index| _ = left.get_mut(index).map(Option::take));
        left.into_iter().flatten()
    }
}
