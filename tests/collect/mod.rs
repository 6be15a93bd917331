//! Tensor reduction and the profilers, through the public API.

mod layer_state;
mod layers;
mod ops;
mod reduce;
mod throughput;
mod transfers;

use std::time::Duration;

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance * expected.abs(), "{actual:e} is not {expected:e}");
}

fn allocations(work: impl FnOnce()) -> u64 {
    allocation_counter::measure(work).count_total
}

fn ns(count: u64) -> Duration {
    Duration::from_nanos(count)
}

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}
