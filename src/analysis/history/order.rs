//! Checking that messages come in order and once, in constant memory for each worker and writer.

use foldhash::HashSet;

use super::mark::{ByNumber, Mark};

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
    time: Option<i64>,
    introductions: HashSet<u64>,
    /// Of the messages of that time.
    hashes: HashSet<u64>,
    /// Their greatest iteration, and that of those whose hash is gone.
    greatest: Option<i64>,
    forgotten: Option<i64>,
    missing: u64,
}

#[derive(Debug, Default)]
struct Writer {
    time: Option<i64>,
    next: u64,
    /// From this number up to `next`, all came from `input`.
    unbroken_from: u64,
    input: usize,
}

impl Order {
    /// Takes the next message, and says whether it has come before.
    #[inline(always)]
    pub fn is_repeat(&mut self, mark: &Mark, input: usize) -> bool {
        let (worker, mut time) = (self.workers.at(mark.worker), Some(mark.time));
        if mark.is_introduction() && !worker.introductions.insert(mark.number) {
            return true;
        }
        if mark.writer > 0 {
            let writer = self.writers.at(mark.writer);
            if mark.is_numbered() {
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
            // A writer's order is known, so its clock may go back.
            time = time.max(writer.time);
            writer.time = time;
        }
        self.is_broken |= time < worker.time;
        if time > worker.time {
            worker.hashes.clear();
            worker.time = time;
            worker.greatest = None;
            worker.forgotten = None;
        }
        if mark.writer > 0 || mark.is_introduction() {
            return false;
        }
        self.is_unnumbered_repeat(mark)
    }

    #[inline(never)]
    fn is_unnumbered_repeat(&mut self, mark: &Mark) -> bool {
        let worker = self.workers.at(mark.worker);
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

    /// How many sequence numbers the worker's writers have skipped so far.
    #[inline]
    pub fn missing(&mut self, worker: u32) -> u64 {
        self.workers.at(worker).missing
    }
}
