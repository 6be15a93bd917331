//! Appending to a log file.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::introductions::Introductions;
use super::shared_file::{Change, SharedFile};
use super::{Error, Framing, Record, Writer, rotation};
use crate::Encode;

/// Appends to a log file, beside any number of other writers and readers.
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
/// If the file is renamed, deleted or truncated, the next messages begin a new log at the same path. That starts
/// with the storage metadata and the static info of each run that has not ended.
#[derive(Debug)]
pub struct LogWriter {
    writer: Writer<File>,
    log: SharedFile,
    path: PathBuf,
    may_be_foreign: bool,
    introductions: Introductions,
    needs_introductions: bool,
    has_begun_anew: bool,
    /// Whether messages that it had stored are gone, until an error has said so.
    is_removed: bool,
    /// The session and worker ids of the runs that were under way then.
    losers: Vec<(String, String)>,
    dropped_tail: Option<Range<u64>>,
}

impl LogWriter {
    /// Opens or creates a log. Of an existing one it reads only the start and the end. If its last record is
    /// cut off, that record is removed. Any other damage stays as it is, for readers to skip. A file
    /// of under 12 bytes has no checksum to show that it is a log, and is refused.
    ///
    /// # Errors
    ///
    /// The file cannot be opened, or it is not a log. A file with no report, and with a record that is no SBE
    /// message with the standard header, counts as [`Content::TfRecord`](super::Content::TfRecord), since it may be someone's data set.
    /// [`open_foreign`](Self::open_foreign) takes it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_checked(path.as_ref(), false)
    }

    /// Like [`open`](Self::open), but also takes a log whose schema has a header of its own.
    /// It cannot tell that from a TFRecord data set, and would append to one.
    ///
    /// # Errors
    ///
    /// The file cannot be opened, or it is in another format.
    pub fn open_foreign(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_checked(path.as_ref(), true)
    }

    fn open_checked(path: &Path, may_be_foreign: bool) -> Result<Self, Error> {
        let (log, dropped_tail) = SharedFile::open(path, may_be_foreign)?;
        Ok(Self {
            writer: Writer::new(log.file.try_clone()?, Framing::Log),
            log,
            // The process may change its directory.
            path: std::path::absolute(path)?,
            may_be_foreign,
            introductions: Introductions::default(),
            needs_introductions: false,
            has_begun_anew: false,
            is_removed: false,
            losers: Vec::new(),
            dropped_tail,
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
        if self.writer.waiting() == 0 { Ok(()) } else { self.append() }
    }

    /// Flushes, and waits until the disk has every message.
    ///
    /// # Errors
    ///
    /// The write or the sync fails, or the log was deleted or truncated after messages were stored in it.
    pub fn sync(&mut self) -> Result<(), Error> {
        self.flush()?;
        self.log.sync()?;
        let is_truncated = || self.log.file.metadata().is_ok_and(|file| self.log.is_truncated(file.len()));
        self.is_removed |= self.log.is_shared() && (is_truncated() || self.is_deleted(&self.log));
        self.take_removal()
    }

    /// Writes what waits. If the file is no longer at its path, it first begins a new log.
    pub(crate) fn append(&mut self) -> Result<(), Error> {
        if !self.log.is_shared() {
            return self.writer.flush();
        }
        let appended = self.begin_append().and_then(|()| self.write_waiting());
        self.log.unlock();
        appended
    }

    fn note_removal(&mut self) {
        self.is_removed = true;
        self.losers = self.introductions.workers().collect();
    }

    fn is_deleted(&self, log: &SharedFile) -> bool {
        !log.is_empty() && rotation::is_lost(&log.file, &self.path)
    }

    fn begin_append(&mut self) -> Result<(), Error> {
        let mut change = self.log.begin_append(&self.path)?;
        if change == Change::Left {
            self.log.unlock();
            let (new, _) = SharedFile::open(&self.path, self.may_be_foreign)?;
            self.writer.retarget(new.file.try_clone()?);
            let mut old = std::mem::replace(&mut self.log, new);
            if self.is_deleted(&old) {
                self.note_removal();
            }
            // `sync` will not reach the old log again, so sync it now for whoever moved it away.
            let _ = old.sync();
            self.needs_introductions = true;
            self.has_begun_anew = true;
            change = self.log.begin_append(&self.path)?;
        }
        if change == Change::Truncated {
            self.needs_introductions = true;
            self.has_begun_anew = true;
            self.note_removal();
        }
        Ok(())
    }

    /// After a failure, the next append of any writer removes the part of a record that the file has taken.
    fn write_waiting(&mut self) -> Result<(), Error> {
        if self.needs_introductions {
            let mut records = Writer::new(Vec::new(), Framing::Log).with_max_message_len(usize::MAX);
            self.introductions.iter().try_for_each(|message| records.write(&Record::of(message)))?;
            let records = records.into_inner()?;
            std::io::Write::write_all(&mut &self.log.file, &records)?;
            if !records.is_empty() {
                self.log.wrote(&records);
                self.log.end_append(true);
            }
            self.needs_introductions = false;
        }
        if self.writer.waiting() == 0 {
            return Ok(());
        }
        let drained = self.writer.drain_whole(|record| {
            self.log.wrote(record);
            self.introductions.note(record.get(Framing::Log.header_len()..).unwrap_or_default());
        });
        self.log.end_append(drained.is_ok());
        Ok(drained?)
    }

    /// Gives the error of a log that was deleted or truncated, once.
    pub(crate) fn take_removal(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.is_removed) {
            Err(Error::Removed { path: self.path.clone() })
        } else {
            Ok(())
        }
    }

    /// Whether a new log was begun since the last call, for an owner that tells of that by itself.
    #[cfg(feature = "listen")]
    pub(crate) fn take_begun_anew(&mut self) -> bool {
        std::mem::take(&mut self.has_begun_anew)
    }

    /// The runs that have lost messages, if the log was deleted or truncated since the last call.
    #[cfg(feature = "listen")]
    pub(crate) fn take_losers(&mut self) -> Option<Vec<(String, String)>> {
        self.take_removal().err().map(|_| std::mem::take(&mut self.losers))
    }

    #[cfg(feature = "listen")]
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// How many messages are not wholly in the file.
    #[cfg(any(feature = "collect", feature = "listen"))]
    pub(crate) fn waiting(&self) -> u64 {
        self.writer.waiting()
    }

    /// Drops the messages that are not wholly in the file, for an owner that has counted them as lost and
    /// writes no more.
    pub(crate) fn discard(&mut self) {
        self.writer.discard();
    }
}

impl Drop for LogWriter {
    fn drop(&mut self) {
        let _ = self.flush();
        // The writer's own drop would try again without the lock.
        self.discard();
    }
}
