//! Logs and sockets, each beside moving the same bytes and doing nothing with them.
//!
//! `cargo bench --bench io` prints four tables. With `-- scan`, `-- memory`, `-- loopback` or
//! `-- confirmed` it prints one.

mod support;

use std::fs::File;
use std::hint::black_box;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use statwire::StatsReport;
use statwire::io::{Event, Framing, LogWriter, Reader, Writer};
use statwire::net::{Listener, Sender};
use support::race::{Case, race};
use support::workloads::{report, workloads};
use tempfile::NamedTempFile;

const MB: usize = 1_000_000;

/// A log of about `len` bytes, and its number of records.
fn log_of(report: &StatsReport, len: usize) -> (NamedTempFile, usize) {
    let (file, count) = (NamedTempFile::new().unwrap(), len / report.encoded_len());
    let mut log = LogWriter::open(&file).unwrap();
    (0..count).for_each(|_| log.write(report).unwrap());
    log.sync().unwrap();
    (file, count)
}

fn read_plainly(mut source: impl Read, buffer: &mut [u8]) {
    while source.read(black_box(buffer)).unwrap() > 0 {}
}

fn read_checked(source: impl Read, expected: usize) {
    let (mut reader, mut count) = (Reader::new(source), 0);
    while let Ok(Some(Event::Message(_))) = black_box(&reader.next_event()) {
        count += 1;
    }
    assert_eq!(count, expected);
}

/// Races a plain case against ours. Both move `len` bytes, which hold `count` messages.
fn compare(workload: &str, len: usize, count: usize, mut cases: [Case<'_>; 2]) {
    let times = race(&mut cases, 15);
    print!("  {workload:<12}");
    for (case, time) in cases.iter().zip(&times) {
        print!("{:>12} {:>5.2} GB/s", case.name, len as f64 / time);
    }
    println!(
        "{:>7.2} x {}{:>12.0} messages/s",
        times[1] / times[0],
        cases[0].name,
        count as f64 / times[1] * 1e9
    );
}

fn scan() {
    println!("Scanning a cached log of 100 MB, with checksums and checks");
    for (workload, report) in workloads() {
        let ((file, count), mut buffer) = (log_of(&report, 100 * MB), vec![0; 256 << 10]);
        let open = || File::open(&file).unwrap();
        let plain = Case::new("plain", || read_plainly(open(), &mut buffer));
        let len = open().metadata().unwrap().len() as usize;
        compare(workload, len, count, [plain, Case::new("scan", || read_checked(open(), count))]);
    }
}

fn memory() {
    println!("Peak heap while scanning a log of resnet50 reports");
    for megabytes in [100, 1000] {
        let (file, count) = log_of(&report(161, 160), megabytes * MB);
        let heap = allocation_counter::measure(|| read_checked(File::open(&file).unwrap(), count));
        println!("  {megabytes:>5} MB{:>10} bytes", heap.bytes_max);
    }
}

fn over_loopback(send: impl FnOnce(TcpStream) + Send, receive: impl FnOnce(TcpStream)) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    sender.set_nodelay(true).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| send(sender));
        receive(listener.accept().unwrap().0);
    });
}

fn loopback() {
    println!("Encoding, sending and checking 100 MB of SOFH frames over TCP loopback");
    for (workload, report) in workloads() {
        let count = 100 * MB / report.encoded_len();
        let len = count * (6 + report.encoded_len());
        let (block, mut buffer) = (vec![7; 64 << 10], vec![0; 256 << 10]);
        let copy =
            |mut socket: TcpStream| (0..len / block.len()).for_each(|_| socket.write_all(&block).unwrap());
        let send = |socket| {
            let mut writer = Writer::new(socket, Framing::Sofh);
            (0..count).for_each(|_| writer.write(black_box(&report)).unwrap());
            writer.flush().unwrap();
        };
        let plain = Case::new("plain", || over_loopback(copy, |socket| read_plainly(socket, &mut buffer)));
        let frames = Case::new("frames", || over_loopback(send, |socket| read_checked(socket, count)));
        compare(workload, len, count, [plain, frames]);
    }
}

/// The log is the null device, so that no disk hides the cost of the exchange.
fn confirmed() {
    println!("Sending 100 MB to a listener over TCP loopback, as bare frames and with acknowledgements");
    let listener = Listener::builder().with_tcp("127.0.0.1:0".parse().unwrap()).open("/dev/null").unwrap();
    let (address, handle) = (listener.addresses()[0].clone(), listener.handle());
    let thread = std::thread::spawn(|| listener.run());
    for (workload, report) in workloads() {
        let count = 100 * MB / report.encoded_len();
        let bare = Case::new("bare", || {
            let socket = TcpStream::connect(address.to_string().trim_start_matches("tcp://")).unwrap();
            socket.set_nodelay(true).unwrap();
            let mut writer = Writer::new(&socket, Framing::Sofh);
            (0..count).for_each(|_| writer.write(black_box(&report)).unwrap());
            writer.flush().unwrap();
            socket.shutdown(Shutdown::Write).unwrap();
            assert_eq!((&socket).read(&mut [0]).unwrap(), 0);
        });
        let confirmed = Case::new("confirmed", || {
            let mut sender = Sender::connect(address.clone()).unwrap();
            (0..count).for_each(|_| sender.write(black_box(&report)).unwrap());
            assert_eq!(sender.close().unwrap().unconfirmed, 0);
        });
        compare(workload, count * (6 + report.encoded_len()), count, [bare, confirmed]);
    }
    handle.stop();
    assert!(thread.join().unwrap().unwrap().rejected.is_empty());
}

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    for (name, table) in
        [("scan", scan as fn()), ("memory", memory), ("loopback", loopback), ("confirmed", confirmed)]
    {
        if filter.as_ref().is_none_or(|filter| filter == name) {
            table();
        }
    }
}
