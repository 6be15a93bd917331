use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let config = statwire_schema::codegen::Config::new().serde(true);
    config.compile("../../schema/dl4j-stats.xml", out.join("dl4j.rs"))?;
    Ok(config.compile("market.xml", out.join("market.rs"))?)
}
