//! Choosing values by their tag.

use super::points::Point;
use crate::analysis::patterns::Patterns;

/// Which values to export, by the tags that they have in TensorBoard or the names that they were logged under. By default all.
#[derive(Clone, Debug, Default)]
pub struct Tags {
    patterns: Patterns,
    tag: String,
}

impl Tags {
    /// Those that match any of the patterns, in which `*` and `?` are wildcards. Without a pattern, all.
    pub fn matching(patterns: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut tags = Self::default();
        patterns.into_iter().for_each(|pattern| tags.patterns.add(pattern.as_ref().into()));
        tags
    }

    /// The patterns that no tag has matched so far, here or in a clone that an exporter holds.
    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        self.patterns.unmatched()
    }

    /// A sentence for each of those patterns, with the nearest tags.
    pub fn warnings(&self) -> Vec<String> {
        self.patterns.warnings("no value has a tag that matches")
    }

    /// The point's tag, if that passes or the name that it was logged under does.
    pub(super) fn tag(&mut self, point: Point<'_>) -> Option<&str> {
        point.write_tag(&mut self.tag);
        let is_wanted = self.patterns.is_empty()
            || self.patterns.matches(&self.tag)
                | point.logged_name().is_some_and(|name| name != self.tag && self.patterns.matches(name));
        is_wanted.then_some(&self.tag)
    }

    #[cfg(feature = "html")]
    pub(super) fn passes_name(&mut self, tag: &str) -> bool {
        self.patterns.is_empty() || self.patterns.matches(tag)
    }

    pub(super) fn passes(&mut self, point: Point<'_>) -> bool {
        self.patterns.is_empty() || self.tag(point).is_some()
    }
}
