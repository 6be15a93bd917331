//! Sending on the caller's thread.

use std::fmt;
use std::io::ErrorKind;
use std::time::Duration;

use super::path::{Goal, Link, Owner, Path, link_to};
use super::{Address, Delivery, Notice};
use crate::Encode;
use crate::io::{DEFAULT_MAX_MESSAGE_LEN, Error, within};

const SOCKET_TIMEOUT: Duration = Duration::from_secs(20);
const HTTP_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_RETRIES: u32 = 5;
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(30)];
/// How many unconfirmed bytes it holds before it waits, and how many may queue up before they are written.
const WINDOW_SIZE: usize = 16 << 20;
const BATCH_SIZE: usize = 128 << 10;

/// Sends messages to a listener, or posts them to DL4J's UI, and counts what became of them.
///
/// It does not wait for an answer to each message, but holds up to 16 MiB of unconfirmed ones.
/// After a broken connection it dials again and repeats those, so one can arrive twice. A message
/// that the listener refuses does not block later ones, but makes [`close`](Self::close) fail.
///
/// Dropping it closes it, but cannot report an error. If its last call gave up on the listener,
/// dropping it does not try again.
pub struct Sender {
    path: Path<dyn Link + Send>,
    observer: Box<dyn FnMut(Notice<'_>) + Send>,
    limit: usize,
    retries: u32,
    /// Set when a call runs out of retries. Later calls make a single attempt until one gets through.
    has_failed: bool,
    /// Whether a message has been queued since the last failure.
    is_untried: bool,
}

/// One call's retries.
struct Call<'a> {
    observer: &'a mut dyn FnMut(Notice<'_>),
    retries: u32,
}

impl Sender {
    /// Makes one attempt to connect. An HTTP address is not contacted until the first post.
    ///
    /// # Errors
    ///
    /// Nothing listens at the address, or it is for HTTP and the feature `http` is off.
    pub fn connect(address: Address) -> Result<Self, Error> {
        let timeout = if matches!(address, Address::Http(_)) { HTTP_TIMEOUT } else { SOCKET_TIMEOUT };
        Self::connect_timeout(address, timeout)
    }

    /// Like [`connect`](Self::connect), but a call fails once the listener has made no progress for
    /// `timeout`. The default is 20 seconds, and 60 for HTTP.
    ///
    /// # Errors
    ///
    /// As [`connect`](Self::connect).
    pub fn connect_timeout(address: Address, timeout: Duration) -> Result<Self, Error> {
        let mut path = Path::new(link_to(address, timeout)?, timeout, PAUSES);
        path.connect()?;
        let (limit, retries) = (DEFAULT_MAX_MESSAGE_LEN, DEFAULT_RETRIES);
        Ok(Self { path, observer: Box::new(|_| {}), limit, retries, has_failed: false, is_untried: false })
    }

    /// Refuses longer messages. The default is [`DEFAULT_MAX_MESSAGE_LEN`].
    #[must_use]
    pub fn with_max_message_len(mut self, limit: usize) -> Self {
        self.limit = limit;
        self
    }

    /// How often a call tries again after a broken connection or a failed post. The pauses double
    /// from 250 ms up to 30 s. The default is 5.
    #[must_use]
    pub fn with_retries(mut self, retries: u32) -> Self {
        self.retries = retries;
        self
    }

    /// Whether to post the class names of DL4J before 1.0.0-beta7, whose UI skips the newer ones.
    #[must_use]
    pub fn with_old_dl4j_classes(mut self, on: bool) -> Self {
        if let Some(options) = self.path.link.ui_options() {
            options.old_classes = on;
        }
        self
    }

    /// Calls `observer` for each retry, each refused message and each warning about DL4J's UI.
    #[must_use]
    pub fn with_observer(mut self, observer: impl FnMut(Notice<'_>) + Send + 'static) -> Self {
        self.observer = Box::new(observer);
        self
    }

    /// Queues a message. It blocks only to send a batch, or while too much is unconfirmed.
    ///
    /// # Errors
    ///
    /// The message is over a limit, or the listener cannot be reached. The message is then not queued.
    pub fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        within(message.encoded_len(), self.limit)?;
        if self.path.outbox.backlog() >= BATCH_SIZE || self.path.outbox.size() >= WINDOW_SIZE {
            self.reach(Goal::Held(WINDOW_SIZE - 1))?;
        }
        self.path.outbox.push_within(message, self.limit).inspect(|()| self.is_untried = true)
    }

    /// Sends every queued message, without waiting for acknowledgements.
    ///
    /// # Errors
    ///
    /// The listener cannot be reached.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.reach(Goal::Held(usize::MAX))
    }

    /// Waits until every message is confirmed or refused, and ends the connection.
    ///
    /// # Errors
    ///
    /// [`Error::Undelivered`], with the number of messages that are not known to be stored, and why. Or
    /// [`Error::Removed`], if the listener's log was deleted or truncated.
    pub fn close(&mut self) -> Result<Delivery, Error> {
        let failure = self.reach(Goal::Closed).err();
        match (self.lost(), failure.or_else(|| self.path.outbox.take_refusal())) {
            (0, None) => Ok(self.delivery()),
            (0, Some(removal @ Error::Removed { .. })) => Err(removal),
            (count, cause) => Err(Error::Undelivered { count, source: cause.map(Box::new) }),
        }
    }

    /// The counts so far.
    pub fn delivery(&self) -> Delivery {
        self.path.outbox.delivery()
    }

    /// How many messages were refused, plus those that are still held if the last call failed.
    pub fn lost(&self) -> u64 {
        let Delivery { dropped, queued, unconfirmed, .. } = self.delivery();
        dropped + if self.has_failed { queued + unconfirmed } else { 0 }
    }

    fn reach(&mut self, goal: Goal) -> Result<(), Error> {
        let retries = if self.has_failed { 0 } else { self.retries };
        let reached = self.path.reach(goal, &mut Call { observer: &mut *self.observer, retries });
        self.has_failed = reached.is_err();
        self.is_untried = false;
        reached
    }
}

impl Owner for Call<'_> {
    fn notice(&mut self, notice: Notice<'_>) {
        (self.observer)(notice);
    }

    fn retry(&mut self, error: Error, pause: Duration) -> Result<(), Error> {
        // A timeout is not retried, since the peer has had the whole timeout to make progress.
        let has_stalled = matches!(&error, Error::Io(error) if error.kind() == ErrorKind::TimedOut);
        if self.retries == 0 || has_stalled || !error.is_retryable() {
            return Err(error);
        }
        self.retries -= 1;
        self.notice(Notice::Retrying { error: &error, pause });
        std::thread::sleep(pause);
        Ok(())
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        // The caller already knows of a failure, unless a later write has succeeded.
        if !self.has_failed || self.is_untried {
            let _ = self.close();
        }
    }
}

impl fmt::Debug for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender").field("delivery", &self.delivery()).finish_non_exhaustive()
    }
}
