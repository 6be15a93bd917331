//! The source of time for every collector.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A monotonic nanosecond clock: the system's by default, or a [`ManualClock`] in tests.
#[derive(Clone, Debug)]
pub struct Clock(TimeSource);

#[derive(Clone, Debug)]
enum TimeSource {
    System(Instant),
    Manual(ManualClock),
}

impl Clock {
    /// Nanoseconds since the clock was made. Its clones count from the same moment.
    #[inline]
    pub fn now_ns(&self) -> u64 {
        match &self.0 {
            TimeSource::System(start) => nanoseconds(start.elapsed()),
            TimeSource::Manual(clock) => clock.0.load(Relaxed),
        }
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self(TimeSource::System(Instant::now()))
    }
}

/// Time that passes only when told to.
///
/// ```
/// use statwire::collect::ManualClock;
///
/// let time = ManualClock::default();
/// let clock = time.clock();
/// time.advance(std::time::Duration::from_millis(2));
/// assert_eq!(clock.now_ns(), 2_000_000);
/// ```
#[derive(Clone, Debug, Default)]
pub struct ManualClock(Arc<AtomicU64>);

impl ManualClock {
    /// A clock that shows this time, to give to a collector.
    pub fn clock(&self) -> Clock {
        Clock(TimeSource::Manual(self.clone()))
    }

    /// Moves the time forward.
    pub fn advance(&self, by: Duration) {
        let _ = self.0.fetch_update(Relaxed, Relaxed, |now| Some(now.saturating_add(nanoseconds(by))));
    }
}

/// Saturates after 584 years.
#[inline]
pub(super) fn nanoseconds(duration: Duration) -> u64 {
    duration.as_secs().saturating_mul(1_000_000_000).saturating_add(duration.subsec_nanos().into())
}
