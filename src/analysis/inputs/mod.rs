//! The files and streams that a scan reads.

mod entry;
mod head;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::InputOptions;
use crate::io::Error;
use entry::Entry;
use head::Head;

/// Files and streams to read one after another.
#[derive(Debug, Default)]
#[must_use]
pub struct Inputs {
    pub(super) entries: Vec<Entry>,
    pub(super) options: InputOptions,
    pub(super) without_growth: bool,
    pub(super) keeps_streams: bool,
}

impl Inputs {
    /// Takes files as they are, and searches folders, with all below them, for logs and DL4J stores.
    ///
    /// # Errors
    ///
    /// A folder cannot be searched, or holds no such file.
    pub fn find(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self, Error> {
        paths.into_iter().try_fold(Self::default(), |inputs, path| inputs.with_path(path))
    }

    /// Adds a file or a folder, as [`find`](Self::find) does. Within a folder, files go by name, and
    /// hidden ones are passed over. So is any other whose name does not end in `.statwire` and whose
    /// first bytes are not those of a report or a store.
    ///
    /// # Errors
    ///
    /// As [`find`](Self::find).
    pub fn with_path(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, before) = (path.as_ref(), self.entries.len());
        if !path.is_dir() {
            self.entries.push(Entry::new(path.into(), None));
            return Ok(self);
        }
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown) {
            let file = entry.map_err(|error| Error::opening(path)(error.into()))?.into_path();
            let is_named = file.extension().is_some_and(|extension| extension == "statwire")
                && !file
                    .file_name()
                    .is_some_and(|name| name.as_encoded_bytes().starts_with(b"events.out.tfevents."));
            // One that cannot be read is kept, so that its error is not missed.
            if file.is_file() && (is_named || Head::read(&file).map_or(true, |head| head.holds_reports())) {
                self.entries.push(Entry::new(file, None));
            }
        }
        if self.entries.len() == before {
            let problem = "the folder holds no log and no DL4J store";
            return Err(Error::opening(path)(io::Error::new(io::ErrorKind::NotFound, problem)));
        }
        Ok(self)
    }

    /// Adds a pipe or a socket, with a name for messages about it.
    pub fn with_stream(mut self, name: impl Into<PathBuf>, stream: impl Read + Send + 'static) -> Self {
        self.entries.push(Entry::new(name.into(), Some(Box::new(stream))));
        self
    }

    /// Sorts the files by the time of their first message. Otherwise a rotated log that is read
    /// after its successor would look like a restart.
    pub fn in_time_order(mut self) -> Self {
        if self.entries.len() > 1 {
            self.entries.sort_by_cached_key(|entry| {
                entry.len.and_then(|_| Head::read(&entry.name).ok()?.first_time())
            });
        }
        self
    }

    /// As [`InputOptions::with_max_message_len`].
    pub fn with_max_message_len(self, limit: usize) -> Self {
        Self { options: self.options.with_max_message_len(limit), ..self }
    }

    /// Whether to follow the files as they grow. A scan then never ends.
    pub fn with_follow(self, on: bool) -> Self {
        Self { options: self.options.with_follow(on), ..self }
    }

    /// Leaves out what is appended to a file after it was added, which may be the reader's own doing.
    pub fn without_growth(self) -> Self {
        Self { without_growth: true, ..self }
    }

    /// Keeps a copy of each stream in a temporary file, so that a scan can be rewound.
    pub fn with_streams_kept(self) -> Self {
        Self { keeps_streams: true, ..self }
    }

    pub(super) fn files_again(&self) -> Self {
        Self {
            entries: self.entries.iter().map(Entry::again).collect(),
            options: self.options.clone(),
            ..*self
        }
    }

    /// The path of each file, and the name of each stream.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.entries.iter().map(|entry| entry.name.as_path())
    }

    /// The bytes of all the files, unless there is a stream among them.
    pub fn total_len(&self) -> Option<u64> {
        self.entries.iter().map(|entry| entry.len).sum()
    }
}
