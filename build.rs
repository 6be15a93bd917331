//! Generates the codecs of `schema/`.

use std::env;
use std::path::PathBuf;

use statwire_schema::codegen::{Config, JsonStyle};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let has = |feature: &str| env::var_os(format!("CARGO_FEATURE_{feature}")).is_some();
    let config = Config::new().runtime("::statwire_wire");
    config.compile("schema/dl4j-stats.xml", out.join("dl4j.rs"))?;
    let config = config.owned(true).serde(has("SERDE")).json_style(JsonStyle::Plain);
    let config = config.arbitrary(has("ARBITRARY")).rows(has("EXPORT"));
    Ok(config.compile("schema/statwire.xml", out.join("native.rs"))?)
}
