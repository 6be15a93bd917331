//! Where a message stands in its worker's history.

use crate::MessageView;
use crate::input::join::PARTS;
use crate::report::Kind;

/// Where a message stands in its worker's history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// A number for the session and worker, from 0.
    pub worker: usize,
    /// The worker's attempt, from 0.
    pub attempt: u32,
    /// Whether the message belongs to the surviving history.
    pub standing: Standing,
    /// For the first message of a later attempt, the iteration that it went back to.
    pub restart: Option<i64>,
    /// Whether that restart was appended to a followed input, so that what it abandons was given as surviving.
    pub is_news: bool,
    /// How many of the worker's messages up to here are in no input, by their sequence numbers.
    pub missing: u64,
    /// For a step that was joined, the kinds of the stored messages.
    pub(in crate::analysis) parts: [Option<Kind>; 3],
}

/// Whether a message belongs to the surviving history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// It does.
    #[default]
    Surviving,
    /// A later start went back to its iteration, or further.
    Abandoned,
    /// The same message came before.
    Repeated,
}

impl Position {
    /// How many stored messages it stands for. A step of an older format takes up to three.
    #[inline]
    pub fn messages(&self) -> u64 {
        if self.parts == [None; 3] { 1 } else { self.parts.iter().flatten().count() as u64 }
    }

    /// Whether the message is a step of training, and not only the details of one whose update is missing.
    #[inline(always)]
    pub(crate) fn has_training_step(&self, message: &MessageView<'_>) -> bool {
        message.training_iteration().is_some() && !matches!(self.parts, [Some(_), None, _])
    }

    /// Becomes the position of a step that has one more part, or of any message if it was the default.
    pub(in crate::analysis) fn add_part(&mut self, part: Kind, position: Self) {
        let (restart, is_news) = (position.restart.or(self.restart), position.is_news || self.is_news);
        *self = Self { restart, is_news, parts: self.parts, ..position };
        for (place, kind) in self.parts.iter_mut().zip(PARTS) {
            *place = place.or((kind == part).then_some(kind));
        }
    }
}
