//! Joining names to their statistics.

use super::entry::Entries;
use super::names::NameList;
use crate::report::{LayerView, ParamView};

#[derive(Clone)]
pub struct Params<'a> {
    pub names: NameList<'a>,
    pub entries: Entries<'a, false>,
    pub has_rates: bool,
}

impl<'a> Iterator for Params<'a> {
    type Item = ParamView<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.entries.param(self.names.next()?, self.has_rates).ok()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.names.size_hint()
    }
}

impl ExactSizeIterator for Params<'_> {}

#[derive(Clone)]
pub struct Layers<'a> {
    pub names: NameList<'a>,
    pub entries: Entries<'a, false>,
}

impl<'a> Iterator for Layers<'a> {
    type Item = LayerView<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.entries.layer(self.names.next()?).ok()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.names.size_hint()
    }
}

impl ExactSizeIterator for Layers<'_> {}
