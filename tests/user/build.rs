//! Makes a function of each Rust snippet in the README and in `docs/`.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

/// The other pages' snippets are fragments, or need a listener.
const PAGES_THAT_RUN: [&str; 2] = ["README.md", "guide.md"];

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let config = statwire_schema::codegen::Config::new().serde(true).owned(true).arbitrary(true);
    config.compile("../../examples/orders/orders.xml", out.join("orders.rs"))?;

    println!("cargo::rustc-env=COMPILER={}", std::env::var("RUSTC")?);
    println!("cargo::rerun-if-changed=../../README.md\ncargo::rerun-if-changed=../../docs");
    let mut pages =
        fs::read_dir("../../docs")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.insert(0, "../../README.md".into());
    let mut list = String::new();
    for page in pages {
        let (text, runs) =
            (fs::read_to_string(&page)?, PAGES_THAT_RUN.iter().any(|name| page.ends_with(name)));
        for block in text.split("```rust").skip(1) {
            let code = block
                .split_once('\n')
                .and_then(|(_, rest)| rest.split("```").next())
                .ok_or("an empty snippet")?;
            let context = if runs { "" } else { "use context::*;\nlet mut buffer = [0_u8; 64];" };
            list += &format!("({runs}, || {{\n{context}\n{{\n{code}\n}}\nOk(())\n}}),\n");
        }
    }
    Ok(fs::write(out.join("snippets.rs"), format!("[{list}]"))?)
}
