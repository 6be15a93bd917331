//! Compressed inputs, as log rotation leaves them.

use std::io::{self, BufRead, BufReader, Read};

use flate2::read::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::Content;

pub type Stream = Box<dyn Read + Send>;

/// What a compressed stream holds. It gives any other back as it is.
pub fn unpacked(content: Content, stream: impl Read + Send + 'static) -> Stream {
    match content {
        Content::Gzip => Box::new(MultiGzDecoder::new(stream)),
        Content::Zstd => {
            Box::new(Zstd { source: BufReader::new(stream), frame: FrameDecoder::new(), has_frame: false })
        }
        _ => Box::new(stream),
    }
}

/// The crate's own reader stops after one frame, and checks no checksum.
struct Zstd<R> {
    source: BufReader<R>,
    frame: FrameDecoder,
    has_frame: bool,
}

impl<R: Read> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let invalid = |error| io::Error::new(io::ErrorKind::InvalidData, error);
        while self.frame.can_collect() == 0 {
            if self.has_frame && !self.frame.is_finished() {
                self.frame
                    .decode_blocks(&mut self.source, BlockDecodingStrategy::UptoBlocks(1))
                    .map_err(invalid)?;
                continue;
            }
            let stated = self.frame.get_checksum_from_data().filter(|_| std::mem::take(&mut self.has_frame));
            if stated.is_some() && stated != self.frame.get_calculated_checksum() {
                return Err(io::Error::new(
                    io::ErrorKind::InvalidData,
                    "a Zstandard frame fails its checksum",
                ));
            }
            if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match self.frame.reset(&mut self.source) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => {
                    io::copy(&mut (&mut self.source).take(length.into()), &mut io::sink())?;
                }
                begun => self.has_frame = begun.map(|()| true).map_err(invalid)?,
            }
        }
        self.frame.read(buffer)
    }
}
