//! Deeplearning4j's own containers: its saved files, what its remote router posts, and steps in its layout.

mod classes;
#[cfg(feature = "serde")]
mod envelope;
pub(crate) mod layout;
mod store;
mod ui;

#[cfg(feature = "serde")]
pub use envelope::{Envelope, EnvelopeError};
pub use layout::encode_step;
pub use store::Store;
#[cfg(feature = "http")]
pub(crate) use ui::UiCheck;
pub use ui::UiWarning;
