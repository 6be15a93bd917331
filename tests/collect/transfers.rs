use std::time::Duration;

use statwire::collect::{ManualClock, TransferTracker};
use statwire::report::{Direction, TransferProfile};

use super::{allocations, assert_close, ms, ns};

const UP: Direction = Direction::HOST_TO_DEVICE;
const DOWN: Direction = Direction::DEVICE_TO_HOST;

fn rows(tracker: &TransferTracker) -> Vec<(u32, Direction, u64, u64, u64)> {
    let rows = tracker.profile().transfers.into_iter();
    rows.map(|row| (row.device, row.direction, row.count, row.bytes, row.duration_ns)).collect()
}

fn rate(copies: &[(u64, Duration)]) -> Option<f64> {
    let tracker = TransferTracker::new();
    copies.iter().for_each(|&(bytes, duration)| tracker.record(0, UP, bytes, duration));
    tracker.profile().transfers[0].bytes_per_second()
}

#[test]
fn bandwidth_is_all_bytes_over_all_time() {
    assert_close(rate(&[(1000, ns(1000)), (1_000_000, ms(10))]).unwrap(), 100.09e6, 1e-5);
}

#[test]
fn instant_and_slow_copies_count() {
    assert_eq!(rate(&[(8, ns(0)), (8, ns(0))]), None);
    assert_eq!(rate(&[(8, ns(0)), (2, ms(1000))]), Some(10.0));
}

#[test]
fn totals_saturate() {
    assert_eq!(rate(&[(u64::MAX, Duration::MAX); 2]), Some(1e9));
}

#[test]
fn any_device_gets_rows_in_order() {
    let tracker = TransferTracker::new();
    for (device, direction) in [(u32::MAX, UP), (3, DOWN), (3, UP), (3, DOWN)] {
        tracker.record(device, direction, 10, ns(1));
    }
    assert_eq!(rows(&tracker), [(3, UP, 1, 10, 1), (3, DOWN, 2, 20, 2), (u32::MAX, UP, 1, 10, 1)]);
    tracker.clear();
    assert_eq!(tracker.profile(), TransferProfile::default());
}

#[test]
fn a_copy_counts_if_it_started_while_on_and_was_not_cancelled() {
    let time = ManualClock::default();
    let tracker = TransferTracker::new().with_clock(time.clock());
    time.advance(ms(1));
    tracker.start(0, UP, 1).cancel();
    let while_on = tracker.start(1, UP, 1);
    tracker.set_enabled(false);
    let while_off = tracker.start(2, UP, 1);
    tracker.record(3, UP, 1, ns(1));
    time.advance(ns(40));
    drop(while_on);
    tracker.set_enabled(true);
    drop(while_off);
    assert_eq!(rows(&tracker), [(1, UP, 1, 1, 40)]);
}

#[test]
fn draining_loses_no_copy_of_other_threads() {
    let tracker = TransferTracker::new();
    let (mut profile, mut bytes) = (TransferProfile::default(), 0);
    let mut drain = || {
        tracker.drain_into(&mut profile);
        bytes += profile.transfers.iter().map(|row| row.bytes).sum::<u64>();
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..5000).for_each(|copy| drop(tracker.start(copy % 3, UP, 2))));
        }
        (0..1000).for_each(|_| drain());
    });
    drain();
    assert_eq!(bytes, 40_000);
}

#[test]
fn copies_beyond_the_limit_are_counted() {
    let tracker = TransferTracker::new();
    for device in (0..TransferTracker::MAX_ROWS as u32 + 3).chain([0]) {
        tracker.record(device, UP, 1, ns(1));
    }
    let rows = rows(&tracker);
    assert_eq!((rows.len(), rows[0].2, tracker.dropped()), (TransferTracker::MAX_ROWS, 2, 3));
    assert_eq!(tracker.profile().dropped, 3);
}

#[test]
fn a_warm_tracker_does_not_allocate() {
    let (tracker, mut profile) = (TransferTracker::new(), TransferProfile::default());
    let mut round = || {
        (0..1000).for_each(|copy| drop(tracker.start(copy % 8, UP, 1)));
        tracker.profile_into(&mut profile);
        tracker.drain_into(&mut profile);
    };
    round();
    assert_eq!(allocations(round), 0);
}
