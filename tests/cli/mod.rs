//! The command line, through the binary.

mod captures;
mod decode;
mod delivery;
mod encode;
mod export;
mod filters;
mod findings;
#[cfg(unix)]
mod history;
mod http;
mod info;
mod json_input;
#[cfg(unix)]
mod listen;
#[cfg(unix)]
mod losses;
mod messages;
mod parquet;
mod runs;
mod schema;
#[cfg(unix)]
mod send;
#[cfg(all(unix, feature = "collect"))]
mod shared_log;
mod steps;
mod stores;
