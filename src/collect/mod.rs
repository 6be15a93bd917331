//! Collecting statistics during training, without any ML framework.

mod background;
mod clock;
mod destination;
mod host;
mod recorder;
mod reduce;

pub use background::{BackgroundWriter, Delivery};
pub use clock::{Clock, ManualClock};
pub use destination::Destination;
pub use half::{bf16, f16};
pub use recorder::{Detail, Recorder, RecorderBuilder, Step};
pub use reduce::{Element, Summary, summarize};
