//! `statwire encode`, and how outputs are protected.

use std::fs;

use statwire::io::Framing;

use crate::support::cli::{Folder, Running};
use crate::support::reading::{FRAMINGS, framed};
use crate::support::{vector, vectors};

#[test]
fn every_framing_is_written_to_a_file_and_to_standard_output() {
    let (folder, names) = (Folder::new(), ["score-only", "static-full", "storage-metadata"]);
    let json = names.map(|name| fs::read(vectors().join(format!("exact/{name}.json"))).unwrap()).concat();
    folder.write("in", &json);
    for framing in FRAMINGS {
        let expected = framed(framing, &names.map(vector));
        folder.run(&format!("encode in -o {framing} --framing {framing}")).quiet();
        assert_eq!(folder.read(&framing.to_string()), expected);
        assert_eq!(
            folder.pipe(&format!("encode - -o - --framing {framing}"), &json).quiet().stdout,
            expected
        );
    }
    assert_eq!(folder.run("encode in -o -").quiet().stdout, framed(Framing::Log, &names.map(vector)));
}

#[test]
fn an_existing_output_needs_force() {
    let folder = Folder::new();
    folder.write("out", "precious");
    folder.pipe("encode - -o out", "{}").ends(1, "out exists; --force replaces it");
    assert_eq!(folder.read("out"), b"precious");
    folder.pipe("encode - -o out --force", "{}").quiet();
    assert_eq!(folder.read("out"), folder.pipe("encode - -o -", "{}").stdout);
}

#[test]
fn a_failure_leaves_no_output_and_keeps_the_old_one() {
    let folder = Folder::new();
    folder.write("old", "precious");
    for output in ["new", "old --force"] {
        folder.pipe(&format!("encode - -o {output}"), "{}\n{\"iteration\": true}\n").ends(1, "line 2");
        folder.pipe(&format!("encode - -o {output} --max-message-bytes 50"), "{}").ends(1, "limit of 50");
    }
    assert_eq!((folder.names(), folder.read("old")), (vec!["old".into()], b"precious".into()));
}

#[test]
#[cfg(unix)]
fn no_command_writes_to_its_own_input() {
    let folder = Folder::new();
    folder.write("in", "{}\n");
    fs::hard_link(folder.path("in"), folder.path("hard")).unwrap();
    std::os::unix::fs::symlink("in", folder.path("soft")).unwrap();
    for args in [
        "encode in -o ./in --force",
        "encode in -o hard --force",
        "encode in -o soft --force",
        "encode - -o in --force <in",
        "encode in -o - >>in",
        "decode in >>in",
    ] {
        Running::start(folder.shell(&format!("exec \"$0\" {args}"))).wait().ends(1, "is the input too");
        assert_eq!(folder.read("in"), b"{}\n");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let folder = Folder::new();
    folder.pipe("encode - -o /dev/full", "{}").ends(1, "cannot write /dev/full");
    folder.write("in", vector("empty"));
    Running::start(folder.shell("exec \"$0\" decode in >/dev/full"))
        .wait()
        .ends(1, "cannot write standard output");
}
