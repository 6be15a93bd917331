//! The files and streams that a scan reads.

mod entry;
mod folder;
mod pass;

pub use folder::files_in;

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::InputOptions;
use crate::io::Error;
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
    /// As [`find`](Self::find).
    pub fn with_path(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let files = if path.is_dir() { folder::find_reports(path)? } else { vec![path.into()] };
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

    /// Whether to follow the files as they grow, so that a scan never ends, and to take streams as they come.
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

    /// Sorts the inputs by their first step. A stream among several is read to its end for that, into a
    /// temporary file.
    pub(super) fn sort(&mut self) {
        if !self.is_sorted && self.entries.len() > 1 && !self.follows_stream() {
            let mut ranked =
                Vec::from_iter(self.entries.drain(..).map(|mut it| (it.rank(&self.options), it)));
            ranked.sort_by_key(|(rank, _)| *rank);
            self.entries.extend(ranked.into_iter().map(|(_, entry)| entry));
        }
        self.is_sorted = true;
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
        Self { entries, options: self.options.clone(), is_sorted: self.is_sorted }
    }
}
