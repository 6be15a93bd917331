//! What a background writer shares with its thread, and the thread's work.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::BytesMut;

use crate::dl4j::UiWarning;
use crate::io::Error;
use crate::net::exchange::Outbox;
use crate::net::path::{Goal, Link, Owner, Path};
use crate::net::{Delivery, Notice};

/// How long a receiver may take to answer, or to take more bytes, before it is dialled again.
pub const TIMEOUT: Duration = Duration::from_secs(60);
const PAUSES: [Duration; 2] = [Duration::from_millis(20), Duration::from_secs(2)];
/// How often the thread checks for acknowledgements while it has nothing to send.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    pub changed: Condvar,
}

#[derive(Default)]
pub struct State {
    /// The messages that the thread has yet to take, and their number.
    pub frames: BytesMut,
    pub waiting: u64,
    /// How many messages `write` rejected.
    pub turned_away: u64,
    /// The counts and the size of the thread's outbox.
    pub counts: Delivery,
    pub held: usize,
    /// Why delivery is failing now, and why a message was last dropped.
    pub failure: Option<Error>,
    pub refusal: Option<Error>,
    pub ui_warnings: Vec<UiWarning>,
    pub stage: Stage,
    /// How far delivery has ever come, and when it last came further or was given something after a rest.
    furthest: (u64, usize),
    pub progressed_at: Option<Instant>,
    /// Whether the owner has been warned since then.
    pub is_outage_told: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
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
    pub fn delivery(&self) -> Delivery {
        let Delivery { queued, dropped, .. } = self.counts;
        Delivery { queued: queued + self.waiting, dropped: dropped + self.turned_away, ..self.counts }
    }

    /// How many accepted messages are not confirmed.
    pub fn outstanding(&self) -> u64 {
        self.waiting + self.counts.queued + self.counts.unconfirmed
    }
}

impl Queue {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wait_while(&self, longest: Duration, condition: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.state(), longest, |state| condition(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn advance_to(&self, stage: Stage) {
        let mut state = self.state();
        state.stage = state.stage.max(stage);
        self.changed.notify_all();
    }

    pub fn deliver(mut self: &Self, link: Box<impl Link + ?Sized>) {
        let (mut path, mut batch) = (Path::new(link, TIMEOUT, PAUSES), BytesMut::new());
        loop {
            let longest = if path.outbox.size() > 0 { POLL_INTERVAL } else { TIMEOUT };
            let mut state =
                self.wait_while(longest, |state| state.waiting == 0 && state.stage == Stage::Open);
            let (count, stage) = (std::mem::take(&mut state.waiting), state.stage);
            // The copy waits until the lock is free again, and the two buffers take turns.
            std::mem::swap(&mut state.frames, &mut batch);
            state.counts.queued += count;
            state.held += batch.len();
            drop(state);
            path.outbox.push_frames(&batch, count);
            batch.clear();
            let goal = if stage == Stage::Open { Goal::Held(usize::MAX) } else { Goal::Closed };
            match (stage < Stage::Abandoned).then(|| path.reach(goal, &mut self)) {
                Some(Ok(())) if goal == Goal::Closed => return self.advance_to(Stage::Closed),
                Some(Ok(())) => {}
                _ => return self.advance_to(Stage::Abandoned),
            }
        }
    }
}

impl Owner for &Queue {
    fn notice(&mut self, notice: Notice<'_>) {
        if let Notice::Ui(warning) = notice {
            self.state().ui_warnings.push(warning);
        }
    }

    fn progress(&mut self, outbox: &mut Outbox) {
        let mut state = self.state();
        state.counts = outbox.delivery();
        state.held = outbox.size();
        if outbox.progress() > state.furthest {
            // An outage ends only when a message is settled.
            state.is_outage_told &= outbox.progress().0 == state.furthest.0;
            state.furthest = outbox.progress();
            state.progressed_at = Some(Instant::now());
        }
        state.refusal = outbox.take_refusal().or(state.refusal.take());
        state.failure.take_if(|_| outbox.size() == 0);
    }

    /// Closing cuts the pause short, since its time is limited.
    fn retry(&mut self, error: Error, pause: Duration) -> Result<(), Error> {
        let mut state = self.state();
        let (before, is_hopeless) = (state.stage, matches!(error, Error::NotAListener { .. }));
        state.failure = Some(error);
        drop(state);
        let is_over = |stage| stage >= Stage::Abandoned || (before == Stage::Closing && is_hopeless);
        let pause = if before == Stage::Closing { pause.min(PAUSES[1] / 8) } else { pause };
        let after = self.wait_while(pause, |state| state.stage == before && !is_over(before)).stage;
        if is_over(after) { Err(Error::QueueFull) } else { Ok(()) }
    }
}
