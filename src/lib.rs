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
pub mod messages;
pub mod report;
pub mod wire;

pub use report::{Encode, Message, MessageView, ReportView, StatsReport};
pub use wire::{DecodeError, EncodeError};

#[doc(hidden)]
pub use wire::private as __private;
