//! What all connections share: the log, the counts, the limits, and the order to stop.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::{ListenerCounts, Rejection};
use crate::io::{Error, LogWriter, Record};
use crate::net::Notice;
use crate::report::Origin;

/// How many bytes a connection may buffer without a `Reservation`.
pub const FREE_BUFFER: usize = 256 << 10;
/// The memory budget that all longer messages share, in units of `FREE_BUFFER`. With the default limits, the
/// listener then stays below 1 GB.
const SHARED_BUFFER: usize = 1024;
/// A peer with a `Reservation` must finish its message within this many stall timeouts.
const LARGE_MESSAGE_TIMEOUTS: u32 = 20;
/// After the order to stop, reading goes on until a peer pauses, so that nothing it had already
/// sent is lost, but no longer than the deadline.
const STOP_PAUSE: Duration = Duration::from_millis(200);
const STOP_DEADLINE: Duration = Duration::from_secs(5);
/// How long to try to tell a peer why its connection ends.
pub const LAST_ANSWER: Duration = Duration::from_millis(200);

pub struct Options {
    pub limit: usize,
    pub timeout: Duration,
    pub max_connections: u16,
    pub keeps_foreign: bool,
    pub observer: Box<dyn Fn(Notice<'_>) + Send + Sync>,
}

pub struct Server {
    pub options: Options,
    pub path: PathBuf,
    pub connections: Arc<Semaphore>,
    shared_buffer: Semaphore,
    stop: CancellationToken,
    stopped_at: OnceLock<Instant>,
    log: Mutex<Log>,
    counts: Mutex<ListenerCounts>,
}

#[derive(Default)]
struct Log {
    /// `None` once the listener has finished, so that a surviving handle does not keep the log open.
    writer: Option<LogWriter>,
    failure: Option<Error>,
    /// Whether the log has been deleted or truncated, and whether the observer has yet to hear of that.
    is_removed: bool,
    has_news: bool,
    /// The sessions and workers whose messages were in a log that is gone, until their senders are told.
    losers: HashSet<(String, String)>,
}

/// Messages that are flushed and counted together.
pub struct Batch<'a> {
    server: &'a Server,
    log: MutexGuard<'a, Log>,
    offered: u64,
    taken: u64,
}

/// A share of the buffer for long messages, and the time by which it has to be given back.
pub struct Reservation<'a> {
    _permit: SemaphorePermit<'a>,
    deadline: Instant,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Log {
    /// Does nothing once the log has failed.
    fn attempt(&mut self, action: impl FnOnce(&mut LogWriter) -> Result<(), Error>) -> bool {
        let (Some(writer), None) = (&mut self.writer, &self.failure) else { return false };
        self.failure = action(writer).err();
        if let Some(losers) = writer.take_losers() {
            self.losers.extend(losers);
            self.is_removed = true;
            self.has_news = true;
        }
        self.failure.is_none()
    }
}

impl Batch<'_> {
    #[inline]
    pub fn append(&mut self, bytes: &[u8]) {
        self.offered += 1;
        self.taken += u64::from(self.log.attempt(|log| log.write(&Record::of(bytes))));
    }

    /// Flushes. Says, once, that this worker's earlier messages were in a log that has been deleted or truncated.
    pub fn has_lost(&mut self, origin: Origin<'_>) -> bool {
        self.log.attempt(LogWriter::flush);
        let losers = &mut self.log.losers;
        !losers.is_empty() && losers.remove(&(origin.session_id.into(), origin.worker_id.into()))
    }

    /// Flushes and counts the messages. Returns whether they would all survive the process being killed.
    pub fn commit(self) -> bool {
        let Self { server, mut log, offered, taken } = self;
        let is_stored = log.attempt(LogWriter::flush);
        let has_lost = std::mem::take(&mut log.has_news);
        let (waiting, has_reopened) = log.writer.as_mut().map_or((0, false), |writer| {
            let waiting = writer.waiting();
            writer.discard();
            (waiting, writer.take_begun_anew())
        });
        drop(log);
        let mut counts = lock(&server.counts);
        counts.accepted += taken - waiting;
        if offered > taken - waiting {
            *counts.rejected.entry(Rejection::LogFailed).or_default() += offered - (taken - waiting);
        }
        drop(counts);
        if has_reopened {
            server.tell(if has_lost { Notice::Removed } else { Notice::Reopened });
        }
        if !is_stored {
            server.stop();
        }
        is_stored
    }
}

impl Server {
    pub fn new(log: LogWriter, options: Options) -> Self {
        Self {
            connections: Arc::new(Semaphore::new(options.max_connections.into())),
            shared_buffer: Semaphore::new(SHARED_BUFFER),
            stop: CancellationToken::new(),
            stopped_at: OnceLock::new(),
            path: log.path().into(),
            log: Mutex::new(Log { writer: Some(log.with_max_message_len(options.limit)), ..Log::default() }),
            counts: Mutex::default(),
            options,
        }
    }

    pub fn batch(&self) -> Batch<'_> {
        Batch { server: self, log: lock(&self.log), offered: 0, taken: 0 }
    }

    pub fn reopen(&self) {
        let mut batch = self.batch();
        batch.log.attempt(LogWriter::append);
        batch.commit();
    }

    pub fn tell(&self, notice: Notice<'_>) {
        (self.options.observer)(notice);
    }

    pub fn reject(&self, reason: Rejection, peer: &str, detail: impl Display) {
        let count = *lock(&self.counts).rejected.entry(reason).and_modify(|count| *count += 1).or_insert(1);
        self.tell(Notice::Rejected { peer, reason, detail: &detail.to_string(), count });
    }

    pub fn counts(&self) -> ListenerCounts {
        lock(&self.counts).clone()
    }

    pub async fn reserve(&self, len: usize) -> Option<Reservation<'_>> {
        let units = len.div_ceil(FREE_BUFFER).min(SHARED_BUFFER) as u32;
        let permit = self.shared_buffer.acquire_many(units).await.ok()?;
        Some(Reservation {
            _permit: permit,
            deadline: Instant::now() + self.options.timeout * LARGE_MESSAGE_TIMEOUTS,
        })
    }

    /// Waits for the next piece of a message. `None` if the peer stalls or is too slow.
    pub async fn in_time<T>(
        &self,
        reservation: Option<&Reservation<'_>>,
        read: impl Future<Output = T>,
    ) -> Option<T> {
        if reservation.is_some_and(|reservation| Instant::now() > reservation.deadline) {
            return None;
        }
        timeout(self.options.timeout, read).await.ok()
    }

    /// Waits for `work`. `None` if the server is stopping and `work` takes longer than `STOP_PAUSE`, or the
    /// stop deadline has already passed.
    pub async fn until_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        if self.is_overdue() {
            return None;
        }
        tokio::select! {
            biased;
            result = work => Some(result),
            () = async { self.stopping().await; sleep(STOP_PAUSE).await } => None,
        }
    }

    /// Waits for `work`. `None` if the server is stopping and its deadline has passed.
    pub async fn until_deadline<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = std::pin::pin!(work);
        tokio::select! {
            biased;
            result = &mut work => return Some(result),
            () = self.stopping() => {}
        }
        timeout_at(*self.stopped_at.get()? + STOP_DEADLINE, work).await.ok()
    }

    pub fn is_overdue(&self) -> bool {
        self.stopped_at.get().is_some_and(|stopped| stopped.elapsed() > STOP_DEADLINE)
    }

    pub fn stop(&self) {
        self.stopped_at.get_or_init(Instant::now);
        self.stop.cancel();
    }

    pub async fn stopping(&self) {
        self.stop.cancelled().await;
    }

    /// Syncs and closes the log.
    pub fn finish(&self) -> Result<(), Error> {
        let mut log = lock(&self.log);
        log.attempt(LogWriter::sync);
        log.writer = None;
        let removal = log.is_removed.then(|| Error::Removed { path: self.path.clone() });
        log.failure.take().or(removal).map_or(Ok(()), Err)
    }
}
