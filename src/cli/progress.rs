//! Progress on a terminal. Elsewhere nothing is shown.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const DELAY: Duration = Duration::from_millis(500);

/// The bar on the screen, which every line of text has to get past.
static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn shown() -> MutexGuard<'static, Option<ProgressBar>> {
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn clear() {
    if let Some(bar) = shown().take() {
        bar.finish_and_clear();
    }
}

/// Takes the bar off the screen while `print` runs.
pub fn suspend(print: impl FnOnce()) {
    match &*shown() {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

/// Shows a spinner during work that cannot tell how far it has come.
pub fn spinning<T>(label: &'static str, work: impl FnOnce() -> T) -> T {
    shown().insert(ProgressBar::new_spinner().with_message(label)).enable_steady_tick(DELAY / 4);
    let result = work();
    clear();
    result
}

/// A bar that appears once the work has taken a while.
pub struct Progress {
    len: Option<u64>,
    started: Instant,
    next_update: u64,
}

impl Progress {
    pub fn new(len: Option<u64>) -> Self {
        Self { len: len.filter(|_| io::stderr().is_terminal()), started: Instant::now(), next_update: 0 }
    }

    #[inline]
    pub fn show(&mut self, position: u64) {
        if let Some(len) = self.len.filter(|_| position >= self.next_update) {
            self.update(position, len);
        }
    }

    #[cold]
    fn update(&mut self, position: u64, len: u64) {
        self.next_update = position + len / 1000;
        if self.started.elapsed() > DELAY {
            let style = || ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left");
            let new =
                || ProgressBar::new(len).with_style(style().unwrap_or_else(|_| ProgressStyle::default_bar()));
            shown().get_or_insert_with(new).set_position(position);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        clear();
    }
}
