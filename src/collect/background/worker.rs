//! The thread behind a background writer.

use std::time::Duration;

use super::{LEN_PREFIX, Shared, Stage};
use crate::io::Error;
use crate::net::Notice;
use crate::net::transport::{Settings, Transport};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// How often the thread checks for acknowledgements while it has nothing to send.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long a peer may take to answer, or to take more bytes, before it is dialled again.
const TIMEOUT: Duration = Duration::from_secs(60);
/// How long closing waits for a first reply from a peer that may be a plain socket.
const PLAIN_AFTER: Duration = Duration::from_secs(2);

pub(super) fn run(shared: &Shared, transport: &mut dyn Transport) {
    let mut worker = Worker {
        shared,
        transport,
        settings: Settings::new(TIMEOUT, Some(PLAIN_AFTER)),
        pause: FIRST_PAUSE,
        settled: 0,
    };
    if worker.deliver_all().is_ok() {
        shared.advance_to(Stage::Closed);
    } else {
        shared.advance_to(Stage::Abandoned);
    }
}

struct Worker<'a> {
    shared: &'a Shared,
    transport: &'a mut dyn Transport,
    settings: Settings,
    pause: Duration,
    /// How many messages had been delivered at the last failure, to tell whether there was progress since.
    settled: u64,
}

struct GaveUp;

impl Worker<'_> {
    fn deliver_all(&mut self) -> Result<(), GaveUp> {
        let mut batch = Vec::new();
        while self.take_batch(&mut batch) {
            let mut rest = batch.as_slice();
            while let Some((len, after)) = rest.split_first_chunk()
                && let Some((message, after)) = after.split_at_checked(usize::from_ne_bytes(*len))
            {
                self.persist(LEN_PREFIX + message.len(), |transport, settings| {
                    transport.take(message, settings, &mut |_| {})
                })?;
                rest = after;
            }
            self.persist(0, |transport, settings| transport.flush(settings, &mut |_| {}))?;
        }
        let shared = self.shared;
        self.persist(0, |transport, settings| {
            transport.close(settings, &mut |notice| {
                if let Notice::Ui(warning) = notice {
                    shared.state().ui_warnings.push(warning);
                }
            })
        })
    }

    /// Waits a while for messages and takes them all. `false` if the writer has closed and none is left.
    fn take_batch(&mut self, batch: &mut Vec<u8>) -> bool {
        batch.clear();
        let longest = if self.transport.delivery().unconfirmed > 0 { POLL_INTERVAL } else { LONGEST_PAUSE };
        let mut state =
            self.shared.wait_while(longest, |state| state.queue.is_empty() && state.stage == Stage::Open);
        self.settings.requires_acks = state.requires_acks;
        if !state.queue.is_empty() {
            std::mem::swap(&mut state.queue, batch);
        }
        !batch.is_empty() || state.stage == Stage::Open
    }

    /// Retries `attempt` until it succeeds or the writer is abandoned. `len` is the size in the queue of the
    /// message that `attempt` sends, or 0 if it sends none.
    fn persist(
        &mut self,
        len: usize,
        attempt: impl Fn(&mut dyn Transport, Settings) -> Result<(), Error>,
    ) -> Result<(), GaveUp> {
        loop {
            let result = attempt(self.transport, self.settings);
            let mut state = self.shared.state();
            (state.counts, state.awaited) = (self.transport.delivery(), self.transport.awaited());
            if let Some(refusal) = self.transport.take_refusal() {
                state.refusal = Some(refusal);
            }
            let settled = state.counts.sent - state.awaited;
            let Err(error) = result else {
                (state.unsent_bytes, state.queued) =
                    (state.unsent_bytes - len, state.queued - u64::from(len > 0));
                if state.counts.queued + state.awaited == 0 {
                    state.last_error = None;
                }
                return if state.stage == Stage::Abandoned { Err(GaveUp) } else { Ok(()) };
            };
            let is_hopeless = matches!(error, Error::NotAListener { .. }) && state.stage == Stage::Closing;
            (state.errors, state.last_error) = (state.errors + 1, Some(error));
            drop(state);
            // A peer that takes a connection and then fails must not be dialled in a tight loop.
            let has_progressed = std::mem::replace(&mut self.settled, settled) < settled;
            self.pause = if has_progressed { FIRST_PAUSE } else { LONGEST_PAUSE.min(2 * self.pause) };
            if is_hopeless || self.rest() == Stage::Abandoned {
                return Err(GaveUp);
            }
        }
    }

    /// Pauses before a retry, and returns the stage. Closing cuts the pause short, since its time is limited.
    fn rest(&mut self) -> Stage {
        let before = self.shared.state().stage;
        let after = self
            .shared
            .wait_while(self.pause, |state| state.stage == before && before != Stage::Abandoned)
            .stage;
        if after != before {
            self.pause = FIRST_PAUSE;
        }
        after
    }
}
