//! The library and its generated code in crates of their own, as a user builds them.

use std::path::Path;
use std::process::Command;

/// Gives the standard output and the standard error.
fn cargo(command: &str, krate: &str) -> [String; 2] {
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new(env!("CARGO"))
        .args(command.split(' '))
        .args(["--quiet", "--locked", "--manifest-path"])
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(krate).join("Cargo.toml"))
        .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("user"))
        .current_dir(&folder)
        .output()
        .unwrap();
    [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap())
}

#[test]
fn the_orders_example_builds_and_runs() {
    let expected = r#"31 bytes: order 7, Buy ESZ6
{"message":"Order","version":0,"fields":{"id":8,"side":"Buy","symbol":"ESZ6","fills":[{"size":50}],"memo":"rush"}}
1000 round trips
"#;
    assert_eq!(cargo("run", "examples/orders"), [expected, ""]);
}

#[test]
fn every_snippet_compiles_and_the_guide_prints_what_it_shows() {
    let [output, errors] = cargo("run", "tests/user");
    assert_eq!(errors, "");
    let guide = include_str!("../../docs/guide.md").replace('\r', "");
    assert!(
        output.contains(guide.split("```text\n").nth(1).unwrap().split("```").next().unwrap()),
        "{output}"
    );
}

/// It goes by the error's code, since its words change with the compiler.
#[test]
fn encoders_accept_only_the_schemas_order() {
    let [_, errors] = cargo("build --examples --keep-going --message-format short", "tests/user");
    for (example, start) in [
        ("early_finish", "error[E0599]"),
        ("kept_entry_done", "error[E0521]"),
        ("repeated_step", "error[E0382]"),
        ("skipped_part", "error[E0599]"),
        // Errors of lifetimes have no code.
        ("smuggled_entry_done", "error:"),
        ("unfinished_entry", "error[E0308]"),
        ("wrong_order", "error[E0599]"),
    ] {
        let found = Vec::from_iter(
            errors.lines().filter(|line| line.contains(&format!("{example}.rs:")) && line.contains("error")),
        );
        assert!(!found.is_empty() && found.iter().all(|line| line.contains(start)), "{example}: {errors}");
    }
}
