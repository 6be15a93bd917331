//! A read-only reader of `FileStatsStorage` files.
//!
//! Such a file is a MapDB 3.0 store: numbered `records`, from which hash `maps` are built, in
//! which DL4J keeps its messages. Freed space is not cleared, so only what the maps lead to is live.

mod fields;
mod index;
mod maps;
mod records;

use std::fmt;
use std::io::{Read, Seek};

use crate::io::{Cause, DEFAULT_MAX_MESSAGE_LEN, Damage, Error, Event, Frame};
use index::{Entry, Index};
use records::{Failure, Records};

/// The messages of a DL4J `FileStatsStorage` file. [`Input`](crate::Input) opens one by content.
///
/// Opening walks the whole store and keeps an index of about 100 bytes a message. Reading then
/// gives the damage and the foreign records that were found, and after them storage metadata,
/// static info and updates, each by time, session and worker.
///
/// ```no_run
/// let mut store = statwire::dl4j::Store::new(std::fs::File::open("ui-stats.dl4j")?)?;
/// println!("{} messages", store.len());
/// while let Some(event) = store.next_event()? {
///     if let Some(report) = event.report()? {
///         println!("{} {:?}", report.iteration(), report.score());
///     }
/// }
/// # Ok::<(), statwire::io::Error>(())
/// ```
pub struct Store<R> {
    records: Records<R>,
    problems: std::vec::IntoIter<Event<'static>>,
    entries: std::vec::IntoIter<Entry>,
    total: usize,
    record: Vec<u8>,
}

impl<R: Read + Seek> Store<R> {
    /// Opens a store, with a limit of [`DEFAULT_MAX_MESSAGE_LEN`] on each record.
    ///
    /// # Errors
    ///
    /// Reading fails, the source is not a store, or its header or its catalog is unusable.
    pub fn new(source: R) -> Result<Self, Error> {
        Self::limited(source, DEFAULT_MAX_MESSAGE_LEN)
    }

    /// Like [`new`](Self::new), but records longer than `max_message_len` count as damage. The
    /// limit cannot be set later, since opening reads every record.
    pub(crate) fn limited(source: R, max_message_len: usize) -> Result<Self, Error> {
        let mut records = Records::open(source, max_message_len)?;
        let Index { problems, entries } = index::build(&mut records)?;
        let total = entries.len();
        Ok(Self {
            records,
            problems: problems.into_iter(),
            entries: entries.into_iter(),
            total,
            record: Vec::new(),
        })
    }

    /// The number of messages in the store.
    pub fn len(&self) -> usize {
        self.total
    }

    /// Whether the store holds no messages, which is valid.
    pub fn is_empty(&self) -> bool {
        self.total == 0
    }

    /// An estimate for showing progress: the file's length times the share of messages that has been read.
    pub(crate) fn position(&self) -> u64 {
        let read = (self.total - self.entries.len()) as u64;
        self.records.file_len() / (self.total as u64).max(1) * read
    }

    /// The next event, or `None` at the end.
    ///
    /// # Errors
    ///
    /// Reading fails.
    pub fn next_event(&mut self) -> Result<Option<Event<'_>>, Error> {
        if let Some(problem) = self.problems.next() {
            return Ok(Some(problem));
        }
        let Some(entry) = self.entries.next() else { return Ok(None) };
        // DL4J may still be writing, so the record is checked again.
        match self.records.read(entry.record, &(0..0), self.records.limit, &mut self.record) {
            Ok(range) => Ok(Some(item_event(&self.record, range))),
            Err(Failure::Damage(damage)) => Ok(Some(Event::Damaged(damage))),
            Err(Failure::Io(error)) => Err(error.into()),
        }
    }
}

/// A value in DL4J's maps, here called an item, is a number for its Java class and then the message.
const CLASS_NUMBER_LEN: usize = 4;

fn item_event(item: &[u8], range: std::ops::Range<u64>) -> Event<'_> {
    match Frame::parse(item.get(CLASS_NUMBER_LEN..).unwrap_or_default()) {
        Ok(frame) => Event::Message(Frame { offset: range.start, ..frame }),
        Err(error) => Event::Damaged(Damage { range, cause: Cause::Invalid(error) }),
    }
}

impl<R> fmt::Debug for Store<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("len", &self.total).finish_non_exhaustive()
    }
}
