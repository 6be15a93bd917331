//! The few greatest of many named values.

use super::by_name::clipped;

const RANKED: usize = 3;

/// A name and its figure.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Ranked {
    /// The parameter, op or layer.
    pub name: String,
    /// What it is ranked by.
    pub value: f64,
}

/// The entries with the greatest values so far, greatest first.
pub(super) struct TopThree<'a> {
    places: [(&'a str, f64); RANKED],
    pub offered: usize,
}

impl<'a> TopThree<'a> {
    pub fn new() -> Self {
        Self { places: [("", f64::NEG_INFINITY); RANKED], offered: 0 }
    }

    #[inline]
    pub fn offer(&mut self, name: &'a str, value: f64) {
        let [.., last] = &mut self.places;
        self.offered += usize::from(value.is_finite());
        if value > last.1 && value.is_finite() {
            *last = (name, value);
            self.places.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
    }

    /// Stores the first `most`, multiplied by `sign`. It leaves `ranking` alone if nothing was offered.
    pub fn store(&self, ranking: &mut Vec<Ranked>, sign: f64, most: usize) {
        if self.offered > 0 {
            ranking.resize_with(self.offered.min(RANKED).min(most), Ranked::default);
            for (place, (name, value)) in ranking.iter_mut().zip(self.places) {
                clipped(name).clone_into(&mut place.name);
                place.value = sign * value;
            }
        }
    }
}
