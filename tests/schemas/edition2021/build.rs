//! Compiles the parent crate's schemas with the default options.

use std::path::PathBuf;

fn main() {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    for name in ["features", "envelopes", "names", "shapes", "v2"] {
        statwire::codegen::Config::new()
            .compile(format!("../schemas/{name}.xml"), out.join(format!("{name}.rs")))
            .unwrap();
    }
}
