//! An input as an iterator of owned steps or messages.

use std::iter::FusedIterator;
use std::mem::take;
use std::ops::Range;

use super::Input;
use super::join::Joiner;
use super::parts::Parts;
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
    of_message: OfMessage<T>,
    /// `None` if messages are given as they are stored.
    of_parts: Option<OfParts<T>>,
    joiner: Joiner<()>,
    /// An error, which comes after what was read before it.
    error: Option<Error>,
    foreign: u64,
    cut_off: Option<Range<u64>>,
}

type OfMessage<T> = fn(&MessageView<'_>) -> Option<Result<T, Error>>;
type OfParts<T> = fn(&mut Parts) -> Option<T>;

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
        Items::new(self, |view| Some(Ok(view.step()?.into())), Some(|parts| Some(take(parts.step()))))
    }

    /// DL4J's updates, and each step with a score or tensors in that layout. A tensor with NaN or infinite
    /// values has NaN for its mean, as in DL4J. A step that does not fit the layout is an [`Error::Encode`],
    /// and the others follow.
    pub fn reports(self) -> Items<StatsReport> {
        let of_step = |view: &MessageView<'_>| {
            let step = view.step().filter(|step| step.score().is_some() || step.tensors().len() > 0)?;
            Some(step.try_into().map_err(Error::Encode))
        };
        let mut reports = Items::new(self, of_step, Some(Parts::report));
        reports.joiner.wants_reports = true;
        reports
    }

    /// Every message as it is stored. [`next_event`](Self::next_event) is faster, since it copies nothing.
    pub fn messages(self) -> Items<Message> {
        Items::new(self, |view| Some(Ok((*view).into())), None)
    }
}

impl<T> Items<T> {
    fn new(input: Input, of_message: OfMessage<T>, of_parts: Option<OfParts<T>>) -> Self {
        let joiner = Joiner::default();
        Self { input: Some(input), of_message, of_parts, joiner, error: None, foreign: 0, cut_off: None }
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
            Ok(Some(Event::Message(frame)))
                if self.of_parts.is_some() && self.joiner.holds_back(&frame.view) =>
            {
                self.joiner.push(&frame, 0);
            }
            Ok(Some(Event::Message(frame))) => return (self.of_message)(&frame.view),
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
            self.joiner.finish(!has_stopped);
        }
        None
    }
}

impl<T> Iterator for Items<T> {
    type Item = Result<T, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let item = match self.joiner.pop() {
                Some(entry) => match entry.parts().zip(self.of_parts) {
                    Some((parts, of_parts)) => of_parts(parts).map(Ok),
                    None => entry.frame().ok().and_then(|frame| (self.of_message)(&frame.view)),
                },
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
