//! What is gathered about whole inputs, in bounded memory.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::{Finding, Found, History, Position, Scan, Standing, Worker};
use crate::io::{Content, Error, Event, Frame};
use crate::report::Kind;

const MAX_WORKERS: usize = 10_000;
const MAX_LISTED_DAMAGE: usize = 100;

/// Inputs summed up. The fields are its JSON keys.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Overview {
    /// What the first input is that is not empty.
    #[cfg_attr(feature = "serde", serde(rename = "format", serialize_with = "format"))]
    pub content: Option<Content>,
    /// How many inputs were opened.
    pub inputs: u64,
    /// The messages that pass the filter, abandoned and repeated ones included.
    pub reports: u64,
    /// The same by kind.
    pub kinds: BTreeMap<Kind, u64>,
    /// How many of them had come before.
    pub repeated: u64,
    /// How many places cannot be read.
    pub damaged_ranges: u64,
    /// Their total length.
    pub damaged_bytes: u64,
    /// The first 100 of them.
    pub damage: Vec<DamagedPlace>,
    /// The last incomplete message at the end of an input.
    pub cut_off: Option<Range<u64>>,
    /// Messages of an unknown kind.
    pub foreign: u64,
    /// Messages that the filter stopped.
    pub filtered_out: u64,
    /// The first 10,000, in the order that they appear.
    pub workers: Vec<Worker>,
    /// The messages of further workers.
    pub unlisted_reports: u64,
    /// Each listed worker's index by its [`Position::worker`], and the latest such pair.
    #[cfg_attr(feature = "serde", serde(skip))]
    indexes: (HashMap<usize, usize>, Option<(usize, usize)>),
    #[cfg_attr(feature = "serde", serde(skip))]
    wanted: Vec<String>,
}

/// Bytes of an input that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct DamagedPlace {
    /// The first byte.
    pub start: u64,
    /// The byte after the last.
    pub end: u64,
    /// What was wrong.
    pub cause: String,
}

#[cfg(feature = "serde")]
fn format<S: serde::Serializer>(content: &Option<Content>, serializer: S) -> Result<S::Ok, S::Error> {
    match content {
        None => serializer.serialize_str("empty"),
        Some(Content::Framed(framing)) => serializer.collect_str(framing),
        Some(_) => serializer.serialize_str("dl4j_store"),
    }
}

impl Overview {
    /// Keeps these named scalars even of a worker that has more than 64.
    #[must_use]
    pub fn with_scalars(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { wanted: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Adds all that the scan has for now. It counts the surviving history, unless the scan was told
    /// [`History::All`]. After a restart that takes a second pass, of which `observer` sees nothing.
    ///
    /// # Errors
    ///
    /// An input that could be read once cannot be read again.
    pub fn read(&mut self, scan: &mut Scan, mut observer: impl FnMut(&Finding<'_>)) -> Result<(), Error> {
        scan.prepare_for_analysis();
        self.pass(scan, |finding| observer(&finding));
        // A log that is being written may restart during any pass, so this does not insist.
        if scan.is_outdated() && scan.history() == History::Surviving {
            let (inputs, mut failure) = (self.inputs, None);
            *self = Self { wanted: std::mem::take(&mut self.wanted), ..Self::default() };
            scan.rewind();
            self.pass(scan, |finding| {
                if let Found::Failure(error) = finding.found {
                    failure = Some(error);
                }
            });
            return failure.filter(|_| self.inputs < inputs).map_or(Ok(()), Err);
        }
        Ok(())
    }

    /// How many steps all the workers have.
    pub fn steps(&self) -> u64 {
        self.workers.iter().map(|worker| worker.steps).sum()
    }

    fn pass(&mut self, scan: &mut Scan, mut observer: impl FnMut(Finding<'_>)) {
        let mut visit = |finding: Finding<'_>| {
            self.add(&finding.found);
            observer(finding);
        };
        while scan.advance_for_now(&mut visit).is_some() {}
    }

    #[inline]
    fn add(&mut self, found: &Found<'_>) {
        match found {
            Found::Opened(content) => {
                (self.content, self.inputs) = (self.content.or(*content), self.inputs + 1)
            }
            Found::Message(frame, position) => self.message(frame, *position, true),
            Found::LeftOut(frame, position) => self.message(frame, *position, false),
            Found::FilteredOut(_) => self.filtered_out += 1,
            Found::Other(Event::Damaged(damage)) => {
                let Range { start, end } = damage.range;
                self.damaged_ranges += 1;
                self.damaged_bytes += end - start;
                if self.damage.len() < MAX_LISTED_DAMAGE {
                    self.damage.push(DamagedPlace { start, end, cause: damage.cause.to_string() });
                }
            }
            Found::Other(Event::CutOff(range)) => self.cut_off = Some(range.clone()),
            Found::Other(_) => self.foreign += 1,
            Found::Failure(_) | Found::Lost(_) | Found::Idle => {}
        }
    }

    #[inline]
    fn message(&mut self, Frame { view, .. }: &Frame<'_>, position: Position, counts: bool) {
        let (parts, mut stored) = (position.parts.into_iter().flatten(), 0);
        for kind in parts.chain((position.parts == [None; 3]).then(|| view.kind())) {
            *self.kinds.entry(kind).or_default() += 1;
            stored += 1;
        }
        self.reports += stored;
        self.repeated += if position.standing == Standing::Repeated { stored } else { 0 };
        let (indexes, latest) = &mut self.indexes;
        let index = match latest.filter(|(number, _)| *number == position.worker).map(|(_, index)| index) {
            Some(index) => index,
            None if indexes.len() < MAX_WORKERS => *indexes.entry(position.worker).or_insert_with(|| {
                self.workers.push(Worker::new(view.origin().session_id, view.origin().worker_id));
                self.workers.len() - 1
            }),
            None => indexes.get(&position.worker).copied().unwrap_or(usize::MAX),
        };
        *latest = Some((position.worker, index));
        let Some(worker) = self.workers.get_mut(index) else { return self.unlisted_reports += stored };
        (worker.restarts, worker.last_restart) = (position.attempt, position.restart.or(worker.last_restart));
        if counts {
            worker.add(view, position, &self.wanted);
        } else if position.standing == Standing::Abandoned {
            worker.abandoned_updates += u64::from(position.has_training_step(view));
        }
    }
}
