//! The command line, through the binary.

mod decode;
mod delivery;
mod encode;
mod export;
mod filters;
#[cfg(unix)]
mod history;
mod http;
mod info;
mod json_input;
#[cfg(unix)]
mod listen;
mod messages;
mod parquet;
mod runs;
mod schema;
#[cfg(unix)]
mod send;
mod steps;
mod stores;
