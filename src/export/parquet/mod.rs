//! Every table as a Parquet file.

mod file;

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use arrow_array::RecordBatch;

use self::file::File;
use super::arrow::Rows;
use super::{Outputs, Table, Tags};
use crate::analysis::Found;
use crate::io::Error;

/// Writes `TABLE.parquet` into a folder, for every [`Table`].
///
/// Two threads of its own encode the files while the caller reads on. They are hidden until [`finish`](Self::finish), and dropping the exporter removes them.
///
/// ```no_run
/// use statwire::analysis::{Inputs, Scan};
/// use statwire::export::{Outputs, ParquetExporter};
///
/// let mut scan = Scan::open(Inputs::find(["sweep"])?)?;
/// let mut exporter = ParquetExporter::create("tables", Outputs::default())?;
/// scan.try_for_each(|scanned| exporter.write_from(scanned.input, &scanned.found))?;
/// exporter.finish()?;
/// # Ok::<(), statwire::io::Error>(())
/// ```
pub struct ParquetExporter {
    tables: Vec<Rows>,
    /// `None` once the thread has been joined.
    encoder: Option<Encoder>,
    outputs: Outputs,
}

struct Encoder {
    /// Each batch with its table's index.
    batches: SyncSender<(usize, RecordBatch)>,
    thread: JoinHandle<Result<Vec<File>, Error>>,
}

impl ParquetExporter {
    /// Creates the folder if it is missing.
    ///
    /// # Errors
    ///
    /// The folder, or a file in it, cannot be created.
    pub fn create(folder: impl AsRef<Path>, mut outputs: Outputs) -> Result<Self, Error> {
        let folder = folder.as_ref();
        outputs.create_folder(folder).map_err(Error::opening(folder))?;
        let tables = Vec::from_iter(Table::ALL.iter().copied().map(Rows::new));
        let file = |(&table, rows): (&Table, &Rows)| {
            File::create(Self::path(folder, table), rows.schema(), &mut outputs)
        };
        let files = Table::ALL.iter().zip(&tables).map(file).collect::<Result<_, Error>>()?;
        let (batches, queue) = sync_channel(1);
        let thread = thread::Builder::new().name("statwire-parquet".into()).spawn(|| encode(files, queue))?;
        Ok(Self { tables, encoder: Some(Encoder { batches, thread }), outputs })
    }

    /// Where a table goes.
    pub fn path(folder: &Path, table: Table) -> PathBuf {
        folder.join(format!("{table}.parquet"))
    }

    /// Only these tags, in the table of scalars.
    #[must_use]
    pub fn with_tags(mut self, tags: Tags) -> Self {
        self.tables.iter_mut().for_each(|rows| rows.tags = tags.clone());
        self
    }

    /// Adds what a scan has found, if it is a message. A run without a name gets its session id.
    ///
    /// # Errors
    ///
    /// A file cannot be written.
    pub fn write(&mut self, found: &Found<'_>) -> Result<(), Error> {
        self.write_from(Path::new(""), found)
    }

    /// Like [`write`](Self::write), but a run without a name gets that of `input`.
    ///
    /// # Errors
    ///
    /// A file cannot be written.
    pub fn write_from(&mut self, input: &Path, found: &Found<'_>) -> Result<(), Error> {
        self.tables.iter_mut().try_for_each(|rows| rows.add(found, input))?;
        self.pass_on(Rows::is_full)
    }

    /// Completes every file, and only then puts them in the place of any earlier ones.
    ///
    /// # Errors
    ///
    /// A file cannot be written.
    pub fn finish(mut self) -> Result<(), Error> {
        self.tables.iter_mut().for_each(Rows::end);
        self.pass_on(|_| true)?;
        self.join()?.into_iter().try_for_each(File::complete)?;
        Ok(self.outputs.publish()?)
    }

    fn pass_on(&mut self, is_due: fn(&Rows) -> bool) -> Result<(), Error> {
        for (index, rows) in self.tables.iter_mut().enumerate().filter(|(_, rows)| is_due(rows)) {
            let Some(batch) = rows.take_batch().map_err(io::Error::other)? else { continue };
            // The thread stops early only with an error.
            if self.encoder.as_ref().is_none_or(|encoder| encoder.batches.send((index, batch)).is_err()) {
                return self.join().map(drop);
            }
        }
        Ok(())
    }

    fn join(&mut self) -> Result<Vec<File>, Error> {
        let thread = self.encoder.take().map(|encoder| encoder.thread);
        thread
            .and_then(|thread| thread.join().ok())
            .ok_or_else(|| io::Error::other("the export has failed"))?
    }
}

impl Drop for ParquetExporter {
    fn drop(&mut self) {
        let _ = self.join();
    }
}

fn encode(mut files: Vec<File>, batches: Receiver<(usize, RecordBatch)>) -> Result<Vec<File>, Error> {
    for (index, batch) in batches {
        if let Some(file) = files.get_mut(index) {
            file.write(&batch)?;
        }
    }
    Ok(files)
}

impl fmt::Debug for ParquetExporter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetExporter").finish_non_exhaustive()
    }
}
