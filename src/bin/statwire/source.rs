//! Reading an input for a command, and telling the user what could not be read.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use statwire::io::{Event, Frame};
use statwire::{Input, InputOptions};

use crate::args::SourceArgs;
use crate::filter::Filter;
use crate::terminal::{counted, say, warn};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Intact,
    Damaged,
}

/// What a command does with an input.
pub trait Consumer {
    fn message(&mut self, frame: Frame<'_>) -> Result<()>;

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
    shows_progress: bool,
    filter: Filter,
}

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn input_name(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

impl Source {
    pub fn open(args: &SourceArgs, limit: usize, follow: bool) -> Result<Self> {
        let mut options = InputOptions::default();
        (options.max_message_len, options.follow) = (limit, follow);
        let (path, name) = (&args.input, input_name(&args.input));
        let input = if is_standard(path) {
            Input::from_stream(io::stdin(), options)
        } else {
            Input::open_with(path, options)
        };
        let input = match input {
            Err(error @ statwire::io::Error::Open { .. }) => return Err(error.into()),
            input => input.with_context(|| name.clone())?,
        };
        let len =
            path.metadata().ok().filter(|file| file.is_file() && !is_standard(path)).map(|file| file.len());
        Ok(Self { name, input, len, shows_progress: !follow, filter: args.filter.clone() })
    }

    /// A bar would get mixed up with results that go to the same terminal.
    pub fn printing_results(self) -> Self {
        Self { shows_progress: self.shows_progress && !io::stdout().is_terminal(), ..self }
    }

    pub fn feed(&mut self, consumer: &mut impl Consumer) -> Result<Health> {
        let mut progress = Progress::new(self.len.filter(|_| self.shows_progress));
        let (mut health, mut foreign, mut is_empty) = (Health::Intact, 0, true);
        let mut scratch = Vec::new();
        loop {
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
                    if let Some(frame) = self.filter.apply(*frame, &mut scratch)? {
                        consumer.message(frame)?;
                    }
                    // The next read of a pipe may block for as long as its writer likes.
                    if self.len.is_none() {
                        consumer.flush()?;
                    }
                    continue;
                }
                Event::Foreign(_) if following => warn(format_args!("{}: skipped: {event}", self.name)),
                Event::Foreign(_) => foreign += 1,
                Event::Damaged(damage) => {
                    health = Health::Damaged;
                    progress.suspend(|| say(format_args!("error: {}: {damage}", self.name)));
                }
                _ => progress.suspend(|| warn(format_args!("{}: {event}", self.name))),
            }
            consumer.skipped(&event);
        }
        drop(progress);
        consumer.flush()?;
        if is_empty && self.input.content() == Some(statwire::io::Content::Dl4jStore) {
            say(format_args!("{}: a valid but empty DL4J store, with 0 reports", self.name));
        }
        if foreign > 0 {
            warn(format_args!("{}: skipped {} of an unknown kind", self.name, counted(foreign, "message")));
        }
        Ok(health)
    }
}

/// A bar that appears on a terminal once the work has taken half a second.
pub struct Progress {
    len: Option<u64>,
    started: std::time::Instant,
    next_update: u64,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(len: Option<u64>) -> Self {
        let len = len.filter(|_| io::stderr().is_terminal());
        Self { len, started: std::time::Instant::now(), next_update: 0, bar: None }
    }

    pub fn show(&mut self, position: u64) {
        let Some(len) = self.len.filter(|_| position >= self.next_update) else { return };
        self.next_update = position + len / 1000;
        if self.started.elapsed() > Duration::from_millis(500) {
            let style = || ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left");
            let new =
                || ProgressBar::new(len).with_style(style().unwrap_or_else(|_| ProgressStyle::default_bar()));
            self.bar.get_or_insert_with(new).set_position(position);
        }
    }

    fn suspend(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
