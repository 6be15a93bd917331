//! What a scan lends its caller. Every stage of a scan passes this one type on.

use std::fmt::Display;
use std::path::Path;

use super::Position;
use crate::io::{Content, Error, Event, Frame};

/// One thing that a [`Scan`](super::Scan) has found, and where.
#[derive(Debug)]
pub struct Scanned<'a> {
    /// The input's path or name.
    pub input: &'a Path,
    /// How many bytes of all inputs lie before this, for showing progress.
    pub progress: u64,
    /// Whether the input is a stream, whose next read may block for long.
    pub is_stream: bool,
    /// What was there.
    pub found: Found<'a>,
    /// The input's index.
    pub(super) index: usize,
}

/// What a [`Scan`](super::Scan) has found.
#[derive(Debug)]
#[non_exhaustive]
pub enum Found<'a> {
    /// An input begins. Its content is `None` if it is empty.
    Opened(Option<Content>),
    /// A message, as far as it passes the filter.
    Message(&'a Frame<'a>, Position),
    /// A message that the filter stops.
    FilteredOut(Position),
    /// A message that passes the filter, but is no part of the surviving history.
    LeftOut(&'a Frame<'a>, Position),
    /// Damage, a foreign record or a cut-off tail.
    Other(&'a Event<'a>),
    /// A message is lost, because it cannot be encoded after joining or filtering.
    Lost(Error),
    /// The input cannot be read any further. The scan goes on with the next.
    Failure(Error),
    /// The inputs are being merged, and there is only progress to show.
    Working,
}

impl<'a> From<&'a Event<'a>> for Found<'a> {
    #[inline]
    fn from(event: &'a Event<'a>) -> Self {
        match event {
            Event::Message(frame) => Self::Message(frame, Position::default()),
            other => Self::Other(other),
        }
    }
}

impl Scanned<'_> {
    /// Damage or a failure: anything that means that reports may be missing.
    pub fn problem(&self) -> Option<&dyn Display> {
        match &self.found {
            Found::Other(Event::Damaged(damage)) => Some(damage),
            Found::Failure(error) | Found::Lost(error) => Some(error),
            _ => None,
        }
    }
}
