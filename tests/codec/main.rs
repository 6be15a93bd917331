//! The codec, through its public API.

mod allocation;
mod editing;
mod evolution;
mod format_versions;
mod json;
mod limits;
mod properties;
mod refusals;
mod steps;
#[path = "../support/mod.rs"]
mod support;
mod vectors;
mod views;
