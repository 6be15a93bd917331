//! Trains a small candle network to tell a disc from its surroundings, records the run, and reads
//! the log back.
//!
//! `cargo run --example train [LOG]`

use std::error::Error;

use candle_core::{D, DType, Device, Tensor};
use candle_nn::{Activation, AdamW, Module, VarBuilder, VarMap, linear, loss, seq};
use statwire::collect::Recorder;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const BATCH: usize = 64;
const HIDDEN: usize = 32;
const ITERATIONS: i32 = 300;
const LEARNING_RATE: f64 = 0.005;

fn main() -> Result<()> {
    let log = std::env::args().nth(1).unwrap_or_else(|| "candle.statwire".into());
    let session = train(&log)?;
    read_back(&log, &session)
}

fn train(log: &str) -> Result<String> {
    let variables = VarMap::new();
    let builder = VarBuilder::from_varmap(&variables, DType::F32, &Device::Cpu);
    let model = seq().add(linear(2, HIDDEN, builder.pp("hidden"))?).add(Activation::Relu).add(linear(
        HIDDEN,
        2,
        builder.pp("output"),
    )?);
    let mut optimiser = AdamW::new_lr(variables.all_vars(), LEARNING_RATE)?;

    let mut recorder = Recorder::builder().setting("optimiser", "AdamW").open(log)?;
    for iteration in 1..=ITERATIONS {
        let points = Tensor::rand(-1f32, 1f32, (BATCH, 2), &Device::Cpu)?;
        let labels = points.sqr()?.sum(1)?.lt(0.64)?.to_dtype(DType::U32)?;

        let logits = model.forward(&points)?;
        let loss = loss::cross_entropy(&logits, &labels)?;
        let accuracy = logits.argmax(D::Minus1)?.eq(&labels)?.to_dtype(DType::F32)?.mean_all()?;

        let mut step = recorder.step(iteration);
        step.score(loss.to_scalar::<f32>()?).batch_size(BATCH);
        step.scalar("accuracy", accuracy.to_scalar::<f32>()?);
        statwire_candle::optimize(&mut step, &mut optimiser, &variables, &loss.backward()?)?;
    }
    let session = recorder.session_id().to_owned();
    recorder.finish()?;
    Ok(session)
}

fn read_back(log: &str, session: &str) -> Result<()> {
    let mut losses = Vec::new();
    for step in statwire::Input::open(log)?.steps() {
        let step = step?;
        // A log is appended to, so it may hold earlier runs.
        losses.extend(step.score.filter(|_| step.session_id == session));
    }
    let means: Vec<_> =
        losses.chunks(50).map(|chunk| chunk.iter().sum::<f64>() / chunk.len() as f64).collect();
    println!("mean loss per 50 iterations: {means:.3?}");
    if means.last() < means.first() { Ok(()) } else { Err("the loss did not fall".into()) }
}
