//! What a log says about the run that a recorder may be carrying on.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::io::log_tail::ANY_LEN;
use crate::io::{Content, Error, Event, Framing, Reader, rotation};
use crate::wire::__private::set_text;
use crate::{Input, InputOptions, MessageView, StepReport};

/// So much of a log's end is read for a session that is named, but not resumed.
const TAIL_LEN: u64 = 1 << 20;
const MAX_LISTED: usize = 20;

/// What a log holds of one session.
#[derive(Clone, Default)]
pub struct Past {
    pub session_id: String,
    /// The one that trained last.
    pub worker_id: String,
    /// The score and the named figures of the wanted worker's last step with a score.
    pub scored: Option<StepReport>,
    /// A time after all that is sorted before a new recorder's messages.
    pub not_before_ms: Option<i64>,
    /// Of the last training step: the wanted worker's, and anyone's.
    own_iteration: Option<i64>,
    iteration: Option<i64>,
    has_wanted_worker: bool,
    /// The writer of the last step with a score.
    trainer: Option<Option<u64>>,
    /// A log of which only the end was read, and the iteration that the rest gives if it is ever needed.
    unread: Option<(PathBuf, OnceLock<Option<i64>>)>,
}

/// The sessions of a log, in the order that they appear.
struct Sessions<'a> {
    session: Option<&'a str>,
    worker: Option<&'a str>,
    all: Vec<Past>,
    indexes: HashMap<String, usize>,
    latest: usize,
}

impl Past {
    /// The run that `resume` means. If the log has none with a step, it may just have been rotated.
    pub fn to_resume(log: &Path, session: Option<&str>, worker: Option<&str>) -> Result<Option<Self>, Error> {
        if !log.is_file() {
            return Ok(None);
        }
        let current = Sessions::new(session, worker).read(log)?.choose(log)?;
        if current.as_ref().is_some_and(|it| it.iteration.is_some()) {
            return Ok(current);
        }
        let own = current.as_ref().filter(|it| it.has_wanted_worker && worker.is_some_and(is_name));
        let is_the_run = |past: &Self| past.iteration.is_some() && (own.is_none() || past.has_wanted_worker);
        for (path, _) in rotation::relatives(log) {
            let is_packed = |error: &Error| {
                rotation::is_packed(&path)
                    || matches!(error, Error::Unrecognized { found: Content::Gzip | Content::Zstd })
            };
            match Sessions::new(session, worker).read(&path) {
                Ok(sessions) => match sessions.choose(&path)?.filter(is_the_run) {
                    Some(past) if session.is_none() && rotation::may_be_namesake(log, &path) => {
                        return Err(Error::AmbiguousResume { path, sessions: vec![past.session_id] });
                    }
                    Some(past) => return Ok(Some(past)),
                    None => {}
                },
                Err(Error::Unrecognized { .. }) if session.is_some() => {}
                Err(error @ Error::Unrecognized { .. }) if !is_packed(&error) => {}
                Err(_) => return Err(Error::UnreadableRotation { path }),
            }
        }
        Ok(current)
    }

    /// What the log's end has of a session, at a cost that does not grow with the log.
    pub fn at_end(log: &Path, session: &str, worker: Option<&str>) -> Result<Self, Error> {
        if !log.is_file() {
            return Ok(Self::default());
        }
        let mut file = File::open(log).map_err(Error::opening(log))?;
        let start = file.metadata()?.len().saturating_sub(TAIL_LEN);
        file.seek(SeekFrom::Start(start))?;
        let mut reader = Reader::new(file).with_framing(Framing::Log).with_max_message_len(ANY_LEN);
        let mut sessions = Sessions::new(Some(session), worker);
        while let Some(event) = reader.next_event()? {
            sessions.add(&event);
        }
        let unread = if start > 0 { Some((std::path::absolute(log)?, OnceLock::new())) } else { None };
        Ok(Self { session_id: session.into(), unread, ..sessions.all.pop().unwrap_or_default() })
    }

    /// Of the last training step. It reads the whole log if the end had none.
    pub fn iteration(&self) -> Option<i64> {
        self.own_iteration.or(self.iteration).or_else(|| {
            let (log, found) = self.unread.as_ref()?;
            *found.get_or_init(|| {
                Sessions::new(Some(&self.session_id), None).read(log).ok()?.all.pop()?.iteration
            })
        })
    }

    pub fn set_iteration(&mut self, iteration: Option<i64>) {
        self.own_iteration = None;
        self.iteration = iteration;
        self.unread = None;
    }

    fn add(&mut self, message: &MessageView<'_>, is_wanted: bool) {
        let origin = message.origin();
        let score = message.step().map_or_else(|| message.report()?.score(), |step| step.score());
        let writer = message.numbering().map(|(writer, _)| writer);
        self.has_wanted_worker |= is_wanted;
        // An evaluation that came later is not the one to carry on.
        if score.is_some() || self.trainer.is_none() {
            set_text(&mut self.worker_id, origin.worker_id);
        }
        self.trainer = score.map(|_| writer).or(self.trainer);
        if let Some(iteration) =
            message.training_iteration().filter(|_| self.trainer.is_none_or(|it| it == writer))
        {
            self.iteration = Some(iteration);
            self.own_iteration = is_wanted.then_some(iteration).or(self.own_iteration);
        }
        if score.is_some() && is_wanted {
            let scored = self.scored.get_or_insert_default();
            scored.score = score;
            if let Some(step) = message.step() {
                scored.figures = step.figures();
                scored.scalars.clear();
                step.scalars().for_each(|(name, value)| scored.scalars.push(name, value));
            }
        }
        let stated = if let MessageView::RunStart(start) = message { start.not_before_ms() } else { None };
        let time = stated.max(Some(origin.timestamp_ms));
        self.not_before_ms = self.not_before_ms.max(time.map(|time| time.saturating_add(1)));
    }
}

impl<'a> Sessions<'a> {
    fn new(session: Option<&'a str>, worker: Option<&'a str>) -> Self {
        Self { session, worker, all: Vec::new(), indexes: HashMap::new(), latest: 0 }
    }

    fn read(mut self, log: &Path) -> Result<Self, Error> {
        let mut input = Input::open_with(log, InputOptions::default().with_max_message_len(ANY_LEN))?;
        while let Some(event) = input.next_event()? {
            self.add(&event);
        }
        Ok(self)
    }

    fn add(&mut self, event: &Event<'_>) {
        let Event::Message(frame) = event else { return };
        let origin = frame.view.origin();
        if self.session.is_some_and(|id| id != origin.session_id) {
            return;
        }
        if self.all.get(self.latest).is_none_or(|it| it.session_id != origin.session_id) {
            self.latest = *self.indexes.entry(origin.session_id.into()).or_insert(self.all.len());
            let is_new = self.latest == self.all.len();
            self.all.extend(is_new.then(|| Past { session_id: origin.session_id.into(), ..Past::default() }));
        }
        if let Some(past) = self.all.get_mut(self.latest) {
            past.add(&frame.view, self.worker.is_none_or(|id| id == origin.worker_id));
        }
    }

    fn prefer(&mut self, is_better: fn(&Past) -> bool) {
        if self.all.iter().any(is_better) {
            self.all.retain(is_better);
        }
    }

    /// A session counts if it has a step, or the worker's name. A rank that is new to its job has to find the run too.
    fn choose(mut self, log: &Path) -> Result<Option<Past>, Error> {
        if self.worker.is_some_and(is_name) {
            self.prefer(|it| it.has_wanted_worker);
        }
        if !self.all.iter().any(|it| it.iteration.is_some()) {
            return Ok(self.all.pop());
        }
        self.all.retain(|it| it.iteration.is_some());
        self.prefer(|it| it.has_wanted_worker);
        if self.all.len() > 1 {
            let listed = self.all.drain(self.all.len().saturating_sub(MAX_LISTED)..);
            return Err(Error::AmbiguousResume {
                path: log.into(),
                sessions: listed.map(|it| it.session_id).collect(),
            });
        }
        Ok(self.all.pop())
    }
}

/// Every job has the same ranks, so a number says little about the run.
fn is_name(worker_id: &str) -> bool {
    worker_id.parse::<u32>().is_err()
}
