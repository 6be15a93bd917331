//! Cutting a datagram, or a stream as its bytes arrive, into messages.

use super::Capture;
use crate::dynamic::{Error, Event};
use crate::io::{Cause, Damage, Framing};
use crate::wire::DecodeErrorKind;

/// From this size on, a message without a frame is parsed again only when its bytes have doubled.
const LONG: usize = 64 << 10;

/// After so many false starts in one stretch, only the beginnings of segments are tried. That keeps the time linear.
const MAX_FALSE_STARTS: u32 = 100;
/// Enough for the header of any frame and that of its message.
const UNDECIDED: usize = 256;

enum Cut {
    Frame(usize),
    Incomplete,
    Bad(Cause),
    /// A message without a frame is invalid, so its end is not known.
    Refused(Error),
}

#[derive(Default)]
pub struct Stream {
    is_sofh: bool,
    pending: Vec<u8>,
    /// Where `pending` starts in the stream.
    offset: u64,
    retry_len: usize,
    /// Set while it is not known where a frame starts: from where bytes have been passed over.
    lost_since: Option<u64>,
    false_starts: u32,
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

    pub fn cost(&self) -> usize {
        self.pending.capacity()
    }

    pub fn push<E>(&mut self, capture: &Capture<'_>, bytes: &[u8], tell: Tell<'_, E>) -> Result<(), E> {
        let is_untried = self.pending.is_empty() || self.false_starts >= MAX_FALSE_STARTS;
        if self.lost_since.is_some() && is_untried && capture.starts_frame(self.is_sofh, bytes) {
            self.skip(self.pending.len());
            self.end_loss(tell)?;
        }
        self.pending.extend_from_slice(bytes);
        if self.pending.len() < self.retry_len { Ok(()) } else { self.read(capture, false, tell) }
    }

    /// No more bytes follow on from these. The next ones, if any, are `missing` bytes further on.
    pub fn end<E>(&mut self, capture: &Capture<'_>, missing: u64, tell: Tell<'_, E>) -> Result<(), E> {
        self.read(capture, true, tell)?;
        self.end_loss(tell)?;
        let end = self.offset + self.pending.len() as u64;
        if !self.pending.is_empty() {
            let cause =
                capture.decoder.find_header(&self.pending, 0).map_or(Cause::CutFrame, |_| Cause::CutMessage);
            tell(Event::Damaged(Damage { range: self.offset..end, cause }))?;
        }
        if missing > 0 {
            tell(Event::Damaged(Damage { range: end..end + missing, cause: Cause::Missing }))?;
        }
        *self =
            Self { is_sofh: self.is_sofh, lost_since: Some(end + missing), ..Self::aligned(end + missing) };
        Ok(())
    }

    fn read<E>(&mut self, capture: &Capture<'_>, has_ended: bool, tell: Tell<'_, E>) -> Result<(), E> {
        if self.lost_since.is_none() || self.find_frame(capture, has_ended) {
            self.end_loss(tell)?;
            self.cut(capture, tell)?;
        }
        let is_raw = capture.framing_of(self.is_sofh, &self.pending) == Framing::Raw;
        self.retry_len = if self.pending.len() > LONG && (is_raw || self.lost_since.is_some()) {
            2 * self.pending.len()
        } else {
            0
        };
        Ok(())
    }

    /// Skips to the next frame with a valid message. Without one, it keeps the bytes that may still begin one.
    fn find_frame(&mut self, capture: &Capture<'_>, has_ended: bool) -> bool {
        let mut from = 0;
        while let Some(header) =
            capture.decoder.find_header(&self.pending, from).filter(|_| self.false_starts < MAX_FALSE_STARTS)
        {
            from = header + 1;
            let frame_header = capture.layout.map_or(Framing::Sofh, Framing::Custom).header_len();
            let is_framed = |&start: &usize| {
                capture.framing_of(self.is_sofh, self.pending.get(start..).unwrap_or_default())
                    != Framing::Raw
            };
            let start = header.checked_sub(frame_header).filter(is_framed);
            let Some(start) = start.or((capture.layout.is_none() && !self.is_sofh).then_some(header)) else {
                continue;
            };
            match capture.is_frame(self.is_sofh, self.pending.get(start..).unwrap_or_default()) {
                None if !has_ended => {
                    self.skip(start);
                    return false;
                }
                Some(true) => {
                    self.skip(start);
                    return true;
                }
                _ => self.false_starts += 1,
            }
        }
        self.skip(self.pending.len().saturating_sub(if has_ended { 0 } else { UNDECIDED }));
        false
    }

    fn skip(&mut self, len: usize) {
        self.pending.drain(..len);
        self.offset += len as u64;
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
            let framing = capture.framing_of(self.is_sofh, rest);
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
                    self.is_sofh = framing == Framing::Sofh;
                    self.false_starts = 0;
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
        self.pending.drain(..self.pending.len() - rest.len());
        Ok(())
    }
}

impl Capture<'_> {
    /// A message without a frame proves nothing about the next, since the capture may have begun just after a header.
    fn framing_of(&self, was_sofh: bool, bytes: &[u8]) -> Framing {
        let is_sofh = || was_sofh || matches!(Framing::Sofh.frame_len(bytes, usize::MAX), Ok(Some(_)));
        self.layout.map_or_else(|| if is_sofh() { Framing::Sofh } else { Framing::Raw }, Framing::Custom)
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

    /// Whether the bytes start with a frame that a valid message fills, unless it takes more to tell. A message
    /// without a frame counts only if another follows it.
    fn is_frame(&self, was_sofh: bool, bytes: &[u8]) -> Option<bool> {
        let framing = self.framing_of(was_sofh, bytes);
        let (frame, rest) = match self.cut(framing, bytes) {
            Cut::Frame(len) => bytes.split_at(len),
            Cut::Incomplete => return None,
            Cut::Bad(_) | Cut::Refused(_) => return Some(false),
        };
        match self.cut(self.framing_of(false, rest), rest) {
            _ if framing != Framing::Raw => {
                let content = frame.get(framing.header_len()..).unwrap_or_default();
                Some(
                    self.decoder
                        .parse(content)
                        .is_ok_and(|message| self.decoder.unread(&message, content) == 0),
                )
            }
            Cut::Incomplete => None,
            next => Some(matches!(next, Cut::Frame(_))),
        }
    }

    /// Whether a segment consists of whole frames, such as heartbeats, or starts with a message that has no frame.
    fn starts_frame(&self, was_sofh: bool, mut bytes: &[u8]) -> bool {
        let framing = self.framing_of(was_sofh, bytes);
        // The zeros within a message may look like a row of heartbeats.
        if bytes.len() > framing.header_len() && bytes.iter().all(|&byte| byte == 0) {
            return false;
        }
        while let (false, Cut::Frame(len)) = (bytes.is_empty(), self.cut(framing, bytes)) {
            bytes = bytes.get(len..).filter(|_| framing != Framing::Raw).unwrap_or_default();
        }
        bytes.is_empty()
    }
}
