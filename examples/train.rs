//! Trains a small network on two interlocked spirals, records the run, and reads the log back.
//!
//! `cargo run --release --example train [LOG]`

use std::error::Error;
use std::time::Instant;

use statwire::Input;
use statwire::collect::{
    Detail, Iteration, LayerMonitor, OpProfiler, Pass, Recorder, ThroughputMeter, TransferTracker,
};
use statwire::report::{Direction, Model, Phase, TensorRole};

const SIZES: [usize; 4] = [2, 48, 48, 1];
const EXAMPLES: usize = 4096;
const BATCH: usize = 64;
const ITERATIONS: i32 = 3000;
const LEARNING_RATE: f32 = 0.02;
const MOMENTUM: f32 = 0.9;

fn main() -> Result<(), Box<dyn Error>> {
    let log = std::env::args().nth(1).unwrap_or_else(|| "run.statwire".into());
    let session = train(&log)?;
    read_back(&log, &session)
}

fn train(log: &str) -> Result<String, Box<dyn Error>> {
    let mut random = Random(1);
    let data: Vec<_> = (0..EXAMPLES).map(|index| spiral_point(index % 2, &mut random)).collect();
    let mut layers: Vec<_> = (0..SIZES.len() - 1).map(|index| Dense::new(index, &mut random)).collect();

    let model = Model { class: "SpiralNet".into(), layer_count: layers.len() as i32, ..Model::default() };
    let mut recorder =
        Recorder::builder().worker_id("worker-0").model(model).setting("momentum", MOMENTUM).open(log)?;
    let (mut meter, ops, transfers) =
        (ThroughputMeter::every(1000), OpProfiler::aggregate(), TransferTracker::new());
    meter.start();

    for iteration in 1..=ITERATIONS {
        let loading = Instant::now();
        let batch: Vec<_> = (0..BATCH).map(|_| &data[random.below(EXAMPLES)]).collect();
        let copy = transfers.start(0, Direction::HOST_TO_HOST, (BATCH * size_of::<[f32; 2]>()) as u64);
        let inputs: Vec<f32> = batch.iter().flat_map(|(point, _)| *point).collect();
        drop(copy);
        let loading = loading.elapsed();

        let pass = ops.pass(Phase::TRAINING);
        let logits = layers.iter_mut().fold(inputs, |input, layer| layer.forward(input, &pass));
        let (loss, accuracy, gradient) = cross_entropy(&logits, batch.iter().map(|(_, label)| *label));
        layers.iter_mut().rev().fold(gradient, |gradient, layer| layer.backward(&gradient, &pass));
        let optimiser = pass.op("optimiser");
        layers.iter_mut().flat_map(|layer| &mut layer.params).for_each(Param::descend);
        drop(optimiser);

        let mut step = recorder.step(iteration);
        step.score(loss).batch_size(BATCH).scalar("accuracy", accuracy).data_loading(loading);
        step.epoch((iteration as usize * BATCH / EXAMPLES) as u32);
        if step.is_due(Detail::Tensors) {
            for layer in &mut layers {
                step.activations(layer.monitor.name(), &layer.output);
                layer.monitor.observe(TensorRole::ACTIVATIONS, &layer.output);
                for Param { name, values, gradients, updates } in &layer.params {
                    step.parameters(name, values).gradients(name, gradients).updates(name, updates);
                    step.learning_rate(name, LEARNING_RATE);
                }
            }
        }
        drop(step);

        if let Some(throughput) = meter.record(Iteration::new(iteration, BATCH).score(loss)) {
            let rate = throughput.samples_per_second.unwrap_or_default();
            println!("step {iteration:>4}: loss {loss:.4}, {rate:.0} examples a second");
            recorder.record(ops.profile());
            recorder.record(LayerMonitor::profile(layers.iter().map(|layer| &layer.monitor)));
            recorder.record(transfers.profile());
        }
    }
    let session = recorder.session_id().to_owned();
    recorder.finish()?;
    Ok(session)
}

fn read_back(log: &str, session: &str) -> Result<(), Box<dyn Error>> {
    let (mut scores, mut last) = (Vec::new(), None);
    for step in Input::open(log)?.steps() {
        let step = step?;
        if step.session_id == session {
            scores.extend(step.score);
            last = if step.tensors.is_empty() { last } else { Some(step) };
        }
    }
    println!("\n{log}: {} steps of session {session}", scores.len());
    let means: Vec<_> =
        scores.chunks(500).map(|chunk| chunk.iter().sum::<f64>() / chunk.len() as f64).collect();
    println!("mean loss per 500 iterations: {means:.3?}");
    let last = last.ok_or("no step has tensors")?;
    let gradients = last.tensors.get("0_W", TensorRole::GRADIENTS).ok_or("no gradients of 0_W")?;
    let (norm, health) =
        (gradients.l2_norm().unwrap_or(f64::NAN), if gradients.has_non_finite() { "not " } else { "" });
    println!("gradients of 0_W at step {}: norm {norm:.1e}, {health}all finite", last.iteration);
    if means.last() < means.first() { Ok(()) } else { Err("the loss did not fall".into()) }
}

struct Param {
    name: String,
    values: Vec<f32>,
    gradients: Vec<f32>,
    updates: Vec<f32>,
}

impl Param {
    fn new(name: String, values: Vec<f32>) -> Self {
        Self { name, gradients: vec![0.0; values.len()], updates: vec![0.0; values.len()], values }
    }

    fn descend(&mut self) {
        for ((value, update), gradient) in self.values.iter_mut().zip(&mut self.updates).zip(&self.gradients)
        {
            *update = MOMENTUM * *update - LEARNING_RATE * gradient;
            *value += *update;
        }
    }
}

/// A fully connected layer, with tanh on all but the last.
struct Dense {
    /// The weights, a row for each output, and the biases.
    params: [Param; 2],
    inputs: usize,
    is_last: bool,
    input: Vec<f32>,
    output: Vec<f32>,
    monitor: LayerMonitor,
}

impl Dense {
    fn new(index: usize, random: &mut Random) -> Self {
        let (inputs, outputs) = (SIZES[index], SIZES[index + 1]);
        let mut values = |len| (0..len).map(|_| random.signed() * (6.0 / inputs as f32).sqrt()).collect();
        Self {
            params: [
                Param::new(format!("{index}_W"), values(inputs * outputs)),
                Param::new(format!("{index}_b"), values(outputs)),
            ],
            inputs,
            is_last: index + 2 == SIZES.len(),
            input: Vec::new(),
            output: Vec::new(),
            monitor: LayerMonitor::new(format!("dense{index}")),
        }
    }

    fn forward(&mut self, input: Vec<f32>, pass: &Pass<'_>) -> Vec<f32> {
        let [weights, biases] = &self.params;
        self.output = self.monitor.forward(BATCH, || {
            let matmul = pass.op("matmul");
            let mut output = Vec::new();
            for example in input.chunks(self.inputs) {
                let rows = weights.values.chunks(self.inputs).zip(&biases.values);
                output.extend(
                    rows.map(|(row, bias)| bias + row.iter().zip(example).map(|(w, x)| w * x).sum::<f32>()),
                );
            }
            drop(matmul);
            if !self.is_last {
                let _tanh = pass.op("tanh");
                output.iter_mut().for_each(|value| *value = value.tanh());
            }
            output
        });
        self.input = input;
        self.output.clone()
    }

    /// Takes the gradient of the output, and gives that of the input.
    fn backward(&mut self, gradient: &[f32], pass: &Pass<'_>) -> Vec<f32> {
        let [weights, biases] = &mut self.params;
        self.monitor.backward(BATCH, |_| {
            let _op = pass.op("matmul_backward");
            let (inputs, outputs) = (self.inputs, biases.values.len());
            let mut upstream = vec![0.0; self.input.len()];
            weights.gradients.fill(0.0);
            biases.gradients.fill(0.0);
            for (index, (gradient, output)) in gradient.iter().zip(&self.output).enumerate() {
                let delta = if self.is_last { *gradient } else { gradient * (1.0 - output * output) };
                let (example, row) = (index / outputs * inputs, index % outputs * inputs);
                biases.gradients[index % outputs] += delta;
                for column in 0..inputs {
                    weights.gradients[row + column] += delta * self.input[example + column];
                    upstream[example + column] += delta * weights.values[row + column];
                }
            }
            upstream
        })
    }
}

/// The mean loss, the accuracy, and the gradient of the logits.
fn cross_entropy(logits: &[f32], labels: impl Iterator<Item = f32>) -> (f32, f32, Vec<f32>) {
    let (mut loss, mut correct, mut gradient) = (0.0, 0.0, Vec::new());
    for (logit, label) in logits.iter().zip(labels) {
        loss += logit.max(0.0) - logit * label + (-logit.abs()).exp().ln_1p();
        correct += f32::from((*logit > 0.0) == (label > 0.5));
        gradient.push((1.0 / (1.0 + (-logit).exp()) - label) / BATCH as f32);
    }
    (loss / BATCH as f32, correct / BATCH as f32, gradient)
}

fn spiral_point(class: usize, random: &mut Random) -> ([f32; 2], f32) {
    let radius = 1.1 + random.signed();
    let angle = 4.5 * radius + class as f32 * std::f32::consts::PI + 0.9 * random.signed();
    ([radius * angle.cos(), radius * angle.sin()], class as f32)
}

/// A linear congruential generator, so that every run is the same.
struct Random(u64);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % end
    }

    fn signed(&mut self) -> f32 {
        self.below(1 << 20) as f32 / (1 << 19) as f32 - 1.0
    }
}
