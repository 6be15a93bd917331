//! The codec, through its public API.

mod allocation;
mod editing;
mod evolution;
mod format_versions;
mod json;
mod limits;
mod properties;
mod refusals;
mod schema_changes;
mod steps;
mod vectors;
mod views;
