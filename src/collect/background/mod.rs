//! Writing on another thread, so that a stalled destination never stalls training.

mod transport;
mod worker;

use std::fmt;
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Destination;
use crate::Encode;
use crate::dl4j::UiWarning;
use crate::io::Error;
use crate::net::{self, Address, Delivery};
use transport::DestinationTransport;

const DEFAULT_CAPACITY: usize = 64 << 20;
const DEFAULT_CLOSE_TIMEOUT: Duration = Duration::from_secs(5);
/// In the queue, each message follows its length.
const LEN_PREFIX: usize = size_of::<usize>();

/// A [`Destination`] that queues messages for a thread, which connects and, after a failure,
/// connects again with growing pauses.
///
/// When the queue is full, new messages are dropped and counted. After each new connection the
/// latest storage metadata and static info are sent again, and so is every message that was not
/// confirmed. Those can arrive twice.
///
/// ```no_run
/// use statwire::collect::{BackgroundWriter, Recorder};
///
/// let mut recorder = Recorder::builder().build(BackgroundWriter::tcp("127.0.0.1:7000")?);
/// recorder.step(0).score(0.5);
/// println!("{} dropped", recorder.destination().delivery().dropped);
/// recorder.finish()?;
/// # Ok::<(), statwire::io::Error>(())
/// ```
pub struct BackgroundWriter {
    shared: Arc<Shared>,
    capacity: usize,
    close_timeout: Duration,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    queue: Vec<u8>,
    /// The bytes in `queue`, and those that the thread has taken but not yet sent.
    unsent_bytes: usize,
    /// How many messages the thread has not yet handed to its transport.
    queued: u64,
    /// How many messages `write` rejected, because the queue was full or they could not be encoded.
    turned_away: u64,
    errors: u64,
    /// The transport's counts, as of the thread's last attempt.
    counts: Delivery,
    /// How many sent messages still need an answer, as of the same attempt.
    awaited: u64,
    /// Why delivery is failing now.
    last_error: Option<Error>,
    /// Why a message was last dropped.
    refusal: Option<Error>,
    ui_warnings: Vec<UiWarning>,
    requires_acks: bool,
    stage: Stage,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    #[default]
    Open,
    /// The thread is to send what is left and end.
    Closing,
    /// Closing took too long or cannot succeed, and the thread is to end as soon as it can.
    Abandoned,
    /// The thread has sent everything and closed the destination.
    Closed,
}

impl State {
    /// After an error the caller has to truncate the queue.
    fn enqueue(&mut self, message: &impl Encode, capacity: usize) -> Result<(), Error> {
        self.check_room(message.encoded_len(), capacity)?;
        // The whole capacity is reserved at once, so that a growing backlog never allocates. Pages that are
        // not touched cost only address space.
        let start = self.queue.len();
        if start == 0 {
            let _ = self.queue.try_reserve_exact(capacity);
        }
        self.queue.extend_from_slice(&[0; LEN_PREFIX]);
        message.append_to(&mut self.queue)?;
        // A user's `Encode` may be wrong about its length.
        let len = self.queue.len().saturating_sub(start + LEN_PREFIX);
        if len == 0 {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the message is empty").into());
        }
        self.check_room(len, capacity)?;
        if let Some(prefix) = self.queue.get_mut(start..).and_then(<[u8]>::first_chunk_mut) {
            *prefix = len.to_ne_bytes();
        }
        self.unsent_bytes += LEN_PREFIX + len;
        self.queued += 1;
        Ok(())
    }

    fn delivery(&self) -> Delivery {
        let Delivery { queued, dropped, errors, .. } = self.counts;
        Delivery {
            queued: queued + self.queued,
            dropped: dropped + self.turned_away,
            errors: errors + self.errors,
            ..self.counts
        }
    }

    /// How many accepted messages are still queued or awaiting an answer.
    fn outstanding(&self) -> u64 {
        self.queued + self.counts.queued + self.awaited
    }

    fn check_room(&self, len: usize, capacity: usize) -> Result<(), Error> {
        let limit = capacity.saturating_sub(LEN_PREFIX);
        let needed = self.unsent_bytes.saturating_add(LEN_PREFIX).saturating_add(len);
        if len > limit {
            Err(Error::TooLarge { len: len as u64, limit })
        } else if needed > capacity || self.stage != Stage::Open {
            Err(Error::QueueFull)
        } else {
            Ok(())
        }
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while(&self, longest: Duration, condition: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.state(), longest, |state| condition(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn advance_to(&self, stage: Stage) {
        let mut state = self.state();
        state.stage = state.stage.max(stage);
        self.changed.notify_all();
    }
}

impl BackgroundWriter {
    /// Starts the thread, which calls `connect` whenever it needs a destination.
    ///
    /// # Errors
    ///
    /// The thread cannot be started.
    pub fn spawn<D: Destination>(
        connect: impl FnMut() -> Result<D, Error> + Send + 'static,
    ) -> Result<Self, Error> {
        Self::start(move |shared| worker::run(shared, &mut DestinationTransport::new(connect)))
    }

    /// Sends to a listener, or posts to DL4J's UI. The receiver need not be running yet.
    ///
    /// # Errors
    ///
    /// The thread cannot be started, or the address is for HTTP and the feature `http` is off.
    pub fn connect(address: Address) -> Result<Self, Error> {
        let mut transport = net::transport::to(address)?;
        Self::start(move |shared| worker::run(shared, &mut *transport))
    }

    /// Sends SOFH frames to `statwire listen --tcp`, which need not be up yet.
    ///
    /// The address is a `SocketAddr`, `HOST:PORT` or `tcp://HOST:PORT`. The thread looks a host name
    /// up for each connection, so the name need not resolve yet.
    ///
    /// # Errors
    ///
    /// The address has another form, which gives [`io::ErrorKind::InvalidInput`], or the thread
    /// cannot be started.
    pub fn tcp(address: impl fmt::Display) -> Result<Self, Error> {
        let text = address.to_string();
        let Ok(address @ Address::Tcp(_)) = text.parse() else {
            let problem = format!("expected HOST:PORT, found {text:?}");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem).into());
        };
        Self::connect(address)
    }

    fn start(work: impl FnOnce(&Shared) + Send + 'static) -> Result<Self, Error> {
        let shared = Arc::new(Shared::default());
        let for_thread = Arc::clone(&shared);
        std::thread::Builder::new().name("statwire".into()).spawn(move || work(&for_thread))?;
        Ok(Self { shared, capacity: DEFAULT_CAPACITY, close_timeout: DEFAULT_CLOSE_TIMEOUT })
    }

    /// How many bytes of messages may wait. The default is 64 MiB.
    #[must_use]
    pub fn with_max_queued_bytes(mut self, bytes: usize) -> Self {
        self.capacity = bytes;
        self
    }

    /// How long closing or dropping waits for the queue to empty and the destination to close.
    /// The default is 5 seconds.
    #[must_use]
    pub fn with_close_timeout(mut self, timeout: Duration) -> Self {
        self.close_timeout = timeout;
        self
    }

    /// Treats a peer that never acknowledges as a failure. By default such a peer is taken for a plain socket
    /// and closing succeeds, even if it is really a listener that is frozen or has no free connection.
    #[must_use]
    pub fn with_acknowledgements_required(self) -> Self {
        self.shared.state().requires_acks = true;
        self
    }

    /// What DL4J's UI will skip or misrepresent of the messages posted to it. Empty until the writer is
    /// closed.
    pub fn ui_warnings(&self) -> Vec<UiWarning> {
        self.shared.state().ui_warnings.clone()
    }

    /// The counts so far.
    pub fn delivery(&self) -> Delivery {
        self.shared.state().delivery()
    }
}

impl Destination for BackgroundWriter {
    fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        let mut state = self.shared.state();
        let start = state.queue.len();
        state.enqueue(message, self.capacity).inspect_err(|_| {
            state.queue.truncate(start);
            state.turned_away += 1;
        })
    }

    /// Wakes the thread, and does not wait for it.
    fn flush(&mut self) -> Result<(), Error> {
        self.shared.changed.notify_all();
        Ok(())
    }

    /// Waits until every message is confirmed and the destination is closed, but no longer than
    /// the close timeout. If only the closing is left by then, the error is
    /// [`io::ErrorKind::TimedOut`]. A socket that has never acknowledged is not waited for beyond 2
    /// seconds, and leaves [`Delivery::unconfirmed`] above 0.
    fn close(&mut self) -> Result<(), Error> {
        self.shared.advance_to(Stage::Closing);
        let mut state = self.shared.wait_while(self.close_timeout, |state| state.stage < Stage::Abandoned);
        let count = state.delivery().dropped + state.outstanding();
        let is_done = state.stage == Stage::Closed || state.counts.unconfirmed > 0;
        let failure = state.last_error.take().or(state.refusal.take());
        let silence = (state.awaited > 0).then(|| timed_out("the listener did not confirm them in time"));
        drop(state);
        self.shared.advance_to(Stage::Abandoned);
        match (count, failure) {
            (0, None) if is_done => Ok(()),
            (0, None) => Err(timed_out("the destination did not close in time")),
            (0, Some(error)) => Err(error),
            (count, failure) => Err(Error::Undelivered { count, source: failure.or(silence).map(Box::new) }),
        }
    }

    fn lost(&self) -> u64 {
        let state = self.shared.state();
        state.counts.dropped + if state.stage >= Stage::Abandoned { state.outstanding() } else { 0 }
    }
}

fn timed_out(problem: &'static str) -> Error {
    io::Error::new(io::ErrorKind::TimedOut, problem).into()
}

impl Drop for BackgroundWriter {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

impl fmt::Debug for BackgroundWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BackgroundWriter").field("delivery", &self.delivery()).finish_non_exhaustive()
    }
}
