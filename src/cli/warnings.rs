//! Telling the user what a scan could not read or left out, and deciding whether that ends the command.

use std::collections::HashMap;

use crate::analysis::{Filter, Found, Position, Scanned};
use crate::io::{Content, Error, Event};
use anyhow::{Result, bail, ensure};

use crate::cli::source::{Foreign, Health, Reading};
use crate::cli::terminal::{counted, say, warn};

#[derive(Default)]
pub struct Warnings {
    pub reading: Reading,
    /// An output that exists, which only a complete one may replace.
    pub replaced: Option<String>,
    health: Health,
    has_failure: bool,
    has_content: bool,
    has_damage: bool,
    has_foreign: bool,
    foreign: u64,
    filtered_out: u64,
    /// By worker. A log that is rotated and compressed at once can slip past a follower.
    missing: HashMap<usize, u64>,
    /// Whether any message has passed the filter.
    has_passed: bool,
    /// The name of a store that has given nothing yet.
    empty_store: Option<String>,
}

impl Warnings {
    pub fn new(reading: Reading) -> Self {
        Self { reading, ..Self::default() }
    }

    #[inline]
    pub fn check_output(&self) -> Result<()> {
        match &self.replaced {
            Some(output) if self.has_failure => bail!("{output} is kept, since an input cannot be read"),
            _ => Ok(()),
        }
    }

    /// Fails unless the inputs were whole enough to give an output.
    pub fn check_end(&mut self) -> Result<()> {
        ensure!(self.has_content || !self.has_failure, "no input can be read");
        self.has_failure |= self.has_damage && !self.has_passed && !self.has_foreign;
        self.check_output()
    }

    /// Prints the warnings that only the end can give.
    pub fn conclude(&mut self, name: &str, filter: &Filter) -> Health {
        self.end_input();
        if self.filtered_out > 0 && !self.has_passed {
            warn(format_args!("{name}: the filters pass none of {}", counted(self.filtered_out, "report")));
        }
        filter.warnings().iter().for_each(|it| warn(format_args!("{name}: {it}")));
        if self.foreign > 0 {
            let has_remedy = self.reading.foreign == Foreign::OfNewerReleases;
            let remedy = if has_remedy { "; --keep-foreign keeps them" } else { "" };
            warn(format_args!(
                "{name}: skipped {} of an unknown kind{remedy}",
                counted(self.foreign, "message")
            ));
        }
        self.health
    }

    #[inline]
    pub fn note(&mut self, scanned: &Scanned<'_>) {
        match scanned.found {
            Found::Message(_, Position { missing: 0, .. }) | Found::LeftOut(..)
                if self.empty_store.is_none() =>
            {
                self.has_passed = true
            }
            _ => self.note_any(scanned),
        }
    }

    #[inline(never)]
    fn note_any(&mut self, scanned: &Scanned<'_>) {
        let name = scanned.input.display();
        match &scanned.found {
            Found::Opened(content) => {
                self.end_input();
                self.has_content |= content.is_some();
                self.empty_store = (*content == Some(Content::Dl4jStore)).then(|| name.to_string());
                if self.empty_store.is_some() && self.reading.follows {
                    warn(format_args!("{name}: a DL4J store cannot be followed, so it is read once"));
                }
                return;
            }
            Found::Message(frame, at) => {
                self.has_passed = true;
                if self.reading.follows
                    && self.missing.insert(at.worker, at.missing).unwrap_or(0) < at.missing
                {
                    let (count, worker) = (counted(at.missing, "message"), frame.view.origin().worker_id);
                    warn(format_args!("{name}: no input has {count} of the worker {worker:?} so far"));
                }
            }
            Found::LeftOut(..) => self.has_passed = true,
            Found::FilteredOut(position) => self.filtered_out += position.messages(),
            Found::Other(event @ Event::Foreign(record)) => {
                self.has_foreign = true;
                match self.reading.foreign.keeps(record) {
                    true => {}
                    false if self.reading.follows => warn(format_args!("{name}: skipped: {event}")),
                    false => self.foreign += 1,
                }
            }
            Found::Other(Event::Damaged(damage)) => {
                self.has_damage = true;
                self.health = Health::Damaged;
                say(format_args!("error: {name}: {damage}"));
            }
            Found::Other(event) => {
                self.has_damage = true;
                warn(format_args!("{name}: {event}"));
            }
            Found::Lost(error) => self.fail(&name, error),
            Found::Failure(error) => {
                self.has_failure = true;
                self.fail(&name, error);
            }
            _ => return,
        }
        self.empty_store = None;
    }

    fn fail(&mut self, name: &dyn std::fmt::Display, error: &Error) {
        self.health = Health::Damaged;
        match error {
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
