//! Every table as a Parquet file.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use arrow_schema::{DataType, Schema};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;

use super::arrow::Rows;
use super::staged::{StagedFile, cannot_write};
use super::{Table, Tags};
use crate::analysis::Found;
use crate::io::Error;

/// A row group is held in memory until it is complete.
const ROW_GROUP_ROWS: usize = 1 << 17;
const ROW_GROUP_BYTES: usize = 32 << 20;

/// Writes `TABLE.parquet` into a folder, for every [`Table`].
///
/// The files are hidden until [`finish`](Self::finish), and dropping the exporter removes them.
///
/// ```no_run
/// use statwire::analysis::{Inputs, Scan};
/// use statwire::export::ParquetExporter;
///
/// let mut scan = Scan::open(Inputs::find(["sweep"])?.in_time_order())?;
/// scan.look_ahead(|finding| finding.problem().iter().for_each(|it| eprintln!("{it}")));
/// let mut exporter = ParquetExporter::create("tables")?;
/// while scan.advance(|finding| exporter.write(&finding.found)).transpose()?.is_some() {}
/// exporter.finish()?;
/// # Ok::<(), statwire::io::Error>(())
/// ```
pub struct ParquetExporter {
    parts: Vec<Part>,
}

struct Part {
    path: PathBuf,
    rows: Rows,
    writer: ArrowWriter<StagedFile>,
}

impl ParquetExporter {
    /// Creates the folder if it is missing.
    ///
    /// # Errors
    ///
    /// The folder, or a file in it, cannot be created.
    pub fn create(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder).map_err(Error::opening(folder))?;
        let part = |&table: &Table| {
            let (path, rows) = (Self::path(folder, table), Rows::new(table));
            let file = StagedFile::create(&path).map_err(cannot_write(path.display()))?;
            let writer = ArrowWriter::try_new(file, rows.schema(), Some(properties(&rows.schema())));
            Ok(Part { writer: writer.map_err(cannot_write(path.display()))?, path, rows })
        };
        Ok(Self { parts: Table::ALL.iter().map(part).collect::<Result<_, Error>>()? })
    }

    /// Where a table goes.
    pub fn path(folder: &Path, table: Table) -> PathBuf {
        folder.join(format!("{table}.parquet"))
    }

    /// Only these tags, in the table of scalars.
    #[must_use]
    pub fn with_tags(mut self, tags: Tags) -> Self {
        self.parts.iter_mut().for_each(|part| part.rows.tags = tags.clone());
        self
    }

    /// Adds what a scan has found, if it is a message.
    ///
    /// # Errors
    ///
    /// A file cannot be written.
    pub fn write(&mut self, found: &Found<'_>) -> Result<(), Error> {
        for part in &mut self.parts {
            part.rows.add(found)?;
            if part.rows.is_full() {
                part.write_batch().map_err(cannot_write(part.path.display()))?;
            }
        }
        Ok(())
    }

    /// Completes every file, and only then puts them in the place of any earlier ones.
    ///
    /// # Errors
    ///
    /// A file cannot be written.
    pub fn finish(self) -> Result<(), Error> {
        let complete = |mut part: Part| {
            part.rows.end();
            let file = part
                .write_batch()
                .and_then(|()| part.writer.into_inner())
                .map_err(cannot_write(part.path.display()))?;
            file.as_file().sync_data().map_err(cannot_write(part.path.display()))?;
            Ok((file, part.path))
        };
        for (file, path) in self.parts.into_iter().map(complete).collect::<Result<Vec<_>, Error>>()? {
            file.publish(true).map_err(cannot_write(path.display()))?;
        }
        Ok(())
    }
}

impl Part {
    fn write_batch(&mut self) -> Result<(), ParquetError> {
        self.rows.take_batch()?.map(|batch| self.writer.write(&batch)).transpose()?;
        if self.writer.in_progress_rows() >= ROW_GROUP_ROWS || self.writer.memory_size() >= ROW_GROUP_BYTES {
            self.writer.flush()?;
        }
        Ok(())
    }
}

/// Dictionaries pay for names and steps. For measured values, building one takes a third of the export.
fn properties(schema: &Schema) -> WriterProperties {
    let mut builder = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    for field in schema.fields() {
        let path = |below: &[&str]| {
            ColumnPath::new([field.name().as_str()].iter().chain(below).map(|&part| part.into()).collect())
        };
        builder = match field.data_type() {
            DataType::Float64 => builder.set_column_dictionary_enabled(path(&[]), false),
            DataType::List(item) => {
                let path = path(&["list", item.name()]);
                builder
                    .set_column_dictionary_enabled(path.clone(), false)
                    .set_column_statistics_enabled(path.clone(), EnabledStatistics::None)
                    .set_column_encoding(path, Encoding::DELTA_BINARY_PACKED)
            }
            _ => builder,
        };
    }
    builder.build()
}

impl fmt::Debug for ParquetExporter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.parts.iter().map(|part| &part.path)).finish()
    }
}
