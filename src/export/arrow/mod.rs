//! Runs as Arrow tables.

mod attempts;
mod builders;
mod columns;
mod rows;
mod table;
mod tensors;

use std::fmt;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::Tags;
use crate::analysis::{Found, Scan, Scanned};
use crate::io::Error;
pub(super) use rows::Rows;
pub use table::{Table, UnknownTable};

/// One table of all that a [`Scan`] reads, as record batches of bounded size.
///
/// Names are dictionary-encoded, with one dictionary for all batches. Times are timestamps, what is absent is null, and NaN stays NaN.
/// Damage comes as an error, and the batches after it have all that is readable.
///
/// ```no_run
/// use statwire::analysis::{Inputs, Scan};
/// use statwire::export::{Batches, Table};
///
/// let scan = Scan::open(Inputs::find(["sweep"])?)?;
/// for batch in Batches::new(scan, Table::Scalars) {
///     println!("{} rows", batch?.num_rows());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Batches {
    scan: Scan,
    rows: Rows,
    reports_problems: bool,
    has_looked_ahead: bool,
    is_done: bool,
}

impl Batches {
    /// It ends where the inputs end for now, even if the scan follows them.
    pub fn new(mut scan: Scan, table: Table) -> Self {
        scan.prepare_for_analysis();
        Self { scan, rows: Rows::new(table), reports_problems: true, has_looked_ahead: false, is_done: false }
    }

    /// Only these tags, in the table of scalars.
    #[must_use]
    pub fn with_tags(mut self, tags: Tags) -> Self {
        self.rows.tags = tags;
        self
    }

    /// Reads the inputs through, to learn their history and their names. It does that by itself before the first
    /// batch. Call this first only to watch.
    pub fn look_ahead(&mut self, mut observer: impl FnMut(&Scanned<'_>)) {
        if !std::mem::replace(&mut self.has_looked_ahead, true) {
            self.scan.preview(&mut |scanned| {
                self.rows.learn(&scanned.found, scanned.input);
                observer(scanned);
            });
            self.rows.end_learning();
            self.rows = self.rows.again();
        }
    }

    /// The same table from its start, for a caller that has seen the problems while [looking
    /// ahead](Self::look_ahead). It passes over damage and files of other formats. A failure to read is still an error.
    #[must_use]
    pub fn replay(&self) -> Self {
        Self {
            scan: self.scan.replay(),
            rows: self.rows.again(),
            reports_problems: false,
            is_done: false,
            ..*self
        }
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.look_ahead(|_| {});
        if !self.is_done {
            // It stops at a problem, or with a full batch.
            let stop = self.scan.find_map(|scanned| {
                if let Err(error) = self.rows.add(&scanned.found, scanned.input) {
                    return Some(Err(error.to_string()));
                }
                let is_unreadable = matches!(
                    scanned.found,
                    Found::Failure(Error::Io(_) | Error::Open { .. } | Error::Replaced { .. })
                );
                match scanned.problem().filter(|_| self.reports_problems || is_unreadable) {
                    Some(problem) => Some(Err(format!("{}: {problem}", scanned.input.display()))),
                    None => self.rows.is_full().then_some(Ok(())),
                }
            });
            match stop {
                Some(Err(problem)) => return Some(Err(ArrowError::ParseError(problem))),
                Some(Ok(())) => {}
                None => {
                    self.is_done = true;
                    self.rows.end();
                }
            }
        }
        self.rows.take_batch().transpose()
    }
}

impl RecordBatchReader for Batches {
    fn schema(&self) -> SchemaRef {
        self.rows.schema()
    }
}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").field("scan", &self.scan).finish_non_exhaustive()
    }
}
