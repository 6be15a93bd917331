//! What the commands say when they fail.

use statwire::io::Framing;

use crate::support::cli::{Folder, Running};
use crate::support::reading::{framed, update};

#[test]
fn control_characters_in_a_usage_error_are_spelt_out() {
    let folder = Folder::new();
    for args in [
        "encode -o o a b\u{1b}]0;x\u{7}\u{202e}",
        "info --\u{1b}[2J\u{8}",
        "\u{1b}[2J\u{8}",
        "send a \u{1b}[2J\u{8}",
    ] {
        let text = folder.run(args).ends(2, "error").stderr;
        assert!(!text.contains(|c: char| c != '\n' && !matches!(c, ' '..='~')), "{text:?}");
    }
    folder.run("encode -o o a b\u{7}").ends(2, r"b\u{7}");
}

#[test]
fn a_huge_key_is_cut_short() {
    let outcome = Folder::new().pipe("encode - -o out", format!("{{\"{}\": 1}}", "k".repeat(3 << 20)));
    assert!(outcome.ends(1, "bytes more]").ends(1, "expected one of").stderr.len() < 2000);
}

#[cfg(target_os = "linux")]
#[test]
fn two_million_params_are_refused_within_256_mib() {
    let folder = Folder::new();
    folder.write("in", format!("{{\"params\":[{}{{\"name\":\"\"}}]}}", "{\"name\":\"\"},".repeat(2_000_000)));
    Running::start(folder.shell("ulimit -v 262144; exec \"$0\" encode in -o out")).wait().ends(1, "65534");
}

#[test]
fn a_full_disk_names_the_tensorboard_file() {
    let folder = Folder::new();
    folder.write("in", update("w", 1).repeat(100));
    let export = folder.shell("trap '' XFSZ; ulimit -f 1; exec \"$0\" export in --to tensorboard -o runs");
    Running::start(export).wait().ends(1, "cannot write runs/run-1/w/events.out.tfevents.");
}

#[test]
fn raw_output_refuses_what_only_a_frame_can_delimit() {
    let convert = |tail: &[u8]| {
        let metrics = statwire::report::Metrics::new("run", "worker").to_vec().unwrap();
        let log = framed(Framing::Log, &[[&metrics, tail].concat()]);
        Folder::new().pipe("convert - -o - --framing raw", log)
    };
    convert(&[0; 7]).quiet();
    convert(b"\x03\0\0\0abc").ends(1, "parts from a newer schema");
}

#[test]
fn a_tag_that_matches_nothing_is_named() {
    let report = statwire::StatsReport { score: Some(1.0), ..Default::default() };
    for format in ["csv", "tensorboard", "parquet"] {
        let command = format!("export - --to {format} -o out --tag * --tag scor");
        let outcome = Folder::new().pipe(&command, report.to_vec().unwrap());
        assert!(!outcome.ends(0, "has a tag that matches `scor`").stderr.contains("`*`"));
    }
}
