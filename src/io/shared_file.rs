//! A log file that several processes append to. Each holds its lock only for one append.

use std::fs::{File, TryLockError};
use std::io::{Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::system::{self, Identity};
use super::{Error, log_tail};

/// A lock that is held for longer belongs to a process that is stopped, or that died and left it to a child.
const PATIENCE: Duration = Duration::from_secs(3);
const PAUSES: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(2)];

#[derive(Debug)]
pub struct SharedFile {
    pub file: File,
    /// `None` for a device or a pipe, and where the file cannot be shared.
    identity: Option<Identity>,
    /// Where the last record ends that this writer has seen whole.
    pub end: u64,
    is_lock_stuck: bool,
    /// A new file survives a power cut only once its folder is synced too.
    unsynced_folder: Option<PathBuf>,
}

/// What has happened to the file since the last append.
#[derive(Debug, PartialEq, Eq)]
pub enum Change {
    None,
    /// It ended inside a record, which has been removed.
    CutOff(Range<u64>),
    Truncated,
    /// Its path leads to another file, or to none.
    Left,
}

impl SharedFile {
    /// Also gives the cut-off record that it has removed.
    pub fn open(path: &Path, may_be_foreign: bool) -> Result<(Self, Option<Range<u64>>), Error> {
        let file = system::open_to_append(path)?;
        let unsynced_folder = path.canonicalize().ok().and_then(|path| Some(path.parent()?.into()));
        let mut this =
            Self { identity: Identity::of(&file), file, end: 0, is_lock_stuck: false, unsynced_folder };
        // A device or a pipe has no earlier content, and reading it might never end.
        if !this.file.metadata()?.is_file() {
            return Ok((this, None));
        }
        this.end = log_tail::check(&this.file, may_be_foreign).map_err(|error| match error {
            Error::Unrecognized { found } => Error::NotALog { path: path.into(), found },
            other => other,
        })?;
        this.lock();
        let change = this.file.metadata().map_err(Error::from).and_then(|now| this.catch_up(now.len(), true));
        this.unlock();
        this.file.seek(SeekFrom::End(0))?;
        Ok((this, if let Change::CutOff(range) = change? { Some(range) } else { None }))
    }

    pub fn is_shared(&self) -> bool {
        self.identity.is_some()
    }

    /// Locks the file, and makes it end with a whole record. Call [`unlock`](Self::unlock) whatever the result.
    #[inline]
    pub fn begin_append(&mut self, path: &Path) -> Result<Change, Error> {
        let is_alone = self.lock();
        match path.metadata() {
            Ok(now) if Identity::from_metadata(&now) != self.identity => Ok(Change::Left),
            Ok(now) => self.catch_up(now.len(), is_alone),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Change::Left),
            Err(_) => self.catch_up(self.file.metadata()?.len(), is_alone),
        }
    }

    #[inline]
    pub fn unlock(&self) {
        let _ = self.is_shared().then(|| self.file.unlock());
    }

    pub fn sync(&mut self) -> Result<(), Error> {
        if self.file.metadata()?.is_file() {
            self.file.sync_data()?;
            // Not every system lets a folder be opened or synced.
            if let Some(Ok(folder)) = self.unsynced_folder.take().map(File::open) {
                let _ = folder.sync_all();
            }
        }
        Ok(())
    }

    /// Whether no other append can be under way. Without the lock one is still whole, since the file is in append
    /// mode, but an incomplete record may then be another writer's that is yet to end.
    #[inline]
    fn lock(&mut self) -> bool {
        match self.is_shared().then(|| self.file.try_lock()) {
            None | Some(Ok(())) => self.is_lock_stuck = false,
            Some(Err(TryLockError::WouldBlock)) if !self.is_lock_stuck => return self.wait_for_lock(),
            // Some clusters' file systems have no locks.
            Some(Err(_)) => return false,
        }
        true
    }

    #[cold]
    fn wait_for_lock(&mut self) -> bool {
        let len = |file: &File| file.metadata().map(|file| file.len()).ok();
        let (since, before, [mut pause, longest]) = (Instant::now(), len(&self.file), PAUSES);
        while self.file.try_lock().is_err() {
            if since.elapsed() > PATIENCE {
                self.is_lock_stuck = true;
                return len(&self.file) == before;
            }
            std::thread::sleep(pause);
            pause = longest.min(2 * pause);
        }
        true
    }

    #[inline]
    fn catch_up(&mut self, len: u64, may_cut: bool) -> Result<Change, Error> {
        if len == self.end {
            return Ok(Change::None);
        }
        let is_truncated = len < self.end;
        let new = if is_truncated { 0..len } else { self.end..len };
        let tail = if may_cut { log_tail::find_cut_off(&self.file, new)? } else { None };
        let tail = tail.filter(|tail| self.file.metadata().is_ok_and(|now| now.len() == tail.end));
        if let Some(tail) = &tail {
            self.file.set_len(tail.start)?;
        }
        self.end = tail.as_ref().map_or(len, |tail| tail.start);
        Ok(if is_truncated { Change::Truncated } else { tail.map_or(Change::None, Change::CutOff) })
    }
}
