//! Columns that are filled a row at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, MapBuilder, StringBuilder};
use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, TimestampMillisecondArray};
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};

use super::builders::{Dictionary, Lists, Values};
use crate::report::{Origin, TensorCounts};
use crate::wire::rows::Cell;

/// A batch ends at this many cells, list items and bytes of names, which is a few megabytes.
const BATCH_WEIGHT: usize = 1 << 19;

/// Integers are all `Int64`, since Spark has no unsigned ones and pandas subtracts them badly.
#[derive(Clone, Copy)]
pub enum Type {
    Name,
    Integer,
    Float,
    Time,
    Counts,
    Settings,
}

enum Column {
    Name(Dictionary),
    Integer(Values<i64>),
    Float(Values<f64>),
    Time(Values<i64>),
    Counts(Lists),
    Settings(Box<MapBuilder<StringBuilder, StringBuilder>>),
}

impl Column {
    fn new(ty: Type) -> Self {
        match ty {
            Type::Name => Self::Name(Default::default()),
            Type::Integer => Self::Integer(Default::default()),
            Type::Float => Self::Float(Default::default()),
            Type::Time => Self::Time(Default::default()),
            Type::Counts => Self::Counts(Default::default()),
            Type::Settings => {
                Self::Settings(Box::new(MapBuilder::new(None, Default::default(), Default::default())))
            }
        }
    }

    fn finish(&mut self) -> Result<ArrayRef, ArrowError> {
        Ok(match self {
            Self::Name(column) => Arc::new(column.finish()?),
            Self::Integer(column) => Arc::new(column.finish::<_>().map(|array: Int64Array| array)?),
            Self::Float(column) => Arc::new(column.finish::<_>().map(|array: Float64Array| array)?),
            Self::Time(column) => {
                Arc::new(column.finish().map(|array: TimestampMillisecondArray| array.with_timezone("UTC"))?)
            }
            Self::Counts(column) => Arc::new(column.finish()?),
            Self::Settings(column) => ArrayBuilder::finish(&mut **column),
        })
    }
}

pub struct Columns {
    pub schema: SchemaRef,
    columns: Vec<Column>,
    /// How many columns at the start say which message a row is from.
    leading: usize,
    /// The rows whose leading columns have yet to be filled.
    open_rows: usize,
    weight: usize,
}

/// Takes a row's cells in the order of the columns. A cell of the wrong type is left out, so that
/// the batch is refused.
pub struct Row<'a> {
    columns: std::slice::IterMut<'a, Column>,
    weight: &'a mut usize,
}

impl Columns {
    pub fn new(layout: &[(&str, Type)], leading: usize) -> Self {
        let mut columns = Vec::from_iter(layout.iter().map(|&(_, ty)| Column::new(ty)));
        let fields = layout.iter().zip(&mut columns).filter_map(|((name, _), column)| {
            Some(Field::new(*name, column.finish().ok()?.data_type().clone(), true))
        });
        Self {
            schema: Arc::new(Schema::new(Vec::from_iter(fields))),
            columns,
            leading,
            open_rows: 0,
            weight: 0,
        }
    }

    /// Has all batches share their dictionaries, which start with the names of `other`, a table of the same kind.
    pub fn share_names(&mut self, other: &Self) {
        for columns in self.columns.iter_mut().zip(&other.columns) {
            if let (Column::Name(own), Column::Name(other)) = columns {
                *own = other.sharing();
            }
        }
    }

    /// Drops the rows so far, and keeps the names. It costs less than a batch.
    pub fn drop_rows(&mut self) {
        self.weight = 0;
        for column in &mut self.columns {
            match column {
                Column::Name(column) => column.drop_rows(),
                other => _ = other.finish(),
            }
        }
    }

    /// Begins a row after its leading columns.
    #[inline]
    pub fn row(&mut self) -> Row<'_> {
        self.weight += self.columns.len();
        self.open_rows += 1;
        Row {
            columns: self.columns.get_mut(self.leading..).unwrap_or_default().iter_mut(),
            weight: &mut self.weight,
        }
    }

    /// Fills the leading columns of all rows since the last call: the ids, the attempt and, in a table of
    /// steps, the iteration and the time.
    pub fn end_message(&mut self, origin: Origin<'_>, attempt: u32, iteration: Option<i64>) {
        let rows = std::mem::take(&mut self.open_rows);
        let mut names = [origin.session_id, origin.worker_id].into_iter();
        let mut numbers = [Some(attempt.into()), iteration, Some(origin.timestamp_ms)].into_iter();
        for column in self.columns.iter_mut().take(if rows > 0 { self.leading } else { 0 }) {
            match column {
                Column::Name(column) => self.weight += column.repeat(names.next(), rows),
                Column::Integer(column) | Column::Time(column) => {
                    column.repeat(numbers.next().flatten(), rows)
                }
                _ => {}
            }
        }
    }

    pub fn is_full(&self) -> bool {
        self.weight >= BATCH_WEIGHT
    }

    pub fn take_batch(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        if std::mem::take(&mut self.weight) == 0 {
            return Ok(None);
        }
        let columns = self.columns.iter_mut().map(Column::finish).collect::<Result<_, _>>()?;
        RecordBatch::try_new(self.schema.clone(), columns).map(Some)
    }
}

impl Row<'_> {
    #[inline]
    pub fn name(&mut self, name: Option<&str>) -> &mut Self {
        if let Some(Column::Name(column)) = self.columns.next() {
            *self.weight += column.repeat(name, 1);
        }
        self
    }

    /// Also for a time, in milliseconds since 1970.
    #[inline]
    pub fn integer(&mut self, value: Option<impl Into<i128>>) -> &mut Self {
        if let Some(Column::Integer(column) | Column::Time(column)) = self.columns.next() {
            column.push(value.map(|value| value.into().clamp(i64::MIN.into(), i64::MAX.into()) as i64));
        }
        self
    }

    #[inline]
    pub fn float(&mut self, value: Option<f64>) -> &mut Self {
        if let Some(Column::Float(column)) = self.columns.next() {
            column.push(value);
        }
        self
    }

    #[inline]
    pub fn counts(&mut self, counts: Option<TensorCounts<'_>>) -> &mut Self {
        if let Some(Column::Counts(column)) = self.columns.next() {
            *self.weight += counts.as_ref().map_or(0, ExactSizeIterator::len);
            column.push(counts);
        }
        self
    }

    pub fn settings(&mut self, settings: &BTreeMap<String, String>) -> &mut Self {
        if let Some(Column::Settings(column)) = self.columns.next() {
            for (name, value) in settings {
                column.keys().append_value(name);
                column.values().append_value(value);
            }
            let _ = column.append(true);
        }
        self
    }

    #[inline(always)]
    pub fn cells(&mut self, cells: &[Cell<'_>]) {
        for cell in cells {
            match *cell {
                Cell::Text(text) | Cell::Choice(_, Some(text)) => self.name(Some(text)),
                Cell::Choice(number, None) => self.name(Some(&number.to_string())),
                Cell::Integer(value) => self.integer(Some(value)),
                Cell::Single(value) => self.float(Some(value.into())),
                Cell::Double(value) => self.float(Some(value)),
                Cell::Absent => self.null(),
            };
        }
    }

    fn null(&mut self) -> &mut Self {
        match self.columns.next() {
            Some(Column::Name(column)) => _ = column.repeat(None, 1),
            Some(Column::Integer(column)) => column.push(None),
            Some(Column::Float(column)) => column.push(None),
            _ => {}
        }
        self
    }
}
