//! One table's file.

use std::fs;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::basic::{Compression, Encoding};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnPath;

use crate::export::outputs::{Outputs, cannot_write};
use crate::io::Error;

/// A row group is held in memory until it is complete.
const ROW_GROUP_ROWS: usize = 1 << 17;
const ROW_GROUP_BYTES: usize = 32 << 20;

pub struct File {
    path: PathBuf,
    writer: SerializedFileWriter<fs::File>,
    factory: ArrowRowGroupWriterFactory,
    /// The row group that is being filled, and its rows.
    columns: Vec<ArrowColumnWriter>,
    rows: usize,
}

impl File {
    pub fn create(path: PathBuf, schema: SchemaRef, outputs: &mut Outputs) -> Result<Self, Error> {
        // With Arrow's own schema, pyarrow would give each row group a dictionary, and then refuse to group by names.
        let options =
            ArrowWriterOptions::new().with_properties(properties(&schema)).with_skip_arrow_metadata(true);
        let (writer, factory) = ArrowWriter::try_new_with_options(outputs.create(&path)?, schema, options)
            .and_then(ArrowWriter::into_serialized_writer)
            .map_err(cannot_write(path.display()))?;
        Ok(Self { path, writer, factory, columns: Vec::new(), rows: 0 })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<(), Error> {
        Ok(self.encode(batch).map_err(cannot_write(self.path.display()))?)
    }

    /// Ends the file, and waits until it is on the disk.
    pub fn complete(mut self) -> Result<(), Error> {
        let leaves = self.writer.schema_descr().num_columns();
        let file = self.end_row_group().and_then(|()| self.writer.into_inner());
        let mut file = file.map_err(cannot_write(self.path.display()))?;
        let completed = state_plain_orders(&mut file, leaves).and_then(|()| crate::io::sync(&file));
        Ok(completed.map_err(cannot_write(self.path.display()))?)
    }

    fn encode(&mut self, batch: &RecordBatch) -> Result<(), ParquetError> {
        if self.rows == 0 {
            self.columns = self.factory.create_column_writers(self.writer.flushed_row_groups().len())?;
        }
        let mut leaves = Vec::new();
        for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            leaves.extend(compute_leaves(field, column)?);
        }
        // Encoding takes twice as long as reading, so two threads share the columns. The longest come last.
        let jobs = Mutex::new(self.columns.iter_mut().zip(leaves).rev());
        let work = || {
            std::iter::from_fn(|| jobs.lock().ok()?.next()).try_for_each(|(column, leaf)| column.write(&leaf))
        };
        thread::scope(|scope| {
            let other = thread::Builder::new().spawn_scoped(scope, work)?;
            work().and(other.join().map_err(|_| ParquetError::General("a column was not encoded".into()))?)
        })?;
        self.rows += batch.num_rows();
        let bytes: usize = self.columns.iter().map(ArrowColumnWriter::memory_size).sum();
        if self.rows >= ROW_GROUP_ROWS || bytes >= ROW_GROUP_BYTES { self.end_row_group() } else { Ok(()) }
    }

    fn end_row_group(&mut self) -> Result<(), ParquetError> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let mut group = self.writer.next_row_group()?;
        self.columns.drain(..).try_for_each(|column| column.close()?.append_to_row_group(&mut group))?;
        group.close().map(drop)
    }
}

/// The `parquet` crate states IEEE 754's total order for floats, and has no option for that. polars 1.20 to 1.42 refuse
/// such a file. An order only tells how to read a column's statistics, which our floats do not have.
fn state_plain_orders(file: &mut fs::File, leaves: usize) -> io::Result<()> {
    const TYPE_ORDER: [u8; 3] = [0x1C, 0, 0];
    const TOTAL_ORDER: [u8; 3] = [0x2C, 0, 0];
    /// After the list of orders come the end of the footer, its length and the magic number.
    const REST: usize = 9;

    let mut orders = vec![[0; 3]; leaves];
    let start = file.seek(SeekFrom::End(-((3 * leaves + REST) as i64)))?;
    file.read_exact(orders.as_flattened_mut())?;
    if orders.iter().all(|order| [TYPE_ORDER, TOTAL_ORDER].contains(order)) {
        file.seek(SeekFrom::Start(start))?;
        file.write_all(&TYPE_ORDER.repeat(leaves))?;
    }
    Ok(())
}

/// Dictionaries pay for names and steps. For measured values, building one takes a third of the export.
fn properties(schema: &Schema) -> WriterProperties {
    let mut builder = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_write_batch_size(1 << 13);
    for field in schema.fields() {
        let path = |below: &[&str]| {
            ColumnPath::new([field.name().as_str()].iter().chain(below).map(|&part| part.into()).collect())
        };
        builder = match field.data_type() {
            DataType::Float64 => builder
                .set_column_dictionary_enabled(path(&[]), false)
                .set_column_statistics_enabled(path(&[]), EnabledStatistics::None),
            // Every row group has nearly all names, so their range would let no reader skip one.
            DataType::Dictionary(..) if field.name() != "session_id" => {
                builder.set_column_statistics_enabled(path(&[]), EnabledStatistics::None)
            }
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
