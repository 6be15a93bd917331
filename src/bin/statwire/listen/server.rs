//! What all connections share: the log, the counts, the limits, and the order to stop.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use statwire::DecodeError;
use statwire::io::{Error, Frame, LogWriter};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::args::Listen;
use crate::terminal::{counted, say, warn};

/// What a connection may buffer without asking.
pub const FREE_BUFFER: usize = 1 << 20;
/// What all longer messages share, in units of `FREE_BUFFER`.
const SHARED_BUFFER: usize = 512;
/// A peer that holds part of that may take this many times the stall timeout for its message.
const LARGE_MESSAGE_TIMEOUTS: u32 = 20;
/// After the order to stop, reading goes on until a peer pauses, so that nothing it had already
/// sent is lost, but no longer than the deadline.
const STOP_PAUSE: Duration = Duration::from_millis(200);
const STOP_DEADLINE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, thiserror::Error, Debug)]
pub enum Reason {
    #[error("invalid message")]
    Invalid,
    #[error("unknown schema or template")]
    Foreign,
    #[error("skipped, of a foreign class")]
    ForeignClass,
    #[error("not a router's request")]
    BadRequest,
    #[error("over the size limit")]
    TooLarge,
    #[error("not a SOFH frame")]
    BadFrame,
    #[error("cut off")]
    CutOff,
    #[error("timed out")]
    TimedOut,
    #[error("the log could not be written")]
    LogFailed,
}

impl From<&DecodeError> for Reason {
    fn from(error: &DecodeError) -> Self {
        if error.is_foreign() { Self::Foreign } else { Self::Invalid }
    }
}

pub struct Server {
    pub limit: usize,
    pub timeout: Duration,
    pub connections: Arc<Semaphore>,
    shared_buffer: Semaphore,
    stop: CancellationToken,
    stopped_at: OnceLock<Instant>,
    state: Mutex<State>,
}

struct State {
    log: LogWriter,
    failure: Option<Error>,
    unflushed: u64,
    accepted: u64,
    rejected: BTreeMap<Reason, u64>,
}

/// A share of the buffer for long messages, and the time by which it has to be given back.
pub struct Reservation<'a> {
    _permit: SemaphorePermit<'a>,
    deadline: Instant,
}

impl Server {
    pub fn new(log: LogWriter, args: &Listen, limit: usize) -> Self {
        Self {
            limit,
            timeout: Duration::from_secs(args.timeout.into()),
            connections: Arc::new(Semaphore::new(args.max_connections.into())),
            shared_buffer: Semaphore::new(SHARED_BUFFER),
            stop: CancellationToken::new(),
            stopped_at: OnceLock::new(),
            state: Mutex::new(State {
                log,
                failure: None,
                unflushed: 0,
                accepted: 0,
                rejected: BTreeMap::new(),
            }),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn append(&self, frame: &Frame<'_>) {
        let mut state = self.state();
        state.unflushed += 1;
        if state.failure.is_none() {
            state.failure = state.log.write(frame).err();
        }
    }

    /// Says whether all that was appended would now survive the process being killed.
    pub fn commit(&self) -> bool {
        let mut state = self.state();
        if state.failure.is_none() {
            state.failure = state.log.flush().err();
        }
        let count = std::mem::take(&mut state.unflushed);
        if state.failure.is_none() {
            state.accepted += count;
            return true;
        }
        *state.rejected.entry(Reason::LogFailed).or_default() += count;
        self.stop();
        false
    }

    /// Counts a rejection. Only the first few of a kind are shown, so that a peer cannot flood
    /// the terminal.
    pub fn reject(&self, reason: Reason, peer: &str, detail: impl Display) {
        let mut state = self.state();
        let count = state.rejected.entry(reason).or_default();
        *count += 1;
        if *count <= 5 {
            warn(format_args!("{peer}: {reason}: {detail}"));
        }
    }

    pub async fn reserve(&self, len: usize) -> Option<Reservation<'_>> {
        let units = len.div_ceil(FREE_BUFFER).min(SHARED_BUFFER) as u32;
        let permit = self.shared_buffer.acquire_many(units).await.ok()?;
        Some(Reservation {
            _permit: permit,
            deadline: Instant::now() + self.timeout * LARGE_MESSAGE_TIMEOUTS,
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
        timeout(self.timeout, read).await.ok()
    }

    /// Waits for `work`. `None` if the server is stopping and `work` has paused.
    pub async fn until_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        if self.stopped_at.get().is_some_and(|stopped| stopped.elapsed() > STOP_DEADLINE) {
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

    pub fn stop(&self) {
        self.stopped_at.get_or_init(Instant::now);
        self.stop.cancel();
    }

    pub async fn stopping(&self) {
        self.stop.cancelled().await;
    }

    /// Syncs the log and prints the counts.
    pub fn finish(&self) -> Result<(), Error> {
        let mut state = self.state();
        let result = state.failure.take().map_or_else(|| state.log.sync(), Err);
        let rejected: u64 = state.rejected.values().sum();
        say(format_args!("accepted {}, rejected {rejected}", counted(state.accepted, "report")));
        for (reason, count) in state.rejected.iter().filter(|(_, count)| **count > 0) {
            say(format_args!("  {count}: {reason}"));
        }
        result
    }
}
