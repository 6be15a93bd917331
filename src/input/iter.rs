//! An input as an iterator of owned messages.

use std::iter::FusedIterator;
use std::ops::Range;

use super::Input;
use crate::io::{Error, Event};
use crate::{Message, MessageView, StatsReport};

/// The messages of an input, from [`Input::messages`].
#[derive(Debug)]
#[must_use]
pub struct Messages {
    /// `None` once it has ended.
    input: Option<Input>,
    foreign: u64,
    cut_off: Option<Range<u64>>,
}

/// The updates of an input, from [`Input::reports`].
#[derive(Debug)]
#[must_use]
pub struct Reports(Messages);

impl Input {
    /// Copies each message out. [`next_event`](Self::next_event) is faster, since it copies nothing.
    ///
    /// Damage comes as [`Error::Damaged`], and the messages after it follow. Any other error is the
    /// last item. Records of other schemas are no damage, nor is the cut-off tail of a log that is still
    /// being written; [`Messages::foreign`] and [`Messages::cut_off`] tell of them. The iterator
    /// stops at the present end of the input, even if the input is being followed.
    pub fn messages(self) -> Messages {
        Messages { input: Some(self), foreign: 0, cut_off: None }
    }

    /// Like [`messages`](Self::messages), for the updates alone.
    ///
    /// ```no_run
    /// for report in statwire::Input::open("run.statwire")?.reports() {
    ///     let report = report?;
    ///     println!("{} {:?}", report.iteration, report.score);
    /// }
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn reports(self) -> Reports {
        Reports(self.messages())
    }
}

impl Messages {
    /// How many records of other schemas have been passed over.
    pub fn foreign(&self) -> u64 {
        self.foreign
    }

    /// The bytes of an incomplete last message, once the iterator has reached them.
    pub fn cut_off(&self) -> Option<Range<u64>> {
        self.cut_off.clone()
    }

    fn find_next<T>(&mut self, copy: impl Fn(MessageView<'_>) -> Option<T>) -> Option<Result<T, Error>> {
        loop {
            let item = match self.input.as_mut()?.next_event() {
                Ok(Some(Event::Message(frame))) => copy(frame.view).map(Ok),
                Ok(Some(Event::Damaged(damage))) => Some(Err(damage.into())),
                Ok(Some(Event::Foreign(_))) => {
                    self.foreign += 1;
                    None
                }
                Ok(Some(Event::CutOff(range))) => {
                    self.cut_off = Some(range);
                    None
                }
                end => {
                    let error = end.err();
                    self.input = None;
                    error.map(Err)
                }
            };
            if item.is_some() {
                return item;
            }
        }
    }
}

impl Reports {
    /// As [`Messages::foreign`].
    pub fn foreign(&self) -> u64 {
        self.0.foreign()
    }

    /// As [`Messages::cut_off`].
    pub fn cut_off(&self) -> Option<Range<u64>> {
        self.0.cut_off()
    }
}

impl Iterator for Messages {
    type Item = Result<Message, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.find_next(|view| Some(view.into()))
    }
}

impl Iterator for Reports {
    type Item = Result<StatsReport, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.find_next(|view| view.report().map(Into::into))
    }
}

impl FusedIterator for Messages {}
impl FusedIterator for Reports {}
