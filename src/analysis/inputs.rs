//! The files and streams that a scan reads.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use walkdir::WalkDir;

use crate::io::{DL4J_STORE_MAGIC, Error, Event, Framing, SliceReader};
use crate::report::Kind;
use crate::{Input, InputOptions};

/// Enough for the storage metadata or the static info that a run starts with.
const HEAD_LEN: u64 = 4096;

/// Files and streams to read one after another.
#[derive(Debug, Default)]
#[must_use]
pub struct Inputs {
    pub(super) entries: Vec<Entry>,
    pub(super) options: InputOptions,
    pub(super) without_growth: bool,
    pub(super) keeps_streams: bool,
}

pub(super) struct Entry {
    pub name: PathBuf,
    /// `None` for anything but a regular file.
    pub len: Option<u64>,
    stream: Option<Box<dyn Read + Send>>,
    /// What a stream gave, for a second pass, and why that is not all of it.
    copy: Option<(File, Arc<OnceLock<io::Error>>)>,
    was_opened: bool,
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
            if file.is_file() && (is_named || head(&file).map_or(true, |head| holds_reports(&head))) {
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
            self.entries
                .sort_by_cached_key(|entry| entry.len.and_then(|_| first_time(&head(&entry.name).ok()?)));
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
        let again = |entry: &Entry| Entry {
            name: entry.name.clone(),
            len: entry.len,
            stream: None,
            copy: None,
            was_opened: true,
        };
        Self { entries: self.entries.iter().map(again).collect(), options: self.options.clone(), ..*self }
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

impl Entry {
    fn new(name: PathBuf, stream: Option<Box<dyn Read + Send>>) -> Self {
        let file = stream.is_none().then(|| name.metadata().ok()).flatten();
        Self {
            len: file.filter(|file| file.is_file()).map(|file| file.len()),
            name,
            stream,
            copy: None,
            was_opened: false,
        }
    }

    pub fn open(&mut self, options: InputOptions, keeps_streams: bool) -> Result<Input, Error> {
        if self.len.is_some() {
            return Input::open_with(&self.name, options);
        }
        if std::mem::replace(&mut self.was_opened, true) {
            let cause = match &self.copy {
                Some((_, failure)) => failure.get().map(io::Error::to_string),
                None => Some("no copy was kept".into()),
            };
            let (Some((copy, _)), None) = (&self.copy, &cause) else {
                return Err(io::Error::other(format!(
                    "it cannot be read again: {}",
                    cause.unwrap_or_default()
                ))
                .into());
            };
            let mut copy = copy.try_clone()?;
            return copy.rewind().map_err(Error::from).and_then(|()| Input::from_stream(copy, options));
        }
        let stream = match self.stream.take() {
            Some(stream) => stream,
            None => Box::new(File::open(&self.name).map_err(Error::opening(&self.name))?),
        };
        // Most streams are read once, so a copy that cannot be made matters only when it is needed.
        let Some(copy) = keeps_streams.then(tempfile::tempfile).and_then(Result::ok) else {
            return Input::from_stream(stream, options);
        };
        let failure = Arc::default();
        self.copy = Some((copy.try_clone()?, Arc::clone(&failure)));
        Input::from_stream(Tee { stream, copy, failure }, options)
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

struct Tee {
    stream: Box<dyn Read + Send>,
    copy: File,
    failure: Arc<OnceLock<io::Error>>,
}

impl Read for Tee {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.stream.read(buffer)?;
        if self.failure.get().is_none()
            && let Err(error) = self.copy.write_all(buffer.get(..len).unwrap_or_default())
        {
            let _ = (self.failure.set(error), self.copy.set_len(0));
        }
        Ok(len)
    }
}

fn head(path: &Path) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_LEN as usize);
    File::open(path)?.take(HEAD_LEN).read_to_end(&mut head).map(|_| head)
}

fn holds_reports(head: &[u8]) -> bool {
    let starts_message = |framing: Framing| {
        let message = head.get(framing.header_len()..).unwrap_or_default();
        Kind::ALL.iter().any(|kind| kind.starts(message))
            && SliceReader::new(head).is_ok_and(|it| it.framing() == Some(framing))
    };
    head.starts_with(DL4J_STORE_MAGIC)
        || [Framing::Log, Framing::Sofh, Framing::Raw].into_iter().any(starts_message)
}

fn first_time(head: &[u8]) -> Option<i64> {
    match SliceReader::new(head).ok()?.next()? {
        Event::Message(frame) => Some(frame.view.origin().timestamp_ms),
        // An update may be longer than the head, but has its time in front.
        _ => {
            crate::ReportView::peek(head.get(Framing::Log.header_len()..)?).ok().map(|peek| peek.timestamp_ms)
        }
    }
}
