//! Generates the codecs of `schema/` with the crate's own schema compiler.

// A crate cannot be its own build dependency, so the compiler is included as modules.
#[allow(dead_code, unused_imports)]
#[path = "../src/codegen/mod.rs"]
mod codegen;
#[path = "../src/escape.rs"]
mod escape;
#[allow(dead_code, unused_imports)]
#[path = "../src/sbe/mod.rs"]
mod sbe;

mod native;
mod plan;
mod rows;

use std::error::Error;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use codegen::Config;
use sbe::model::{Body, Presence};

const NATIVE: &str = "schema/statwire.xml";

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("Cargo did not set OUT_DIR")?);
    Config::new().compile("schema/dl4j-stats.xml", out.join("dl4j.rs"))?;

    println!("cargo:rerun-if-changed={NATIVE}");
    let mut schema = sbe::Schema::load(NATIVE)?;
    let model = Arc::get_mut(&mut schema.model).ok_or("the schema is shared")?;
    model.messages.iter_mut().for_each(|message| relax(&mut message.body, 0));
    fs::write(out.join("native.rs"), Config::new().generate_from(&schema)?)?;

    let records = plan::records(&schema.model, &fs::read_to_string(NATIVE)?)?;
    fs::write(out.join("native_types.rs"), native::types(&records))?;
    fs::write(out.join("native_rows.rs"), rows::rows(&records))?;
    Ok(())
}

/// Makes each field that older messages lack an optional one, so that `None` can be written too.
fn relax(body: &mut Body, since: u32) {
    for field in body.fields.iter_mut().filter(|field| field.since > since) {
        field.presence = Presence::Optional;
    }
    body.groups.iter_mut().for_each(|group| relax(&mut group.body, since.max(group.since)));
}
