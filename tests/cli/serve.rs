//! `statwire serve` over HTTP. The Python package tests its page in a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::Value;
use statwire::collect::Recorder;

use crate::support::cli::{Folder, wait_until};

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(folder: &Folder) -> Self {
        let mut child = folder.command("serve . --port 0").stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        assert!(url.starts_with("http://127.0.0.1:"), "{url}");
        Self { child, address: url["http://".len()..].into() }
    }

    /// The status and the body.
    fn ask(&self, request: &str, host: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{request} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.ask(&format!("GET {path}"), &self.address).1).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[test]
fn it_only_shows_runs_and_only_under_its_own_name() {
    let folder = Folder::new();
    Recorder::open(folder.path("run.statwire")).unwrap().step(0).score(1.0);
    let server = Server::start(&folder);
    for (request, host, status) in [
        ("GET /", &*server.address, 200),
        ("GET /", "LOCALHOST:8080", 200),
        ("GET /", "other.example", 403),
        ("GET /data", "localhost.other.example", 403),
        ("GET /data", "other@localhost", 403),
        ("GET /", "", 403),
        ("POST /", "localhost", 405),
        ("GET /run.statwire", "localhost", 404),
        ("GET /../run.statwire", "localhost", 404),
        ("GET /detail?from=a&to=1", "localhost", 400),
    ] {
        assert_eq!(server.ask(request, host).0, status, "{request} {host}");
    }
    let port = server.address.rsplit(':').next().unwrap();
    folder.run(&format!("serve . --port {port}")).ends(1, "--port chooses another");
    folder.pipe("serve - --port 0", "").ends(1, "no pipe");
}

#[test]
fn it_answers_only_with_news_and_a_range_has_every_step() {
    let folder = Folder::new();
    let mut recorder = Recorder::open(folder.path("run.statwire")).unwrap();
    (0..5000).for_each(|step| _ = recorder.step(step).score(step));
    let server = Server::start(&folder);
    let points = |data: &Value| {
        Vec::from_iter(data["charts"][0]["lines"][0]["points"].as_str().unwrap().split(',').map(String::from))
    };
    let first = server.json("/data");
    assert!(points(&first).len() < 4000);
    let unchanged = format!("/data?known={}", first["live"][0]);
    assert_eq!(server.ask(&format!("GET {unchanged}"), "localhost").0, 204);
    assert_eq!(points(&server.json("/detail?from=7&to=9")), ["7 7.00000e0", "8 8.00000e0", "9 9.00000e0"]);

    recorder.step(5000).score(4999.5);
    let second = server.json(&unchanged);
    assert_eq!(points(&second).last().unwrap(), "5000 4.99950e3");
    // It has not had to read the log from its start.
    assert_eq!(second["live"][1], first["live"][1]);
}

#[test]
fn a_log_that_is_written_over_is_read_anew() {
    let folder = Folder::new();
    let record = |name: &str, steps| {
        let mut recorder = Recorder::builder().name(name).open(folder.path("run.statwire")).unwrap();
        (0..steps).for_each(|step| _ = recorder.step(step).score(1.0));
    };
    record("old", 50);
    let server = Server::start(&folder);
    assert_eq!(server.json("/data")["title"], "old");
    for (name, steps) in [("shorter", 10), ("longer", 200)] {
        std::fs::write(folder.path("run.statwire"), "").unwrap();
        record(name, steps);
        let data = server.json("/data");
        assert_eq!((&data["title"], &data["notes"]), (&name.into(), &serde_json::json!([])));
    }
}

#[test]
fn it_shows_what_the_folder_holds_after_files_are_compressed_copied_in_or_deleted() {
    let folder = Folder::new();
    for name in ["first", ".second"] {
        let mut recorder = Recorder::builder().name(name).open(folder.path(name)).unwrap();
        (0..2000).for_each(|step| _ = recorder.step(step).score(step));
    }
    let server = Server::start(&folder);
    for (change, runs) in [
        ("gzip .second; head -c 3000 .second.gz > copy.statwire.gz", 2),
        ("cat .second.gz > copy.statwire.gz", 2),
        ("gzip first", 2),
        ("rm copy.statwire.gz", 1),
    ] {
        assert!(folder.shell(change).status().unwrap().success());
        let anew = Server::start(&folder).json("/data");
        assert_eq!(anew["workers"].as_array().unwrap().len(), runs, "{change}");
        wait_until(|| {
            let shown = server.json("/data");
            ["workers", "charts", "notes"].iter().all(|part| shown[part] == anew[part])
        });
    }
}
