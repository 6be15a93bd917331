//! What a step costs the trainer: without I/O beside two clock reads, and into a log beside a plain append.

mod support;

use std::fs::File;
use std::hint::black_box;
use std::io::Write;
use std::time::Instant;

use statwire::collect::Recorder;
use statwire::io::{Framing, Writer};
use support::race::{Case, race};

fn step_case(name: &str, period: u32, named_scalars: usize) -> Case<'static> {
    let builder = Recorder::builder().scalars_every(period).summaries_every(0).histograms_every(0);
    let (mut recorder, mut iteration) = (builder.build(Writer::new(std::io::sink(), Framing::Log)), 0i32);
    Case::new(name, move || {
        iteration = iteration.wrapping_add(1);
        let mut step = recorder.step(iteration);
        step.score(black_box(0.5)).batch_size(64);
        for name in ["accuracy", "learning_rate"].iter().take(named_scalars) {
            step.scalar(name, black_box(0.9));
        }
    })
}

/// A score for each step, into a log in the temporary folder, beside appending as many bytes to a plain file.
fn into_a_log() {
    let folder = tempfile::tempdir().unwrap();
    let (mut recorder, mut iteration) = (Recorder::open(folder.path().join("run.statwire")).unwrap(), 0i64);
    let mut file = File::options().append(true).create(true).open(folder.path().join("plain")).unwrap();
    print(&mut [
        Case::new("a plain append", || file.write_all(&[7; 256]).unwrap()),
        Case::new("a step into a log", || {
            iteration += 1;
            recorder.step(iteration).score(black_box(0.5)).batch_size(64);
        }),
    ]);
}

fn main() {
    print(&mut [
        Case::new("two clock reads", || Instant::now().elapsed()),
        step_case("a step that is not due", 0, 0),
        step_case("score and batch size", 1, 0),
        step_case("and two named scalars", 1, 2),
    ]);
    into_a_log();
}

fn print(cases: &mut [Case<'_>]) {
    let times = race(cases, 200);
    for (case, time) in cases.iter().zip(&times) {
        println!("{:<24}{time:>7.0} ns{:>7.1} x", case.name, time / times[0]);
    }
}
