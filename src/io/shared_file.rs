//! A log file that several processes append to. Each holds its lock only for one append.

use std::fs::{File, TryLockError};
use std::io::{Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::framing::LOG_TRAILER;
use super::system::{self, Identity};
use super::{Error, log_tail};

/// A lock that is held for so long while the file does not grow belongs to a process that is stopped, or that died
/// and left it to a child. The second time holds even if it grows, which may be by writers that have given up.
const PATIENCE: [Duration; 2] = [Duration::from_secs(3), Duration::from_secs(30)];
/// How many records of others it steps over to find the file's end: on opening, and before an append.
const OPENING_HOPS: usize = 256;
const APPENDING_HOPS: usize = 4;
const PAUSES: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(2)];

#[derive(Debug)]
pub struct SharedFile {
    pub file: File,
    /// `None` for a device or a pipe, and where the file cannot be shared.
    identity: Option<Identity>,
    /// Where the last record ends that this writer has seen whole.
    end: u64,
    /// Where its own last record ends, and that record's checksum.
    own: Option<(u64, [u8; LOG_TRAILER])>,
    has_lock: bool,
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
        let mut this = Self {
            identity: Identity::of(&file),
            file,
            end: 0,
            own: None,
            has_lock: false,
            is_lock_stuck: false,
            unsynced_folder,
        };
        // A device or a pipe has no earlier content, and reading it might never end.
        if !this.file.metadata()?.is_file() {
            return Ok((this, None));
        }
        log_tail::check(&this.file, may_be_foreign).map_err(|error| match error {
            Error::Unrecognized { found } => Error::NotALog { path: path.into(), found },
            other => other,
        })?;
        this.lock();
        let change =
            this.file.metadata().map_err(Error::from).and_then(|now| this.catch_up(now.len(), OPENING_HOPS));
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
        self.lock();
        match path.metadata() {
            Ok(now) if Identity::from_metadata(&now) != self.identity => Ok(Change::Left),
            Ok(now) => self.catch_up(now.len(), APPENDING_HOPS),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Change::Left),
            Err(_) => self.catch_up(self.file.metadata()?.len(), APPENDING_HOPS),
        }
    }

    /// Takes note of whole records that it has just appended.
    #[inline]
    pub fn wrote(&mut self, records: &[u8]) {
        self.end += records.len() as u64;
        self.own = records.last_chunk().map(|checksum| (self.end, *checksum)).or(self.own);
    }

    /// Without the lock, others may have appended since the file's length was read.
    pub fn end_append(&mut self, is_whole: bool) {
        if !self.has_lock {
            let end = self.file.stream_position().ok().filter(|_| is_whole);
            self.own = end.zip(self.own).map(|(end, (_, checksum))| (end, checksum));
            self.end = end.unwrap_or(0);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.end == 0
    }

    /// Whether what it has stored is gone from a file of that length, even if others have filled it again.
    pub fn is_truncated(&self, len: u64) -> bool {
        let Some((end, checksum)) = self.own else { return len < self.end };
        let mut found = [0; LOG_TRAILER];
        len < end
            || system::read_at(&self.file, &mut found, end - LOG_TRAILER as u64)
                .is_ok_and(|()| found != checksum)
    }

    #[inline]
    pub fn unlock(&self) {
        let _ = self.is_shared().then(|| self.file.unlock());
    }

    pub fn sync(&mut self) -> Result<(), Error> {
        if self.file.metadata()?.is_file() {
            system::sync(&self.file)?;
            // Not every system lets a folder be opened or synced.
            if let Some(Ok(folder)) = self.unsynced_folder.take().map(File::open) {
                let _ = folder.sync_all();
            }
        }
        Ok(())
    }

    /// Without the lock an append is still whole on a local file system, since the file is in append mode. But an
    /// incomplete record may then be another writer's that is yet to end.
    #[inline]
    fn lock(&mut self) {
        self.has_lock = match self.is_shared().then(|| self.file.try_lock()) {
            None | Some(Ok(())) => true,
            Some(Err(TryLockError::WouldBlock)) if !self.is_lock_stuck => self.wait_for_lock(),
            // Some clusters' file systems have no locks.
            Some(Err(_)) => false,
        };
        self.is_lock_stuck = !self.has_lock;
    }

    #[cold]
    fn wait_for_lock(&self) -> bool {
        let len = || self.file.metadata().map(|file| file.len()).ok();
        let [mut pause, longest] = PAUSES;
        let [for_growth, in_all] = PATIENCE;
        let began = Instant::now();
        let mut growth = (began, len());
        while self.file.try_lock().is_err() {
            if growth.0.elapsed() > for_growth {
                if len() == growth.1 || began.elapsed() > in_all {
                    return false;
                }
                growth = (Instant::now(), len());
            }
            std::thread::sleep(pause);
            pause = longest.min(2 * pause);
        }
        true
    }

    #[inline]
    fn catch_up(&mut self, len: u64, hops: usize) -> Result<Change, Error> {
        let is_truncated = self.is_truncated(len);
        if len == self.end && !is_truncated {
            return Ok(Change::None);
        }
        self.own.take_if(|_| is_truncated);
        let new = if is_truncated || len < self.end { 0..len } else { self.end..len };
        let tail = if self.has_lock { log_tail::find_cut_off(&self.file, new, hops)? } else { None };
        // A writer that has given up on the lock may have appended meanwhile.
        let tail = tail.filter(|tail| self.file.metadata().is_ok_and(|now| now.len() == tail.end));
        if let Some(tail) = &tail {
            self.file.set_len(tail.start)?;
        }
        self.end = tail.as_ref().map_or(len, |tail| tail.start);
        Ok(if is_truncated { Change::Truncated } else { tail.map_or(Change::None, Change::CutOff) })
    }
}
