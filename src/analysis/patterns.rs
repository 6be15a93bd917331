//! Names with wildcards, which know whether they have ever matched, and what else there was.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashSet;
use wildmatch::WildMatch;

use super::by_name::clipped;
use super::shown::nearest;

const MAX_SUGGESTIBLE: usize = 10_000;

/// Clones share what has matched.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    all: Vec<Arc<Pattern>>,
    /// The names that came while a pattern had not matched.
    seen: Arc<Mutex<HashSet<String>>>,
}

#[derive(Debug)]
struct Pattern {
    text: String,
    wildcards: Option<WildMatch>,
    has_matched: AtomicBool,
}

impl Patterns {
    pub fn add(&mut self, text: String) {
        self.all.push(Arc::new(Pattern {
            wildcards: Some(WildMatch::new(&text)),
            text,
            has_matched: false.into(),
        }));
    }

    pub fn add_exact(&mut self, text: String) {
        self.all.push(Arc::new(Pattern { wildcards: None, text, has_matched: false.into() }));
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Every pattern is tried, so that one which overlaps another counts as matched too.
    pub fn matches(&self, name: &str) -> bool {
        let matching =
            self.all.iter().filter(|it| it.wildcards.as_ref().map_or(it.text == name, |it| it.matches(name)));
        let has_match = matching.map(|pattern| pattern.has_matched.store(true, Relaxed)).count() > 0;
        if self.unmatched().next().is_some() {
            let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
            if seen.len() < MAX_SUGGESTIBLE && !seen.contains(clipped(name)) {
                seen.insert(clipped(name).into());
            }
        }
        has_match
    }

    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        self.all
            .iter()
            .filter(|pattern| !pattern.has_matched.load(Relaxed))
            .map(|pattern| pattern.text.as_str())
    }

    /// A sentence for each pattern that has not matched, which goes on from `start`.
    pub fn warnings(&self, start: &str) -> Vec<String> {
        let seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        self.unmatched()
            .map(|it| format!("{start} `{it}`{}", nearest(it, seen.iter().map(String::as_str))))
            .collect()
    }
}
