//! Columns that are filled a row at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::builder::{
    ArrayBuilder, Float64Builder, Int64Builder, ListBuilder, MapBuilder, StringBuilder,
    StringDictionaryBuilder, TimestampMillisecondBuilder,
};
use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};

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
    Name(StringDictionaryBuilder<Int32Type>),
    Integer(Int64Builder),
    Float(Float64Builder),
    Time(TimestampMillisecondBuilder),
    Counts(ListBuilder<Int64Builder>),
    Settings(Box<MapBuilder<StringBuilder, StringBuilder>>),
}

impl Column {
    fn new(ty: Type) -> Self {
        match ty {
            Type::Name => Self::Name(Default::default()),
            Type::Integer => Self::Integer(Default::default()),
            Type::Float => Self::Float(Default::default()),
            Type::Time => Self::Time(TimestampMillisecondBuilder::new().with_timezone("UTC")),
            Type::Counts => Self::Counts(Default::default()),
            Type::Settings => {
                Self::Settings(Box::new(MapBuilder::new(None, Default::default(), Default::default())))
            }
        }
    }

    fn finish(&mut self) -> ArrayRef {
        match self {
            Self::Name(column) => ArrayBuilder::finish(column),
            Self::Integer(column) => ArrayBuilder::finish(column),
            Self::Float(column) => ArrayBuilder::finish(column),
            Self::Time(column) => ArrayBuilder::finish(column),
            Self::Counts(column) => ArrayBuilder::finish(column),
            Self::Settings(column) => ArrayBuilder::finish(&mut **column),
        }
    }
}

pub struct Columns {
    pub schema: SchemaRef,
    columns: Vec<Column>,
    weight: usize,
    numbers: Vec<i64>,
}

/// Takes a row's cells in the order of the columns. A cell of the wrong type is left out, so that
/// the batch is refused.
pub struct Row<'a> {
    columns: std::slice::IterMut<'a, Column>,
    weight: &'a mut usize,
    /// A list is gathered here, since a builder takes a slice much faster than single values.
    numbers: &'a mut Vec<i64>,
}

impl Columns {
    pub fn new(layout: &[(&str, Type)]) -> Self {
        let mut columns = Vec::from_iter(layout.iter().map(|&(_, ty)| Column::new(ty)));
        let fields = layout
            .iter()
            .zip(&mut columns)
            .map(|((name, _), column)| Field::new(*name, column.finish().data_type().clone(), true));
        Self {
            schema: Arc::new(Schema::new(Vec::from_iter(fields))),
            columns,
            weight: 0,
            numbers: Vec::new(),
        }
    }

    pub fn row(&mut self) -> Row<'_> {
        self.weight += self.columns.len();
        Row { columns: self.columns.iter_mut(), weight: &mut self.weight, numbers: &mut self.numbers }
    }

    pub fn is_full(&self) -> bool {
        self.weight >= BATCH_WEIGHT
    }

    pub fn take_batch(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        if std::mem::take(&mut self.weight) == 0 {
            return Ok(None);
        }
        RecordBatch::try_new(self.schema.clone(), self.columns.iter_mut().map(Column::finish).collect())
            .map(Some)
    }
}

impl Row<'_> {
    #[inline]
    pub fn name(&mut self, name: Option<&str>) -> &mut Self {
        if let Some(Column::Name(column)) = self.columns.next() {
            *self.weight += name.map_or(0, |name| name.len() / 64);
            column.append_option(name);
        }
        self
    }

    /// Also for a time, in milliseconds since 1970.
    #[inline]
    pub fn integer(&mut self, value: Option<impl Into<i128>>) -> &mut Self {
        let value = value.map(|value| value.into().clamp(i64::MIN.into(), i64::MAX.into()) as i64);
        match self.columns.next() {
            Some(Column::Integer(column)) => column.append_option(value),
            Some(Column::Time(column)) => column.append_option(value),
            _ => {}
        }
        self
    }

    #[inline]
    pub fn float(&mut self, value: Option<f64>) -> &mut Self {
        if let Some(Column::Float(column)) = self.columns.next() {
            column.append_option(value);
        }
        self
    }

    #[inline]
    pub fn counts(&mut self, counts: Option<impl ExactSizeIterator<Item: Into<u64>>>) -> &mut Self {
        if let Some(Column::Counts(column)) = self.columns.next() {
            let is_present = counts.is_some();
            if let Some(counts) = counts {
                *self.weight += counts.len();
                self.numbers.clear();
                counts.for_each(|count| self.numbers.push(count.into().try_into().unwrap_or(i64::MAX)));
                column.values().append_slice(self.numbers);
            }
            column.append(is_present);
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

    pub fn null(&mut self) -> &mut Self {
        match self.columns.next() {
            Some(Column::Name(column)) => column.append_null(),
            Some(Column::Integer(column)) => column.append_null(),
            Some(Column::Float(column)) => column.append_null(),
            _ => {}
        }
        self
    }
}
