//! The files and streams that a scan reads.

mod arrivals;
mod entry;
mod folder;
mod pass;

pub use folder::files_in;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::InputOptions;
use crate::io::Error;
use arrivals::Arrivals;
pub(super) use entry::Entry;
pub(super) use pass::{Pass, Reached};

/// Files and streams to read as one. A file is read as far as it reached when it was added, unless it is
/// followed.
#[derive(Debug, Default)]
#[must_use]
pub struct Inputs {
    entries: Vec<Entry>,
    options: InputOptions,
    is_sorted: bool,
    arrivals: Arrivals,
    /// How many of the entries have appeared while it was following.
    arrived: usize,
}

impl Inputs {
    /// Takes files as they are, and searches folders, with all below them, for logs and DL4J stores.
    ///
    /// # Errors
    ///
    /// A folder holds no such file. What cannot be read within one is a failure of the scan, which goes on.
    pub fn find(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self, Error> {
        paths.into_iter().try_fold(Self::default(), |inputs, path| inputs.with_path(path))
    }

    /// Adds a file or a folder, as [`find`](Self::find) does. Within a folder, links are followed, and hidden files are passed over. So
    /// is any other whose name does not end in `.statwire` and whose first bytes are not those of a report or a
    /// store.
    ///
    /// # Errors
    ///
    /// As [`find`](Self::find), unless it [follows](Self::with_follow) already.
    pub fn with_path(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut files = folder::files_at(path);
        if files.is_empty() && !self.options.follow {
            let problem = "the folder holds no log and no DL4J store";
            return Err(Error::opening(path)(io::Error::new(io::ErrorKind::NotFound, problem)));
        }
        if self.options.follow && matches!(path.try_exists(), Ok(false)) {
            files.clear();
        }
        if files.is_empty() || path.is_dir() || folder::may_grow(path) {
            self.arrivals.paths.push((std::path::absolute(path)?, SystemTime::now()));
        }
        self.entries.extend(files.into_iter().map(|file| Entry::new(file, None)));
        Ok(self)
    }

    /// Adds a pipe or a socket, with a name for messages about it.
    pub fn with_stream(mut self, name: impl Into<PathBuf>, stream: impl Read + Send + 'static) -> Self {
        self.entries.push(Entry::new(name.into(), Some(Box::new(stream))));
        self
    }

    /// As [`InputOptions::with_max_message_len`].
    pub fn with_max_message_len(self, limit: usize) -> Self {
        Self { options: self.options.with_max_message_len(limit), ..self }
    }

    /// Whether to follow the files as they grow, so that a scan never ends, and to take streams as they come. It
    /// also takes the logs that appear in a folder, or at the path of one that was rotated.
    pub fn with_follow(self, on: bool) -> Self {
        Self { options: self.options.with_follow(on), ..self }
    }

    /// The path of each file, and the name of each stream.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.entries.iter().map(|entry| entry.name.as_path())
    }

    /// The bytes of all the files, unless there is a stream among them.
    pub fn total_len(&self) -> Option<u64> {
        self.entries.iter().map(|entry| entry.len).sum()
    }

    /// Whether a followed folder has changed in a way that only a new scan takes in: a file has gone, or a
    /// compressed file or a DL4J store has come or changed its length.
    pub fn needs_new_scan(&self) -> bool {
        self.arrivals.needs_new_scan
    }

    /// Sorts the inputs by their first step. A stream among several is read to its end for that, into a
    /// temporary file.
    pub(super) fn sort(&mut self) {
        if !self.is_sorted && self.entries.len() > 1 && !self.follows_stream() {
            self.entries = sorted(std::mem::take(&mut self.entries), &self.options);
        }
        self.is_sorted = true;
    }

    pub(super) fn may_gain_files(&self) -> bool {
        self.options.follow && !self.arrivals.paths.is_empty()
    }

    /// How many of the entries were there at the start.
    pub(super) fn given(&self) -> usize {
        self.entries.len() - self.arrived
    }

    fn add_arrivals(&mut self) {
        let new = self.arrivals.find(&mut self.entries);
        self.arrived += new.len();
        self.entries.extend(sorted(new, &self.options));
    }

    /// For a pass that no other follows.
    pub(super) fn keep_no_copies(&mut self) {
        self.entries.iter_mut().for_each(Entry::keep_no_copy);
    }

    pub(super) fn entry(&self, index: usize) -> Option<&Entry> {
        self.entries.get(index)
    }

    /// Such an input may never end, so nothing can wait for that.
    pub(super) fn follows_stream(&self) -> bool {
        self.options.follow && self.entries.iter().any(|entry| entry.is_live() && !entry.is_unreadable())
    }

    pub(super) fn again(&self) -> Self {
        let entries = self.entries.iter().map(|entry| entry.again(self.options.follow)).collect();
        Self { entries, options: self.options.clone(), arrivals: self.arrivals.clone(), ..*self }
    }
}

fn sorted(entries: Vec<Entry>, options: &InputOptions) -> Vec<Entry> {
    let mut ranked = Vec::from_iter(entries.into_iter().map(|mut it| (it.rank(options), it)));
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, entry)| entry).collect()
}
