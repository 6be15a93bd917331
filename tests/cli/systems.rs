//! File systems that lack something, as those of clusters and network shares do.

use serde_json::json;

use super::runs::encode;
use crate::support::cli::{Folder, Listener, Running};

/// Builds `libshim.so`, in which each of these C functions fails with that error number.
fn shim(folder: &Folder, failures: &[(&str, i32)]) {
    let function = |(name, number): &(&str, i32)| {
        format!(
            "#[no_mangle] pub unsafe extern \"C\" fn {name}() -> i32 {{ *__errno_location() = {number}; -1 }}"
        )
    };
    let functions = String::from_iter(failures.iter().map(function));
    folder.write("shim.rs", functions + "extern \"C\" { fn __errno_location() -> *mut i32; }");
    assert!(folder.shell("rustc --crate-type cdylib shim.rs").status().unwrap().success());
}

fn folder_with_log() -> Folder {
    let folder = Folder::new();
    encode(&folder, "log", [json!({"iteration": 1, "score": 0.5})]);
    folder
}

#[test]
fn a_disk_that_cannot_sync_or_chmod_fails_nothing() {
    let folder = folder_with_log();
    shim(&folder, &[("fdatasync", 95), ("fsync", 22), ("fchmod", 1)]);
    folder.write("old.csv", "old");
    let script = "chmod 600 old.csv; export LD_PRELOAD=./libshim.so
        for out in 'csv -o old.csv' 'parquet -o tables' 'tensorboard -o board' 'tensorboard -o board' 'html -o page'; do
            \"$0\" export log --force --to $out 2>> said || exit 1
        done
        stat -c %a old.csv";
    assert_eq!(Running::start(folder.shell(script)).wait().quiet().text(), "600\n");
    assert!(folder.read("old.csv").len() > 3);

    let listener =
        Listener::start(folder.shell("LD_PRELOAD=./libshim.so exec \"$0\" listen --unix socket -o new"), 1);
    folder.run("send log unix://socket").quiet();
    listener.stop().ends(0, "accepted 1 report");
}

#[test]
fn a_disk_that_fails_to_sync_fails_the_export() {
    let folder = folder_with_log();
    shim(&folder, &[("fdatasync", 5)]);
    let script = "LD_PRELOAD=./libshim.so \"$0\" export log --to csv -o out";
    Running::start(folder.shell(script)).wait().ends(1, "cannot write out");
    assert!(!folder.path("out").exists());
}

#[test]
fn no_tail_is_cut_without_the_lock() {
    let folder = folder_with_log();
    shim(&folder, &[("flock", 38)]);
    let unfinished = [folder.read("log"), folder.read("log")[..30].to_vec()].concat();
    folder.write("shared", &unfinished);
    let listener = Listener::start(
        folder.shell("LD_PRELOAD=./libshim.so exec \"$0\" listen --unix socket -o shared"),
        1,
    );
    (0..2).for_each(|_| drop(folder.run("send log unix://socket").quiet()));
    listener.stop().ends(0, "accepted 2 reports");
    assert_eq!(folder.read("shared"), [unfinished, folder.read("log").repeat(2)].concat());
}

#[test]
fn an_unusable_temporary_folder_leaves_no_output() {
    let folder = Folder::new();
    encode(
        &folder,
        "log",
        (0..20_000).map(|step| json!({"iteration": step, "timestamp_ms": step, "score": 1})),
    );
    let exports = ["csv", "parquet", "tensorboard", "html"].map(|format| format!("export --to {format}"));
    for command in exports.iter().map(String::as_str).chain(["convert"]) {
        for inputs in ["log log", "- log"] {
            let script = format!("cat log | TMPDIR=missing \"$0\" {command} {inputs} -o out");
            Running::start(folder.shell(&script)).wait().ends(1, "cannot use a temporary file");
            assert_eq!(folder.names(), ["log"], "{script}");
        }
    }
}
