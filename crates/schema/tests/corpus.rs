//! The invalid schemas in `$STATWIRE_CORPUS/sbe-corpus`.

use std::fs;

use statwire_schema::codegen::Config;

#[test]
#[ignore = "needs STATWIRE_CORPUS"]
fn invalid_schemas_are_refused_with_line_and_name() {
    let folder = super::support::corpus().join("sbe-corpus/invalid");
    let index = fs::read_to_string(folder.join("index.tsv")).unwrap();
    let out = tempfile::tempdir().unwrap();
    assert_eq!(index.lines().count(), 1 + 16);
    for row in index.lines().skip(1) {
        let [file, line, name] = row.split('\t').collect::<Vec<_>>().try_into().unwrap();
        let path = folder.join(file);
        let error = Config::new().compile(&path, out.path().join("out.rs")).unwrap_err().to_string();
        let rest = error.strip_prefix(&format!("{}:{line}:", path.display()));
        assert!(rest.is_some_and(|rest| rest.contains(name)), "{row}: {error}");
    }
}
