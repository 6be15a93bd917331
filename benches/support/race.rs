//! Times cases in interleaved rounds, so that their ratios hold on a noisy machine.

use std::hint::black_box;
use std::time::{Duration, Instant};

pub struct Case<'a> {
    pub name: String,
    /// Runs the work that many times.
    pub repeat: Box<dyn FnMut(u64) + 'a>,
}

impl<'a> Case<'a> {
    pub fn new<T>(name: impl Into<String>, mut work: impl FnMut() -> T + 'a) -> Self {
        let repeat = move |times| {
            for _ in 0..times {
                black_box(&work());
            }
        };
        Self { name: name.into(), repeat: Box::new(repeat) }
    }

    pub fn time(&mut self, times: u64) -> Duration {
        let start = Instant::now();
        (self.repeat)(times);
        start.elapsed()
    }
}

/// Each case's nanoseconds per run, in its best round of at least a millisecond.
pub fn race(cases: &mut [Case<'_>], rounds: usize) -> Vec<f64> {
    let calibrate = |case: &mut Case<'_>| {
        case.time(1);
        (0..).map(|power| 1 << power).find(|&times| case.time(times) > Duration::from_millis(1)).unwrap()
    };
    let times: Vec<u64> = cases.iter_mut().map(calibrate).collect();
    let mut best = vec![f64::INFINITY; cases.len()];
    for _ in 0..rounds {
        for ((case, &times), best) in cases.iter_mut().zip(&times).zip(&mut best) {
            *best = best.min(case.time(times).as_nanos() as f64 / times as f64);
        }
    }
    best
}
