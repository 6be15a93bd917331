//! Reading an input for a command, and telling the user what could not be read.

use std::io::{self, IsTerminal};
use std::time::Duration;

use anyhow::{Context, Result};
use statwire::io::{Content, Event, Frame, Record};
use statwire::{Input, InputOptions};

use crate::args::SourceArgs;
use crate::filter::Filter;
use crate::paths::{current_len, input_len, input_name, is_standard};
use crate::progress::{Progress, spinning};
use crate::terminal::{counted, say, warn};

pub const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Opening a store walks all of it, which from this size on is worth showing.
const SLOW_TO_OPEN: u64 = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Intact,
    Damaged,
}

/// What a command does with an input.
pub trait Consumer {
    fn message(&mut self, frame: Frame<'_>) -> Result<()>;

    /// Gets a message of an unknown kind, if the source keeps those.
    fn foreign(&mut self, _: &Record<'_>) -> Result<()> {
        Ok(())
    }

    /// Called before waiting for more input may take long, and at the end.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// Sees every event that is not a message.
    fn skipped(&mut self, _: &Event<'_>) {}
}

pub struct Source {
    pub name: String,
    pub input: Input,
    /// Unknown for a stream.
    len: Option<u64>,
    /// How long the file was when it was opened, and whether to stop there.
    first_len: Option<u64>,
    stops_at_first_len: bool,
    /// Which messages of an unknown kind to pass on: none, those of our own schema, or all.
    keeps_foreign: Option<bool>,
    shows_progress: bool,
    filter: Filter,
    pub filtered_out: u64,
}

impl Source {
    pub fn open(args: &SourceArgs, limit: usize, follow: bool) -> Result<Self> {
        let options = InputOptions::default().with_max_message_len(limit).with_follow(follow);
        let (path, name) = (&args.input, input_name(&args.input));
        let len = input_len(path);
        let input = if is_standard(path) {
            Input::from_stream(io::stdin(), options)
        } else if len >= Some(SLOW_TO_OPEN) {
            spinning("opening", || Input::open_with(path, options))
        } else {
            Input::open_with(path, options)
        };
        let input = match input {
            Err(error @ statwire::io::Error::Open { .. }) => return Err(error.into()),
            input => input.with_context(|| name.clone())?,
        };
        if follow && input.content() == Some(Content::Dl4jStore) {
            warn(format_args!("{name}: a DL4J store cannot be followed, so it is read once"));
        }
        Ok(Self {
            name,
            input,
            len,
            first_len: current_len(path),
            stops_at_first_len: false,
            keeps_foreign: None,
            shows_progress: !follow,
            filter: args.filter.clone(),
            filtered_out: 0,
        })
    }

    /// Passes on the messages of newer releases, and with `all` those of other schemas too.
    pub fn keeping_foreign(self, all: bool) -> Self {
        Self { keeps_foreign: Some(all), ..self }
    }

    /// Leaves out what is appended from now on, which may be the command's own doing.
    pub fn without_growth(self) -> Self {
        Self { stops_at_first_len: true, ..self }
    }

    /// Whether more may arrive while the command runs.
    pub fn is_live(&self) -> bool {
        self.input.is_following() || self.len.is_none()
    }

    /// A bar would get mixed up with results that go to the same terminal.
    pub fn printing_results(self) -> Self {
        Self { shows_progress: self.shows_progress && !io::stdout().is_terminal(), ..self }
    }

    pub fn feed(&mut self, consumer: &mut impl Consumer) -> Result<Health> {
        let mut progress = Progress::new(self.len.filter(|_| self.shows_progress));
        let (mut health, mut foreign, mut is_empty) = (Health::Intact, 0, true);
        let (mut scratch, mut has_passed) = (Vec::new(), false);
        let end = self.first_len.filter(|_| self.stops_at_first_len).unwrap_or(u64::MAX);
        while self.input.position() < end {
            progress.show(self.input.position());
            let following = self.input.is_following();
            let event = match self.input.next_event() {
                Ok(Some(event)) => event,
                Ok(None) if following => {
                    consumer.flush()?;
                    std::thread::sleep(POLL_INTERVAL);
                    continue;
                }
                Ok(None) => break,
                Err(error) => return consumer.flush().and(Err(error).context(self.name.clone())),
            };
            is_empty = false;
            match &event {
                Event::Message(frame) => {
                    match self.filter.apply(*frame, &mut scratch) {
                        Ok(Some(frame)) => {
                            has_passed = true;
                            consumer.message(frame)?;
                        }
                        Ok(None) => self.filtered_out += 1,
                        Err(error) => {
                            health = Health::Damaged;
                            say(format_args!("error: {}: cannot filter the {event}: {error}", self.name));
                        }
                    }
                    // The next read of a pipe may block for as long as its writer likes.
                    if self.len.is_none() {
                        consumer.flush()?;
                    }
                    continue;
                }
                Event::Foreign(record)
                    if self.keeps_foreign.is_some_and(|all| all || record.is_from_newer_release())
                        && !record.bytes.is_empty() =>
                {
                    consumer.foreign(record)?;
                    if self.len.is_none() {
                        consumer.flush()?;
                    }
                    continue;
                }
                Event::Foreign(_) if following => warn(format_args!("{}: skipped: {event}", self.name)),
                Event::Foreign(_) => foreign += 1,
                Event::Damaged(damage) => {
                    health = Health::Damaged;
                    say(format_args!("error: {}: {damage}", self.name));
                }
                _ => warn(format_args!("{}: {event}", self.name)),
            }
            consumer.skipped(&event);
        }
        drop(progress);
        consumer.flush()?;
        if is_empty && self.input.content() == Some(Content::Dl4jStore) {
            say(format_args!("{}: a valid but empty DL4J store, with 0 reports", self.name));
        }
        if self.filtered_out > 0 && !has_passed {
            warn(format_args!(
                "{}: the filters pass none of {}",
                self.name,
                counted(self.filtered_out, "report")
            ));
        }
        for pattern in self.filter.unmatched().filter(|_| has_passed) {
            warn(format_args!("{}: no parameter or layer has a name that matches `{pattern}`", self.name));
        }
        if foreign > 0 {
            let remedy = if self.keeps_foreign == Some(false) { "; --keep-foreign keeps them" } else { "" };
            warn(format_args!(
                "{}: skipped {} of an unknown kind{remedy}",
                self.name,
                counted(foreign, "message")
            ));
        }
        Ok(health)
    }
}
