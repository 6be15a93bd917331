//! DL4J's remote router, in both directions.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::{self, JoinHandle};

use serde_json::Value;
use statwire::report::{Metrics, StatsReport};

use crate::support::cli::{Folder, Listener};
use crate::support::ui::{Ui, read_message};
use crate::support::{canonical_lines, vectors};

fn request(index: usize) -> String {
    std::fs::read_to_string(vectors().join(format!("router/request-{index}.http"))).unwrap()
}

fn body(index: usize) -> String {
    request(index).split_once("\r\n\r\n").unwrap().1.into()
}

fn expected() -> Vec<String> {
    canonical_lines(&std::fs::read_to_string(vectors().join("router/expected.jsonl")).unwrap())
}

fn post(content_type: &str, body: &str) -> String {
    let len = body.len();
    format!(
        "POST /remoteReceive HTTP/1.1\r\nHost: x\r\nContent-Type: {content_type}\r\nContent-Length: {len}\r\n\r\n{body}"
    )
}

fn exchange(mut socket: &TcpStream, request: &str) -> (u16, String) {
    socket.write_all(request.as_bytes()).unwrap();
    let (head, body) = read_message(socket).unwrap();
    (head[9..12].parse().unwrap(), body)
}

#[test]
fn what_was_answered_survives_a_kill() {
    let folder = Folder::new();
    let listener = folder.listen("--http 0 --tcp 0 -o log");
    let socket = listener.connect("http");
    (0..5).for_each(|index| assert_eq!(exchange(&socket, &request(index)).0, 200));
    drop(listener);
    assert_eq!(canonical_lines(folder.run("decode log").quiet().text()), expected());
}

#[test]
fn each_bad_request_gets_its_status_and_is_counted() {
    let folder = Folder::new();
    let listener = folder.listen("--http 0 -o log --max-message-bytes 1500");
    let json = |body: &str| post("application/json", body);
    let old_class = body(2).replace(".model.", ".").replace("\"Update\"", "\"UPDATE\"");
    let chunked = "POST /remoteReceive HTTP/1.1\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n";
    for (request, status, cause) in [
        (post("Application/JSON; charset=utf-8", &old_class), 200, ""),
        (json(&body(2).replace("SbeStatsReport", "Other")), 200, ""),
        (json("{"), 400, "EOF"),
        (json(r#"{"type":"Update","class":"SbeStatsReport"}"#), 400, "missing field `data`"),
        (json(r#"{"type":"Update","class":"SbeStatsReport","data":"IAACAAEAAAA="}"#), 400, "cut short"),
        (json("").replace("Length: 0", "Length: 99999999999"), 413, "1500 bytes"),
        (format!("{chunked}2000\r\n{}\r\n", " ".repeat(0x2000)), 413, "1500 bytes"),
        (post("text/plain", "{}"), 415, "application/json"),
        (json("").replace("remoteReceive", ""), 404, "/remoteReceive"),
        (json("").replace("POST", "GET"), 405, "POST"),
    ] {
        let answer = exchange(&listener.connect("http"), &request);
        assert!(answer.0 == status && answer.1.contains(cause), "{request:.200}: {answer:?}");
    }
    listener.stop().ends(0, "accepted 1 report, rejected 9").ends(0, "1: skipped, of a foreign class");
    assert_eq!(canonical_lines(folder.run("decode log").quiet().text()), expected()[2..3]);
}

#[test]
fn the_answer_to_a_bad_body_is_short() {
    let folder = Folder::new();
    let listener = folder.listen("--http 0 -o log");
    let long = "\u{7f}".repeat(1 << 20);
    for body in [format!("\"{long}\""), format!("{{\"type\": \"{long}\"}}"), format!("[1, \"{long}\"]")] {
        let (status, answer) = exchange(&listener.connect("http"), &post("application/json", &body));
        assert!(status == 400 && answer.len() < 4096, "{status} {answer:.200}");
    }
}

#[test]
fn idle_and_slow_connections_time_out_and_hold_nobody_up() {
    let folder = Folder::new();
    let listener = folder.listen("--http 0 -o log --timeout 1");
    let [mut idle, mut slow_head, mut slow_body] = [(); 3].map(|()| listener.connect("http"));
    slow_head.write_all(&request(0).as_bytes()[..30]).unwrap();
    slow_body.write_all(&request(0).as_bytes()[..400]).unwrap();
    assert_eq!(exchange(&listener.connect("http"), &request(0)).0, 200);
    assert_eq!(exchange(&slow_body, "").0, 408);
    assert_eq!((idle.read(&mut [0]).unwrap(), slow_head.read(&mut [0]).unwrap()), (0, 0));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_never_answered_with_200() {
    let folder = Folder::new();
    let listener = folder.listen("--http 0 -o /dev/full");
    assert_eq!(exchange(&listener.connect("http"), &request(0)).0, 507);
    listener.process.wait().ends(1, "accepted 0 reports, rejected 1");
}

/// A request whose head the listener has read, and the body that it waits for.
fn begun(listener: &Listener) -> (TcpStream, String) {
    let (socket, body) = (listener.connect("http"), body(2));
    let head = post("application/json", &body).replace(&body, "").replace("Host: x", "Expect: 100-continue");
    assert_eq!(exchange(&socket, &head).0, 100);
    (socket, body)
}

#[test]
fn a_stopping_listener_finishes_the_requests_that_have_begun_or_counts_them() {
    let folder = Folder::new();
    let listener = folder.listen("--http 0 -o log");
    let mut idle = listener.connect("http");
    let [(finished, body), (stalled, _)] = [(); 2].map(|()| begun(&listener));
    listener.process.signal("TERM");
    assert_eq!(idle.read(&mut [0]).unwrap(), 0);
    assert_eq!(exchange(&finished, &body).0, 200);
    assert_eq!(exchange(&stalled, "").0, 503);
    listener.process.wait().ends(0, "accepted 1 report, rejected 1");
    assert_eq!(canonical_lines(folder.run("decode log").quiet().text()), expected()[2..3]);
}

#[test]
fn a_report_far_over_the_limit_gets_its_answer_and_costs_no_other() {
    let folder = Folder::new();
    let listener = folder.listen("--http 0 -o log --max-message-bytes 1000");
    let reports =
        ["x".repeat(16 << 20), "small".into()].map(|id| StatsReport::new(id, "w").to_vec().unwrap());
    folder
        .pipe(&format!("send - {} --retries 0", listener.url("http")), reports.concat())
        .ends(1, "413")
        .ends(1, "refused 1 report and took 1");
    listener.stop().ends(0, "accepted 1 report, rejected 1");
}

#[test]
fn send_warns_of_updates_that_dl4j_would_overwrite() {
    let folder = Folder::new();
    let ui = Ui::start();
    folder.pipe("encode - -o in", r#"{} {"worker_id":"other"} {} {"timestamp_ms":1}"#).quiet();
    folder.run(&format!("send in {}", ui.url)).ends(0, "will replace 1 update");
    assert_eq!(ui.received.try_iter().count(), 4);
}

#[test]
fn a_200_has_no_body_even_for_a_skipped_class() {
    let folder = Folder::new();
    let listener = folder.listen("--http 0 -o log");
    let mut socket = listener.connect("http");
    socket
        .write_all(post("application/json", &body(2).replace("SbeStatsReport", "Other")).as_bytes())
        .unwrap();
    let (head, body) = read_message(&socket).unwrap();
    assert!(head.contains("statwire-skipped: `class` is not one of dl4j's") && body.is_empty(), "{head}");
}

#[test]
fn send_warns_of_each_thing_that_the_ui_would_get_wrong() {
    let folder = Folder::new();
    let ui = Ui::start();
    let send = |json: &str, options: &str| {
        folder.pipe("encode - -o in --force", json).quiet();
        folder.run(&format!("send in {} {options} --old-dl4j", ui.url))
    };
    let mixed = r#"{"timestamp_ms":1} {"timestamp_ms":2,"params":[{"name":"w","updates":{"mean":1}}]}"#;
    send(mixed, "").ends(0, "1 update has none; record with equal periods, or send with --tensors-only");
    send(mixed, "--tensors-only").quiet();
    let no_max = r#"{"memory":{"heap_current":1,"heap_max":0,"off_heap_current":0,"off_heap_max":0}}"#;
    send(no_max, "").ends(0, "divides by heap_max");
    send(r#"{"params":[{"name":"a"}],"layers":[{"name":"a"}]}"#, "").ends(0, "share a name");
    send(r#"{"layers":[{"name":"a","activations":{"mean":1}},{"name":"b"}]}"#, "")
        .ends(0, "differ in their summaries");
    assert_eq!(ui.received.try_iter().count(), 6);
}

#[test]
fn an_old_ui_gets_its_class_names_on_request() {
    let folder = Folder::new();
    folder.write("in", StatsReport::default().to_vec().unwrap());
    let (url, _) = receiver(&[200]);
    folder.run(&format!("send in {url}")).ends(0, "which --old-dl4j sends");
    let (url, received) = receiver(&[200]);
    folder.run(&format!("send in {url} --old-dl4j")).quiet();
    assert_eq!(received.join().unwrap()[0]["class"], "org.deeplearning4j.ui.stats.impl.SbeStatsReport");
}

/// Answers one request with each status in turn, and gives the bodies.
fn receiver(statuses: &'static [u16]) -> (String, JoinHandle<Vec<Value>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let serve = move || {
        let mut socket = listener.accept().unwrap().0;
        let answer = |status| {
            let (head, body) = read_message(&socket).unwrap();
            assert!(
                head.starts_with("post /remotereceive ") && head.contains("content-type: application/json\r")
            );
            socket.write_all(format!("HTTP/1.1 {status} X\r\nContent-Length: 0\r\n\r\n").as_bytes()).unwrap();
            serde_json::from_str(&body).unwrap()
        };
        statuses.iter().map(answer).collect()
    };
    (url, thread::spawn(serve))
}

/// The router's five messages as a log, and one of our own schema after them.
fn recorded() -> Folder {
    let folder = Folder::new();
    let listener = folder.listen("--http 0 --tcp 0 -o log");
    let socket = listener.connect("http");
    (0..5).for_each(|index| assert_eq!(exchange(&socket, &request(index)).0, 200));
    folder.pipe(&format!("send - {}", listener.url("tcp")), Metrics::default().to_vec().unwrap()).quiet();
    listener.stop().ends(0, "accepted 6 reports");
    folder
}

fn bodies(indexes: &[usize]) -> Vec<Value> {
    indexes.iter().map(|&index| serde_json::from_str(&body(index)).unwrap()).collect()
}

#[test]
fn send_posts_what_the_router_posted_and_retries() {
    let (url, received) = receiver(&[200, 503, 200, 200, 200, 200]);
    recorded()
        .run(&format!("send log {url}"))
        .ends(0, "trying again")
        .ends(0, "left out 1 message of statwire's own schema");
    assert_eq!(received.join().unwrap(), bodies(&[0, 1, 1, 2, 3, 4]));
}

#[test]
fn send_never_drops_a_report_silently() {
    let folder = recorded();
    let (url, received) = receiver(&[200, 500, 500]);
    folder
        .run(&format!("send log {url} --retries 1"))
        .ends(1, "1 report arrived, and none is confirmed from message 2 on");
    assert_eq!(received.join().unwrap(), bodies(&[0, 1, 1]));

    let (url, received) = receiver(&[200, 400, 200, 200, 200]);
    folder.run(&format!("send log {url}/")).ends(1, "refused 1 report and took 4");
    assert_eq!(received.join().unwrap(), bodies(&[0, 1, 2, 3, 4]));
}

#[test]
fn a_chunked_post_does_not_allocate_a_limit_beyond_memory() {
    let folder = Folder::new();
    let listener = folder.listen("--http 0 -o log --max-message-bytes 1000000000000000");
    let body = body(2) + &" ".repeat(2 << 20);
    let head = "POST /remoteReceive HTTP/1.1\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked";
    let request = format!("{head}\r\n\r\n{:x}\r\n{body}\r\n0\r\n\r\n", body.len());
    assert_eq!(exchange(&listener.connect("http"), &request).0, 200);
    listener.stop().ends(0, "accepted 1 report,");
}
