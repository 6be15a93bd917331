//! Count, bytes and time of memory copies, by device and direction.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::clock::{Clock, nanoseconds};
use crate::report::{Direction, TransferProfile, Transfers};

/// Adds up memory copies by device and direction. Threads share it by reference or in an `Arc`.
///
/// ```
/// use statwire::collect::TransferTracker;
/// use statwire::report::Direction;
///
/// let tracker = TransferTracker::new();
/// let (batch, mut staging) = ([7; 4096], [0_u8; 4096]);
/// {
///     let _copy = tracker.start(0, Direction::HOST_TO_HOST, 4096);
///     staging.copy_from_slice(&batch);
/// }
/// let copies = &tracker.profile().transfers[0];
/// assert_eq!((copies.count, copies.bytes), (1, 4096));
/// println!("{:?} B/s", copies.bytes_per_second());
/// ```
#[derive(Debug, Default)]
pub struct TransferTracker {
    clock: Clock,
    off: AtomicBool,
    table: Mutex<TransferTable>,
}

#[derive(Debug, Default)]
struct TransferTable {
    /// Sorted by device, then direction.
    rows: Vec<Transfers>,
    dropped: u64,
}

impl TransferTracker {
    /// The most pairs of a device and a direction. Copies of further pairs are [`dropped`](Self::dropped).
    pub const MAX_ROWS: usize = 16_384;

    /// An empty tracker, switched on.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the system's clock.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Switches tracking on or off. A copy counts if tracking was on when it started.
    pub fn set_enabled(&self, enabled: bool) {
        self.off.store(!enabled, Relaxed);
    }

    /// Whether tracking is on. While it is off, a copy costs this one check.
    #[inline]
    pub fn is_enabled(&self) -> bool {
        !self.off.load(Relaxed)
    }

    /// Times a copy until the guard is dropped. Wait for an asynchronous copy before that.
    #[inline]
    pub fn start(&self, device: u32, direction: Direction, bytes: u64) -> TransferGuard<'_> {
        let start_ns = self.is_enabled().then(|| self.clock.now_ns());
        TransferGuard { tracker: self, device, direction, bytes, start_ns }
    }

    /// Adds a copy that was timed elsewhere, such as by the device.
    #[inline]
    pub fn record(&self, device: u32, direction: Direction, bytes: u64, duration: Duration) {
        if self.is_enabled() {
            self.add(device, direction, bytes, nanoseconds(duration));
        }
    }

    /// A snapshot of the pairs that have had a copy.
    pub fn profile(&self) -> TransferProfile {
        let mut profile = TransferProfile::default();
        self.profile_into(&mut profile);
        profile
    }

    /// Overwrites the entries of `profile` with a snapshot, reusing its allocations.
    pub fn profile_into(&self, profile: &mut TransferProfile) {
        let table = self.table();
        profile.transfers.clone_from(&table.rows);
        profile.dropped = table.dropped;
    }

    /// [`profile_into`](Self::profile_into) and [`clear`](Self::clear) in one step, so that no copy of
    /// another thread falls between them.
    pub fn drain_into(&self, profile: &mut TransferProfile) {
        profile.transfers.clear();
        let mut table = self.table();
        profile.transfers.append(&mut table.rows);
        profile.dropped = table.dropped;
    }

    /// Forgets all finished copies.
    pub fn clear(&self) {
        self.table().rows.clear();
    }

    /// How many copies [`MAX_ROWS`](Self::MAX_ROWS) has left out since the tracker was made.
    pub fn dropped(&self) -> u64 {
        self.table().dropped
    }

    fn add(&self, device: u32, direction: Direction, bytes: u64, duration_ns: u64) {
        let TransferTable { rows, dropped } = &mut *self.table();
        match rows.binary_search_by_key(&(device, direction), |row| (row.device, row.direction)) {
            Ok(index) => {
                if let Some(row) = rows.get_mut(index) {
                    row.count += 1;
                    row.bytes = row.bytes.saturating_add(bytes);
                    row.duration_ns = row.duration_ns.saturating_add(duration_ns);
                }
            }
            Err(_) if rows.len() == Self::MAX_ROWS => *dropped += 1,
            Err(index) => rows.insert(index, Transfers { device, direction, count: 1, bytes, duration_ns }),
        }
    }

    fn table(&self) -> MutexGuard<'_, TransferTable> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A copy in progress, from [`TransferTracker::start`]. Dropping it ends the copy.
#[derive(Debug)]
#[must_use = "the copy ends when the guard is dropped"]
pub struct TransferGuard<'a> {
    tracker: &'a TransferTracker,
    device: u32,
    direction: Direction,
    bytes: u64,
    start_ns: Option<u64>,
}

impl TransferGuard<'_> {
    /// Leaves out a copy that failed.
    pub fn cancel(mut self) {
        self.start_ns = None;
    }
}

impl Drop for TransferGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(start_ns) = self.start_ns {
            let duration_ns = self.tracker.clock.now_ns().saturating_sub(start_ns);
            self.tracker.add(self.device, self.direction, self.bytes, duration_ns);
        }
    }
}
