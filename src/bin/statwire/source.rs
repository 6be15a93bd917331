//! Reading the inputs of a command, and telling the user what could not be read.

use std::io::{self, IsTerminal, Read};
use std::time::Duration;

use anyhow::{Context, Result};
use statwire::analysis::{Finding, Found, History, Inputs, Overview, Position, Scan};
use statwire::io::{Content, Error, Event, Frame, Record};

use crate::args::SourceArgs;
use crate::paths::{STANDARD_INPUT, is_standard, redirected_len};
use crate::progress::{Progress, spinning};
use crate::terminal::{counted, say, warn};

pub const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Opening a store walks all of it, which from this size on is worth showing.
const SLOW_TO_OPEN: u64 = 64 << 20;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Health {
    #[default]
    Intact,
    Damaged,
}

/// What a command does with its inputs.
pub trait Consumer {
    fn message(&mut self, frame: &Frame<'_>, position: Position) -> Result<()>;

    /// Gets a message that is no part of the surviving history.
    fn left_out(&mut self, _: &Frame<'_>, _: Position) -> Result<()> {
        Ok(())
    }

    /// Gets a message of an unknown kind, if the source keeps those.
    fn foreign(&mut self, _: &Record<'_>) -> Result<()> {
        Ok(())
    }

    /// Called before waiting for more input may take long, and at the end.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

/// How a command reads, unless the user says otherwise.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub follows: bool,
    /// Whether it shows the surviving history, and whether it needs positions in any case.
    pub is_historical: bool,
    /// Whether it can take a restart as it comes, so that a stream need not end first.
    pub handles_restarts: bool,
    pub without_growth: bool,
    pub foreign: Foreign,
}

/// Which messages of an unknown kind a command passes on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Foreign {
    #[default]
    None,
    OfNewerReleases,
    All,
}

impl Foreign {
    pub fn kept(all: bool) -> Self {
        if all { Self::All } else { Self::OfNewerReleases }
    }
}

pub struct Source {
    pub scan: Scan,
    looks_ahead: bool,
    teller: Teller,
}

/// Says what a scan finds beside messages.
#[derive(Default)]
struct Teller {
    /// Of all the inputs together.
    name: String,
    reading: Reading,
    shown_len: Option<u64>,
    health: Health,
    foreign: u64,
    filtered_out: u64,
    has_passed: bool,
    /// A store that has given nothing yet.
    empty_store: Option<String>,
}

impl Source {
    pub fn open(args: &SourceArgs, limit: usize, reading: Reading) -> Result<Self> {
        let mut inputs = Inputs::default().with_max_message_len(limit).with_follow(reading.follows);
        let most = redirected_len().filter(|_| reading.without_growth).unwrap_or(u64::MAX);
        for path in &args.inputs {
            inputs = if is_standard(path) {
                inputs.with_stream(STANDARD_INPUT, io::stdin().take(most))
            } else {
                inputs.with_path(path)?
            };
        }
        let history = args.history(reading.is_historical);
        let (len, name) = (
            inputs.total_len(),
            match inputs.names().collect::<Vec<_>>()[..] {
                [only] => only.display().to_string(),
                ref several => counted(several.len() as u64, "input"),
            },
        );
        let looks_ahead = history == History::Surviving && (len.is_some() || !reading.handles_restarts);
        inputs = if history == History::Ignored { inputs } else { inputs.in_time_order() };
        inputs = if looks_ahead { inputs.with_streams_kept() } else { inputs };
        inputs = if reading.without_growth { inputs.without_growth() } else { inputs };
        let scan = match if len >= Some(SLOW_TO_OPEN) {
            spinning("opening", || Scan::open(inputs))
        } else {
            Scan::open(inputs)
        } {
            Err(error @ Error::Open { .. }) => return Err(error.into()),
            scan => scan.with_context(|| name.clone())?,
        };
        let teller =
            Teller { name, reading, shown_len: len.filter(|_| !reading.follows), ..Teller::default() };
        Ok(Self { scan: scan.with_filter(args.filter.build()).with_history(history), looks_ahead, teller })
    }

    pub fn name(&self) -> &str {
        &self.teller.name
    }

    /// The files that an output must not replace.
    pub fn paths(&self) -> Vec<std::path::PathBuf> {
        self.scan
            .inputs()
            .names()
            .map(|name| if name.as_os_str() == STANDARD_INPUT { "-".into() } else { name.into() })
            .collect()
    }

    /// A bar would get mixed up with results that go to the same terminal.
    pub fn printing_results(mut self) -> Self {
        self.teller.shown_len.take_if(|_| io::stdout().is_terminal());
        self
    }

    pub fn feed(&mut self, consumer: &mut impl Consumer) -> Result<Health> {
        let Self { scan, teller, .. } = self;
        let mut progress = Progress::new(teller.shown_len);
        if self.looks_ahead {
            scan.look_ahead(|finding| progress.show(finding.progress));
            progress = Progress::new(teller.shown_len);
        }
        let mut visit = |finding: Finding<'_>| -> Result<()> {
            progress.show(finding.progress);
            teller.tell(&finding);
            match finding.found {
                Found::Message(frame, position) => consumer.message(frame, position)?,
                Found::LeftOut(frame, position) => consumer.left_out(frame, position)?,
                Found::Other(Event::Foreign(record)) if teller.keeps(record) => consumer.foreign(record)?,
                Found::Idle => consumer.flush().map(|()| std::thread::sleep(POLL_INTERVAL))?,
                // A partial output must not take the place of a file.
                Found::Failure(error) if teller.name == finding.input.display().to_string() => {
                    return consumer.flush().and(Err(error).context(teller.name.clone()));
                }
                Found::Failure(error) => teller.fail(&finding.input.display(), error),
                _ => {}
            }
            // The next read of a pipe may block for as long as its writer likes.
            if finding.is_stream { consumer.flush() } else { Ok(()) }
        };
        while scan.advance(&mut visit).transpose()?.is_some() {}
        drop(progress);
        consumer.flush()?;
        Ok(self.conclude())
    }

    /// Adds what the inputs have for now.
    pub fn sum_up(&mut self, overview: &mut Overview) -> Result<()> {
        let Self { scan, teller, .. } = self;
        let mut progress = Progress::new(teller.shown_len);
        let read = overview.read(scan, |finding| {
            progress.show(finding.progress);
            teller.tell(finding);
            if let Found::Failure(error) = &finding.found {
                teller.fail(&finding.input.display(), error);
            }
        });
        read.with_context(|| teller.name.clone())
    }

    /// The warnings that only the end can give.
    pub fn conclude(&mut self) -> Health {
        self.teller.end_input();
        let Teller { name, reading, filtered_out, has_passed, foreign, health, .. } = &self.teller;
        if *filtered_out > 0 && !has_passed {
            warn(format_args!("{name}: the filters pass none of {}", counted(*filtered_out, "report")));
        }
        for pattern in self.scan.filter().unmatched().filter(|_| *has_passed) {
            warn(format_args!("{name}: no parameter or layer has a name that matches `{pattern}`"));
        }
        if *foreign > 0 {
            let remedy =
                if reading.foreign == Foreign::OfNewerReleases { "; --keep-foreign keeps them" } else { "" };
            warn(format_args!("{name}: skipped {} of an unknown kind{remedy}", counted(*foreign, "message")));
        }
        *health
    }
}

impl Teller {
    fn keeps(&self, record: &Record<'_>) -> bool {
        match self.reading.foreign {
            Foreign::None => false,
            Foreign::OfNewerReleases => record.is_from_newer_release(),
            Foreign::All => !record.bytes.is_empty(),
        }
    }

    #[inline]
    fn tell(&mut self, finding: &Finding<'_>) {
        let name = finding.input.display();
        match &finding.found {
            Found::Opened(content) => {
                self.end_input();
                self.empty_store = (*content == Some(Content::Dl4jStore)).then(|| name.to_string());
                if self.empty_store.is_some() && self.reading.follows {
                    warn(format_args!("{name}: a DL4J store cannot be followed, so it is read once"));
                }
                return;
            }
            Found::Message(..) | Found::LeftOut(..) => self.has_passed = true,
            Found::FilteredOut(_) => self.filtered_out += 1,
            Found::Other(Event::Foreign(record)) if self.keeps(record) => {}
            Found::Other(event @ Event::Foreign(_)) if self.reading.follows => {
                warn(format_args!("{name}: skipped: {event}"))
            }
            Found::Other(Event::Foreign(_)) => self.foreign += 1,
            Found::Other(Event::Damaged(damage)) => {
                self.health = Health::Damaged;
                say(format_args!("error: {name}: {damage}"));
            }
            Found::Unfilterable(error) => self.fail(&name, error),
            Found::Other(event) => warn(format_args!("{name}: {event}")),
            _ => return,
        }
        self.empty_store = None;
    }

    fn fail(&mut self, name: &dyn std::fmt::Display, error: impl std::borrow::Borrow<Error>) {
        self.health = Health::Damaged;
        match error.borrow() {
            error @ Error::Open { source, .. } => say(format_args!("error: {error}: {source}")),
            error => say(format_args!("error: {name}: {error}")),
        }
    }

    fn end_input(&mut self) {
        if let Some(name) = self.empty_store.take() {
            say(format_args!("{name}: a valid but empty DL4J store, with 0 reports"));
        }
    }
}
