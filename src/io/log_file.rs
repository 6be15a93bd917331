//! Appending to a log file.

use std::fs::{File, TryLockError};
use std::ops::Range;
use std::path::{Path, PathBuf};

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
#[derive(Debug)]
pub struct LogWriter {
    writer: Writer<File>,
    dropped_tail: Option<Range<u64>>,
    /// A new file survives a power cut only once its folder is synced too.
    unsynced_folder: Option<PathBuf>,
}

impl LogWriter {
    /// Opens or creates a log. An existing one is read through once, and if its last record is
    /// cut off, that record is removed. Any other damage stays as it is, for readers to skip.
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
        let file =
            File::options().read(true).append(true).create(true).open(path).map_err(Error::opening(path))?;
        let mut dropped_tail = None;
        // A device or a pipe has no earlier content, and reading it might never end.
        if file.metadata()?.is_file() {
            file.try_lock().map_err(|error| match error {
                TryLockError::WouldBlock => Error::Locked { path: path.into() },
                TryLockError::Error(error) => Error::opening(path)(error),
            })?;
            dropped_tail = find_cut_off_tail(&file, may_be_foreign).map_err(|error| match error {
                Error::Unrecognized { found } => Error::NotALog { path: path.into(), found },
                other => other,
            })?;
        }
        if let Some(tail) = &dropped_tail {
            // On Windows a handle that appends may not truncate.
            File::options().write(true).open(path).map_err(Error::opening(path))?.set_len(tail.start)?;
        }
        let unsynced_folder = path.canonicalize().ok().and_then(|path| Some(path.parent()?.into()));
        Ok(Self { writer: Writer::new(file, Framing::Log), dropped_tail, unsynced_folder })
    }

    /// As [`Writer::with_max_message_len`].
    #[must_use]
    pub fn with_max_message_len(self, limit: usize) -> Self {
        Self { writer: self.writer.with_max_message_len(limit), ..self }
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
        self.writer.write(message)
    }

    /// Hands every message to the operating system, where readers see it.
    ///
    /// # Errors
    ///
    /// The write fails, as it does on a full disk.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.writer.flush()
    }

    /// Flushes, and waits until the disk has every message.
    ///
    /// # Errors
    ///
    /// The write or the sync fails.
    pub fn sync(&mut self) -> Result<(), Error> {
        self.flush()?;
        let file = self.writer.get_ref();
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
            Event::Foreign(_) | Event::Damaged(Damage { cause: Cause::Invalid(_), .. }) => has_others = true,
            Event::Damaged(_) => {}
            Event::CutOff(range) => tail = Some(range),
        }
    }
    if has_others && !has_ours && !may_be_foreign {
        Err(Error::Unrecognized { found: Content::TfRecord })
    } else {
        Ok(tail)
    }
}
