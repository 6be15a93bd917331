//! Sending on the caller's thread.

use std::fmt;
use std::io::ErrorKind;
use std::time::Duration;

use super::Address;
use super::notice::{Notice, Observer};
use super::transport::{self, Delivery, Settings, Transport};
use crate::Encode;
use crate::io::{DEFAULT_MAX_MESSAGE_LEN, Error, Framing, append_within, within};

const SOCKET_TIMEOUT: Duration = Duration::from_secs(20);
const HTTP_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_RETRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Sends messages to a listener, or posts them to DL4J's UI, and counts what became of them.
///
/// It does not wait for an answer to each message, but holds up to 16 MiB of unconfirmed ones.
/// After a broken connection it dials again and repeats those, so one can arrive twice. A message
/// that the listener refuses does not block later ones, but makes [`close`](Self::close) fail.
///
/// Dropping it closes it, but cannot report an error. If its last call gave up on the listener,
/// dropping it does not try again.
pub struct Sender {
    retrier: Retrier,
    limit: usize,
    encoded: Vec<u8>,
}

/// A transport with its retry policy.
struct Retrier {
    transport: Box<dyn Transport + Send>,
    observer: Box<dyn FnMut(Notice<'_>) + Send>,
    settings: Settings,
    retries: u32,
    errors: u64,
    /// Set when a call runs out of retries. Later calls make a single attempt until one gets through.
    has_failed: bool,
    /// Whether a message has been queued since the last failure.
    is_untried: bool,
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
        let (mut transport, settings) = (transport::to(address)?, Settings::new(timeout, None));
        transport.connect(settings)?;
        let (observer, retries) = (Box::new(|_: Notice<'_>| {}), DEFAULT_RETRIES);
        let retrier = Retrier {
            transport,
            observer,
            settings,
            retries,
            errors: 0,
            has_failed: false,
            is_untried: false,
        };
        Ok(Self { retrier, limit: DEFAULT_MAX_MESSAGE_LEN, encoded: Vec::new() })
    }

    /// Refuses longer messages. The default is [`DEFAULT_MAX_MESSAGE_LEN`].
    #[must_use]
    pub fn with_max_message_len(mut self, limit: usize) -> Self {
        self.limit = Framing::Sofh.clamp(limit);
        self
    }

    /// How often a call tries again after a broken connection or a failed post. The pauses double
    /// from 250 ms up to 30 s. The default is 5.
    #[must_use]
    pub fn with_retries(mut self, retries: u32) -> Self {
        self.retrier.retries = retries;
        self
    }

    /// Treats a peer that never acknowledges as a failure. By default such a peer is taken for a plain
    /// socket, and only [`Delivery::unconfirmed`] tells of it.
    #[must_use]
    pub fn with_acknowledgements_required(mut self) -> Self {
        self.retrier.settings.requires_acks = true;
        self
    }

    /// Whether to post the class names of DL4J before 1.0.0-beta7, whose UI skips the newer ones.
    #[cfg(feature = "http")]
    #[must_use]
    pub fn with_old_dl4j_classes(mut self, on: bool) -> Self {
        self.retrier.settings.old_classes = on;
        self
    }

    /// Calls `observer` for each retry, each refused message and each warning about DL4J's UI.
    #[must_use]
    pub fn with_observer(mut self, observer: impl FnMut(Notice<'_>) + Send + 'static) -> Self {
        self.retrier.observer = Box::new(observer);
        self
    }

    /// Queues a message for a socket, or posts it over HTTP. On a socket it blocks only to send a batch, or
    /// while too much is unconfirmed.
    ///
    /// # Errors
    ///
    /// The message is over a limit, or the listener cannot be reached. The message is then not queued.
    pub fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        within(message.encoded_len(), self.limit)?;
        self.retrier.persist(|transport, settings, observer| transport.make_room(settings, observer))?;
        if let Some(window) = self.retrier.transport.window() {
            return window.push_encoded(message, self.limit).inspect(|()| self.retrier.is_untried = true);
        }
        self.encoded.clear();
        append_within(message, &mut self.encoded, self.limit)?;
        self.retrier
            .persist(|transport, settings, observer| transport.take(&self.encoded, settings, observer))
    }

    /// Sends every queued message, without waiting for acknowledgements.
    ///
    /// # Errors
    ///
    /// The listener cannot be reached.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.retrier.persist(|transport, settings, observer| transport.flush(settings, observer))
    }

    /// Waits until every message is confirmed or refused, and ends the connection. If the peer never
    /// acknowledges, this waits for it to close its side instead, and [`Delivery::unconfirmed`] stays above
    /// 0.
    ///
    /// # Errors
    ///
    /// [`Error::Undelivered`], with the number of messages that are not known to be stored, and why.
    pub fn close(&mut self) -> Result<Delivery, Error> {
        let failure =
            self.retrier.persist(|transport, settings, observer| transport.close(settings, observer)).err();
        match (self.lost(), failure.or_else(|| self.retrier.transport.take_refusal())) {
            (0, None) => Ok(self.delivery()),
            (count, cause) => Err(Error::Undelivered { count, source: cause.map(Box::new) }),
        }
    }

    /// The counts so far.
    pub fn delivery(&self) -> Delivery {
        Delivery { errors: self.retrier.errors, ..self.retrier.transport.delivery() }
    }

    /// How many messages were refused, plus those that are still held if the last call failed.
    pub fn lost(&self) -> u64 {
        let Delivery { dropped, queued, .. } = self.delivery();
        dropped + if self.retrier.has_failed { queued + self.retrier.transport.awaited() } else { 0 }
    }
}

impl Retrier {
    fn persist(
        &mut self,
        mut attempt: impl FnMut(&mut dyn Transport, Settings, Observer<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut retries, mut pause) = (if self.has_failed { 0 } else { self.retries }, FIRST_PAUSE);
        loop {
            let error = match attempt(&mut *self.transport, self.settings, &mut *self.observer) {
                Ok(()) => {
                    self.has_failed = self.has_failed && self.transport.delivery().queued > 0;
                    return Ok(());
                }
                Err(error) => error,
            };
            self.errors += 1;
            // A timeout is not retried, since the peer has had the whole timeout to make progress.
            let has_stalled = matches!(&error, Error::Io(error) if error.kind() == ErrorKind::TimedOut);
            if retries == 0 || has_stalled || !error.is_retryable() {
                (self.has_failed, self.is_untried) = (true, false);
                return Err(error);
            }
            (self.observer)(Notice::Retrying { error: &error, pause });
            std::thread::sleep(pause);
            (retries, pause) = (retries - 1, LONGEST_PAUSE.min(2 * pause));
        }
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        // The caller already knows of a failure, unless a later write has succeeded.
        if !self.retrier.has_failed || self.retrier.is_untried {
            let _ = self.close();
        }
    }
}

impl fmt::Debug for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender").field("delivery", &self.delivery()).finish_non_exhaustive()
    }
}
