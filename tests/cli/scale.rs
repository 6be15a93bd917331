//! Many workers, many restarts and long logs.

use serde_json::json;
use statwire::analysis::Overview;
use statwire::io::{Framing, LogWriter, Writer};
use statwire::{Encode, StepReport};

use super::runs::json;
use crate::support::cli::Folder;

fn step(session: usize, worker: usize, score: f64) -> StepReport {
    let mut step = StepReport::new(format!("run{session}"), worker.to_string());
    step.score = Some(score);
    step
}

fn write_log(folder: &Folder, messages: impl IntoIterator<Item: Encode>) {
    let mut log = Writer::new(std::fs::File::create(folder.path("log")).unwrap(), Framing::Log);
    messages.into_iter().for_each(|message| log.write(&message).unwrap());
    log.flush().unwrap();
}

/// The bytes that this thread reads while it does `work`.
fn bytes_read(work: impl FnOnce()) -> u64 {
    let count = || {
        let counts = std::fs::read_to_string("/proc/thread-self/io").unwrap();
        counts.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
    };
    let before = count();
    work();
    count() - before
}

#[test]
fn compare_ranks_many_ranks_or_refuses() {
    let folder = Folder::new();
    write_log(&folder, (0..21).flat_map(|run| (0..512).map(move |rank| step(run, rank, 30.0 - run as f64))));
    let best = &json(&folder, "compare log")["runs"][0];
    assert_eq!([&best["session_id"], &best["workers"]], [&json!("run20"), &json!(512)]);

    write_log(&folder, (0..=Overview::MAX_WORKERS).map(|run| step(run, 0, -(run as f64))));
    assert!(folder.run("compare log").ends(1, "more than 65536 workers").stdout.is_empty());
}

#[test]
fn opening_and_appending_read_no_more_of_a_longer_log_or_beside_more_writers() {
    let folder = Folder::new();
    write_log(&folder, (0..10_000).map(|_| step(0, 0, 1.0)));
    let whole = folder.read("log").repeat(20);
    for (cut, most) in [(0, 300_000), (7, 12 << 20)] {
        folder.write("log", &whole[..whole.len() - cut]);
        assert!(bytes_read(|| drop(LogWriter::open(folder.path("log")).unwrap())) < most);
        assert_eq!(folder.read("log").len(), whole.len() - if cut > 0 { whole.len() / 200_000 } else { 0 });
    }

    let mut writers = Vec::from_iter((0..200).map(|_| LogWriter::open(folder.path("log")).unwrap()));
    let append = |log: &mut LogWriter| log.write(&step(0, 0, 1.0)).and_then(|()| log.flush()).unwrap();
    assert!(bytes_read(|| (0..5).for_each(|_| writers.iter_mut().for_each(append))) < 1000 * 600);
}
