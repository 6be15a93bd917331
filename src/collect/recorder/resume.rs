//! What a log says about the run that a recorder may be carrying on.

use std::path::Path;

use crate::io::{Error, Event};
use crate::wire::__private::set_text;
use crate::{Input, InputOptions, MessageView, StepReport};

/// What the log holds of the last worker that has the wanted ids.
#[derive(Default)]
pub struct Past {
    pub session_id: String,
    pub worker_id: String,
    /// Of the session's last training step.
    pub iteration: Option<i64>,
    /// The score and the named figures of its last step with a score.
    pub scored: Option<StepReport>,
    /// A time after all that is sorted before a new recorder's messages.
    pub not_before_ms: Option<i64>,
}

impl Past {
    pub fn read(log: &Path, session: Option<&str>, worker: Option<&str>) -> Result<Option<Self>, Error> {
        if !log.is_file() {
            return Ok(None);
        }
        let mut input =
            Input::open_with(log, InputOptions::default().with_max_message_len(u32::MAX as usize))?;
        let mut past: Option<Self> = None;
        while let Some(event) = input.next_event()? {
            let Event::Message(frame) = event else { continue };
            let origin = frame.view.origin();
            if session.is_none_or(|id| id == origin.session_id)
                && worker.is_none_or(|id| id == origin.worker_id)
            {
                past.get_or_insert_default().add(&frame.view);
            }
        }
        Ok(past)
    }

    fn add(&mut self, message: &MessageView<'_>) {
        let origin = message.origin();
        if self.session_id != origin.session_id {
            *self = Self {
                session_id: origin.session_id.into(),
                not_before_ms: self.not_before_ms,
                ..Self::default()
            };
        }
        // An evaluation that came later is not the one to carry on.
        if self.scored.is_none()
            || message.step().is_some_and(|step| step.score().is_some())
            || matches!(message, MessageView::Update(_))
        {
            set_text(&mut self.worker_id, origin.worker_id);
        }
        self.iteration = message.training_iteration().or(self.iteration);
        let mut time = Some(origin.timestamp_ms);
        match message {
            MessageView::RunStart(start) => time = time.max(start.not_before_ms()),
            MessageView::Step(step) if step.score().is_some() => {
                let scored = self.scored.get_or_insert_default();
                scored.figures = step.figures();
                scored.scalars.clear();
                step.scalars().for_each(|(name, value)| scored.scalars.push(name, value));
            }
            MessageView::Update(update) if update.score().is_some() => {
                self.scored.get_or_insert_default().score = update.score()
            }
            _ => {}
        }
        self.not_before_ms = self.not_before_ms.max(time.map(|time| time.saturating_add(1)));
    }
}
