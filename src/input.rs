//! One way to open any input.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::io::{Content, DEFAULT_MAX_MESSAGE_LEN, Error, Event, Reader};

/// How to open an [`Input`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InputOptions {
    /// Longer messages count as damage. The default is [`DEFAULT_MAX_MESSAGE_LEN`].
    pub max_message_len: usize,
    /// Whether to follow a growing file, as [`Reader::following`] does.
    pub follow: bool,
}

impl Default for InputOptions {
    fn default() -> Self {
        Self { max_message_len: DEFAULT_MAX_MESSAGE_LEN, follow: false }
    }
}

/// Any input, recognised by its content and never by its name: a log, SOFH frames or raw
/// messages. An empty one holds no reports.
///
/// ```no_run
/// use statwire::io::Event;
/// use statwire::{Input, MessageView};
///
/// let mut input = Input::open("run.statwire")?;
/// while let Some(event) = input.next_event()? {
///     match event {
///         Event::Message(frame) => {
///             if let MessageView::Update(report) = frame.view {
///                 println!("{} {:?}", report.iteration(), report.score());
///             }
///         }
///         other => eprintln!("{other}"),
///     }
/// }
/// # Ok::<(), statwire::io::Error>(())
/// ```
pub struct Input {
    source: Source,
    follows: bool,
}

enum Source {
    File(Reader<File>),
    Stream(Reader<Box<dyn Read + Send>>),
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
        let file = File::open(path).map_err(Error::opening(path))?;
        if !file.metadata()?.is_file() {
            return Self::from_stream(file, options);
        }
        let reader = Reader::new(file).with_max_message_len(options.max_message_len);
        let mut reader = if options.follow { reader.following() } else { reader };
        reader.recognize()?;
        Ok(Self { source: Source::File(reader), follows: options.follow })
    }

    /// Opens a pipe, a socket or any other stream. It blocks until the content can be told.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open).
    pub fn from_stream(stream: impl Read + Send + 'static, options: InputOptions) -> Result<Self, Error> {
        let stream: Box<dyn Read + Send> = Box::new(stream);
        let mut reader = Reader::new(stream).with_max_message_len(options.max_message_len);
        reader.recognize()?;
        Ok(Self { source: Source::Stream(reader), follows: false })
    }

    /// What the input is, unless it is empty.
    pub fn content(&self) -> Option<Content> {
        match &self.source {
            Source::File(reader) => reader.framing().map(Content::Framed),
            Source::Stream(reader) => reader.framing().map(Content::Framed),
        }
    }

    /// Whether more may come after [`next_event`](Self::next_event) gave `None`. Only a framed
    /// file can be followed.
    pub fn is_following(&self) -> bool {
        self.follows
    }

    /// How many bytes of the input have been dealt with, for showing progress.
    pub fn position(&self) -> u64 {
        match &self.source {
            Source::File(reader) => reader.position(),
            Source::Stream(reader) => reader.position(),
        }
    }

    /// The next event, or `None` at the end.
    ///
    /// # Errors
    ///
    /// Reading fails.
    pub fn next_event(&mut self) -> Result<Option<Event<'_>>, Error> {
        match &mut self.source {
            Source::File(reader) => reader.next_event(),
            Source::Stream(reader) => reader.next_event(),
        }
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("content", &self.content()).field("position", &self.position()).finish()
    }
}
