//! Deeplearning4j's own containers: its saved files, and what its remote router posts.

mod classes;
#[cfg(feature = "serde")]
mod envelope;
mod store;

#[cfg(feature = "serde")]
pub use envelope::{Envelope, EnvelopeError};
pub use store::Store;

#[doc(no_inline)]
pub use crate::io::StoreFault;
