//! What a step costs the trainer, beside two clock reads, with a destination that does no I/O.

mod support;

use std::hint::black_box;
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

fn main() {
    let mut cases = [
        Case::new("two clock reads", || Instant::now().elapsed()),
        step_case("a step that is not due", 0, 0),
        step_case("score and batch size", 1, 0),
        step_case("and two named scalars", 1, 2),
    ];
    let times = race(&mut cases, 200);
    for (case, time) in cases.iter().zip(&times) {
        println!("{:<24}{time:>7.0} ns{:>7.1} x", case.name, time / times[0]);
    }
}
