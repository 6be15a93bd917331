//! An input as an iterator of owned messages.

use std::iter::FusedIterator;

use super::Input;
use crate::io::{Error, Event};
use crate::{Message, MessageView, StatsReport};

/// The messages of an input, from [`Input::messages`].
#[derive(Debug)]
#[must_use]
pub struct Messages(Option<Input>);

/// The updates of an input, from [`Input::reports`].
#[derive(Debug)]
#[must_use]
pub struct Reports(Messages);

impl Input {
    /// Copies each message out. [`next_event`](Self::next_event) is faster, since it copies nothing.
    ///
    /// Damage comes as [`Error::Damaged`], and the messages after it follow. Any other error is the
    /// last item. Foreign records and a cut-off tail are passed over. It ends where the input ends for
    /// now, even if that is being followed.
    pub fn messages(self) -> Messages {
        Messages(Some(self))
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
    fn find_next<T>(&mut self, copy: impl Fn(MessageView<'_>) -> Option<T>) -> Option<Result<T, Error>> {
        loop {
            let item = match self.0.as_mut()?.next_event() {
                Ok(Some(Event::Message(frame))) => copy(frame.view).map(Ok),
                Ok(Some(Event::Damaged(damage))) => Some(Err(damage.into())),
                Ok(Some(Event::Foreign(_) | Event::CutOff(_))) => None,
                end => {
                    let error = end.err();
                    self.0 = None;
                    error.map(Err)
                }
            };
            if item.is_some() {
                return item;
            }
        }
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
