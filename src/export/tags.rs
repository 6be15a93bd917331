//! Choosing values by their tag.

use wildmatch::WildMatch;

use super::points::Point;

/// Which values to export, by the tags that they have in TensorBoard. By default all.
#[derive(Clone, Debug, Default)]
pub struct Tags {
    patterns: Vec<WildMatch>,
    tag: String,
}

impl Tags {
    /// Those that match any of the patterns, in which `*` and `?` are wildcards. Without a pattern, all.
    pub fn matching(patterns: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            patterns: patterns.into_iter().map(|pattern| WildMatch::new(pattern.as_ref())).collect(),
            tag: String::new(),
        }
    }

    /// The point's tag, if it passes.
    pub(super) fn tag(&mut self, point: Point<'_>) -> Option<&str> {
        point.write_tag(&mut self.tag);
        let is_wanted =
            self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.matches(&self.tag));
        is_wanted.then_some(&self.tag)
    }

    pub(super) fn passes(&mut self, point: Point<'_>) -> bool {
        self.patterns.is_empty() || self.tag(point).is_some()
    }
}
