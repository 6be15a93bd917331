//! Generates the codecs of `schema/` with the schema compiler that users get.

// A crate cannot be its own build dependency, so the compiler is included as modules.
#[allow(dead_code, unused_imports)]
#[path = "src/codegen/mod.rs"]
mod codegen;
#[allow(dead_code)]
#[path = "src/escape.rs"]
mod escape;
#[allow(dead_code, unused_imports)]
#[path = "src/sbe/mod.rs"]
mod sbe;

use std::env;
use std::path::PathBuf;

use codegen::{Config, JsonStyle};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let has = |feature: &str| env::var_os(format!("CARGO_FEATURE_{feature}")).is_some();
    Config::new().compile("schema/dl4j-stats.xml", out.join("dl4j.rs"))?;
    let config = Config::new().owned(true).serde(has("SERDE")).json_style(JsonStyle::Plain);
    let config = config.arbitrary(has("ARBITRARY")).rows(has("EXPORT"));
    Ok(config.compile("schema/statwire.xml", out.join("native.rs"))?)
}
