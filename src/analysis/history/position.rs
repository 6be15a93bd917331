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
    /// How many later jobs have carried the run on, where it has several workers.
    pub(in crate::analysis) successors: u32,
    /// Whether its launch only evaluates, beside one of the same worker that trains.
    pub(crate) is_evaluation: bool,
    /// For a step that was joined, a bit for each of [`PARTS`] that it had.
    pub(super) parts: u8,
}

/// Whether a message belongs to the surviving history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// It does.
    #[default]
    Surviving,
    /// A later launch or a rewind went back to its iteration, or further.
    Abandoned,
    /// The same message came before.
    Repeated,
}

impl Position {
    /// How many stored messages it stands for. A step of an older format takes up to three.
    #[inline]
    pub fn messages(&self) -> u64 {
        if self.parts == 0 { 1 } else { self.parts.count_ones().into() }
    }

    /// Shows `each` the kinds of those messages.
    #[inline(always)]
    pub(in crate::analysis) fn for_each_kind(&self, message: &MessageView<'_>, mut each: impl FnMut(Kind)) {
        if self.parts == 0 {
            return each(message.kind());
        }
        PARTS
            .into_iter()
            .zip(0..)
            .filter(|(_, bit)| self.parts >> bit & 1 == 1)
            .for_each(|(kind, _)| each(kind));
    }

    /// Whether the message is a step of training, and not only the details of one whose update is missing.
    #[inline(always)]
    pub(crate) fn has_training_step(&self, message: &MessageView<'_>) -> bool {
        message.training_iteration().is_some() && self.parts & 0b11 != 0b01 && !self.is_evaluation
    }

    /// Becomes the position of a step that has one more part, or of any message if it was the default.
    pub(in crate::analysis) fn add_part(&mut self, part: Kind, position: Self) {
        let (restart, is_news) = (position.restart.or(self.restart), position.is_news || self.is_news);
        *self = Self { restart, is_news, parts: self.parts, ..position };
        self.parts |= PARTS.iter().position(|&kind| kind == part).map_or(0, |bit| 1 << bit);
    }
}
