//! Appending to a log file.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::framing::LOG_HEADER;
use super::system::{self, Identity};
use super::{Cause, Content, Damage, Error, Event, Framing, Reader, Writer};
use crate::Encode;

/// Appends to a log file, which it locks against other writers. Readers ignore the lock.
///
/// # Durability
///
/// | A message survives | after |
/// |---|---|
/// | the process being killed | [`flush`](Self::flush) |
/// | a power cut | [`sync`](Self::sync) |
///
/// It buffers, flushes and recovers from a full disk as a [`Writer`] does. It never syncs unasked.
///
/// If the file is renamed or deleted, the next messages begin a new log at the same path.
#[derive(Debug)]
pub struct LogWriter {
    writer: Writer<File>,
    path: PathBuf,
    may_be_foreign: bool,
    identity: Option<Identity>,
    has_reopened: bool,
    dropped_tail: Option<Range<u64>>,
    /// A new file survives a power cut only once its folder is synced too.
    unsynced_folder: Option<PathBuf>,
}

impl LogWriter {
    /// Opens or creates a log. An existing one is read through once, and if its last record is
    /// cut off, that record is removed. Any other damage stays as it is, for readers to skip. A file
    /// of under 12 bytes has no checksum to show that it is a log, and is refused.
    ///
    /// # Errors
    ///
    /// The file cannot be opened, another writer holds it, or it is not a log. A file with
    /// records but no message that statwire knows counts as [`Content::TfRecord`], since it may
    /// be someone's data set. [`open_foreign`](Self::open_foreign) takes it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_checked(path.as_ref(), false)
    }

    /// Like [`open`](Self::open), but also takes a log that holds only messages of your own
    /// schema. It cannot tell that from a TFRecord data set, and would append to one.
    ///
    /// # Errors
    ///
    /// The file cannot be opened, another writer holds it, or it is in another format.
    pub fn open_foreign(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_checked(path.as_ref(), true)
    }

    fn open_checked(path: &Path, may_be_foreign: bool) -> Result<Self, Error> {
        let (file, dropped_tail) = prepare(path, may_be_foreign)?;
        Ok(Self {
            identity: Identity::of(&file),
            writer: Writer::new(file, Framing::Log),
            // The process may change its directory.
            path: std::path::absolute(path)?,
            may_be_foreign,
            has_reopened: false,
            dropped_tail,
            unsynced_folder: folder_of(path),
        })
    }

    /// As [`Writer::with_max_message_len`].
    #[must_use]
    pub fn with_max_message_len(mut self, limit: usize) -> Self {
        self.writer.limit = limit;
        self
    }

    /// The bytes of the cut-off record that opening removed, if there was one.
    pub fn dropped_tail(&self) -> Option<Range<u64>> {
        self.dropped_tail.clone()
    }

    /// Adds a message to the buffer.
    ///
    /// # Errors
    ///
    /// As [`Writer::write`].
    pub fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        if self.writer.is_full() {
            self.flush()?;
        }
        self.writer.write(message)
    }

    /// Hands every message to the operating system, where readers see it.
    ///
    /// # Errors
    ///
    /// The write fails, as it does on a full disk.
    pub fn flush(&mut self) -> Result<(), Error> {
        if self.writer.waiting() > 0 {
            self.reopen()?;
        }
        self.writer.flush()
    }

    /// Begins a new log if the file is no longer at its path, as after a rotation. If that fails, the
    /// messages that wait in the buffer stay there.
    pub(crate) fn reopen(&mut self) -> Result<(), Error> {
        if self.identity.is_some_and(|identity| identity.has_left(&self.path)) {
            let (file, _) = prepare(&self.path, self.may_be_foreign)?;
            // `sync` will not reach the old log again, so sync it now for whoever moved it away.
            let _ = self.writer.get_ref().sync_data();
            (self.identity, self.unsynced_folder) = (Identity::of(&file), folder_of(&self.path));
            self.writer.retarget(file);
            self.has_reopened = true;
        }
        Ok(())
    }

    /// Whether a new log was begun since the last call.
    #[cfg(any(feature = "collect", feature = "listen"))]
    pub(crate) fn take_reopened(&mut self) -> bool {
        std::mem::take(&mut self.has_reopened)
    }

    /// How many messages are not wholly in the file.
    #[cfg(any(feature = "collect", feature = "listen"))]
    pub(crate) fn waiting(&self) -> u64 {
        self.writer.waiting()
    }

    /// Drops the messages that are not wholly in the file, for an owner that has counted them as lost and
    /// writes no more.
    #[cfg(feature = "listen")]
    pub(crate) fn discard(&mut self) {
        self.writer.discard();
    }

    /// Flushes, and waits until the disk has every message.
    ///
    /// # Errors
    ///
    /// The write or the sync fails, or the file was deleted after the last message.
    pub fn sync(&mut self) -> Result<(), Error> {
        self.flush()?;
        let file = self.writer.get_ref();
        if system::is_deleted(file) && self.identity.is_some() {
            let problem = format!("{} was deleted while it was being written", self.path.display());
            return Err(io::Error::new(io::ErrorKind::NotFound, problem).into());
        }
        if file.metadata()?.is_file() {
            file.sync_data()?;
            // Not every system lets a folder be opened or synced.
            if let Some(Ok(folder)) = self.unsynced_folder.take().map(File::open) {
                let _ = folder.sync_all();
            }
        }
        Ok(())
    }
}

impl Drop for LogWriter {
    fn drop(&mut self) {
        let _ = self.flush();
        // A forked process that still has the file open would keep it locked.
        let _ = self.writer.get_ref().unlock();
    }
}

/// Opens and locks a log, and removes its cut-off tail.
fn prepare(path: &Path, may_be_foreign: bool) -> Result<(File, Option<Range<u64>>), Error> {
    let mut file = system::open_exclusively(path)?;
    // A device or a pipe has no earlier content, and reading it might never end.
    if !file.metadata()?.is_file() {
        return Ok((file, None));
    }
    let tail = find_cut_off_tail(&file, may_be_foreign).map_err(|error| match error {
        Error::Unrecognized { found } => Error::NotALog { path: path.into(), found },
        other => other,
    })?;
    if let Some(tail) = &tail {
        file.set_len(tail.start)?;
    }
    file.seek(SeekFrom::End(0))?;
    Ok((file, tail))
}

fn folder_of(path: &Path) -> Option<PathBuf> {
    Some(path.canonicalize().ok()?.parent()?.into())
}

fn find_cut_off_tail(file: &File, may_be_foreign: bool) -> Result<Option<Range<u64>>, Error> {
    let mut reader = Reader::new(file);
    if let Some(found) = reader.recognize()?.filter(|&found| found != Content::Framed(Framing::Log)) {
        return Err(Error::Unrecognized { found });
    }
    // An earlier writer may have had a higher limit.
    let mut reader = reader.with_max_message_len(u32::MAX as usize);
    let (mut tail, mut has_ours, mut has_others) = (None, false, false);
    while let Some(event) = reader.next_event()? {
        match event {
            Event::Message(_) => has_ours = true,
            Event::Foreign(record) if record.is_from_newer_release() => has_ours = true,
            Event::Foreign(_) | Event::Damaged(Damage { cause: Cause::Invalid(_), .. }) => has_others = true,
            Event::Damaged(_) => {}
            Event::CutOff(range) if range.end < LOG_HEADER as u64 => {
                return Err(Error::Unrecognized { found: Content::Unknown });
            }
            Event::CutOff(range) => tail = Some(range),
        }
    }
    if has_others && !has_ours && !may_be_foreign {
        Err(Error::Unrecognized { found: Content::TfRecord })
    } else {
        Ok(tail)
    }
}
