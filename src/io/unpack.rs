//! Compressed inputs, as log rotation leaves them.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, OnceLock};

use flate2::read::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::{Cause, Content};

/// The longest window that `zstd --long` makes. Memory is taken only as the content fills it.
const MAX_WINDOW: u64 = 1 << 31;
/// A read that fails gives nothing, so it asks for no more than `gzip` would lose.
const LONGEST_READ: usize = 32 << 10;
/// An empty block that ends a Zstandard frame, with room for a checksum.
const LAST_BLOCK: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

pub type Stream = Box<dyn Read + Send>;

/// What a compressed stream holds. It gives any other back as it is.
pub fn unpacked(content: Content, stream: impl Read + Send + 'static) -> Stream {
    match content {
        Content::Gzip => Box::new(MultiGzDecoder::new(stream)),
        Content::Zstd => Box::new(Zstd {
            source: BufReader::new(stream),
            frame: FrameDecoder::new(),
            has_frame: false,
            fault: None,
        }),
        _ => Box::new(stream),
    }
}

/// A compressed stream that simply ends where it is cut off or damaged, and notes that.
pub struct Salvaged {
    pub stream: Stream,
    pub fault: Arc<OnceLock<Cause>>,
}

impl Read for Salvaged {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};

        let len = buffer.len().min(LONGEST_READ);
        let Some(buffer) = buffer.get_mut(..len).filter(|_| self.fault.get().is_none()) else { return Ok(0) };
        match self.stream.read(buffer) {
            Err(error) if matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) => {
                self.fault.get_or_init(|| Cause::Compression);
                Ok(0)
            }
            read => read,
        }
    }
}

/// The crate's own reader stops after one frame, checks no checksum, and keeps the last window of a damaged frame.
struct Zstd<R> {
    source: BufReader<R>,
    frame: FrameDecoder,
    has_frame: bool,
    /// It comes after all that could be decoded.
    fault: Option<io::Error>,
}

impl<R: Read> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if let Some(fault) = self.fault.take() {
                return Err(fault);
            }
            if self.has_frame && !self.frame.is_finished() {
                self.decode_block();
                continue;
            }
            let stated = self.frame.get_checksum_from_data().filter(|_| std::mem::take(&mut self.has_frame));
            if stated.is_some() && stated != self.frame.get_calculated_checksum() {
                return Err(invalid("a Zstandard frame fails its checksum"));
            }
            if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.begin_frame()?;
        }
        self.frame.read(buffer)
    }
}

impl<R: Read> Zstd<R> {
    fn begin_frame(&mut self) -> io::Result<()> {
        // A decoder that is used again would reserve the whole window at once.
        self.frame = FrameDecoder::new();
        self.frame.set_max_window_size(MAX_WINDOW);
        self.has_frame = false;
        match self.frame.reset(&mut self.source) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length, ..
            })) => {
                let skipped = io::copy(&mut (&mut self.source).take(length.into()), &mut io::sink())?;
                if skipped < length.into() {
                    Err(invalid("a skippable Zstandard frame is cut off"))
                } else {
                    Ok(())
                }
            }
            begun => begun.map(|()| self.has_frame = true).map_err(invalid),
        }
    }

    fn decode_block(&mut self) {
        if let Err(error) = self.frame.decode_blocks(&mut self.source, BlockDecodingStrategy::UptoBlocks(1)) {
            self.fault = Some(invalid(error));
            // Only a frame that has ended gives up its window.
            let _ = self.frame.decode_blocks(LAST_BLOCK.as_slice(), BlockDecodingStrategy::All);
        }
    }
}

fn invalid(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error)
}
