//! From messages to the rows of one table.

use std::collections::BTreeMap;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, SchemaRef};

use super::attempts::Attempts;
use super::columns::Columns;
use super::table::Table;
use crate::MessageView;
use crate::analysis::{Found, Room, Worker};
use crate::export::Tags;
use crate::export::points::{Value, expect_joined, for_each_profile_row, for_each_scalar};
use crate::io::Error;
use crate::report::Origin;

pub struct Rows {
    table: Table,
    columns: Columns,
    pub tags: Tags,
    attempts: Attempts,
    /// For the findings, by worker.
    workers: BTreeMap<usize, Worker>,
}

impl Rows {
    pub fn new(table: Table) -> Self {
        Self {
            table,
            columns: table.columns(),
            tags: Tags::default(),
            attempts: Attempts::default(),
            workers: BTreeMap::new(),
        }
    }

    /// An empty table whose batches share their dictionaries, which start with the names that this one has seen.
    pub fn again(&self) -> Self {
        let mut rows = Self { tags: self.tags.clone(), ..Self::new(self.table) };
        rows.columns.share_names(&self.columns);
        rows
    }

    /// Takes only the names of the rows.
    pub fn learn(&mut self, found: &Found<'_>, input: &Path) {
        match (self.table, found) {
            (Table::Tensors, Found::Message(frame, _)) => {
                if let MessageView::Step(step) = &frame.view {
                    super::tensors::add_names(step, &mut self.columns);
                }
                self.columns.end_message(frame.view.origin(), 0, None);
            }
            // Its rows all come at the end, in one batch.
            (Table::Findings, _) => {}
            _ => _ = self.add(found, input),
        }
        if self.is_full() {
            self.columns.drop_rows();
        }
    }

    /// The last attempts have names too.
    pub fn end_learning(&mut self) {
        self.attempts.end(&mut self.columns);
    }

    pub fn schema(&self) -> SchemaRef {
        self.columns.schema.clone()
    }

    pub fn is_full(&self) -> bool {
        self.columns.is_full()
    }

    pub fn take_batch(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        self.columns.take_batch()
    }

    pub fn add(&mut self, found: &Found<'_>, input: &Path) -> Result<(), Error> {
        let (Found::Message(frame, at) | Found::LeftOut(frame, at)) = found else { return Ok(()) };
        let message = &frame.view;
        expect_joined(message)?;
        match (self.table, message) {
            (Table::Runs, _) => self.attempts.add(message, at, input, &mut self.columns),
            _ if matches!(found, Found::LeftOut(..)) => {}
            (Table::Scalars, _) => self.scalars(message),
            (Table::Findings, MessageView::Step(step)) => {
                self.workers.entry(at.worker).or_insert_with(|| Worker::new(step.origin(), input)).add(
                    message,
                    at,
                    &Room::FOR_FINDINGS,
                );
            }
            (Table::Tensors, MessageView::Step(step)) => super::tensors::add(step, &mut self.columns),
            (Table::Tensors | Table::Findings, _) | (_, MessageView::Step(_)) => {}
            (table, _) => for_each_profile_row(message, |of, cells| {
                if table.entries().is_some_and(|wanted| wanted.name == of.name) {
                    self.columns.row().cells(cells);
                }
            }),
        }
        self.columns.end_message(message.origin(), at.attempt, message.iteration());
        Ok(())
    }

    /// Adds the rows that had to wait for the end of the inputs.
    pub fn end(&mut self) {
        self.findings();
        self.attempts.end(&mut self.columns);
    }

    fn findings(&mut self) {
        for mut worker in std::mem::take(&mut self.workers).into_values() {
            worker.conclude();
            for it in &worker.findings {
                let related = Vec::from_iter(it.related.iter().map(ToString::to_string)).join("; ");
                let mut row = self.columns.row();
                row.name(Some(it.kind.name())).name(it.name.as_deref()).name(Some(&it.what.to_string()));
                row.float(it.value).float(it.reference).name(Some(&it.summary)).name(Some(it.advice));
                row.name(Some(&*related).filter(|text| !text.is_empty()));
                let origin = Origin::new(&worker.session_id, &worker.worker_id, it.timestamp_ms);
                self.columns.end_message(origin, it.began.attempt, Some(it.iteration));
            }
        }
    }

    fn scalars(&mut self, message: &MessageView<'_>) {
        for_each_scalar(message, |point| {
            let value = match point.value {
                Value::Integer(value) => value as f64,
                Value::Single(value) => value.into(),
                Value::Double(value) => value,
                Value::Histogram(_) | Value::Exponents(_) => return,
            };
            if let Some(tag) = self.tags.tag(point) {
                self.columns.row().name(Some(tag)).float(Some(value));
            }
        });
    }
}
