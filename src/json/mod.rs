//! Reading messages from JSON as people save it: JSON Lines, one array or pretty-printed objects, in
//! UTF-8 or UTF-16, and with the bare `NaN` and `Infinity` that Python writes.
//!
//! ```
//! let text = r#"[{"iteration": 1, "score": 0.5}, {"iteration": 2, "score": NaN}]"#;
//! let messages: Vec<_> = statwire::json::Reader::new(text.as_bytes()).collect::<Result<_, _>>()?;
//! assert!(matches!(&messages[..], [_, statwire::Message::Update(last)] if last.iteration == 2));
//! # Ok::<(), std::io::Error>(())
//! ```

mod error;
mod objects;

use std::fmt;
use std::io::Read;
use std::iter::FusedIterator;

use serde::Deserialize;
use serde::de::DeserializeSeed;

use crate::Message;
use crate::io::DEFAULT_MAX_MESSAGE_LEN;
use crate::report::Kind;
pub use error::Error;
use error::Fault;
use objects::{Object, Objects};

/// Without its indentation, a message takes up to about this many times its encoded size.
const JSON_OVERHEAD: usize = 4;

/// The messages of a JSON text, with one of them in memory at a time. An error is the last item.
#[must_use]
pub struct Reader<R> {
    objects: Objects<R>,
    line: u64,
    has_ended: bool,
}

impl<R: Read> Reader<R> {
    /// It does its own buffering, and blocks until the first bytes have come.
    pub fn new(source: R) -> Self {
        Self {
            objects: Objects::new(source, DEFAULT_MAX_MESSAGE_LEN * JSON_OVERHEAD),
            line: 0,
            has_ended: false,
        }
    }

    /// Refuses an object whose text has over 4 times `limit` bytes apart from its indentation, and a string in it of
    /// over a quarter of `limit`. Both may have 1 MiB in any case. The default is
    /// [`DEFAULT_MAX_MESSAGE_LEN`].
    pub fn with_max_message_len(mut self, limit: usize) -> Self {
        self.objects.max_len = limit.saturating_mul(JSON_OVERHEAD).max(1 << 20);
        self
    }

    /// The line that the latest message starts on, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    fn next_message(&mut self) -> Result<Option<Message>, Error> {
        let Some(object) = self.objects.next_object()? else { return Ok(None) };
        self.line = object.line;
        // The parser goes first, since it can name the place of a missing quote or brace.
        let message = parse(&object)?;
        if object.is_closed { Ok(Some(message)) } else { Err(Fault::OpenObject.at(object.line)) }
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Message, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = if self.has_ended { None } else { self.next_message().transpose() };
        self.has_ended = !matches!(item, Some(Ok(_)));
        item
    }
}

impl<R: Read> FusedIterator for Reader<R> {}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("line", &self.line).finish_non_exhaustive()
    }
}

/// The kind is read first, so that a fault keeps its line and its key wherever `kind` stands.
fn parse(object: &Object<'_>) -> Result<Message, Error> {
    #[derive(Deserialize)]
    struct Tag {
        kind: Option<Kind>,
    }

    let locate = |error: serde_json::Error, path: serde_path_to_error::Path| {
        let text = error.to_string();
        let problem = text.rsplit_once(" at line ").map_or(&*text, |(problem, _)| problem).into();
        let fault = match path.to_string().trim_end_matches(['?', '.']) {
            "" => Fault::BadObject(problem),
            key => Fault::BadValue { key: key.into(), problem },
        };
        fault.at(object.line + error.line().saturating_sub(1) as u64)
    };
    let json = || serde_json::Deserializer::from_slice(object.text);
    let tag: Tag = serde_path_to_error::deserialize(&mut json()).map_err(|error| {
        let path = error.path().clone();
        locate(error.into_inner(), path)
    })?;
    let mut track = serde_path_to_error::Track::new();
    let message = tag
        .kind
        .unwrap_or(Kind::Update)
        .deserialize(serde_path_to_error::Deserializer::new(&mut json(), &mut track));
    message.map_err(|error| locate(error, track.path()))
}
