//! Bytes that are kept for later: in memory while they are few, and then in a temporary file.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::SpooledTempFile;

use crate::io::TemporaryFile;

const IN_MEMORY: usize = 1 << 20;
const BATCH: usize = 64 << 10;

/// Clones share the bytes.
#[derive(Clone, Debug)]
pub struct Spool(Arc<Mutex<io::Result<Kept>>>);

#[derive(Debug)]
struct Kept {
    file: SpooledTempFile,
    len: u64,
    /// The last bytes, which are not in the file yet.
    tail: Vec<u8>,
    /// Why their source gave no more.
    failure: Option<String>,
}

impl Default for Spool {
    fn default() -> Self {
        let kept = Kept { file: SpooledTempFile::new(IN_MEMORY), len: 0, tail: Vec::new(), failure: None };
        Self(Arc::new(Mutex::new(Ok(kept))))
    }
}

impl Spool {
    /// Gives the offset of the bytes.
    pub fn append(&self, bytes: &[u8]) -> io::Result<u64> {
        self.with(|kept| {
            kept.tail.extend_from_slice(bytes);
            kept.len += bytes.len() as u64;
            if kept.tail.len() >= BATCH { kept.write_tail() } else { Ok(()) }?;
            Ok(kept.len - bytes.len() as u64)
        })
    }

    pub fn len(&self) -> u64 {
        self.lock().as_ref().map_or(0, |kept| kept.len)
    }

    pub fn read_from(&self, offset: u64) -> impl Read + Send + use<> {
        Reader { spool: self.clone(), offset }
    }

    /// Makes a reader fail at the end, as the source of the bytes did.
    pub fn fail_at_end(&self, error: &io::Error) {
        if let Ok(kept) = &mut *self.lock() {
            kept.failure = Some(error.to_string());
        }
    }

    /// Gives the space back, and keeps nothing more.
    pub fn close(&self) {
        *self.lock() = Err(io::Error::other("it was not kept"));
    }

    /// A failure closes it too, since the disk may be full.
    fn with<T>(&self, action: impl FnOnce(&mut Kept) -> io::Result<T>) -> io::Result<T> {
        let failed = |error: &io::Error| io::Error::other(TemporaryFile(error.to_string()));
        let mut state = self.lock();
        action(state.as_mut().map_err(|error| failed(error))?).map_err(|error| {
            let shown = failed(&error);
            *state = Err(error);
            shown
        })
    }

    fn lock(&self) -> MutexGuard<'_, io::Result<Kept>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Kept {
    fn write_tail(&mut self) -> io::Result<()> {
        if !self.tail.is_empty() {
            self.file.seek(SeekFrom::End(0))?;
            self.file.write_all(&self.tail)?;
            self.tail.clear();
        }
        Ok(())
    }
}

struct Reader {
    spool: Spool,
    offset: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (len, failure) = self.spool.with(|kept| {
            kept.write_tail()?;
            kept.file.seek(SeekFrom::Start(self.offset))?;
            Ok((kept.file.read(buffer)?, kept.failure.clone().filter(|_| self.offset == kept.len)))
        })?;
        self.offset += len as u64;
        failure.map_or(Ok(len), |failure| Err(io::Error::other(failure)))
    }
}
