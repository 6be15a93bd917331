//! The table of runs: a row for each attempt of a worker.

use std::collections::BTreeMap;
use std::path::Path;

use super::columns::Columns;
use crate::MessageView;
use crate::analysis::{Position, Room, Standing, Worker};
use crate::report::Origin;

/// So many ended attempts wait, so that the rows of all but the longest tables are sorted by worker.
const MAX_ENDED: usize = 1024;

#[derive(Default)]
pub struct Attempts {
    /// By worker.
    current: BTreeMap<usize, Attempt>,
    ended: Vec<(usize, Attempt)>,
}

struct Attempt {
    number: u32,
    summary: Worker,
    /// The count of missing messages runs on through a worker's attempts.
    missing_before: u64,
}

impl Attempts {
    pub fn add(&mut self, message: &MessageView<'_>, at: &Position, input: &Path, columns: &mut Columns) {
        if at.standing == Standing::Repeated {
            return;
        }
        let begin = || Attempt {
            number: at.attempt,
            summary: Worker::new(message.origin(), input).without_findings(),
            missing_before: 0,
        };
        let current = self.current.entry(at.worker).or_insert_with(begin);
        if current.number != at.attempt {
            let earlier = std::mem::replace(current, begin());
            // A process that goes back by itself does not introduce itself again.
            current.summary.name = earlier.summary.name.clone();
            current.summary.model = earlier.summary.model.clone();
            current.summary.host = earlier.summary.host.clone();
            current.summary.settings = earlier.summary.settings.clone();
            current.missing_before = earlier.summary.missing;
            self.ended.push((at.worker, earlier));
        }
        current.summary.add(message, at, &Room::NONE);
        current.summary.missing = at.missing;
        if self.ended.len() == MAX_ENDED {
            self.write_ended(columns);
        }
    }

    pub fn end(&mut self, columns: &mut Columns) {
        self.ended.extend(std::mem::take(&mut self.current));
        self.write_ended(columns);
    }

    fn write_ended(&mut self, columns: &mut Columns) {
        self.ended.sort_by_key(|&(worker, _)| worker);
        for (_, Attempt { number, summary: mut run, missing_before }) in self.ended.drain(..) {
            run.update_status();
            let mut row = columns.row();
            row.name(Some(&run.status.to_string())).name(run.model.as_deref()).name(run.host.as_deref());
            row.settings(&run.settings).integer(Some(run.steps));
            for span in [run.iterations, run.timestamps_ms] {
                row.integer(span.map(|span| span.min)).integer(span.map(|span| span.max));
            }
            row.integer(Some(run.missing.saturating_sub(missing_before))).name(Some(&run.name));
            columns.end_message(Origin::new(&run.session_id, &run.worker_id, 0), number, None);
        }
    }
}
