//! Deeplearning4j's own containers: its saved files, and what its remote router posts.

mod classes;
#[cfg(feature = "serde")]
mod envelope;
mod store;
mod ui;

#[cfg(feature = "serde")]
pub use envelope::{Envelope, EnvelopeError};
pub use store::Store;
#[cfg(feature = "http")]
pub(crate) use ui::UiCheck;
pub use ui::UiWarning;
