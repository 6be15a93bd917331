//! Senders and listeners, in one process.

mod breaks;
mod outages;
mod peers;
mod recorders;

use std::path::PathBuf;
use std::thread::JoinHandle;

use statwire::io::{Error, Event, SliceReader};
use statwire::net::{Address, Listener, ListenerBuilder, ListenerCounts, ListenerHandle};

use crate::support::{reading, window};

/// A listener on a thread, with one address for frames and one for HTTP.
struct Running {
    tcp: Address,
    http: Address,
    handle: ListenerHandle,
    thread: JoinHandle<Result<ListenerCounts, Error>>,
    log: PathBuf,
    _folder: tempfile::TempDir,
}

impl Running {
    fn start(builder: ListenerBuilder) -> Self {
        let (folder, any_port) = (tempfile::tempdir().unwrap(), "127.0.0.1:0".parse().unwrap());
        let log = folder.path().join("log");
        let listener = builder.with_tcp(any_port).with_http(any_port).open(&log).unwrap();
        let ([tcp, http], handle) =
            (<[_; 2]>::try_from(listener.addresses().to_vec()).unwrap(), listener.handle());
        Self { tcp, http, handle, thread: std::thread::spawn(|| listener.run()), log, _folder: folder }
    }

    fn new() -> Self {
        Self::start(Listener::builder())
    }

    /// The content of each record so far.
    fn records(&self) -> Vec<Vec<u8>> {
        let content = |event| match event {
            Event::Message(frame) => frame.bytes.to_vec(),
            Event::Foreign(record) => record.bytes.to_vec(),
            other => panic!("{other}"),
        };
        SliceReader::new(&std::fs::read(&self.log).unwrap()).unwrap().map(content).collect()
    }

    fn stop(self) -> ListenerCounts {
        self.handle.stop();
        self.thread.join().unwrap().unwrap()
    }
}

/// Any bytes, as a message to write.
struct Bytes<'a>(&'a [u8]);

impl statwire::Encode for Bytes<'_> {
    fn encoded_len(&self) -> usize {
        self.0.len()
    }

    fn encode_to<S: statwire::wire::Sink>(&self, sink: S) -> Result<usize, statwire::EncodeError> {
        let valid = reading::update("", 0);
        let mut frame = statwire::io::Frame::parse(&valid).unwrap();
        frame.bytes = self.0;
        frame.encode_to(sink)
    }
}

fn host_and_port(address: &Address) -> String {
    address.to_string().split_once("://").unwrap().1.into()
}

#[test]
fn the_window_keeps_its_counts_whatever_a_peer_says() {
    use proptest::prelude::*;
    use proptest::test_runner::TestRunner;

    let scripts = proptest::collection::vec(any::<u8>(), 0..120);
    let check = |script: Vec<u8>| {
        window::check(&script);
        Ok(())
    };
    TestRunner::new(crate::support::seeded(2000)).run(&scripts, check).unwrap();
}
