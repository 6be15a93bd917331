//! `statwire send`.

use statwire::io::Framing;

use crate::support::cli::Folder;
use crate::support::reading::{FRAMINGS, framed, update};
use crate::support::vector;

#[test]
fn any_input_is_replayed_over_both_kinds_of_socket() {
    let (folder, messages) = (Folder::new(), ["static-full", "everything", "storage-metadata"].map(vector));
    let listener = folder.listen("--tcp 0 --unix socket -o log");
    for framing in FRAMINGS {
        folder.write("in", framed(framing, &messages));
        folder.run(&format!("send in {}", listener.url("tcp"))).quiet();
        folder.pipe("send - unix://socket", folder.read("in")).quiet();
    }
    listener.stop().ends(0, "accepted 18 reports");
    assert_eq!(folder.read("log"), framed(Framing::Log, &messages).repeat(6));
}

#[test]
fn damage_is_named_and_the_rest_is_sent() {
    let folder = Folder::new();
    let listener = folder.listen("--unix socket -o log");
    let mut log = framed(Framing::Log, &[update("w", 1), update("w", 2)]);
    log[40] ^= 1;
    folder.pipe("send - unix://socket", log).ends(1, "damaged");
    listener.stop().ends(0, "accepted 1 report,");
    assert_eq!(folder.read("log"), framed(Framing::Log, &[update("w", 2)]));
}

#[test]
fn a_refused_message_is_a_failure() {
    let folder = Folder::new();
    let listener = folder.listen("--tcp 0 --unix socket -o log --max-message-bytes 50");
    folder.write("in", update("w", 1));
    for scheme in ["tcp", "unix"] {
        folder.run(&format!("send in {}", listener.url(scheme))).ends(1, "was refused: over the size limit");
    }
}

#[test]
fn the_reason_for_a_refusal_is_given_also_in_a_long_input() {
    let folder = Folder::new();
    let _listener = folder.listen("--unix socket -o log --max-message-bytes 50");
    folder.write("in", update("w", 1).repeat(50_000));
    folder.run("send in unix://socket").ends(1, "was refused: over the size limit");
}

#[test]
fn a_missing_listener_is_a_failure_and_a_bad_url_is_wrong_usage() {
    let folder = Folder::new();
    folder.run("send - unix://missing").ends(1, "cannot send to unix://missing");
    folder.run("send - tcp://127.0.0.1").ends(2, "tcp://HOST:PORT");
}

#[test]
fn frames_sent_to_the_http_port_are_a_failure_at_both_ends() {
    let folder = Folder::new();
    let listener = folder.listen("--http 0 -o log");
    folder.write("in", update("w", 1));
    let url = listener.url("http").replace("http", "tcp");
    folder.run(&format!("send in {url}")).ends(1, "it answered: HTTP/1.1 400");
    listener.stop().ends(0, "accepted 0 reports, rejected 1");
}
