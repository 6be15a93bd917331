//! Noticing the logs that appear while files and folders are being followed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use foldhash::{HashMap, HashSet};

use super::{Entry, folder};
use crate::io::rotation;
use crate::io::system::Identity;

/// The least pause between two searches. A large folder gets a longer one, so that searching takes little time.
const PAUSE: Duration = Duration::from_millis(250);
const PAUSE_PER_SEARCH: u32 = 50;

#[derive(Clone, Debug, Default)]
pub struct Arrivals {
    /// The files and folders that were named, and when.
    pub paths: Vec<(PathBuf, SystemTime)>,
    next_search: Option<Instant>,
    /// What the last search found that cannot be followed: each file that has come, changed or gone, and its length.
    changes: BTreeSet<(PathBuf, Option<u64>)>,
    /// Whether two searches in a row have found the same changes, so that no file is half written.
    pub needs_new_scan: bool,
}

impl Arrivals {
    /// The logs that are not among `entries`. One of these that was renamed gets its new path.
    pub fn find(&mut self, entries: &mut [Entry]) -> Vec<Entry> {
        let began = Instant::now();
        if self.next_search > Some(began) {
            return Vec::new();
        }
        let mut known =
            HashMap::from_iter(entries.iter_mut().map(|entry| (key(entry.identity, &entry.path), entry)));
        let mut new = HashMap::default();
        let mut seen = HashSet::default();
        let mut changes = BTreeSet::new();
        // A log may have been begun and rotated away since the last search.
        let rotated = self.paths.iter().flat_map(|(path, since)| {
            rotation::relatives(path)
                .into_iter()
                .filter(move |(_, written)| written > since)
                .map(|(path, _)| path)
        });
        for path in self.paths.iter().flat_map(|(path, _)| folder::files_at(path)).chain(rotated) {
            let found = Entry::new(path, None);
            let key = key(found.identity, &found.path);
            let entry = known.get_mut(&key).filter(|entry| entry.may_be(&found));
            let is_read = entry.as_ref().is_some_and(|it| it.is_followed || it.len == found.len);
            // What is compressed now is the old part of a rotated log, and may be only half written.
            let cannot_follow = !is_read && !folder::may_grow(&found.path);
            if cannot_follow {
                changes.insert((found.path.clone(), found.len));
            }
            seen.insert(key.clone());
            match entry {
                Some(entry) => entry.path = found.path,
                None if !cannot_follow && folder::has_begun_as_log(&found.path) => _ = new.insert(key, found),
                None => {}
            }
        }
        changes.extend(
            known.iter().filter(|(key, _)| !seen.contains(*key)).map(|(_, it)| (it.path.clone(), None)),
        );
        // Where a file was named, a new start would not find what has been rotated away from it.
        changes.retain(|(file, _)| self.paths.iter().any(|(path, _)| file != path && file.starts_with(path)));
        self.needs_new_scan = !changes.is_empty() && changes == self.changes;
        self.changes = changes;
        self.next_search = Some(Instant::now() + PAUSE.max(began.elapsed() * PAUSE_PER_SEARCH));
        new.into_values().collect()
    }
}

/// Without identities, as on Windows, a file in use cannot be renamed.
fn key(identity: Option<Identity>, path: &Path) -> Result<Identity, PathBuf> {
    identity.ok_or_else(|| path.into())
}
