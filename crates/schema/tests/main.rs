//! The schema compiler, from schema to text or error. `tests/schemas` builds and runs its output.

mod changes;
mod corpus;
mod diagnostics;
mod editors;
mod files;
mod limits;
mod options;
mod output;
mod support;
