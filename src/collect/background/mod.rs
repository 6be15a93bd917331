//! Writing on another thread, so that a stalled destination never stalls training.

mod link;
mod queue;

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use super::Destination;
use crate::Encode;
use crate::dl4j::UiWarning;
use crate::io::{Error, SOFH_HEADER, SofhCodec};
use crate::net::path::{UiOptions, link_to};
use crate::net::{Address, Delivery};
use link::DestinationLink;
use queue::{Queue, Stage, State, TIMEOUT};

const DEFAULT_CAPACITY: usize = 64 << 20;
pub(super) const DEFAULT_CLOSE_TIMEOUT: Duration = Duration::from_secs(5);
/// So long without progress is an outage.
const OUTAGE: Duration = Duration::from_secs(3);

/// A [`Destination`] that queues messages for a thread, which connects and, after a failure,
/// connects again with growing pauses.
///
/// When the queue is full, new messages are dropped and counted. After each new connection the
/// storage metadata and static info of each run are sent again, and so is every message that was not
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
    queue: Arc<Queue>,
    capacity: usize,
    close_timeout: Duration,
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
        Self::start(move |queue| queue.deliver(Box::new(DestinationLink { connect, destination: None })))
    }

    /// Sends to a listener, or posts to DL4J's UI. The receiver need not be running yet.
    ///
    /// # Errors
    ///
    /// The thread cannot be started, or the address is for HTTP and the feature `http` is off.
    pub fn connect(address: Address) -> Result<Self, Error> {
        Self::connect_with(address, UiOptions::default())
    }

    pub(super) fn connect_with(address: Address, options: UiOptions) -> Result<Self, Error> {
        let mut link = link_to(address, TIMEOUT)?;
        link.ui_options().into_iter().zip([options]).for_each(|(place, options)| *place = options);
        Self::start(move |queue| queue.deliver(link))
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

    fn start(work: impl FnOnce(&Queue) + Send + 'static) -> Result<Self, Error> {
        let queue = Arc::new(Queue::default());
        let for_thread = Arc::clone(&queue);
        std::thread::Builder::new().name("statwire".into()).spawn(move || work(&for_thread))?;
        Ok(Self { queue, capacity: DEFAULT_CAPACITY, close_timeout: DEFAULT_CLOSE_TIMEOUT })
    }

    fn enqueue(&self, message: &impl Encode, state: &mut State) -> Result<(), Error> {
        let (start, limit) = (state.frames.len(), self.capacity.saturating_sub(SOFH_HEADER));
        let is_full = |len: usize| (state.held + len) > self.capacity || state.stage != Stage::Open;
        if is_full(start + SOFH_HEADER + crate::io::within(message.encoded_len(), limit)?) {
            return Err(Error::QueueFull);
        }
        // The whole capacity is reserved at once, so that a growing backlog never allocates. Pages that are
        // not touched cost only address space.
        if start == 0 {
            state.frames.reserve(self.capacity.min(DEFAULT_CAPACITY));
        }
        SofhCodec::new().with_max_message_len(limit).append(message, &mut state.frames)?;
        // A user's `Encode` may be wrong about its length.
        let problem = match state.frames.len() {
            len if len == start + SOFH_HEADER => {
                io::Error::new(io::ErrorKind::InvalidInput, "the message is empty").into()
            }
            len if is_full(len) => Error::QueueFull,
            _ => {
                if state.outstanding() == 0 {
                    state.progressed_at = Some(Instant::now());
                }
                state.waiting += 1;
                return Ok(());
            }
        };
        state.frames.truncate(start);
        Err(problem)
    }

    /// How many bytes of messages may wait to be sent or confirmed. The default is 64 MiB.
    #[must_use]
    pub fn with_max_queued_bytes(mut self, bytes: usize) -> Self {
        self.capacity = bytes;
        self
    }

    /// How long closing or dropping waits for the destination after that has last made progress.
    /// The default is 5 seconds.
    #[must_use]
    pub fn with_close_timeout(mut self, timeout: Duration) -> Self {
        self.close_timeout = timeout;
        self
    }

    /// What DL4J's UI will skip or misrepresent of the messages posted to it. Empty until the writer is
    /// closed.
    pub fn ui_warnings(&self) -> Vec<UiWarning> {
        self.queue.state().ui_warnings.clone()
    }

    /// The counts so far.
    pub fn delivery(&self) -> Delivery {
        self.queue.state().delivery()
    }
}

impl Destination for BackgroundWriter {
    fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        let mut state = self.queue.state();
        self.enqueue(message, &mut state).inspect_err(|_| state.turned_away += 1)
    }

    /// Wakes the thread, and does not wait for it. It fails only to tell that a log was deleted or truncated.
    fn flush(&mut self) -> Result<(), Error> {
        self.queue.changed.notify_all();
        self.queue.state().refusal.take_if(|it| matches!(it, Error::Removed { .. })).map_or(Ok(()), Err)
    }

    fn take_warning(&mut self) -> Option<Error> {
        let mut state = self.queue.state();
        let waited =
            state.progressed_at.filter(|_| state.outstanding() > 0 && !state.is_outage_told)?.elapsed();
        (waited >= OUTAGE).then(|| {
            state.is_outage_told = true;
            let cause = state.failure.as_ref().map_or("it does not answer".into(), ToString::to_string);
            Error::Outage { waited, cause }
        })
    }

    /// Waits until every message is confirmed and the destination is closed, or until there has been no
    /// progress for the close timeout. If only the closing is left by then, the error is
    /// [`io::ErrorKind::TimedOut`].
    fn close(&mut self) -> Result<(), Error> {
        self.queue.advance_to(Stage::Closing);
        let mut since = Instant::now();
        let mut state = loop {
            let left = self.close_timeout.saturating_sub(since.elapsed());
            let state = self.queue.wait_while(left, |state| state.stage < Stage::Abandoned);
            match state.progressed_at.filter(|&at| at > since && state.stage < Stage::Abandoned) {
                Some(at) => since = at,
                None => break state,
            }
        };
        let count = state.delivery().dropped + state.outstanding();
        let is_done = state.stage == Stage::Closed;
        let failure = state.failure.take().or(state.refusal.take());
        let silence =
            (state.counts.unconfirmed > 0).then(|| timed_out("the listener did not confirm them in time"));
        drop(state);
        self.queue.advance_to(Stage::Abandoned);
        match (count, failure) {
            (0, None) if is_done => Ok(()),
            (0, None) => Err(timed_out("the destination did not close in time")),
            (0, Some(error)) => Err(error),
            (count, failure) => Err(Error::Undelivered { count, source: failure.or(silence).map(Box::new) }),
        }
    }

    fn lost(&self) -> u64 {
        let state = self.queue.state();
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
