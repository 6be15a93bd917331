//! Names with wildcards, which know whether they have ever matched.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use wildmatch::WildMatch;

/// Clones share what has matched.
#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<Arc<Pattern>>);

#[derive(Debug)]
struct Pattern {
    text: String,
    wildcards: WildMatch,
    has_matched: AtomicBool,
}

impl Patterns {
    pub fn add(&mut self, text: String) {
        self.0.push(Arc::new(Pattern { wildcards: WildMatch::new(&text), text, has_matched: false.into() }));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Every pattern is tried, so that one which overlaps another counts as matched too.
    pub fn matches(&self, name: &str) -> bool {
        let matching = self.0.iter().filter(|pattern| pattern.wildcards.matches(name));
        matching.map(|pattern| pattern.has_matched.store(true, Relaxed)).count() > 0
    }

    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(|pattern| !pattern.has_matched.load(Relaxed))
            .map(|pattern| pattern.text.as_str())
    }
}
