//! Opening the inputs that a command names, and feeding them to it.

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use statwire::analysis::{Found, Inputs, Scan, Scanned};
use statwire::io::{Error, Event, Frame, Record};

use crate::args::SourceArgs;
use crate::paths::{STANDARD_INPUT, is_standard, redirected_len};
use crate::progress::{Progress, spinning};
use crate::terminal::counted;
use crate::warnings::Warnings;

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
    fn message(&mut self, _: &Frame<'_>) -> Result<()> {
        Ok(())
    }

    /// Gets all that the scan finds, for a command that needs more than the messages.
    fn found(&mut self, found: &Found<'_>) -> Result<()> {
        if let Found::Message(frame, _) = found { self.message(frame) } else { Ok(()) }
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
    /// Whether it takes steps, in place of the messages as they are stored.
    pub joins: bool,
    /// Whether it leaves out the steps that a restart abandoned.
    pub is_historical: bool,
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

    pub fn keeps(self, record: &Record<'_>) -> bool {
        match self {
            Self::None => false,
            Self::OfNewerReleases => record.is_from_newer_release(),
            Self::All => !record.bytes.is_empty(),
        }
    }
}

/// Whether the inputs are whole enough to give an output, and to replace one that exists.
#[derive(Default)]
struct Replacement<'a> {
    output: Option<&'a str>,
    has_failure: bool,
    has_content: bool,
    has_damage: bool,
    has_messages: bool,
}

impl<'a> Replacement<'a> {
    fn of(output: &'a Option<String>) -> Self {
        Self { output: output.as_deref(), ..Self::default() }
    }

    #[inline]
    fn note(&mut self, found: &Found<'_>) {
        match found {
            Found::Message(..) | Found::Other(Event::Foreign(_)) => self.has_messages = true,
            Found::Other(_) => self.has_damage = true,
            Found::Opened(content) => self.has_content |= content.is_some(),
            Found::Failure(_) => self.has_failure = true,
            _ => {}
        }
    }

    fn check(&self, is_at_end: bool) -> Result<()> {
        let is_unreadable = self.has_failure || (is_at_end && self.has_damage && !self.has_messages);
        let kept = self.output.filter(|_| is_unreadable);
        kept.map_or(Ok(()), |output| Err(anyhow!("{output} is kept, since an input cannot be read")))
    }
}

pub struct Source {
    pub scan: Scan,
    /// Of all the inputs together.
    pub name: String,
    /// The length of the progress bar, if there is to be one.
    shown_len: Option<u64>,
    warnings: Warnings,
    /// An output that exists, which only a complete one may replace.
    replaced: Option<String>,
}

impl Source {
    pub fn open(args: &SourceArgs, limit: usize, reading: Reading) -> Result<Self> {
        let mut inputs = Inputs::default().with_max_message_len(limit).with_follow(reading.follows);
        let most = redirected_len().filter(|_| !reading.follows).unwrap_or(u64::MAX);
        for path in &args.inputs {
            inputs = if is_standard(path) {
                inputs.with_stream(STANDARD_INPUT, io::stdin().take(most))
            } else {
                inputs.with_path(path)?
            };
        }
        let history = args.history(reading.is_historical);
        let len = inputs.total_len();
        let name = match inputs.names().collect::<Vec<_>>()[..] {
            [only] => only.display().to_string(),
            ref several => counted(several.len() as u64, "input"),
        };
        let opened = if len >= Some(SLOW_TO_OPEN) {
            spinning("opening", || Scan::open(inputs))
        } else {
            Scan::open(inputs)
        };
        let scan = match opened {
            Err(error @ Error::Open { .. }) => return Err(error.into()),
            scan => scan.with_context(|| name.clone())?,
        };
        let scan = if reading.joins { scan } else { scan.without_joining() };
        Ok(Self {
            scan: scan.with_filter(args.filter.build()).with_history(history),
            name,
            shown_len: len.filter(|_| !reading.follows),
            warnings: Warnings::new(reading),
            replaced: None,
        })
    }

    /// The files that an output must not replace.
    pub fn paths(&self) -> Vec<std::path::PathBuf> {
        self.scan
            .inputs()
            .names()
            .map(|name| if name.as_os_str() == STANDARD_INPUT { "-".into() } else { name.into() })
            .collect()
    }

    pub fn writing(self, output: &Path) -> Self {
        let exists = output.is_file() || output.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        Self { replaced: (exists && !is_standard(output)).then(|| output.display().to_string()), ..self }
    }

    /// A bar would get mixed up with results that go to the same terminal.
    pub fn printing_results(mut self) -> Self {
        self.shown_len.take_if(|_| io::stdout().is_terminal());
        self
    }

    pub fn feed(&mut self, consumer: &mut impl Consumer) -> Result<Health> {
        let Self { scan, name, shown_len, warnings, replaced } = self;
        let mut progress = Progress::new(*shown_len);
        let (mut readable, foreign) = (scan.inputs().names().len(), warnings.reading.foreign);
        let mut replacement = Replacement::of(replaced);
        let is_only_input = readable == 1;
        scan.look_ahead(|scanned| progress.show(scanned.progress));
        progress = Progress::new(*shown_len);
        let mut visit = |scanned: Scanned<'_>| -> Result<()> {
            progress.show(scanned.progress);
            warnings.note(&scanned);
            replacement.note(&scanned.found);
            match scanned.found {
                Found::Other(Event::Foreign(record)) if foreign.keeps(record) => consumer.foreign(record)?,
                Found::Idle => consumer.flush().map(|()| std::thread::sleep(POLL_INTERVAL))?,
                // An error, so that a partial output does not take the place of a file.
                Found::Failure(error) if is_only_input => return Err(error).context(name.clone()),
                Found::Failure(error) => {
                    warnings.fail(&scanned.input.display(), &error);
                    readable = readable.saturating_sub(1);
                    ensure!(readable > 0, "no input can be read");
                    replacement.check(false)?;
                }
                found => consumer.found(&found)?,
            }
            // The next read of a pipe may block for as long as its writer likes.
            if scanned.is_stream { consumer.flush() } else { Ok(()) }
        };
        while scan.advance(&mut visit).transpose()?.is_some() {}
        drop(progress);
        replacement.check(true)?;
        consumer.flush()?;
        Ok(self.conclude())
    }

    /// Has `read` go through what the inputs have for now, and watches it.
    pub fn sum_up<T>(
        &mut self,
        read: impl FnOnce(&mut Scan, &mut dyn FnMut(&Scanned<'_>)) -> Result<T, Error>,
    ) -> Result<T> {
        let Self { scan, name, shown_len, warnings, replaced } = self;
        let (mut progress, mut replacement) = (Progress::new(*shown_len), Replacement::of(replaced));
        let result = read(scan, &mut |scanned| {
            progress.show(scanned.progress);
            warnings.note(scanned);
            replacement.note(&scanned.found);
            if let Found::Failure(error) = &scanned.found {
                warnings.fail(&scanned.input.display(), error);
            }
        });
        ensure!(replacement.has_content || !replacement.has_failure, "no input can be read");
        replacement.check(true)?;
        result.with_context(|| name.clone())
    }

    /// The warnings that only the end can give.
    pub fn conclude(&mut self) -> Health {
        self.warnings.conclude(&self.name, self.scan.filter())
    }
}
