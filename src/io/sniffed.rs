//! A stream whose first bytes have been looked at.

use std::fmt;
use std::io::{self, Cursor, Read};

use super::unpack::{Stream, unpacked};
use super::{Content, Error, detect};

/// The magic numbers of captures and of compressed files have at most so many bytes.
const HEAD_LEN: u64 = 4;

/// A stream that is unpacked if it is gzip or Zstandard, and that tells whether it is a packet capture.
pub struct Sniffed {
    stream: Stream,
    content: Option<Content>,
}

impl Sniffed {
    /// Waits for the first bytes of `source`.
    ///
    /// # Errors
    ///
    /// The source fails.
    pub fn new(source: impl Read + Send + 'static) -> Result<Self, Error> {
        let packed = Self::as_it_is(Box::new(source))?;
        match packed.content {
            Some(content @ (Content::Gzip | Content::Zstd)) => {
                Self::as_it_is(unpacked(content, packed.stream))
            }
            _ => Ok(packed),
        }
    }

    fn as_it_is(mut source: Stream) -> Result<Self, Error> {
        let mut head = Vec::new();
        (&mut source).take(HEAD_LEN).read_to_end(&mut head)?;
        Ok(Self { content: detect::magic(&head), stream: Box::new(Cursor::new(head).chain(source)) })
    }

    /// The format that its first four bytes name, if any.
    pub fn content(&self) -> Option<Content> {
        self.content
    }
}

impl Read for Sniffed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer)
    }
}

impl fmt::Debug for Sniffed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sniffed").field("content", &self.content).finish_non_exhaustive()
    }
}
