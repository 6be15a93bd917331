//! One way to open any input.

mod iter;
pub(crate) mod join;
mod parts;

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::dl4j::Store;
use crate::io::{Cause, Content, DEFAULT_MAX_MESSAGE_LEN, Damage, Error, Event, Reader};

pub use iter::Items;

/// A store is read out of order, so one that comes through a pipe has to be held in memory.
const MAX_STREAMED_STORE: u64 = 1 << 30;

/// How to open an [`Input`].
#[derive(Clone, Debug)]
#[must_use]
pub struct InputOptions {
    max_message_len: usize,
    pub(crate) follow: bool,
}

impl InputOptions {
    /// Longer messages count as damage. The default is [`DEFAULT_MAX_MESSAGE_LEN`].
    pub fn with_max_message_len(self, limit: usize) -> Self {
        Self { max_message_len: limit, ..self }
    }

    /// Whether to follow a growing file, as [`Reader::following`] does. Off by default.
    pub fn with_follow(self, on: bool) -> Self {
        Self { follow: on, ..self }
    }
}

impl Default for InputOptions {
    fn default() -> Self {
        Self { max_message_len: DEFAULT_MAX_MESSAGE_LEN, follow: false }
    }
}

/// Any input, recognised by its content and never by its name: a log, SOFH frames, raw
/// messages or a DL4J store. With the feature `compression` it may be in gzip or Zstandard. An empty one holds no reports.
///
/// ```no_run
/// for step in statwire::Input::open("run.statwire")?.steps() {
///     let step = step?;
///     println!("{} {} {:?}", step.session_id, step.iteration, step.score);
/// }
/// # Ok::<(), statwire::io::Error>(())
/// ```
///
/// That stops at the first damage, though the iterator would go on. [`next_event`](Self::next_event) gives
/// each message as it is stored, in place.
pub struct Input {
    source: Container,
    follow: bool,
    /// Why a compressed input has ended early, until that is told.
    fault: Option<Arc<OnceLock<Cause>>>,
}

enum Container {
    File(Reader<File>),
    Stream(Reader<Box<dyn Read + Send>>),
    Store(Store<File>),
    StreamedStore(Store<Cursor<Vec<u8>>>),
}

macro_rules! each_container {
    ($source:expr, |$each:ident| $action:expr) => {
        match $source {
            Container::File($each) => $action,
            Container::Stream($each) => $action,
            Container::Store($each) => $action,
            Container::StreamedStore($each) => $action,
        }
    };
}

impl Input {
    /// Opens a file, which it never alters or locks.
    ///
    /// # Errors
    ///
    /// The file cannot be read, or is something else. The error then says what it looks like.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, InputOptions::default())
    }

    /// Like [`open`](Self::open), with options.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open).
    pub fn open_with(path: impl AsRef<Path>, options: InputOptions) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_file(File::open(path).map_err(Error::opening(path))?, Some(path), options)
    }

    /// With a `path`, a followed file ends in an error once another takes that.
    pub(crate) fn from_file(file: File, path: Option<&Path>, options: InputOptions) -> Result<Self, Error> {
        if !file.metadata()?.is_file() {
            return Self::from_stream(file, options);
        }
        let reader = Reader::new(file).with_max_message_len(options.max_message_len);
        let mut reader = match (options.follow, path) {
            (true, Some(path)) => reader.following_path(path),
            (true, None) => reader.following(),
            (false, _) => reader,
        };
        let content = reader.recognize()?;
        #[cfg(feature = "compression")]
        if let Some(content @ (Content::Gzip | Content::Zstd)) = content {
            return Self::unpack(content, reader, options);
        }
        if !is_store(content)? {
            return Ok(Self { source: Container::File(reader), follow: options.follow, fault: None });
        }
        let store = Store::limited(reader.into_parts().0, options.max_message_len)?;
        Ok(Self { source: Container::Store(store), follow: options.follow, fault: None })
    }

    /// Opens a pipe, a socket or any other stream. It blocks until enough has arrived to recognise the
    /// format. A DL4J store is read into memory first, and may have at most 1 GiB. An update waits for
    /// the rest of its step, so it comes with its worker's next message, or at once
    /// [`with_follow`](InputOptions::with_follow).
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open).
    pub fn from_stream(stream: impl Read + Send + 'static, options: InputOptions) -> Result<Self, Error> {
        let stream: Box<dyn Read + Send> = Box::new(stream);
        let reader = Reader::new(stream).with_max_message_len(options.max_message_len);
        #[cfg(feature = "compression")]
        let mut reader = reader;
        #[cfg(feature = "compression")]
        if let Some(content @ (Content::Gzip | Content::Zstd)) = reader.recognize()? {
            return Self::unpack(content, reader, options);
        }
        Self::from_reader(reader, options)
    }

    /// It goes one level deep, since a file can be made to unpack to itself.
    #[cfg(feature = "compression")]
    fn unpack(
        content: Content,
        packed: Reader<impl Read + Send + 'static>,
        options: InputOptions,
    ) -> Result<Self, Error> {
        let (rest, head) = packed.into_parts();
        let stream = crate::io::unpack::unpacked(content, Cursor::new(head).chain(rest));
        let fault = Arc::default();
        let stream: Box<dyn Read + Send> =
            Box::new(crate::io::unpack::Salvaged { stream, fault: Arc::clone(&fault) });
        let reader = Reader::new(stream).with_max_message_len(options.max_message_len);
        Ok(Self { fault: Some(fault), ..Self::from_reader(reader, options)? })
    }

    fn from_reader(mut reader: Reader<Box<dyn Read + Send>>, options: InputOptions) -> Result<Self, Error> {
        if !is_store(reader.recognize()?)? {
            return Ok(Self { source: Container::Stream(reader), follow: options.follow, fault: None });
        }
        let (stream, mut bytes) = reader.into_parts();
        stream.take(MAX_STREAMED_STORE).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_STREAMED_STORE {
            let advice = "a DL4J store of more than 1 GiB has to be opened as a file, not through a pipe";
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, advice).into());
        }
        let store = Store::limited(Cursor::new(bytes), options.max_message_len)?;
        Ok(Self { source: Container::StreamedStore(store), follow: options.follow, fault: None })
    }

    /// What the input is, unless it is empty.
    pub fn content(&self) -> Option<Content> {
        match &self.source {
            Container::File(reader) => reader.framing().map(Content::Framed),
            Container::Stream(reader) => reader.framing().map(Content::Framed),
            Container::Store(_) | Container::StreamedStore(_) => Some(Content::Dl4jStore),
        }
    }

    /// Whether more may come after [`next_event`](Self::next_event) gave `None`. Only a framed
    /// file can be followed.
    pub fn is_following(&self) -> bool {
        matches!(&self.source, Container::File(reader) if reader.is_following())
    }

    /// Whether it is a followed stream that has given all that has arrived. Its reader must then not wait for
    /// a part of a step, which may never come.
    pub(crate) fn is_caught_up(&self) -> bool {
        self.follow && matches!(&self.source, Container::Stream(reader) if reader.is_drained())
    }

    /// The length of a record's header, if the input is a framed file. A message then lies that far behind its
    /// offset.
    #[cfg(feature = "analysis")]
    pub(crate) fn header_len(&self) -> Option<usize> {
        let Container::File(reader) = &self.source else { return None };
        reader.framing().map(crate::io::Framing::header_len)
    }

    /// How many bytes of the input have been consumed, for showing progress. A store is read out of order, so
    /// its position is estimated from the share of its messages read.
    #[inline(always)]
    pub fn position(&self) -> u64 {
        each_container!(&self.source, |source| source.position())
    }

    /// The next event, or `None` at the end.
    ///
    /// # Errors
    ///
    /// Reading fails, or a followed file has been read to its end and another has taken its path.
    #[inline(always)]
    pub fn next_event(&mut self) -> Result<Option<Event<'_>>, Error> {
        if self.fault.is_some() {
            return self.next_unpacked_event();
        }
        each_container!(&mut self.source, |source| source.next_event())
    }

    #[inline(never)]
    fn next_unpacked_event(&mut self) -> Result<Option<Event<'_>>, Error> {
        let position = self.position();
        let event = each_container!(&mut self.source, |source| source.next_event())?;
        let Some(&cause) = self.fault.as_deref().and_then(OnceLock::get) else { return Ok(event) };
        let range = match event {
            None => position..position,
            Some(Event::CutOff(range)) => range,
            event => return Ok(event),
        };
        self.fault = None;
        Ok(Some(Event::Damaged(Damage { range, cause })))
    }

    /// The file, if it is read as it is.
    #[cfg(feature = "analysis")]
    pub(crate) fn file(&self) -> Option<&File> {
        let Container::File(reader) = &self.source else { return None };
        Some(reader.source())
    }
}

fn is_store(content: Option<Content>) -> Result<bool, Error> {
    match content {
        None | Some(Content::Framed(_)) => Ok(false),
        Some(Content::Dl4jStore) => Ok(true),
        Some(found) => Err(Error::Unrecognized { found }),
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("content", &self.content()).field("position", &self.position()).finish()
    }
}
