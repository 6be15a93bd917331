//! What is gathered about whole inputs, in bounded memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use super::history::ByNumber;
use super::series::MAX_BUCKETS;
use super::worker::Room;
use super::{Found, Position, Scan, Scanned, Standing, Worker};
use crate::MessageView;
use crate::io::{Content, Error, Event};
use crate::report::Kind;

pub(super) const MAX_SCALARS: usize = 64;
/// So many workers get a fine trend for each named scalar, and so many get a coarse one.
const DETAILED_WORKERS: usize = 256;
const WORKERS_WITH_SCALARS: usize = 10_000;
const COARSE_BUCKETS: u32 = 4;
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
    /// The first [`MAX_WORKERS`](Self::MAX_WORKERS), in the order that they appear.
    pub workers: Vec<Worker>,
    /// The messages of further workers.
    pub unlisted_reports: u64,
    /// Each listed worker's index by its [`Position::worker`].
    #[cfg_attr(feature = "serde", serde(skip))]
    indexes: ByNumber<Option<usize>>,
    #[cfg_attr(feature = "serde", serde(skip))]
    wanted: Vec<String>,
    /// Counts what `kinds` gets at the end.
    #[cfg_attr(feature = "serde", serde(skip))]
    by_kind: ByNumber<u64>,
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
    /// How many workers it lists.
    pub const MAX_WORKERS: usize = 1 << 16;

    /// Keeps these named scalars even of a worker that has more than 64.
    #[must_use]
    pub fn with_scalars(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { wanted: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Adds all that the scan has for now. `observer` sees each problem once.
    ///
    /// # Errors
    ///
    /// An input that could be read once cannot be read again, or a temporary file fails.
    pub fn read(&mut self, scan: &mut Scan, observer: impl FnMut(&Scanned<'_>)) -> Result<(), Error> {
        self.read_with(scan, observer, |_| {})
    }

    /// `also` gets what is summed up, and `None` where that starts over.
    pub(crate) fn read_with(
        &mut self,
        scan: &mut Scan,
        mut observer: impl FnMut(&Scanned<'_>),
        mut also: impl FnMut(Option<&Found<'_>>),
    ) -> Result<(), Error> {
        // Most inputs are in order and have no restart, so it starts over only if it finds otherwise.
        scan.prepare_for_analysis();
        scan.begin();
        scan.for_each_unless(
            |_, error| error.is_of_temporary_file(),
            |scanned| {
                self.add(&scanned.found, scanned.input);
                also(Some(&scanned.found));
                observer(scanned);
            },
        )?;
        // A log that is being followed may restart during any pass, so this does not insist.
        if scan.is_outdated() {
            *self = Self { wanted: std::mem::take(&mut self.wanted), ..Self::default() };
            *scan = scan.replay();
            also(None);
            scan.for_each_again(|scanned| {
                self.add(&scanned.found, scanned.input);
                also(Some(&scanned.found));
            })?;
        }
        let counts = Kind::ALL.iter().copied().zip(self.by_kind.0.iter().copied());
        self.kinds = counts.filter(|&(_, count)| count > 0).collect();
        self.workers.iter_mut().filter(|it| !it.is_concluded).for_each(Worker::conclude);
        Ok(())
    }

    /// How many messages of all the workers are in no input.
    pub fn missing(&self) -> u64 {
        self.workers.iter().fold(0, |sum, worker| sum.saturating_add(worker.missing))
    }

    /// The worker of a [`Position`].
    #[cfg(feature = "export")]
    pub(crate) fn worker(&self, number: usize) -> Option<&Worker> {
        self.workers.get((*self.indexes.0.get(number)?)?)
    }

    /// Each listed worker with the number that its [`Position`] has.
    #[cfg(feature = "html")]
    pub(crate) fn numbered(&self) -> impl Iterator<Item = (usize, &Worker)> {
        (0..self.indexes.0.len()).filter_map(|number| Some((number, self.worker(number)?)))
    }

    /// How many steps all the workers have.
    pub fn steps(&self) -> u64 {
        self.workers.iter().map(|worker| worker.steps).sum()
    }

    /// Fails if workers were left out, since a ranking could then name the wrong winner.
    ///
    /// # Errors
    ///
    /// [`Error::TooManyWorkers`].
    pub fn expect_all_workers(&self) -> Result<(), Error> {
        if self.unlisted_reports > 0 {
            Err(Error::TooManyWorkers { limit: Self::MAX_WORKERS })
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, found: &Found<'_>, input: &Path) {
        match found {
            Found::Opened(content) => {
                self.content = self.content.or(*content);
                self.inputs += 1;
            }
            Found::Message(frame, position) => self.message(&frame.view, position, true, input),
            Found::LeftOut(frame, position) => self.message(&frame.view, position, false, input),
            Found::FilteredOut(position) => {
                self.filtered_out += position.messages();
                let index = *self.indexes.at(position.worker as u32);
                if let Some(worker) = index.and_then(|index| self.workers.get_mut(index)) {
                    worker.missing = position.missing;
                }
            }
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
            Found::Failure(_) | Found::Lost(_) | Found::Working => {}
        }
    }

    #[inline(always)]
    fn message(&mut self, view: &MessageView<'_>, position: &Position, counts: bool, input: &Path) {
        let messages = position.messages();
        position.for_each_kind(view, |kind| *self.by_kind.at(kind as u32) += 1);
        self.reports += messages;
        if position.standing == Standing::Repeated {
            self.repeated += messages;
        }
        let index = self.indexes.at(position.worker as u32);
        if index.is_none() && self.workers.len() < Self::MAX_WORKERS {
            *index = Some(self.workers.len());
            self.workers.push(Worker::new(view.origin(), input));
        }
        let Some((index, worker)) = index.and_then(|index| Some((index, self.workers.get_mut(index)?)))
        else {
            return self.unlisted_reports += messages;
        };
        if worker.is_concluded {
            worker.reopen();
        }
        worker.note(view, position);
        if counts {
            let room = Room {
                scalars: if index < WORKERS_WITH_SCALARS { MAX_SCALARS } else { 0 },
                buckets: if index < DETAILED_WORKERS { MAX_BUCKETS } else { COARSE_BUCKETS },
                wanted: &self.wanted,
            };
            worker.add(view, position, &room);
        } else if position.standing == Standing::Abandoned {
            worker.add_abandoned(view, position);
        }
    }
}
