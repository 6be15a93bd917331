//! Following a file that grows, and noticing when it is no longer the file that was read.

use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use super::Error;
use super::system::Identity;
use super::window::Window;

/// How many of the last bytes read are compared with the file, to notice that it was rewritten.
pub(super) const REMEMBERED: usize = 4096;

pub(super) struct Follower<R> {
    recent: Vec<u8>,
    /// Where `recent` ends in the input.
    end: u64,
    /// A function pointer, so that `R: Seek` is needed only to start following, and not by every `Reader`.
    go_back: fn(&mut R, usize, &[u8]) -> Result<(), Error>,
    /// The path that the file was opened by, and the file that it led to then.
    named: Option<(PathBuf, Identity)>,
    /// Whether another file had taken that path before the latest reads.
    pub is_replaced: bool,
}

impl<R: Read + Seek> Follower<R> {
    pub fn new(named: Option<(PathBuf, Identity)>) -> Self {
        Self { recent: Vec::new(), end: 0, go_back, named, is_replaced: false }
    }
}

impl<R> Follower<R> {
    /// Drops the buffered bytes after `offset` and seeks back to read them again, since a restarted writer
    /// may have replaced a cut-off tail.
    pub fn rewind(&mut self, source: &mut R, window: &mut Window, offset: u64) -> Result<(), Error> {
        // Asked before reading, so that all that was written to the old file is still read.
        self.is_replaced =
            self.named.as_ref().is_some_and(|(path, file)| path.exists() && file.has_left(path));
        let new = window.between(self.end.max(offset.saturating_sub(REMEMBERED as u64)), offset);
        if self.end + (new.len() as u64) < offset {
            self.recent.clear();
        }
        self.recent.extend_from_slice(new);
        self.recent.drain(..self.recent.len().saturating_sub(REMEMBERED));
        self.end = offset;
        (self.go_back)(source, window.from(offset).len(), &self.recent)?;
        window.forget_from(offset);
        Ok(())
    }
}

/// Seeks `by` bytes back, and checks that `recent` still lies just before that position. After an error the
/// source is where it was.
fn go_back<R: Read + Seek>(source: &mut R, by: usize, recent: &[u8]) -> Result<(), Error> {
    let here = source.stream_position()?;
    let (position, len) = (here.saturating_sub(by as u64), source.seek(SeekFrom::End(0))?);
    let mut check = || {
        if len < position {
            return Err(Error::Shrank { len });
        }
        let mut buffer = [0; REMEMBERED];
        let found = buffer.get_mut(..recent.len()).unwrap_or_default();
        source.seek(SeekFrom::Start(position.saturating_sub(recent.len() as u64)))?;
        source.read_exact(found)?;
        if found == recent { Ok(()) } else { Err(Error::Replaced { position }) }
    };
    check().inspect_err(|_| _ = source.seek(SeekFrom::Start(here)))
}
