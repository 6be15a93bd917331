use statwire_schema::codegen::{Config, Error};

fn main() -> Result<(), Error> {
    Config::new().owned(true).compile_to_out_dir("../peers/market.xml")
}
