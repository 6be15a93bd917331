//! Outputs that must not be lost, inputs that must not be passed over, and limits.

use std::io::Write;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::runs::{encode, json};
use crate::support::cli::{Folder, Running, wait_until};

const OUTPUTS: [&str; 5] =
    ["convert", "export --to csv", "export --to parquet", "export --to tensorboard", "export --to html"];

fn with_log() -> Folder {
    let folder = Folder::new();
    encode(&folder, "log", (0..5000).map(|it| json!({"iteration": it, "timestamp_ms": it + 1, "score": it})));
    folder
}

/// The names and the checksums of all files.
fn contents(folder: &Folder) -> String {
    Running::start(folder.shell("find . -type f -exec cksum {} + | sort; find . | sort"))
        .wait()
        .quiet()
        .text()
        .into()
}

#[test]
fn an_output_is_replaced_only_by_a_complete_one() {
    for command in OUTPUTS {
        let folder = with_log();
        folder.run(&format!("{command} typo1 typo2 -o out")).ends(1, "no input can be read");
        assert_eq!(folder.names(), ["log"]);
        folder.run(&format!("{command} log typo -o out")).ends(1, "cannot open typo");
        folder.write("cut", &folder.read("log")[..40]);
        let before = contents(&folder);
        folder.run(&format!("{command} cut -o out --force")).ends(1, "out is kept");
        folder.run(&format!("{command} log typo -o out --force --iterations :5")).ends(1, "out is kept");
        let full_disk = format!("trap '' XFSZ; ulimit -f 10; exec \"$0\" {command} log -o out --force");
        Running::start(folder.shell(&full_disk)).wait().ends(1, "cannot write");
        assert!(before.contains("./out") && contents(&folder) == before, "{command}");
    }
}

#[test]
fn an_interrupted_command_leaves_nothing_behind() {
    for (command, signal) in OUTPUTS.into_iter().zip(["TERM", "INT", "INT", "TERM", "INT"]) {
        let folder = with_log();
        let mut running = Running::start(folder.command(&format!("{command} - -o out")));
        let mut input = running.stdin();
        input.write_all(&folder.read("log")).unwrap();
        wait_until(|| folder.names().len() > 1);
        running.signal(signal);
        assert_eq!((running.wait().code, folder.names()), (None, vec!["log".into()]), "{command}");
    }
}

#[test]
fn a_table_does_not_replace_an_input_through_a_link() {
    let folder = with_log();
    std::fs::create_dir(folder.path("tables")).unwrap();
    symlink("../log", folder.path("tables/runs.parquet")).unwrap();
    let before = contents(&folder);
    folder.run("export log --to parquet -o tables --force").ends(1, "is the input too");
    assert_eq!(contents(&folder), before);
}

#[test]
fn a_folder_is_read_through_links_and_compression_and_names_what_is_left() {
    let folder = Folder::new();
    ["sweep", "scratch"].into_iter().for_each(|name| std::fs::create_dir(folder.path(name)).unwrap());
    for (path, session) in [("sweep/a", "a"), ("scratch/b", "b"), ("c", "c")] {
        encode(&folder, path, [json!({"session_id": session, "score": 1})]);
    }
    symlink("../scratch", folder.path("sweep/linked")).unwrap();
    symlink("../sweep", folder.path("scratch/loop")).unwrap();
    assert!(
        folder
            .shell("gzip < c > sweep/c.1.gz && echo notes | gzip > sweep/notes.gz")
            .status()
            .unwrap()
            .success()
    );
    folder.write("sweep/d.2.zst", include_bytes!("../vectors/two-frames.statwire.zst"));
    let runs = json(&folder, "compare sweep")["runs"].take();
    let mut sessions = Vec::from_iter(
        runs.as_array().unwrap().iter().map(|run| format!("{} {}", run["session_id"], run["steps"])),
    );
    sessions.sort();
    assert_eq!(sessions.join(" ").replace('"', ""), "a 1 b 1 c 1 d 2");
    assert_eq!(folder.pipe("convert - -o -", folder.read("sweep/c.1.gz")).quiet().stdout, folder.read("c"));

    symlink("../gone", folder.path("sweep/dangling")).unwrap();
    folder.write("sweep/e.statwire.xz", b"\xFD7zXZ\0 and so on and so on");
    let outcome = folder.run("decode sweep").ends(1, "cannot open sweep/dangling").ends(1, "e.statwire.xz");
    assert_eq!(outcome.text().lines().count(), 5);

    let mut packed = folder.read("sweep/d.2.zst");
    *packed.last_mut().unwrap() ^= 1;
    folder.pipe("decode -", packed).ends(1, "the compressed data is cut off or damaged");
}

#[cfg(target_os = "linux")]
#[test]
fn input_past_a_limit_is_refused_under_a_cap_on_memory() {
    let folder = Folder::new();
    let capped = |script: &str| Running::start(folder.shell(&format!("ulimit -v 1000000; {script}"))).wait();
    let endless = |start: &str, piece: &str| {
        capped(&format!(
            "(printf '{start}'; yes '{piece}' | tr -d '\\n') | \"$0\" encode - -o out --max-message-bytes 4000000"
        ))
    };
    endless("{\"iteration\":\"", "a").ends(1, "a string is longer than");
    endless("{\"params\":[", "{},").ends(1, "the object is longer than");

    let header = ["blockLength", "templateId", "schemaId", "version"]
        .map(|it| format!("<type name='{it}' primitiveType='uint16'/>"));
    let schema = |types: String, fields: String| {
        let types =
            format!("<types><composite name='messageHeader'>{}</composite>{types}</types>", header.concat());
        folder.write(
            "s.xml",
            format!(
                "<messageSchema id='7'>{types}<message name='M' id='1'>{fields}</message></messageSchema>"
            ),
        );
        capped("exec \"$0\" decode --schema s.xml /dev/null")
    };
    schema("<a/>".repeat(5_000_000), String::new()).ends(1, "16 MiB");
    schema("<a/>".repeat(1_000_000), String::new()).ends(1, "at most 524288 tags");
    let doubling = (0..14).map(|it| {
        format!(
            "<composite name='c{it}'><ref name='a' type='c{0}'/><ref name='b' type='c{0}'/></composite>",
            it + 1
        )
    });
    let types =
        doubling.chain(["<type name='c14' primitiveType='uint8' presence='constant'>1</type>".into()]);
    let fields = (0..20_000).map(|it| format!("<field name='f{it}' id='{it}' type='c0'/>"));
    schema(types.collect(), fields.collect()).ends(1, "at most 1048576 members");
}

#[cfg(target_os = "linux")]
#[test]
fn nine_hundred_stalled_peers_fit_under_a_cap_on_memory() {
    let folder = with_log();
    let command = folder.shell("ulimit -v 1000000; exec \"$0\" listen --tcp 0 -o stored");
    let listener = crate::support::cli::Listener::start(command, 1);
    let start = [&(60u32 << 20).to_be_bytes()[..], &[0xEB, 0x50], &[0; 1 << 20]].concat();
    let stall = |_| {
        let mut peer = listener.connect("tcp");
        peer.set_nonblocking(true).and_then(|()| peer.write(&start)).map(|_| peer).unwrap()
    };
    let _stalled = Vec::from_iter((0..900).map(stall));
    folder.run(&format!("send log {}", listener.url("tcp"))).quiet();
    assert!(folder.read("stored") == folder.read("log"));
}
