//! Trains a small candle network to tell a disc from its surroundings, records the run, and reads
//! the log back.
//!
//! `cargo run --manifest-path examples/candle/Cargo.toml [LOG]`

use std::error::Error;

use candle_core::{D, DType, Device, Tensor, Var};
use candle_nn::{Activation, AdamW, Module, Optimizer, VarBuilder, VarMap, linear, loss, seq};
use statwire::collect::{Detail, Recorder};
use statwire::io::Event;
use statwire::{Input, MessageView};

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

    // Sorted, so that every run lists its parameters in the same order.
    let mut params: Vec<(String, Var)> = variables.data().lock().unwrap().clone().into_iter().collect();
    params.sort_by(|a, b| a.0.cmp(&b.0));

    let mut recorder = Recorder::builder().setting("optimiser", "AdamW").open(log)?;
    for iteration in 1..=ITERATIONS {
        let points = Tensor::rand(-1f32, 1f32, (BATCH, 2), &Device::Cpu)?;
        let labels = points.sqr()?.sum(1)?.lt(0.64)?.to_dtype(DType::U32)?;

        let logits = model.forward(&points)?;
        let loss = loss::cross_entropy(&logits, &labels)?;
        let accuracy = logits.argmax(D::Minus1)?.eq(&labels)?.to_dtype(DType::F32)?.mean_all()?;
        let gradients = loss.backward()?;

        let mut step = recorder.step(iteration);
        step.score(loss.to_scalar::<f32>()?).batch_size(BATCH);
        step.scalar("accuracy", accuracy.to_scalar::<f32>()?);

        // Tensors are copied only on the steps that record them. The optimiser works in place,
        // so an update is the difference from a copy made beforehand.
        let due = if step.is_due(Detail::Tensors) { &params[..] } else { &[] };
        let before = due.iter().map(|(_, param)| param.copy()).collect::<candle_core::Result<Vec<_>>>()?;
        optimiser.step(&gradients)?;
        for ((name, param), before) in due.iter().zip(before) {
            step.parameters(name, &values(param)?).updates(name, &values(&param.sub(&before)?)?);
            step.learning_rate(name, LEARNING_RATE);
            if let Some(gradient) = gradients.get(param) {
                step.gradients(name, &values(gradient)?);
            }
        }
    }
    let session = recorder.session_id().to_owned();
    recorder.finish()?;
    Ok(session)
}

fn values(tensor: &Tensor) -> candle_core::Result<Vec<f32>> {
    tensor.flatten_all()?.to_vec1()
}

fn read_back(log: &str, session: &str) -> Result<()> {
    let (mut input, mut losses) = (Input::open(log)?, Vec::new());
    println!("{log}, session {session}");
    while let Some(event) = input.next_event()? {
        let Event::Message(frame) = event else {
            eprintln!("{event}");
            continue;
        };
        match frame.view {
            // A log is appended to, so it may hold earlier runs.
            view if view.origin().session_id != session => {}
            MessageView::Update(report) => {
                losses.extend(report.score());
                if report.iteration() == ITERATIONS {
                    for param in report.params() {
                        let ratio = param.update_ratio().ok_or("no update ratio")?;
                        let gradient = param.gradients.mean_magnitude.ok_or("no gradients")?;
                        println!("{:<14} last gradient {gradient:.1e}, update ratio {ratio:.1e}", param.name);
                    }
                }
            }
            _ => {}
        }
    }
    let means: Vec<_> =
        losses.chunks(50).map(|chunk| chunk.iter().sum::<f64>() / chunk.len() as f64).collect();
    println!("mean loss per 50 iterations: {means:.3?}");
    if means.last() < means.first() { Ok(()) } else { Err("the loss did not fall".into()) }
}
