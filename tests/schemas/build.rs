//! Compiles `schemas/` with every option, and the reference schemas too if `STATWIRE_CORPUS` names
//! the folder that holds `sbe-corpus` and `sbe-vendors`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use statwire_schema::Schema;
use statwire_schema::codegen::{Config, JsonStyle, NullChar, Types};

const SCHEMAS: [&str; 13] = [
    "features",
    "envelopes",
    "names",
    "shapes",
    "limits",
    "orders",
    "grown",
    "money",
    "gateway",
    "rare",
    "v0",
    "v1",
    "v2",
];

fn main() {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas");
    let mut schemas: Vec<_> =
        SCHEMAS.iter().map(|&name| (name.to_owned(), own.join(format!("{name}.xml")))).collect();
    schemas.extend(cases(&own.join("published"), ""));
    println!("cargo::rerun-if-changed=schemas");
    println!("cargo::rerun-if-env-changed=STATWIRE_CORPUS");
    if let Some(shared) = env::var_os("STATWIRE_CORPUS").map(PathBuf::from) {
        println!("cargo::rustc-cfg=corpus");
        schemas.extend(cases(&shared.join("sbe-corpus"), ""));
        schemas.extend(cases(&shared.join("sbe-vendors"), "vendor_"));
    }

    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let (mut modules, mut list) = (String::new(), String::new());
    let mut add = |name: &str, path: &Path, config: Config| {
        let (output, code) =
            (out.join(format!("{name}.rs")), config.generate(&Schema::load(path).unwrap()).unwrap());
        modules += &format!("/// The schema `{name}`.\npub mod {name} {{ include!({output:?}); }}\n");
        if code.contains("pub enum Message") && name != "hints" {
            list += &format!("{name} = {path:?},\n");
        }
        fs::write(output, code).unwrap();
    };
    let all = Config::new().serde(true).owned(true).arbitrary(true);
    for (name, path) in &schemas {
        let config = match name.as_str() {
            "gateway" => all.clone().attribute(Types::Composites, "#[derive(PartialOrd)]"),
            "char_null_zero" => all.clone().attribute(Types::Owned, "#[derive(Eq, Hash)]"),
            _ => all.clone(),
        };
        add(name, path, config);
    }
    add("hints", &own.join("hints.xml"), all.clone().json_style(JsonStyle::Plain).rows(true));
    add("char_null_nul", &own.join("published/char-null-zero.xml"), all.null_char(NullChar::Nul));
    modules += &format!(
        "/// Calls a macro with the module and the file of each schema that has messages.
        #[macro_export]
        macro_rules! each_schema {{ ($callback:ident) => {{ $callback! {{ {list} }} }}; }}"
    );
    fs::write(out.join("modules.rs"), modules).unwrap();
}

/// Each `NAME.xml` or `NAME/schema.xml`.
fn cases(folder: &Path, prefix: &str) -> Vec<(String, PathBuf)> {
    let case = |path: PathBuf| {
        let name = format!("{prefix}{}", path.file_stem()?.to_str()?.replace('-', "_"));
        let schema = if path.is_dir() { path.join("schema.xml") } else { path };
        (schema.extension()? == "xml" && schema.exists()).then_some((name, schema))
    };
    let mut cases: Vec<_> =
        fs::read_dir(folder).unwrap().filter_map(|entry| case(entry.unwrap().path())).collect();
    cases.sort();
    cases
}
