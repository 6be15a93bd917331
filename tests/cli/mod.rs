//! The command line, through the binary.

mod accounts;
mod captures;
mod compressed;
mod decode;
mod delivery;
mod encode;
mod export;
mod filters;
mod findings;
#[cfg(all(unix, feature = "collect"))]
mod follow;
#[cfg(unix)]
mod history;
mod http;
mod info;
mod json_input;
#[cfg(all(unix, feature = "collect"))]
mod launches;
#[cfg(unix)]
mod listen;
#[cfg(unix)]
mod losses;
mod messages;
mod names;
mod parquet;
mod runs;
#[cfg(target_os = "linux")]
mod scale;
mod schema;
#[cfg(unix)]
mod send;
#[cfg(all(unix, feature = "collect"))]
mod serve;
mod shared_log;
mod steps;
mod stores;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod systems;
