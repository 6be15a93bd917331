//! Finding the messages that make up one step in DL4J's layout and in format versions 1 and 2.

use std::collections::{HashMap, VecDeque};
use std::hash::BuildHasher;

use super::parts::Parts;
use crate::MessageView;
use crate::io::{Error, Frame};
use crate::report::Kind;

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
    /// Whether an update is wanted as it is stored, and not as a step.
    pub wants_reports: bool,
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
    parts: Parts,
    /// The message, if it is no part of a step.
    other: Vec<u8>,
    has_update: bool,
    /// The bytes that it counts for.
    len: usize,
    /// The worker, while more may come.
    open: Option<u64>,
    iteration: Option<i64>,
    timestamp_ms: i64,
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
            let mut parts = self.current.take().map(|entry| entry.parts).unwrap_or_default();
            parts.clear();
            self.queue.push_back(Entry { parts, iteration: view.iteration(), ..Entry::default() });
        }
        let index = joined.unwrap_or(self.queue.len() - 1);
        let entry = self.queue.get_mut(index)?;
        if PARTS.contains(&view.kind()) {
            entry.parts.add(frame, self.wants_reports);
        } else {
            entry.other = frame.bytes.into();
        }
        entry.has_update |= view.kind() == Kind::Update;
        entry.timestamp_ms = origin.timestamp_ms;
        self.bytes -= entry.len;
        entry.len = (entry.len + frame.bytes.len()).max(size_of::<Entry<T>>() + entry.parts.len());
        self.bytes += entry.len;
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
    pub fn pop(&mut self) -> Option<&mut Entry<T>> {
        let first = self.queue.front()?;
        let limit = if first.awaits_update() { MAX_WAITING_FOR_UPDATE } else { MAX_WAITING };
        if first.open.is_some() && self.bytes - first.len <= limit {
            return None;
        }
        let entry = self.queue.pop_front()?;
        entry.open.and_then(|worker| self.open.remove(&worker));
        self.taken += 1;
        self.bytes -= entry.len;
        Some(self.current.insert(entry))
    }
}

impl<T> Entry<T> {
    fn awaits_update(&self) -> bool {
        self.open.is_some() && !self.has_update
    }

    fn goes_on_with(&self, next: &MessageView<'_>) -> bool {
        self.iteration == next.iteration()
            && match next {
                MessageView::Update(_) => !self.has_update,
                // Figures of a later time were recorded apart, and keep that time.
                MessageView::Metrics(metrics) => {
                    metrics.timestamp_ms() == self.timestamp_ms || !metrics.non_finite().is_empty()
                }
                _ => false,
            }
    }

    /// The parts, unless it holds another message.
    pub fn parts(&mut self) -> Option<&mut Parts> {
        self.other.is_empty().then_some(&mut self.parts)
    }

    /// The step that the parts make, or the other message.
    pub fn frame(&mut self) -> Result<Frame<'_>, Error> {
        if self.other.is_empty() { self.parts.frame() } else { Ok(Frame::parse(&self.other)?) }
    }
}
