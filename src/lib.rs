//! x
#![cfg_attr(not(any(feature = "std", feature = "codegen", test)), no_std)]
#![forbid(unsafe_code)]
#![cfg_attr(
    not(test),
    deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

extern crate alloc;
// Generated code names the runtime as `::statwire`, here as in any other crate.
extern crate self as statwire;

#[cfg(feature = "codegen")]
pub mod codegen;
#[cfg(feature = "collect")]
pub mod collect;
#[cfg(feature = "std")]
pub mod dl4j;
#[cfg(feature = "export")]
pub mod export;
#[cfg(feature = "std")]
mod input;
#[cfg(feature = "std")]
pub mod io;
pub mod messages;
pub mod report;
pub mod wire;

#[cfg(feature = "std")]
pub use input::{Input, InputOptions};
pub use report::{Encode, Message, MessageView, ReportView, StatsReport};
pub use wire::{DecodeError, EncodeError};

#[doc(hidden)]
pub use wire::private as __private;
