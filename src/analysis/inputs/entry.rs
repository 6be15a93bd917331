//! One file or stream of a scan, which a second pass opens again.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use crate::analysis::spool::Spool;
use crate::analysis::{Found, Scanned};
use crate::input::join::PARTS;
use crate::io::system::Identity;
use crate::io::{Error, Event};
use crate::{Input, InputOptions};

pub struct Entry {
    pub name: PathBuf,
    /// Absolute, since the process may change its directory.
    pub path: PathBuf,
    /// `None` for anything but a regular file.
    pub len: Option<u64>,
    /// The length of a record's header, once it is open, if it is a file that can be read at any offset.
    pub header_len: Option<usize>,
    pub identity: Option<Identity>,
    /// Whether it is held open, so that no other file can get its identity.
    pub is_followed: bool,
    /// The file, once it has left its path while it was being followed.
    kept: Option<Arc<File>>,
    stream: Option<Box<dyn Read + Send>>,
    /// What a stream has given, once it is open.
    copy: Option<Spool>,
    is_copy_complete: bool,
    keeps_copy: bool,
}

/// The time, sequence number, iteration and kind of a message, and its checksum.
type Beginning = (i64, Option<u64>, Option<i64>, Option<usize>, u32);

impl Entry {
    pub fn new(name: PathBuf, stream: Option<Box<dyn Read + Send>>) -> Self {
        let file = stream.is_none().then(|| name.metadata().ok()).flatten().filter(|file| file.is_file());
        let (len, identity) =
            (file.as_ref().map(|file| file.len()), file.as_ref().and_then(Identity::from_metadata));
        let path = std::path::absolute(&name).unwrap_or_else(|_| name.clone());
        Self {
            name,
            path,
            len,
            header_len: None,
            identity,
            is_followed: false,
            kept: None,
            stream,
            copy: None,
            is_copy_complete: false,
            keeps_copy: true,
        }
    }

    /// The same input for another pass. With `grows`, a file is read as far as it reaches by now.
    pub fn again(&self, grows: bool) -> Self {
        let now = self.kept.as_ref().map_or_else(|| self.path.metadata(), |file| file.metadata());
        let grown = now.ok().filter(|_| grows).map(|file| file.len());
        Self {
            name: self.name.clone(),
            path: self.path.clone(),
            len: self.len.map(|len| len.max(grown.unwrap_or(0))),
            stream: None,
            copy: self.copy.clone(),
            kept: self.kept.clone(),
            is_copy_complete: true,
            ..*self
        }
    }

    /// Whether `other`, which has the same identity, is this file. That of a deleted file may be used again.
    pub fn may_be(&self, other: &Self) -> bool {
        self.is_followed || self.path == other.path || self.len == other.len
    }

    /// Holds on to the file of `input` if its path no longer leads to it, since a later pass will need it.
    pub fn keep_if_rotated(&mut self, input: &Input) {
        if self.kept.is_none() && self.identity.is_some_and(|it| it.has_left(&self.path)) {
            self.kept = input.file().and_then(|file| file.try_clone().ok()).map(Arc::new);
        }
    }

    /// For a stream that is read just once.
    pub fn keep_no_copy(&mut self) {
        self.keeps_copy = self.is_copy_complete;
        if let Some(copy) = &self.copy
            && !self.keeps_copy
        {
            copy.close();
        }
    }

    pub fn is_unreadable(&self) -> bool {
        self.stream.is_none() && self.copy.is_none() && (!self.path.exists() || self.path.is_dir())
    }

    pub fn is_live(&self) -> bool {
        self.len.is_none() && !self.is_copy_complete
    }

    #[inline]
    pub fn scanned<'a>(&'a self, index: usize, progress: u64, found: Found<'a>) -> Scanned<'a> {
        Scanned { input: &self.name, progress, is_stream: self.is_live(), found, index }
    }

    pub fn open(&mut self, options: &InputOptions) -> Result<Input, Error> {
        if self.len.is_some() {
            return Input::from_file(self.file_from(0)?, None, options.clone());
        }
        if let Some(copy) = &self.copy {
            return Input::from_stream(copy.read_from(0), options.clone());
        }
        let stream = match self.stream.take() {
            Some(stream) => stream,
            None => Box::new(File::open(&self.path).map_err(Error::opening(&self.name))?),
        };
        let copy = self.copy.insert(Spool::default()).clone();
        if !self.keeps_copy {
            copy.close();
        }
        Input::from_stream(Tee { stream, copy }, options.clone())
    }

    /// Appends up to `len` bytes from `offset` on.
    pub fn read_at(&self, offset: u64, len: u64, bytes: &mut Vec<u8>) -> Result<(), Error> {
        // A kept file shares its position with the reader that follows it.
        let before = self.kept.as_deref().map(|mut file| file.stream_position()).transpose()?;
        let mut file = self.file_from(offset)?;
        let read = (&mut file).take(len).read_to_end(bytes);
        before.map(|position| file.seek(SeekFrom::Start(position))).transpose()?;
        Ok(read.map(drop)?)
    }

    /// It fails if the file is no longer the one that was found, since what was learnt of that would not fit.
    fn file_from(&self, offset: u64) -> Result<File, Error> {
        let file = self.kept.as_ref().map_or_else(|| File::open(&self.path), |file| file.try_clone());
        let mut file = file.map_err(Error::opening(&self.name))?;
        let now = file.metadata()?;
        if Identity::from_metadata(&now) != self.identity {
            return Err(Error::Replaced { position: offset });
        }
        file.seek(SeekFrom::Start(offset))?;
        Ok(file)
    }

    /// Sorts inputs by their content alone: by the first message that introduces no run, and then longest first.
    /// It reads a stream to its end. What fails here fails again when the input is read.
    pub fn rank(&mut self, options: &InputOptions) -> (Option<Beginning>, i128) {
        let mut beginning = None;
        let mut input = self.open(&options.clone().with_follow(false));
        while let Ok(Ok(Some(event))) = input.as_mut().map(Input::next_event) {
            let Event::Message(crate::io::Frame { view, bytes, .. }) = event else { continue };
            if beginning.is_none_or(|(_, _, iteration, ..): Beginning| iteration.is_none()) {
                let part = PARTS.iter().position(|&kind| kind == view.kind());
                let sequence = view.numbering().map(|(_, sequence)| sequence);
                beginning = Some((
                    view.origin().timestamp_ms,
                    sequence,
                    view.iteration(),
                    part,
                    crc32c::crc32c(bytes),
                ));
            }
            if view.iteration().is_some() && !self.is_live() {
                break;
            }
        }
        self.is_copy_complete = true;
        (beginning, -i128::from(self.len.or(self.copy.as_ref().map(Spool::len)).unwrap_or(0)))
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

struct Tee {
    stream: Box<dyn Read + Send>,
    copy: Spool,
}

impl Read for Tee {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.stream.read(buffer);
        match &read {
            // Most streams are read once, so a copy that cannot be made matters only when it is needed.
            Ok(len) => _ = self.copy.append(buffer.get(..*len).unwrap_or_default()),
            Err(error) if error.kind() != io::ErrorKind::Interrupted => self.copy.fail_at_end(error),
            Err(_) => {}
        }
        read
    }
}
