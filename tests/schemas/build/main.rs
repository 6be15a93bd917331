//! Compiles `schemas/`, and the corpus if `STATWIRE_CORPUS` names the folder that holds `sbe-corpus`.

mod copier;

use std::path::{Path, PathBuf};
use std::{env, fs};

const SCHEMAS: [&str; 9] = ["features", "envelopes", "names", "shapes", "limits", "orders", "v0", "v1", "v2"];

fn main() {
    let mut schemas: Vec<_> =
        SCHEMAS.iter().map(|&name| (name.to_owned(), PathBuf::from(format!("schemas/{name}.xml")))).collect();
    println!("cargo::rerun-if-env-changed=STATWIRE_CORPUS");
    if let Some(shared) = env::var_os("STATWIRE_CORPUS") {
        println!("cargo::rustc-cfg=corpus");
        schemas.extend(corpus(&Path::new(&shared).join("sbe-corpus")));
    }

    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let (mut modules, mut codecs) = (String::new(), String::new());
    for (name, schema) in schemas {
        let output = out.join(format!("{name}.rs"));
        statwire::codegen::Config::new().serde(true).compile(schema, &output).unwrap();
        modules += &format!("/// The schema `{name}`.\npub mod {name} {{ include!({output:?}); }}\n");
        codecs += &format!("codec!({name}, {});\n", copier::copier(&fs::read_to_string(output).unwrap()));
    }
    fs::write(out.join("modules.rs"), modules).unwrap();
    fs::write(out.join("codecs.rs"), codecs).unwrap();
}

fn corpus(folder: &Path) -> Vec<(String, PathBuf)> {
    let cases = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let cases = cases
        .map(|case| (case.file_name().to_string_lossy().replace('-', "_"), case.path().join("schema.xml")));
    let mut cases: Vec<_> = cases.filter(|(_, schema)| schema.exists()).collect();
    cases.sort();
    cases
}
