//! The ids and the time that every message carries.

use super::STATS_LISTENER;

/// Who wrote a message, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin<'a> {
    /// Identifies the training run.
    pub session_id: &'a str,
    /// The producer, normally [`STATS_LISTENER`].
    pub type_id: &'a str,
    /// The process or thread within the run.
    pub worker_id: &'a str,
    /// Milliseconds since 1970.
    pub timestamp_ms: i64,
}

impl<'a> Origin<'a> {
    /// An origin with the type id that DL4J's UI expects.
    pub fn new(session_id: &'a str, worker_id: &'a str, timestamp_ms: i64) -> Self {
        Self::of(session_id, STATS_LISTENER, worker_id, timestamp_ms)
    }

    #[inline]
    pub(super) fn of(session_id: &'a str, type_id: &'a str, worker_id: &'a str, timestamp_ms: i64) -> Self {
        Self { session_id, type_id, worker_id, timestamp_ms }
    }

    #[inline]
    pub(super) fn text_len(&self) -> usize {
        self.session_id.len() + self.type_id.len() + self.worker_id.len()
    }
}
