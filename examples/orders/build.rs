use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let config = statwire_schema::codegen::Config::new().runtime("::statwire_wire");
    let config = config.serde(true).owned(true).arbitrary(true);
    Ok(config.compile("orders.xml", out.join("orders.rs"))?)
}
