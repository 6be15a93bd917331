//! Collecting statistics during training, without any ML framework.

mod clock;

pub use clock::{Clock, ManualClock};
