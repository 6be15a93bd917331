use std::error::Error;
use std::fs;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let config = statwire_schema::codegen::Config::new().serde(true);
    config.compile_to_out_dir("../../schema/dl4j-stats.xml")?;
    config.owned(true).compile_to_out_dir("market.xml")?;

    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let xml = fs::read_to_string("market.xml")?;
    sbe_gen::generate_to(&xml, out.join("sbe_gen"), &Default::default())?;
    // `include!` takes no inner attribute.
    let modules = fs::read_to_string(out.join("sbe_gen/mod.rs"))?.replace("#![", "#[");
    fs::write(out.join("sbe_gen/modules.rs"), modules)?;

    let schema = ergo_sbe::Schema::from_ir(ergo_sbe::parse(&xml)?);
    let generated = ergo_sbe::Generator::new(ergo_sbe::GenerationConfig::new("ergo")).generate(&schema)?;
    let source: String = generated.modules().map(|module| module.source.as_str()).collect();
    Ok(fs::write(out.join("ergo.rs"), source)?)
}
