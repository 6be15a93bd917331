//! From messages to the rows of one table.

use std::collections::BTreeMap;

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, SchemaRef};

use super::columns::{Columns, Row};
use super::table::Table;
use super::tensors::Steps;
use crate::MessageView;
use crate::analysis::{Found, Position, Standing, Worker};
use crate::export::Tags;
use crate::export::derived::Detailed;
use crate::export::points::{Value, for_each_point};
use crate::report::rows::{Cell, for_each_row};

pub struct Rows {
    table: Table,
    columns: Columns,
    pub tags: Tags,
    detailed: Detailed,
    steps: Steps,
    /// By worker and attempt.
    attempts: BTreeMap<(usize, u32), Worker>,
}

/// A row with the columns that every table of steps starts with.
pub(super) fn step_row<'a>(columns: &'a mut Columns, message: &MessageView<'_>, attempt: u32) -> Row<'a> {
    let (mut row, origin) = (columns.row(), message.origin());
    row.name(Some(origin.session_id)).name(Some(origin.worker_id)).integer(Some(attempt));
    row.integer(message.iteration()).integer(Some(origin.timestamp_ms));
    row
}

impl Rows {
    pub fn new(table: Table) -> Self {
        let (tags, detailed, steps, attempts) = Default::default();
        Self { table, columns: Columns::new(&table.columns()), tags, detailed, steps, attempts }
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

    pub fn add(&mut self, found: &Found<'_>) {
        match (self.table, found) {
            (Table::Runs, Found::Message(frame, at) | Found::LeftOut(frame, at)) => {
                self.attempt(&frame.view, *at)
            }
            (Table::Scalars, Found::Message(frame, at)) => self.scalars(&frame.view, at.attempt),
            (Table::Tensors, Found::Message(frame, at)) => {
                self.steps.add(&frame.view, *at, &mut self.columns)
            }
            (_, Found::Message(frame, at)) => self.entries(&frame.view, at.attempt),
            _ => {}
        }
    }

    /// Adds the rows that had to wait for the end of the inputs.
    pub fn end(&mut self) {
        self.steps.flush(&mut self.columns);
        for ((_, attempt), run) in std::mem::take(&mut self.attempts) {
            let mut row = self.columns.row();
            row.name(Some(&run.session_id)).name(Some(&run.worker_id)).integer(Some(attempt));
            row.name(Some(&run.status.to_string())).name(run.model.as_deref()).name(run.host.as_deref());
            row.settings(&run.settings).integer(Some(run.steps));
            for span in [run.iterations, run.timestamps_ms] {
                row.integer(span.map(|span| span.min)).integer(span.map(|span| span.max));
            }
        }
    }

    fn attempt(&mut self, message: &MessageView<'_>, at: Position) {
        if at.standing == Standing::Repeated {
            return;
        }
        let key = (at.worker, at.attempt);
        if !self.attempts.contains_key(&key) {
            let mut run = Worker::default();
            (run.session_id, run.worker_id) =
                (message.origin().session_id.into(), message.origin().worker_id.into());
            // A process that goes back by itself does not introduce itself again.
            if let Some((_, earlier)) = self.attempts.range((at.worker, 0)..key).next_back() {
                (run.model, run.host, run.settings) =
                    (earlier.model.clone(), earlier.host.clone(), earlier.settings.clone());
            }
            self.attempts.insert(key, run);
        }
        self.attempts.entry(key).and_modify(|run| run.add(message, &[]));
    }

    fn scalars(&mut self, message: &MessageView<'_>, attempt: u32) {
        for_each_point(message, &mut self.detailed, |point| {
            let value = match point.value {
                _ if point.is_of_one_tensor() => return,
                Value::Integer(value) => value as f64,
                Value::Single(value) => value.into(),
                Value::Double(value) => value,
                Value::Distribution(_) | Value::Exponents(_) => return,
            };
            if let Some(tag) = self.tags.tag(point) {
                step_row(&mut self.columns, message, attempt).name(Some(tag)).float(Some(value));
            }
        });
    }

    fn entries(&mut self, message: &MessageView<'_>, attempt: u32) {
        let is_profile = matches!(
            message,
            MessageView::OpProfile(_) | MessageView::LayerProfile(_) | MessageView::TransferProfile(_)
        );
        let Some(wanted) = self.table.entries().filter(|_| is_profile) else { return };
        for_each_row(message, |table, cells| {
            if !std::ptr::eq(table, wanted) {
                return;
            }
            let mut row = step_row(&mut self.columns, message, attempt);
            for cell in cells {
                match *cell {
                    Cell::Absent => row.null(),
                    Cell::Text(text) => row.name(Some(text)),
                    Cell::Choice(choice) => {
                        row.name(Some(&choice.name.map_or_else(|| choice.number.to_string(), String::from)))
                    }
                    Cell::Integer(value) => row.integer(Some(value)),
                    Cell::Float(value) => row.float(Some(value)),
                    Cell::Numbers(numbers) => row.counts(Some(numbers.iter())),
                };
            }
        });
    }
}
