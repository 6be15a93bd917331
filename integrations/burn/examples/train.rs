//! Fits a small network to a parabola: first in a loop of its own, then with a `Learner`, as one run.
//!
//! `cargo run --example train [LOG]`

use std::error::Error;

use burn::data::dataloader::DataLoaderBuilder;
use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::InMemDataset;
use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::optim::lr_scheduler::constant::ConstantLr;
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::{Device, Tensor, TensorData};
use burn::train::metric::LossMetric;
use burn::train::{InferenceStep, Learner, RegressionOutput, SupervisedTraining, TrainOutput, TrainStep};
use statwire::collect::Recorder;
use statwire_burn::Run;

const RATE: f64 = 0.02;
const POINTS: u8 = 64;

#[derive(Module, Debug)]
struct Model {
    hidden: Linear,
    output: Linear,
}

impl InferenceStep for Model {
    type Input = Tensor<2>;
    type Output = RegressionOutput;

    fn step(&self, points: Tensor<2>) -> RegressionOutput {
        let (guesses, targets) =
            (self.output.forward(self.hidden.forward(points.clone()).tanh()), points.powi_scalar(2));
        RegressionOutput::new((guesses.clone() - targets.clone()).powi_scalar(2).mean(), guesses, targets)
    }
}

impl TrainStep for Model {
    type Input = Tensor<2>;
    type Output = RegressionOutput;

    fn step(&self, points: Tensor<2>) -> TrainOutput<RegressionOutput> {
        let output = InferenceStep::step(self, points);
        TrainOutput::new(self, output.loss.backward(), output)
    }
}

struct Column;

impl Batcher<f32, Tensor<2>> for Column {
    fn batch(&self, points: Vec<f32>, device: &Device) -> Tensor<2> {
        let shape = [points.len(), 1];
        Tensor::from_data(TensorData::new(points, shape), device)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let log = std::env::args().nth(1).unwrap_or_else(|| "burn.statwire".into());
    let recorder = Recorder::builder().setting("lr", RATE).open(&log)?;
    let (session, run) = (recorder.session_id().to_owned(), Run::new(recorder));

    let device = Device::flex().autodiff();
    let points = Vec::from_iter((0..POINTS).map(|index| f32::from(index * 3 % POINTS) / 32.0 - 1.0));
    let mut model = Model {
        hidden: LinearConfig::new(1, 16).init(&device),
        output: LinearConfig::new(16, 1).init(&device),
    };
    let mut optimizer = AdamConfig::new().init();
    for _ in 0..100 {
        let loss = InferenceStep::step(&model, Column.batch(points.clone(), &device)).loss;
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        run.step(|step| statwire_burn::record(step.score(loss.into_scalar::<f32>()), &model, &gradients))?;
        model = optimizer.step(RATE, model, gradients);
    }

    let loader = || DataLoaderBuilder::new(Column).batch_size(32).build(InMemDataset::new(points.clone()));
    let folder = tempfile::tempdir()?;
    let outcome = SupervisedTraining::new(folder.path(), loader(), loader())
        .metric_train_numeric(LossMetric::new())
        .metric_valid_numeric(LossMetric::new())
        .with_metric_logger(run.logger(folder.path()))
        .num_epochs(5)
        .launch(Learner::new(model, optimizer, ConstantLr::new(RATE / 10.0)));
    if let Some(error) = outcome.error {
        return Err(error.into());
    }
    run.finish()?;

    let mut losses = Vec::new();
    for step in statwire::Input::open(&log)?.steps() {
        let step = step?;
        // A log is appended to, so it may hold earlier runs.
        losses.extend(step.score.filter(|_| step.session_id == session));
    }
    println!("{log}: {} steps, loss from {:.4} to {:.4}", losses.len(), losses[0], losses[losses.len() - 1]);
    if losses.len() == 110 && losses.last() < losses.first() {
        Ok(())
    } else {
        Err("the run is not as expected".into())
    }
}
