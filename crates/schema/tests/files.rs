//! Includes, and the output file.

use std::path::Path;
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs, io};

use statwire_schema::codegen::{Config, Error, ErrorKind};
use tempfile::TempDir;

use super::support::{code, schema};

/// A folder with `main.xml`, whose only type is in `first.xml`, and with `files`.
fn project(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("sub")).unwrap();
    fs::write(folder.path().join("main.xml"), schema(&include("first.xml"), "")).unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn include(href: &str) -> String {
    format!(r#"<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{href}"/>"#)
}

fn compile(folder: &TempDir) -> Result<String, Error> {
    let output = folder.path().join("out/main.rs");
    Config::new().compile(folder.path().join("main.xml"), &output)?;
    Ok(fs::read_to_string(output).unwrap())
}

fn refusal(folder: &TempDir) -> String {
    let error = compile(folder).unwrap_err().to_string();
    assert!(!folder.path().join("out").exists());
    error.strip_prefix(folder.path().to_str().unwrap()).unwrap()[1..].replace('\\', "/")
}

const SET: &str = r#"<set name="S" encodingType="uint8"/>"#;

#[test]
fn an_include_is_relative_to_the_file_that_names_it() {
    let folder = project(&[
        ("first.xml", &*include("sub/a.xml")),
        ("sub/a.xml", &include("b.xml")),
        ("sub/b.xml", SET),
    ]);
    assert_eq!(compile(&folder).unwrap(), code(schema(SET, "")));
}

#[test]
fn cargo_is_told_to_watch_every_file() {
    // Only another process can see what a test prints.
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", "files::an_include_is_relative_to_the_file_that_names_it", "--nocapture"])
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let watched = printed
        .lines()
        .filter_map(|line| Path::new(line.split_once("cargo:rerun-if-changed=")?.1).file_name());
    assert_eq!(watched.collect::<Vec<_>>(), ["main.xml", "first.xml", "a.xml", "b.xml"]);
}

#[test]
fn a_fault_is_reported_in_the_file_that_holds_it() {
    let folder = project(&[("first.xml", "\n <set name='S'/>")]);
    assert_eq!(refusal(&folder), "first.xml:2:2: set `S`: the attribute `encodingType` is required");
}

#[test]
fn a_cycle_is_found_under_any_spelling() {
    let folder =
        project(&[("first.xml", include("sub/a.xml")), ("sub/a.xml", include("../sub/../first.xml"))]);
    assert_eq!(refusal(&folder), "sub/a.xml:1:1: <include>: including `../sub/../first.xml` forms a cycle");
    let folder = project(&[("first.xml", include("main.xml"))]);
    assert_eq!(refusal(&folder), "first.xml:1:1: <include>: including `main.xml` forms a cycle");
}

#[test]
fn includes_can_neither_nest_nor_multiply_without_bound() {
    let chain = |levels: usize, link: fn(String) -> String| {
        let files = (0..levels).map(|n| (format!("{n}.xml"), link(include(&format!("{}.xml", n + 1)))));
        let ends = [("first.xml".into(), include("0.xml")), (format!("{levels}.xml"), SET.into())];
        refusal(&project(&files.chain(ends).collect::<Vec<_>>()))
    };
    assert!(chain(40, |link| link).ends_with("elements and includes may nest at most 32 deep"));
    assert!(
        chain(10, |link| format!("<a>{}</a>", link.repeat(9))).ends_with("at most 1024 files and 16 MiB")
    );
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let folder = project(&[("first.xml", include("gone.xml"))]);
    assert!(refusal(&folder).starts_with("first.xml:1:1: <include>: cannot read `gone.xml`: "));
    let folder = project(&[("first.xml", include("sub"))]);
    assert_eq!(refusal(&folder), "first.xml:1:1: <include>: cannot read `sub`: it is not a regular file");

    let main = folder.path().join("main.xml");
    fs::remove_file(&main).unwrap();
    let error = compile(&folder).unwrap_err();
    assert_eq!(
        (error.kind(), error.file(), error.line()),
        (ErrorKind::Io(io::ErrorKind::NotFound), &*main, None)
    );
}

#[test]
fn the_output_is_written_only_when_it_changes() {
    let folder = project(&[("first.xml", SET)]);
    let output = folder.path().join("out/main.rs");
    compile(&folder).unwrap();
    fs::File::options().write(true).open(&output).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    compile(&folder).unwrap();
    assert_eq!(fs::metadata(&output).unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
    fs::write(folder.path().join("first.xml"), SET.replace("uint8", "uint64")).unwrap();
    assert!(compile(&folder).unwrap().contains("pub struct S(u64);"));
}
