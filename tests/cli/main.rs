//! The command line, through the binary.

mod decode;
mod encode;
#[cfg(unix)]
mod listen;
#[cfg(unix)]
mod send;
#[path = "../support/mod.rs"]
mod support;
