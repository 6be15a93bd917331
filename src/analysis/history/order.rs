//! Checking that messages come in order and once, in constant memory for each worker and writer.

use foldhash::HashSet;

use super::clock::Time;
use super::mark::{ByNumber, Mark, Role};

/// How many messages of one millisecond are remembered, of those without a sequence number.
const REMEMBERED: usize = 256;

#[derive(Debug, Default)]
pub struct Order {
    workers: ByNumber<Worker>,
    writers: ByNumber<Writer>,
    /// Whether a message came that only a merge can put in its place.
    pub is_broken: bool,
}

#[derive(Debug, Default)]
struct Worker {
    /// The latest time that a message was ordered by, and the latest timestamp of one without a writer.
    time: Option<Time>,
    timestamp: Option<i64>,
    /// The role of its steps. Where it changes, some may be copies of others.
    layout: Option<Role>,
    introductions: HashSet<u64>,
    /// Of the messages of that timestamp.
    hashes: HashSet<u64>,
    /// Their greatest iteration, and that of those whose hash is gone.
    greatest: Option<i64>,
    forgotten: Option<i64>,
    missing: u64,
}

#[derive(Debug, Default)]
struct Writer {
    next: u64,
    /// From this number up to `next`, all came from `input`.
    unbroken_from: u64,
    input: usize,
}

impl Order {
    /// Takes the next message with the time that it is ordered by, and says whether it has come before.
    #[inline(always)]
    pub fn is_repeat(&mut self, mark: &Mark, time: Time, input: usize) -> bool {
        let worker = self.workers.at(mark.worker);
        if mark.is_introduction() {
            let is_repeat = !worker.introductions.insert(mark.number);
            let writer = self.writers.at(mark.writer);
            if mark.writer > 0 && writer.next == 0 {
                // An input that has no more of the launch could not tell when it began.
                self.is_broken |= is_repeat && writer.input != input;
                writer.input = input;
            }
            if is_repeat {
                return true;
            }
        }
        if mark.is_numbered() {
            let writer = self.writers.at(mark.writer);
            if mark.number < writer.next {
                // Another input may have more of the same message, as beside a filtered copy.
                self.is_broken |= mark.number < writer.unbroken_from || input != writer.input;
                return true;
            }
            if mark.number > writer.next || input != writer.input {
                worker.missing = worker.missing.saturating_add(mark.number - writer.next);
                writer.unbroken_from = mark.number;
                writer.input = input;
            }
            writer.next = mark.number.saturating_add(1);
        }
        self.is_broken |= Some(time) < worker.time;
        worker.time = worker.time.max(Some(time));
        if mark.is_step() {
            self.is_broken |= *worker.layout.get_or_insert(mark.role) != mark.role;
        }
        mark.writer == 0 && !mark.is_introduction() && self.is_unnumbered_repeat(mark)
    }

    #[inline(never)]
    fn is_unnumbered_repeat(&mut self, mark: &Mark) -> bool {
        let worker = self.workers.at(mark.worker);
        self.is_broken |= Some(mark.time) < worker.timestamp;
        if Some(mark.time) > worker.timestamp {
            worker.hashes.clear();
            worker.timestamp = Some(mark.time);
            worker.greatest = None;
            worker.forgotten = None;
        }
        let iteration = Some(mark.iteration);
        // It is best to forget between two iterations, since the next then cannot repeat a forgotten message.
        if worker.hashes.len() >= if iteration > worker.greatest { REMEMBERED / 2 } else { REMEMBERED } {
            worker.hashes.clear();
            worker.forgotten = worker.greatest;
        }
        let is_known = !worker.hashes.insert(mark.number);
        self.is_broken |= is_known || iteration <= worker.forgotten;
        worker.greatest = worker.greatest.max(iteration);
        is_known && mark.time != 0
    }

    /// A launch whose clock is behind that of its predecessor in another input has been placed too early.
    pub fn expect_no_earlier(&mut self, worker: u32, not_before: Option<i64>) {
        self.is_broken |=
            self.workers.at(worker).time < not_before.map(|time| Time(time.saturating_sub(1), 0));
    }

    /// How many sequence numbers the worker's writers have skipped so far.
    #[inline]
    pub fn missing(&mut self, worker: u32) -> u64 {
        self.workers.at(worker).missing
    }
}
