use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    Ok(statwire::codegen::Config::new().compile("market.xml", out.join("market.rs"))?)
}
