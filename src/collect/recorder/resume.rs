//! What a log says about the run that a recorder may be carrying on.

use std::path::Path;

use crate::io::{Error, Event};
use crate::wire::reuse::set_text;
use crate::{Input, InputOptions};

/// What is known of the steps that the worker took before this recorder began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Past {
    Nothing,
    /// The user named the session, so it may have earlier steps, but the destination cannot be read back.
    Unknown,
    EndedAt(i64),
}

#[derive(Default)]
pub struct LastWorker {
    pub session_id: String,
    pub worker_id: String,
    pub iteration: Option<i64>,
}

/// The session and worker of the log's last message, among the messages that match the given ids.
pub fn last_worker(
    log: &Path,
    session: Option<&str>,
    worker: Option<&str>,
) -> Result<Option<LastWorker>, Error> {
    if !log.is_file() {
        return Ok(None);
    }
    let mut input = Input::open_with(log, InputOptions::default().with_max_message_len(u32::MAX as usize))?;
    let mut last: Option<LastWorker> = None;
    while let Some(event) = input.next_event()? {
        let Event::Message(frame) = event else { continue };
        let origin = frame.view.origin();
        if session.is_none_or(|id| id == origin.session_id) && worker.is_none_or(|id| id == origin.worker_id)
        {
            let last = last.get_or_insert_default();
            if last.session_id != origin.session_id {
                set_text(&mut last.session_id, origin.session_id);
                last.iteration = None;
            }
            set_text(&mut last.worker_id, origin.worker_id);
            last.iteration = frame.view.training_iteration().or(last.iteration);
        }
    }
    Ok(last)
}
