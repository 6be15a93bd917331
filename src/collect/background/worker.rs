//! The thread behind a background writer.

use std::time::Duration;

use super::{LEN_PREFIX, Shared, Stage};
use crate::collect::Destination;
use crate::io::{Error, Record};
use crate::report::Kind;

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub(super) fn run<D: Destination>(shared: &Shared, connect: impl FnMut() -> Result<D, Error>) {
    let mut worker = Worker { shared, connect, destination: None, introductions: Default::default() };
    let mut batch = Vec::new();
    while take_batch(shared, &mut batch) {
        let mut rest = batch.as_slice();
        while let Some((len, after)) = rest.split_first_chunk()
            && let Some((message, after)) = after.split_at_checked(usize::from_ne_bytes(*len))
        {
            if !worker.deliver(message) {
                return;
            }
            rest = after;
        }
    }
    if let Some(Err(error)) = worker.destination.take().map(|mut destination| destination.close()) {
        worker.note(error);
    }
    shared.advance_to(Stage::Closed);
}

/// Waits for messages and takes them all. Says whether there were any before the writer closed.
fn take_batch(shared: &Shared, batch: &mut Vec<u8>) -> bool {
    batch.clear();
    loop {
        let mut state =
            shared.wait_while(LONGEST_PAUSE, |state| state.queue.is_empty() && state.stage == Stage::Open);
        if !state.queue.is_empty() {
            std::mem::swap(&mut state.queue, batch);
            return true;
        }
        if state.stage != Stage::Open {
            return false;
        }
    }
}

struct Worker<'a, C, D> {
    shared: &'a Shared,
    connect: C,
    destination: Option<D>,
    /// What a receiver that has restarted needs to be told again: the latest of each kind.
    introductions: [Option<Vec<u8>>; Kind::INTRODUCTIONS.len()],
}

impl<C: FnMut() -> Result<D, Error>, D: Destination> Worker<'_, C, D> {
    /// Tries until the message is sent or proves unsendable. `false` if told to give up first.
    fn deliver(&mut self, message: &[u8]) -> bool {
        let mut pause = FIRST_PAUSE;
        let is_sent = loop {
            if self.shared.state().stage == Stage::Abandoned {
                return false;
            }
            match self.send(message) {
                Ok(()) => break true,
                Err(error @ (Error::TooLarge { .. } | Error::Encode(_) | Error::Decode(_))) => {
                    self.note(error);
                    break false;
                }
                Err(error) => self.note(error),
            }
            self.destination = None;
            drop(self.shared.wait_while(pause, |state| state.stage != Stage::Abandoned));
            pause = LONGEST_PAUSE.min(2 * pause);
        };
        let mut state = self.shared.state();
        state.unsent_bytes -= LEN_PREFIX + message.len();
        state.delivery.queued -= 1;
        state.delivery.sent += u64::from(is_sent);
        state.delivery.dropped += u64::from(!is_sent);
        if is_sent && state.delivery.dropped == 0 {
            state.last_error = None;
        }
        true
    }

    fn send(&mut self, message: &[u8]) -> Result<(), Error> {
        let write = |destination: &mut D, bytes| destination.write(&Record { range: 0..0, bytes });
        let destination = match &mut self.destination {
            Some(destination) => destination,
            None => {
                let mut destination = (self.connect)()?;
                self.shared.state().delivery.connections += 1;
                self.introductions.iter().flatten().try_for_each(|bytes| write(&mut destination, bytes))?;
                self.destination.insert(destination)
            }
        };
        write(destination, message)?;
        destination.flush()?;
        for (kind, latest) in Kind::INTRODUCTIONS.iter().zip(&mut self.introductions) {
            if kind.starts(message) {
                *latest = Some(message.into());
            }
        }
        Ok(())
    }

    fn note(&self, error: Error) {
        let mut state = self.shared.state();
        state.delivery.errors += 1;
        state.last_error = Some(error);
    }
}
