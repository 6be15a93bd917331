//! Noticing the logs that appear while files and folders are being followed.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::{Entry, folder};
use crate::io::system::Identity;

/// The least pause between two searches. A large folder gets a longer one, so that searching takes little time.
const PAUSE: Duration = Duration::from_millis(250);
const PAUSE_PER_SEARCH: u32 = 50;

#[derive(Clone, Debug, Default)]
pub struct Arrivals {
    /// The files and folders that were named.
    pub paths: Vec<PathBuf>,
    next_search: Option<Instant>,
}

impl Arrivals {
    /// The logs that are not among `entries`. One of these that was renamed gets its new path.
    pub fn find(&mut self, entries: &mut [Entry]) -> Vec<Entry> {
        let began = Instant::now();
        if self.next_search > Some(began) {
            return Vec::new();
        }
        let mut known = HashMap::from_iter(entries.iter_mut().map(|entry| (key(entry.identity, &entry.path), entry)));
        let mut new = HashMap::default();
        for path in self.paths.iter().flat_map(|path| folder::files_at(path)) {
            let found = Entry::new(path, None);
            let key = key(found.identity, &found.path);
            match known.get_mut(&key).filter(|entry| entry.may_be(&found)) {
                Some(entry) => entry.path = found.path,
                // What is compressed now is the old part of a rotated log, and may be only half written.
                None if found.len.is_some() && folder::is_plain_log(&found.path) => _ = new.insert(key, found),
                None => {}
            }
        }
        self.next_search = Some(Instant::now() + PAUSE.max(began.elapsed() * PAUSE_PER_SEARCH));
        new.into_values().collect()
    }
}

/// Without identities, as on Windows, a file in use cannot be renamed.
fn key(identity: Option<Identity>, path: &Path) -> Result<Identity, PathBuf> {
    identity.ok_or_else(|| path.into())
}
