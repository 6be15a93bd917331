//! Telling the user what a scan could not read, or left out.

use statwire::analysis::{Filter, Found, Scanned};
use statwire::io::{Content, Error, Event};

use crate::source::{Foreign, Health, Reading};
use crate::terminal::{counted, say, warn};

#[derive(Default)]
pub struct Warnings {
    pub reading: Reading,
    health: Health,
    foreign: u64,
    filtered_out: u64,
    /// Whether any message has passed the filter.
    has_passed: bool,
    /// The name of a store that has given nothing yet.
    empty_store: Option<String>,
}

impl Warnings {
    pub fn new(reading: Reading) -> Self {
        Self { reading, ..Self::default() }
    }

    /// Prints the warnings that only the end can give.
    pub fn conclude(&mut self, name: &str, filter: &Filter) -> Health {
        self.end_input();
        if self.filtered_out > 0 && !self.has_passed {
            warn(format_args!("{name}: the filters pass none of {}", counted(self.filtered_out, "report")));
        }
        for pattern in filter.unmatched().filter(|_| self.has_passed) {
            warn(format_args!("{name}: no parameter or layer has a name that matches `{pattern}`"));
        }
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
        let name = scanned.input.display();
        match &scanned.found {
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
            Found::Other(Event::Foreign(record)) if self.reading.foreign.keeps(record) => {}
            Found::Other(event @ Event::Foreign(_)) if self.reading.follows => {
                warn(format_args!("{name}: skipped: {event}"))
            }
            Found::Other(Event::Foreign(_)) => self.foreign += 1,
            Found::Other(Event::Damaged(damage)) => {
                self.health = Health::Damaged;
                say(format_args!("error: {name}: {damage}"));
            }
            Found::Lost(error) => self.fail(&name, error),
            Found::Other(event) => warn(format_args!("{name}: {event}")),
            _ => return,
        }
        self.empty_store = None;
    }

    pub fn fail(&mut self, name: &dyn std::fmt::Display, error: &Error) {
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
