//! Finding the messages that make up one step in DL4J's layout and in format versions 1 and 2.

use std::collections::{HashMap, VecDeque};
use std::hash::BuildHasher;

use super::parts::Parts;
use crate::io::{Error, Frame};
use crate::report::Kind;
use crate::{MessageView, StepReport, wire};

/// The most bytes that wait behind a step whose last part may never come. Details wait longer, since their
/// update is sure to follow unless the writer was killed.
const MAX_WAITING: usize = 16 << 20;
const MAX_WAITING_FOR_UPDATE: usize = 128 << 20;

/// The parts of a step, in the order that a worker writes them. Any may be missing.
pub const PARTS: [Kind; 3] = [Kind::TensorDetails, Kind::Update, Kind::Metrics];

/// Holds each part until its step is complete, and other messages behind it so that all keep their order.
/// Workers may be interleaved. `T` is what the caller knows about an entry.
#[derive(Debug, Default)]
pub struct Joiner<T> {
    queue: VecDeque<Entry<T>>,
    /// How many entries have left the queue.
    taken: usize,
    /// The number of each worker's entry that may still grow.
    open: HashMap<u64, usize>,
    bytes: usize,
    /// The entry that was taken last, whose buffers the next one reuses.
    current: Option<Entry<T>>,
}

#[derive(Debug, Default)]
pub struct Entry<T> {
    pub tag: T,
    /// By the order of `PARTS`. Any other message is in the first.
    messages: [Vec<u8>; 3],
    /// The worker, while more may come.
    open: Option<u64>,
    iteration: Option<i64>,
    timestamp_ms: i64,
}

/// What an entry holds.
#[expect(clippy::large_enum_variant, reason = "it lives only on the stack, for one message")]
pub enum Joined<'a> {
    Parts(Parts<'a>),
    Other(Frame<'a>),
}

/// Turns parts into the message of a step, and keeps the allocations for the next.
#[derive(Default)]
pub struct Converter {
    step: StepReport,
    encoded: Vec<u8>,
}

impl Converter {
    pub fn convert<'a>(&'a mut self, joined: Joined<'a>) -> Result<Frame<'a>, Error> {
        match joined {
            Joined::Other(frame) => Ok(frame),
            Joined::Parts(parts) => {
                parts.copy_into(&mut self.step);
                self.encoded.clear();
                self.step.append_to(&mut self.encoded)?;
                Ok(Frame::parse(&self.encoded)?)
            }
        }
    }
}

impl<T: Default> Joiner<T> {
    /// Whether the message has to be pushed. If not, it can be used at once.
    #[inline]
    pub fn holds_back(&self, message: &MessageView<'_>) -> bool {
        !self.queue.is_empty() || PARTS.contains(&message.kind())
    }

    /// Takes a message, and gives the tag of its entry. Only messages of one `lane` are joined.
    pub fn push(&mut self, frame: &Frame<'_>, lane: u8) -> Option<&mut T> {
        let (view, origin) = (&frame.view, frame.view.origin());
        let part = PARTS.iter().position(|&kind| kind == view.kind());
        let worker = self.open.hasher().hash_one((origin.session_id, origin.worker_id, lane));
        // Static info is repeated after a broken connection, which may be within a step.
        let open = view.iteration().and_then(|_| self.open.remove(&worker)).map(|number| number - self.taken);
        let joined = open.filter(|&index| {
            self.queue.get_mut(index).is_some_and(|entry| {
                entry.open = None;
                entry.goes_on_with(view)
            })
        });
        if joined.is_none() {
            let mut messages = self.current.take().map(|entry| entry.messages).unwrap_or_default();
            messages.iter_mut().for_each(Vec::clear);
            self.queue.push_back(Entry { messages, iteration: view.iteration(), ..Entry::default() });
            self.bytes += size_of::<Entry<T>>();
        }
        let index = joined.unwrap_or(self.queue.len() - 1);
        let entry = self.queue.get_mut(index)?;
        wire::__private::set_bytes(entry.messages.get_mut(part.unwrap_or(0))?, frame.bytes);
        entry.timestamp_ms = origin.timestamp_ms;
        self.bytes += frame.bytes.len();
        if matches!(view, MessageView::TensorDetails(_) | MessageView::Update(_)) {
            entry.open = Some(worker);
            self.open.insert(worker, self.taken + index);
        }
        Some(&mut entry.tag)
    }

    /// Stops waiting for more, at the end of an input. If that may grow, details at its very end still wait.
    pub fn finish(&mut self, may_grow: bool) {
        let waits = self.queue.back().is_some_and(|last| may_grow && last.awaits_update());
        for entry in self.queue.iter_mut().rev().skip(waits.into()) {
            entry.open.take().and_then(|worker| self.open.remove(&worker));
        }
    }

    /// The next entry, if it is complete.
    #[inline]
    pub fn pop(&mut self) -> Option<&Entry<T>> {
        let first = self.queue.front()?;
        let limit = if first.awaits_update() { MAX_WAITING_FOR_UPDATE } else { MAX_WAITING };
        if first.open.is_some() && self.bytes - first.len() <= limit {
            return None;
        }
        let entry = self.queue.pop_front()?;
        entry.open.and_then(|worker| self.open.remove(&worker));
        self.taken += 1;
        self.bytes -= entry.len();
        Some(self.current.insert(entry))
    }
}

impl<T> Entry<T> {
    fn len(&self) -> usize {
        size_of::<Self>() + self.messages.iter().map(Vec::len).sum::<usize>()
    }

    fn awaits_update(&self) -> bool {
        self.open.is_some() && self.messages[1].is_empty()
    }

    fn goes_on_with(&self, next: &MessageView<'_>) -> bool {
        self.iteration == next.iteration()
            && match next {
                MessageView::Update(_) => self.messages[1].is_empty(),
                // Figures of a later time were recorded apart, and keep that time.
                MessageView::Metrics(metrics) => {
                    metrics.timestamp_ms() == self.timestamp_ms || !metrics.non_finite().is_empty()
                }
                _ => false,
            }
    }

    pub fn content(&self) -> Joined<'_> {
        let mut parts = Parts::default();
        for frame in
            self.messages.iter().filter(|bytes| !bytes.is_empty()).flat_map(|bytes| Frame::parse(bytes))
        {
            match frame.view {
                MessageView::TensorDetails(details) => parts.details = Some(details),
                MessageView::Update(update) => parts.update = Some(update),
                MessageView::Metrics(metrics) => parts.metrics = Some(metrics),
                _ => return Joined::Other(frame),
            }
        }
        Joined::Parts(parts)
    }
}
