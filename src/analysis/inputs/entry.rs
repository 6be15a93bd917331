//! One file or stream of a scan, which a second pass opens again.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::io::Error;
use crate::{Input, InputOptions};

pub struct Entry {
    pub name: PathBuf,
    /// `None` for anything but a regular file.
    pub len: Option<u64>,
    stream: Option<Box<dyn Read + Send>>,
    copy: Option<StreamCopy>,
    was_opened: bool,
}

/// What a stream gave, in a temporary file.
#[derive(Clone)]
struct StreamCopy {
    file: Arc<File>,
    /// Why the file does not have all of it.
    failure: Arc<OnceLock<io::Error>>,
}

impl Entry {
    pub fn new(name: PathBuf, stream: Option<Box<dyn Read + Send>>) -> Self {
        let file = stream.is_none().then(|| name.metadata().ok()).flatten();
        let len = file.filter(|file| file.is_file()).map(|file| file.len());
        Self { name, len, stream, copy: None, was_opened: false }
    }

    /// The same file for another scan. A stream fails to open there.
    pub fn again(&self) -> Self {
        Self { name: self.name.clone(), len: self.len, stream: None, copy: None, was_opened: true }
    }

    pub fn open(&mut self, options: InputOptions, keeps_streams: bool) -> Result<Input, Error> {
        if self.len.is_some() {
            return Input::open_with(&self.name, options);
        }
        if std::mem::replace(&mut self.was_opened, true) {
            return Input::from_stream(self.rewound_copy()?, options);
        }
        let stream = match self.stream.take() {
            Some(stream) => stream,
            None => Box::new(File::open(&self.name).map_err(Error::opening(&self.name))?),
        };
        // Most streams are read once, so a copy that cannot be made matters only when it is needed.
        let Some(file) = keeps_streams.then(tempfile::tempfile).and_then(Result::ok) else {
            return Input::from_stream(stream, options);
        };
        let copy = self.copy.insert(StreamCopy { file: file.into(), failure: Arc::default() }).clone();
        Input::from_stream(Tee { stream, copy }, options)
    }

    fn rewound_copy(&self) -> io::Result<Arc<File>> {
        let lost = |cause: &dyn fmt::Display| io::Error::other(format!("it cannot be read again: {cause}"));
        let mut copy = self.copy.clone().ok_or_else(|| lost(&"no copy was kept"))?;
        match copy.failure.get() {
            Some(failure) => Err(lost(failure)),
            None => copy.file.rewind().map(|()| copy.file),
        }
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

struct Tee {
    stream: Box<dyn Read + Send>,
    copy: StreamCopy,
}

impl Read for Tee {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.stream.read(buffer)?;
        let StreamCopy { file, failure } = &mut self.copy;
        if failure.get().is_none()
            && let Err(error) = file.write_all(buffer.get(..len).unwrap_or_default())
        {
            // Emptying it gives the space back, since the disk may be full.
            let _ = (failure.set(error), file.set_len(0));
        }
        Ok(len)
    }
}
