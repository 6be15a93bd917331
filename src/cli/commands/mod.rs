//! The commands.

pub mod check;
pub mod compare;
pub mod completions;
pub mod convert;
pub mod decode;
pub mod decode_schema;
pub mod encode;
pub mod export;
pub mod generate;
pub mod info;
pub mod listen;
pub mod send;
pub mod serve;

use std::path::Path;

use crate::sbe::{self, Schema};

fn load_schema(path: &Path) -> Result<Schema, sbe::Error> {
    Schema::load(path).inspect(|schema| schema.warnings().iter().for_each(crate::cli::terminal::warn))
}
