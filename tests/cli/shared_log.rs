//! Several processes that record into one log.

use std::fs::File;
use std::io::Write;
use std::process::{Child, Command, Stdio};

use statwire::collect::Recorder;
use statwire::io::{Event, Frame, Framing, LogWriter, SliceReader};

use crate::support::cli::{Folder, wait_until};
use crate::support::reading::{framed, update};

const NAME: &str = "cli::shared_log::four_processes_lose_nothing_while_a_fifth_is_killed_a_hundred_times";

/// What each of the processes does. The victim's records span many pages, so that a kill can cut one.
fn record(worker: &str) {
    let is_victim = worker == "victim";
    let builder = Recorder::builder().worker_id(worker).histograms_every(is_victim.into()).bins(20_000);
    let (mut recorder, mut steps) = (builder.open("log").unwrap(), 0);
    File::create(worker).unwrap();
    while !std::path::Path::new("stop").exists() {
        recorder.step(steps).score(0.5).gradients("w", &[1.0f32, 2.0][..usize::from(is_victim) * 2]);
        steps += 1i64;
        std::thread::sleep(std::time::Duration::from_micros(if is_victim { 0 } else { 2000 }));
    }
    recorder.finish().unwrap();
    std::fs::write(worker, steps.to_string()).unwrap();
}

#[test]
fn four_processes_lose_nothing_while_a_fifth_is_killed_a_hundred_times() {
    if let Ok(worker) = std::env::var("STATWIRE_TEST_WORKER") {
        return record(&worker);
    }
    let folder = Folder::new();
    let start = |worker: &str| -> Child {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([NAME, "--exact"]).env("STATWIRE_TEST_WORKER", worker).current_dir(folder.path(""));
        let child = command.stdout(Stdio::null()).spawn().unwrap();
        wait_until(|| folder.path(worker).exists());
        child
    };
    let workers = ["0", "1", "2", "3"].map(start);
    for round in 0..100u64 {
        let mut victim = start("victim");
        std::thread::sleep(std::time::Duration::from_micros(round * 7919 % 1000));
        victim.kill().and_then(|()| victim.wait()).unwrap();
        std::fs::remove_file(folder.path("victim")).unwrap();
    }
    folder.write("stop", "");
    workers.into_iter().for_each(|mut worker| assert!(worker.wait().unwrap().success()));

    let mut next = [0; 4];
    for event in SliceReader::new(&folder.read("log")).unwrap() {
        let Event::Message(frame) = event else { panic!("{event}") };
        if let Some((step, worker)) =
            frame.view.step().zip(frame.view.origin().worker_id.parse::<usize>().ok())
        {
            assert_eq!(step.iteration(), next[worker]);
            next[worker] += 1;
        }
    }
    assert_eq!(
        next.map(|steps| steps.to_string().into_bytes()),
        ["0", "1", "2", "3"].map(|it| folder.read(it))
    );
}

#[test]
fn the_tail_of_a_killed_writer_goes_at_the_next_append_wherever_it_is_cut() {
    let (folder, [ours, theirs]) = (Folder::new(), [update("ours", 1), update("theirs", 1)]);
    let (mut writer, record) =
        (LogWriter::open(folder.path("log")).unwrap(), framed(Framing::Log, &[&theirs]));
    let mut other = File::options().append(true).open(folder.path("log")).unwrap();
    for len in 0..record.len() {
        other.write_all(&[&record, &record[..len]].concat()).unwrap();
        writer.write(&Frame::parse(&ours).unwrap()).and_then(|()| writer.flush()).unwrap();
    }
    assert!(folder.read("log") == framed(Framing::Log, &[theirs, ours]).repeat(record.len()));
}

#[test]
fn a_lock_that_is_never_given_back_holds_a_writer_up_only_once() {
    let folder = Folder::new();
    let holder = File::create(folder.path("log")).unwrap();
    holder.lock().unwrap();
    let mut recorder = Recorder::open(folder.path("log")).unwrap();
    (0..1000).for_each(|iteration| _ = recorder.step(iteration).score(0.5));
    recorder.finish().unwrap();
    assert!(folder.run("info log").quiet().text().contains("in 1000 steps"));
}
