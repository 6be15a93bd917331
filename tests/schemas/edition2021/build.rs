//! Compiles the parent crate's schemas without serde.

use std::path::PathBuf;

fn main() {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    for name in ["features", "envelopes", "names", "shapes", "grown", "v2"] {
        statwire_schema::codegen::Config::new()
            .runtime("::statwire_wire")
            .owned(name != "v2")
            .compile(format!("../schemas/{name}.xml"), out.join(format!("{name}.rs")))
            .unwrap();
    }
}
