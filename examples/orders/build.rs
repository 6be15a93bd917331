use statwire_schema::codegen::{Config, Error, Types};

fn main() -> Result<(), Error> {
    let config = Config::new().runtime("::statwire_wire").serde(true).owned(true).arbitrary(true);
    config.attribute(Types::Owned, "#[derive(Eq, Hash)]").compile_to_out_dir("orders.xml")
}
