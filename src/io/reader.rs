//! Reading framed messages from a stream. It takes no locks.

use std::fmt;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use super::follow::Follower;
use super::framing::LOG_HEADER;
use super::splitter::{Split, Splitter};
use super::system::Identity;
use super::window::Window;
use super::{Content, Error, Event, Framing, RecordEvent};

/// Reads any [`Framing`] from a file, a pipe or a socket, and lends views into its own buffer.
///
/// The buffer starts at 256 KiB and doubles only while a single record nearly fills it. Raw
/// messages may take a second one of that size.
pub struct Reader<R> {
    feed: Feed<R>,
    window: Window,
    /// A copy of `window`, to satisfy the borrow checker. `next_event` may return a view into `window`, so it
    /// cannot refill `window` when the same parse asks for more bytes. It refills this copy instead, and the
    /// next call swaps the two.
    spare: Window,
    spare_is_current: bool,
}

struct Feed<R> {
    source: R,
    splitter: Splitter,
    follower: Option<Follower<R>>,
}

/// What has happened to the source during one call of a reader's method.
#[derive(Default)]
struct ReadState {
    has_read: bool,
    at_end: bool,
}

impl<R: Read> Reader<R> {
    /// A reader that recognises the framing by content. It does its own buffering.
    pub fn new(source: R) -> Self {
        let feed = Feed { source, splitter: Splitter::new(), follower: None };
        Self { feed, window: Window::default(), spare: Window::default(), spare_is_current: false }
    }

    /// Expects this framing, whatever the content looks like.
    #[must_use]
    pub fn with_framing(mut self, framing: Framing) -> Self {
        self.feed.splitter.framing = Some(framing);
        self
    }

    /// Reports longer messages as damage, without buffering them. The default is
    /// [`DEFAULT_MAX_MESSAGE_LEN`](super::DEFAULT_MAX_MESSAGE_LEN).
    #[must_use]
    pub fn with_max_message_len(mut self, limit: usize) -> Self {
        self.feed.splitter.limit = limit;
        self
    }

    /// The framing, once it is known.
    pub fn framing(&self) -> Option<Framing> {
        self.feed.splitter.framing
    }

    /// How many bytes of the input have been consumed.
    pub fn position(&self) -> u64 {
        self.feed.splitter.offset
    }

    /// Whether all that has been read is consumed, so that the next event may have to wait for the source.
    pub(crate) fn is_drained(&self) -> bool {
        let window = if self.spare_is_current { &self.spare } else { &self.window };
        window.from(self.position()).is_empty()
    }

    /// The next event, or `None` at the end of the input.
    ///
    /// # Errors
    ///
    /// The source fails, or the input is in no known framing. After an error of the source,
    /// such as a timeout, the next call goes on where this one stopped.
    pub fn next_event(&mut self) -> Result<Option<Event<'_>>, Error> {
        if !self.is_ready()? {
            return Ok(None);
        }
        let Self { feed, window, spare, spare_is_current } = self;
        let mut state = ReadState::default();
        loop {
            let offset = feed.splitter.offset;
            if feed.splitter.expects_raw_message(window.from(offset)) {
                if let Some(event) = feed.splitter.next_event(window.from(offset), state.at_end) {
                    return Ok(Some(event));
                }
                spare.copy_from(window, offset);
                *spare_is_current = true;
                return Ok(feed.next_split(spare, state)?.map(|(split, bytes)| split.into_event(bytes)));
            }
            match feed.splitter.split(window.from(offset), state.at_end) {
                // Apart from the other cases, so that the event is built where the caller gets it.
                Some(Split::Record { message, range }) => {
                    return Ok(Some(Event::of_record(window.part(offset, message), range)));
                }
                Some(other) => return Ok(Some(other.into_event(&[]))),
                None => {}
            }
            if !feed.read_on(window, &mut state)? {
                return Ok(feed.splitter.take_skipped().map(|split| split.into_event(&[])));
            }
        }
    }

    /// Like [`next_event`](Self::next_event), but takes each record as plain bytes. That suits
    /// messages of your own schema, whatever its id, in a log or in SOFH frames.
    ///
    /// # Errors
    ///
    /// As [`next_event`](Self::next_event).
    pub fn next_record(&mut self) -> Result<Option<RecordEvent<'_>>, Error> {
        if !self.is_ready()? {
            return Ok(None);
        }
        let split = self.feed.next_split(&mut self.window, ReadState::default())?;
        Ok(split.map(|(split, bytes)| split.into_record(bytes)))
    }

    #[cfg(feature = "analysis")]
    pub(crate) fn source(&self) -> &R {
        &self.feed.source
    }

    pub(crate) fn is_following(&self) -> bool {
        self.feed.follower.is_some()
    }

    #[inline]
    fn is_ready(&mut self) -> Result<bool, Error> {
        if std::mem::take(&mut self.spare_is_current) {
            std::mem::swap(&mut self.window, &mut self.spare);
        }
        if self.framing().is_some() {
            return Ok(true);
        }
        match self.recognize()? {
            None => Ok(false),
            Some(Content::Framed(_)) => Ok(true),
            Some(found) => Err(Error::Unrecognized { found }),
        }
    }

    /// Reads on until it is known what the input is. An empty one gives `None`.
    pub(crate) fn recognize(&mut self) -> Result<Option<Content>, Error> {
        let mut state = ReadState::default();
        loop {
            if let Some(content) = self.feed.splitter.recognize(self.window.from(0), state.at_end) {
                return Ok(Some(content));
            }
            if !self.feed.read_on(&mut self.window, &mut state)? {
                // A followed file has no end to wait for, so it is judged by what it holds now.
                let head = Some(self.window.from(0)).filter(|head| head.len() >= LOG_HEADER);
                return Ok(head.and_then(|head| self.feed.splitter.recognize(head, true)));
            }
        }
    }

    /// The source, and what was read from it while it was being recognised.
    pub(crate) fn into_parts(self) -> (R, Vec<u8>) {
        (self.feed.source, self.window.from(0).into())
    }
}

/// For the `dynamic` decoder, which alone can tell where a raw message of its schema ends.
#[cfg(feature = "dynamic")]
impl<R: Read> Reader<R> {
    pub(crate) fn recognize_foreign(&mut self) -> Result<Option<Framing>, Error> {
        if self.framing().is_none() {
            let is_enough = self.read_until(|head| head.len() >= LOG_HEADER)?;
            if !is_enough && (self.feed.follower.is_some() || self.window.from(0).is_empty()) {
                return Ok(None);
            }
            match super::detect::foreign(self.window.from(0)) {
                Content::Framed(framing) => self.feed.splitter.framing = Some(framing),
                found => return Err(Error::Unrecognized { found }),
            }
        }
        Ok(self.framing())
    }

    /// Reads until `is_enough` accepts the unconsumed bytes. Gives `false` if the input ends first.
    pub(crate) fn read_until(&mut self, mut is_enough: impl FnMut(&[u8]) -> bool) -> Result<bool, Error> {
        let mut state = ReadState::default();
        while !is_enough(self.window.from(self.position())) {
            let (len, limit) = (self.window.from(self.position()).len(), self.feed.splitter.limit);
            if len >= limit.max(LOG_HEADER) {
                return Err(Error::TooLarge { len: len as u64 + 1, limit });
            }
            if !self.feed.read_on(&mut self.window, &mut state)? || state.at_end {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Consumes up to `len` buffered bytes, and gives them as a record.
    pub(crate) fn take(&mut self, len: usize) -> super::Record<'_> {
        let (start, rest) = (self.position(), self.window.from(self.position()));
        let bytes = rest.get(..len).unwrap_or(rest);
        self.feed.splitter.accept(bytes.len());
        super::Record { range: start..self.feed.splitter.offset, bytes }
    }
}

impl<R: Read> Feed<R> {
    fn next_split<'w>(
        &mut self,
        window: &'w mut Window,
        mut state: ReadState,
    ) -> Result<Option<(Split, &'w [u8])>, Error> {
        loop {
            let offset = self.splitter.offset;
            if let Some(split) = self.splitter.split(window.from(offset), state.at_end) {
                return Ok(Some((split, window.from(offset))));
            }
            if !self.read_on(window, &mut state)? {
                // A followed file has no end to wait for, so what was passed over is reported now.
                return Ok(self.splitter.take_skipped().map(|split| (split, &[][..])));
            }
        }
    }

    /// Reads once. Gives whether there is anything new to look at: more bytes, or the end of the input.
    fn read_on(&mut self, window: &mut Window, state: &mut ReadState) -> Result<bool, Error> {
        if state.at_end {
            return Ok(false);
        }
        let Splitter { offset, limit, .. } = self.splitter;
        if let (Some(follower), false) = (&mut self.follower, std::mem::replace(&mut state.has_read, true)) {
            follower.rewind(&mut self.source, window, offset)?;
        }
        state.at_end = window.fill(&mut self.source, offset, limit)? == 0;
        match &self.follower {
            Some(follower) if state.at_end && follower.is_replaced => {
                Err(Error::Replaced { position: offset })
            }
            follower => Ok(!state.at_end || follower.is_none()),
        }
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Follows a growing file: its end, even inside a record, only means that there is nothing
    /// more yet. Call [`next_event`](Self::next_event) again after a pause. It is an error if the
    /// file is truncated, even if it has grown again since.
    #[must_use]
    pub fn following(mut self) -> Self {
        self.feed.follower = Some(Follower::new(None));
        self
    }
}

impl Reader<File> {
    /// Like [`following`](Self::following), for a file that was opened as `path`. If another file takes
    /// that path, as when a log is rotated, the old one is read to its end and then gives
    /// [`Error::Replaced`].
    #[must_use]
    pub fn following_path(mut self, path: impl AsRef<Path>) -> Self {
        let named = std::path::absolute(path).ok().zip(Identity::of(&self.feed.source));
        self.feed.follower = Some(Follower::new(named));
        self
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Splitter { framing, offset, .. } = self.feed.splitter;
        f.debug_struct("Reader").field("framing", &framing).field("position", &offset).finish_non_exhaustive()
    }
}
