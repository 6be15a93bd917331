//! The docs' snippets run, and misuse of an encoder does not compile.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Runs a command in an empty folder, and gives its standard output and standard error.
fn run(command: &mut Command) -> [String; 2] {
    let folder = tempfile::tempdir().unwrap();
    let output = command.current_dir(&folder).output().unwrap();
    [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap())
}

#[test]
fn every_snippet_compiles_and_the_guide_prints_what_it_shows() {
    let [output, errors] = run(&mut Command::new(env!("CARGO_BIN_EXE_statwire-user")));
    assert_eq!(errors, "");
    let guide = include_str!("../../../docs/guide.md").replace('\r', "");
    let shown = guide.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(output.contains(shown), "{output}");
}

/// The latest build of statwire beside this program. Calling the compiler on it saves a second build.
fn library(folder: &Path) -> PathBuf {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    let builds = files.filter(|file| {
        file.file_name().to_str().is_some_and(|it| it.starts_with("libstatwire-") && it.ends_with(".rlib"))
    });
    builds.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap().path()
}

/// The compiler's errors for a library in one file, which depends on statwire.
fn errors_in(source: &Path) -> String {
    let program = env::current_exe().unwrap();
    let folder = program.parent().unwrap();
    let [_, errors] = run(Command::new(env!("COMPILER"))
        .args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=short", "--extern"])
        .arg(format!("statwire={}", library(folder).display()))
        .arg("-L")
        .args([folder, source]));
    errors
}

#[test]
fn code_from_another_version_of_the_generator_names_the_mismatch() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("orders.rs");
    let schema = statwire::sbe::Schema::load("../../examples/orders/orders.xml").unwrap();
    let code = statwire::codegen::Config::new().generate(&schema).unwrap();
    fs::write(&source, &code).unwrap();
    assert_eq!(errors_in(&source), "");
    fs::write(&source, code.replace(statwire::__private::RUNTIME_VERSION, "0.0.1")).unwrap();
    let errors = errors_in(&source);
    assert!(
        errors.contains("statwire-schema 0.0.1 generated this code, so it needs statwire-wire"),
        "{errors}"
    );
}

/// It goes by the error's code, since its words change with the compiler.
#[test]
fn encoders_accept_only_the_schemas_order() {
    for (example, start) in [
        ("early_finish", "error[E0599]"),
        ("kept_entry_done", "error[E0521]"),
        ("repeated_step", "error[E0382]"),
        ("skipped_part", "error[E0599]"),
        // Errors of lifetimes have no code.
        ("smuggled_entry_done", "error: lifetime"),
        ("unfinished_entry", "error[E0308]"),
        ("unset_enum", "error[E0308]"),
        ("wrong_order", "error[E0599]"),
    ] {
        let errors = errors_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("misuse/{example}.rs")));
        let found = Vec::from_iter(
            errors.lines().filter(|line| line.contains(&format!("{example}.rs:")) && line.contains("error")),
        );
        assert!(!found.is_empty() && found.iter().all(|line| line.contains(start)), "{example}: {errors}");
    }
}
