//! Generates the codecs of `schema/` with the crate's own schema compiler.

// A crate cannot be its own build dependency, so the compiler is included as a module.
#[allow(dead_code, unused_imports)]
#[path = "src/codegen/mod.rs"]
mod codegen;

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("Cargo did not set OUT_DIR")?);
    codegen::Config::new().compile("schema/dl4j-stats.xml", out.join("dl4j.rs"))?;
    codegen::Config::new().compile("schema/statwire.xml", out.join("extra.rs"))?;
    Ok(())
}
