//! Opening the inputs that a command names, and feeding them to it.

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::time::Duration;

use crate::analysis::{Found, Inputs, Scan, Scanned};
use crate::io::{Error, Event, Frame, Record};
use anyhow::{Context, Result};

use crate::cli::args::SourceArgs;
use crate::cli::paths::{STANDARD_INPUT, is_standard, redirected_len};
use crate::cli::progress::{Progress, spinning};
use crate::cli::terminal::{counted, say};
use crate::cli::warnings::Warnings;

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
    fn found(&mut self, scanned: &Scanned<'_>) -> Result<()> {
        if let Found::Message(frame, _) = scanned.found { self.message(frame) } else { Ok(()) }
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

impl Reading {
    /// For a command that analyses the steps of a history.
    pub fn history(follows: bool) -> Self {
        Self { follows, joins: true, is_historical: true, foreign: Foreign::None }
    }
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

pub struct OpenInputs {
    pub scan: Scan,
    /// Of all the inputs together.
    pub name: String,
    /// The length of the progress bar, if there is to be one.
    shown_len: Option<u64>,
    warnings: Warnings,
}

impl OpenInputs {
    pub fn open(args: &SourceArgs, limit: usize, reading: Reading) -> Result<Self> {
        let mut inputs = Inputs::default().with_max_message_len(limit).with_follow(reading.follows);
        let most = redirected_len().filter(|_| !reading.follows).unwrap_or(u64::MAX);
        for path in &args.inputs {
            inputs = if is_standard(path) {
                inputs.with_stream(STANDARD_INPUT, io::stdin().take(most))
            } else {
                inputs.with_path(path)?
            };
            if reading.follows && !is_standard(path) && !path.exists() {
                say(format_args!("waiting for {} to appear", path.display()));
            }
        }
        let history = args.history(reading.is_historical);
        let len = inputs.total_len();
        let name = match inputs.names().collect::<Vec<_>>()[..] {
            _ if reading.follows
                && args.inputs.len() == 1
                && !args.inputs.iter().any(|it| is_standard(it)) =>
            {
                args.inputs.iter().map(|path| path.display().to_string()).collect()
            }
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

    pub fn writing(mut self, output: &Path) -> Self {
        let exists = output.is_file() || output.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        self.warnings.replaced = (exists && !is_standard(output)).then(|| output.display().to_string());
        self
    }

    /// A bar would get mixed up with results that go to the same terminal.
    pub fn printing_results(mut self) -> Self {
        self.shown_len.take_if(|_| io::stdout().is_terminal());
        self
    }

    pub fn feed(&mut self, consumer: &mut impl Consumer) -> Result<Health> {
        let Self { scan, name, shown_len, warnings } = self;
        let mut progress = Progress::new(*shown_len);
        scan.look_ahead(&mut |scanned| progress.show(scanned.progress));
        progress = Progress::new(*shown_len);
        loop {
            let is_only_input = scan.inputs().names().len() == 1;
            scan.try_for_each(|scanned| {
                progress.show(scanned.progress);
                match scanned.found {
                    // An error, so that a partial output does not take the place of a file.
                    Found::Failure(error) if is_only_input || error.is_of_temporary_file() => {
                        return Err(error).context(name.clone());
                    }
                    Found::Other(Event::Foreign(record)) if warnings.reading.foreign.keeps(record) => {
                        consumer.foreign(record)?
                    }
                    _ => consumer.found(&scanned)?,
                }
                warnings.note(&scanned);
                warnings.check_output()?;
                // The next read of a pipe may block for as long as its writer likes.
                if scanned.is_stream { consumer.flush() } else { Ok(()) }
            })?;
            if !scan.is_following() {
                break;
            }
            consumer.flush()?;
            std::thread::sleep(POLL_INTERVAL);
        }
        drop(progress);
        warnings.check_end()?;
        consumer.flush()?;
        Ok(self.conclude())
    }

    /// Has `read` go through what the inputs have for now, and watches it.
    pub fn sum_up<T>(
        &mut self,
        read: impl FnOnce(&mut Scan, &mut dyn FnMut(&Scanned<'_>)) -> Result<T, Error>,
    ) -> Result<T> {
        let mut progress = Progress::new(self.shown_len);
        let result = read(&mut self.scan, &mut |scanned| {
            progress.show(scanned.progress);
            self.warnings.note(scanned);
        });
        self.warnings.check_end()?;
        result.with_context(|| self.name.clone())
    }

    /// The warnings that only the end can give.
    pub fn conclude(&mut self) -> Health {
        self.warnings.conclude(&self.name, self.scan.filter())
    }
}
