//! Cutting a datagram, or a stream as its bytes arrive, into messages.

use super::Capture;
use crate::dynamic::{Error, Event};
use crate::io::{Cause, Damage, Framing};
use crate::wire::DecodeErrorKind;

/// From this size on, a message without a frame is parsed again only when its bytes have doubled.
const LONG: usize = 64 << 10;

enum Cut {
    Frame(usize),
    Incomplete,
    Bad(Cause),
    /// A message without a frame is invalid, so its end is not known.
    Refused(Error),
}

#[derive(Default)]
pub struct Stream {
    framing: Option<Framing>,
    pending: Vec<u8>,
    /// Where `pending` starts in the stream.
    offset: u64,
    retry_len: usize,
    /// Set while it is not known where a frame starts: from where bytes have been passed over.
    lost_since: Option<u64>,
}

pub type Tell<'t, E> = &'t mut dyn FnMut(Event<'_>) -> Result<(), E>;

impl Stream {
    /// One whose first byte, at `offset`, starts a frame.
    pub fn aligned(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    /// One that began before the capture.
    pub fn joined_late() -> Self {
        Self { lost_since: Some(0), ..Self::default() }
    }

    pub fn push<E>(&mut self, capture: &Capture<'_>, bytes: &[u8], tell: Tell<'_, E>) -> Result<(), E> {
        if self.lost_since.is_some() && !capture.starts_frame(self.framing, bytes) {
            self.offset += bytes.len() as u64;
            return Ok(());
        }
        self.end_loss(tell)?;
        self.pending.extend_from_slice(bytes);
        if self.pending.len() < self.retry_len { Ok(()) } else { self.cut(capture, tell) }
    }

    /// No more bytes follow on from these. The next ones, if any, are `missing` bytes further on.
    pub fn end<E>(&mut self, capture: &Capture<'_>, missing: u64, tell: Tell<'_, E>) -> Result<(), E> {
        self.cut(capture, tell)?;
        self.end_loss(tell)?;
        let end = self.offset + self.pending.len() as u64;
        if !self.pending.is_empty() {
            tell(Event::Damaged(Damage { range: self.offset..end, cause: Cause::CutFrame }))?;
        }
        if missing > 0 {
            tell(Event::Damaged(Damage { range: end..end + missing, cause: Cause::Missing }))?;
        }
        *self =
            Self { framing: self.framing, lost_since: Some(end + missing), ..Self::aligned(end + missing) };
        Ok(())
    }

    fn end_loss<E>(&mut self, tell: Tell<'_, E>) -> Result<(), E> {
        let range = self.lost_since.take().unwrap_or(self.offset)..self.offset;
        if range.is_empty() {
            Ok(())
        } else {
            tell(Event::Damaged(Damage { range, cause: Cause::Unaligned }))
        }
    }

    fn cut<E>(&mut self, capture: &Capture<'_>, tell: Tell<'_, E>) -> Result<(), E> {
        let mut rest = self.pending.as_slice();
        while !rest.is_empty() {
            let framing = capture.framing_of(self.framing, rest);
            let end = self.offset + rest.len() as u64;
            let problem = match capture.cut(framing, rest) {
                Cut::Incomplete => break,
                Cut::Frame(len) => {
                    let (frame, after) = rest.split_at(len);
                    let message = frame.get(framing.header_len()..).unwrap_or_default();
                    if !message.is_empty() {
                        tell(Event::of_message(capture.decoder, message, self.offset, framing))?;
                    }
                    rest = after;
                    self.offset += len as u64;
                    self.framing = Some(framing);
                    continue;
                }
                Cut::Bad(cause) => Event::Damaged(Damage { range: self.offset..end, cause }),
                Cut::Refused(error) => Event::Unframed { error, range: self.offset..end },
            };
            rest = &[];
            self.offset = end;
            self.lost_since = Some(end);
            tell(problem)?;
        }
        self.retry_len = if rest.len() > LONG && self.framing.is_none_or(|it| it == Framing::Raw) {
            2 * rest.len()
        } else {
            0
        };
        self.pending.drain(..self.pending.len() - rest.len());
        Ok(())
    }
}

impl Capture<'_> {
    fn framing_of(&self, known: Option<Framing>, bytes: &[u8]) -> Framing {
        let is_sofh = || matches!(Framing::Sofh.frame_len(bytes, usize::MAX), Ok(Some(_)));
        let given = self.layout.map(Framing::Custom).or(known);
        given.unwrap_or_else(|| if is_sofh() { Framing::Sofh } else { Framing::Raw })
    }

    fn cut(&self, framing: Framing, bytes: &[u8]) -> Cut {
        if framing != Framing::Raw {
            return match framing.frame_len(bytes, self.limit) {
                Ok(len) => len.filter(|&len| len <= bytes.len()).map_or(Cut::Incomplete, Cut::Frame),
                Err((cause, _)) => Cut::Bad(cause),
            };
        }
        match self.decoder.parse(bytes) {
            Ok(message) => Cut::Frame(message.as_bytes().len()),
            Err(error) if error.kind() != DecodeErrorKind::Truncated => Cut::Refused(error),
            Err(_) if bytes.len() <= self.limit => Cut::Incomplete,
            Err(_) => Cut::Bad(Cause::TooLarge { len: bytes.len() as u64, limit: self.limit }),
        }
    }

    /// Whether a segment starts with a message of the schema, or consists of whole frames.
    fn starts_frame(&self, known: Option<Framing>, mut bytes: &[u8]) -> bool {
        let framing = self.framing_of(known, bytes);
        if bytes
            .get(framing.header_len()..)
            .is_some_and(|message| self.decoder.parse(message).err().is_none_or(|it| it.offset() > 0))
        {
            return true;
        }
        while let (false, Cut::Frame(len)) = (bytes.is_empty(), self.cut(framing, bytes)) {
            bytes = bytes.get(len..).unwrap_or_default();
        }
        bytes.is_empty()
    }
}
