//! An input as an iterator of owned steps or messages.

use std::iter::FusedIterator;
use std::ops::Range;

use super::Input;
use super::join::{Joined, Joiner};
use crate::io::{Error, Event};
use crate::{Message, MessageView, StatsReport, StepReport};

/// Owned copies of what an input holds, from [`Input::steps`], [`Input::reports`] or [`Input::messages`].
///
/// Damage comes as [`Error::Damaged`], and what follows it is still read. An error of the input itself is the
/// last item. Records of other schemas are no damage, nor is the cut-off tail of a log that is still being
/// written. The iterator stops at the present end of the input, even if that is being followed.
#[derive(Debug)]
#[must_use]
pub struct Items<T> {
    /// `None` once it has ended.
    input: Option<Input>,
    copy: Copy<T>,
    /// `None` if messages are given as they are stored.
    joiner: Option<Joiner<()>>,
    /// An error, which comes after what was read before it.
    error: Option<Error>,
    foreign: u64,
    cut_off: Option<Range<u64>>,
}

type Copy<T> = fn(Joined<'_>) -> Option<Result<T, Error>>;

impl Input {
    /// Every step, whoever wrote it. DL4J's updates become steps, and so do the two or three messages that
    /// format versions 1 and 2 have for one. An iteration may have several, as when a figure is recorded
    /// between steps.
    ///
    /// ```no_run
    /// for step in statwire::Input::open("run.statwire")?.steps() {
    ///     let step = step?;
    ///     println!("{} {:?} {:?}", step.iteration, step.score, step.scalars);
    /// }
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn steps(self) -> Items<StepReport> {
        Items::new(self, true, |joined| match joined {
            Joined::Other(frame) => Some(Ok(frame.view.step()?.into())),
            Joined::Parts(parts) => {
                let mut step = StepReport::default();
                parts.copy_into(&mut step);
                Some(Ok(step))
            }
        })
    }

    /// DL4J's updates, and each step with a score or tensors in that layout. A tensor with NaN or infinite
    /// values has NaN for its mean, as in DL4J. A step that does not fit the layout is an [`Error::Encode`],
    /// and the others follow.
    pub fn reports(self) -> Items<StatsReport> {
        Items::new(self, true, |joined| match joined {
            Joined::Parts(parts) => parts.report().map(Ok),
            Joined::Other(frame) => {
                let step =
                    frame.view.step().filter(|step| step.score().is_some() || step.tensors().len() > 0)?;
                Some(step.try_into().map_err(Error::Encode))
            }
        })
    }

    /// Every message as it is stored. [`next_event`](Self::next_event) is faster, since it copies nothing.
    pub fn messages(self) -> Items<Message> {
        Items::new(self, false, |joined| match joined {
            Joined::Other(frame) => Some(Ok(MessageView::into(frame.view))),
            Joined::Parts(_) => None,
        })
    }
}

impl<T> Items<T> {
    fn new(input: Input, joins: bool, copy: Copy<T>) -> Self {
        Self {
            input: Some(input),
            copy,
            joiner: joins.then(Joiner::default),
            error: None,
            foreign: 0,
            cut_off: None,
        }
    }

    /// How many records of other schemas have been passed over.
    pub fn foreign(&self) -> u64 {
        self.foreign
    }

    /// The bytes of an incomplete last message, once the iterator has reached them.
    pub fn cut_off(&self) -> Option<Range<u64>> {
        self.cut_off.clone()
    }

    /// Reads one event, and gives an item if that is one by itself.
    fn read(&mut self) -> Option<Result<T, Error>> {
        match self.input.as_mut()?.next_event() {
            Ok(Some(Event::Message(frame))) => {
                match self.joiner.as_mut().filter(|it| it.holds_back(&frame.view)) {
                    Some(joiner) => _ = joiner.push(&frame, 0),
                    None => return (self.copy)(Joined::Other(frame)),
                }
            }
            Ok(Some(Event::Foreign(_))) => self.foreign += 1,
            Ok(Some(Event::CutOff(range))) => self.cut_off = Some(range),
            Ok(Some(Event::Damaged(damage))) => self.error = Some(damage.into()),
            end => {
                self.error = end.err();
                self.input = None;
            }
        }
        let has_stopped = self.error.is_some() || self.input.is_none();
        if has_stopped || self.input.as_ref().is_some_and(Input::is_caught_up) {
            self.joiner.as_mut()?.finish(!has_stopped);
        }
        None
    }
}

impl<T> Iterator for Items<T> {
    type Item = Result<T, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let item = match self.joiner.as_mut().and_then(Joiner::pop) {
                Some(entry) => (self.copy)(entry.content()),
                None if self.error.is_some() || self.input.is_none() => return self.error.take().map(Err),
                None => self.read(),
            };
            if item.is_some() {
                return item;
            }
        }
    }
}

impl<T> FusedIterator for Items<T> {}
