//! A real `Learner`, recorded by the logger alone and together with `Run::step`.

use burn::data::dataloader::DataLoaderBuilder;
use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::InMemDataset;
use burn::module::{Module, Param};
use burn::optim::SgdConfig;
use burn::optim::lr_scheduler::constant::ConstantLr;
use burn::tensor::{Device, Tensor, TensorData};
use burn::train::metric::{LearningRateMetric, LossMetric};
use burn::train::{
    InferenceStep, Learner, LearnerSummary, RegressionOutput, SupervisedTraining, TrainOutput, TrainStep,
};
use statwire::Input;
use statwire::collect::Recorder;
use statwire::report::TensorRole;
use statwire_burn::Run;

/// Its loss is `weight * point`, so at a rate of 1 each batch takes its point off the weight.
#[derive(Module, Debug)]
struct Model {
    weight: Param<Tensor<2>>,
    #[module(skip)]
    run: Option<Run>,
}

impl InferenceStep for Model {
    type Input = Tensor<2>;
    type Output = RegressionOutput;

    fn step(&self, points: Tensor<2>) -> RegressionOutput {
        let product = self.weight.val() * points.clone();
        RegressionOutput::new(product.clone().sum(), product, points)
    }
}

impl TrainStep for Model {
    type Input = Tensor<2>;
    type Output = RegressionOutput;

    fn step(&self, points: Tensor<2>) -> TrainOutput<RegressionOutput> {
        let output = InferenceStep::step(self, points);
        let output = TrainOutput::new(self, output.loss.backward(), output);
        if let Some(run) = &self.run {
            let loss = output.item.loss.clone().into_scalar::<f32>();
            run.step(|step| statwire_burn::record(step.score(loss), self, &output.grads)).unwrap();
        }
        output
    }
}

struct Column;

impl Batcher<f32, Tensor<2>> for Column {
    fn batch(&self, points: Vec<f32>, device: &Device) -> Tensor<2> {
        Tensor::from_data(TensorData::new(points, [1, 1]), device)
    }
}

#[test]
fn each_batch_is_one_step_whoever_begins_it() {
    for records_tensors in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("run.statwire");
        let run = Run::new(Recorder::builder().summaries_every(1).open(&log).unwrap());
        let weight = Param::from_tensor(Tensor::from_floats([[10.0]], &Device::flex().autodiff()));
        let model = Model { weight, run: records_tensors.then(|| run.clone()) };
        let loader = || DataLoaderBuilder::new(Column).batch_size(1).build(InMemDataset::new(vec![1.0, 2.0]));
        let outcome = SupervisedTraining::new(folder.path(), loader(), loader())
            .metric_train_numeric(LossMetric::new())
            .metric_train_numeric(LearningRateMetric::new())
            .metric_valid_numeric(LossMetric::new())
            .with_metric_logger(run.logger(folder.path()))
            .num_epochs(2)
            .launch(Learner::new(model, SgdConfig::new().init(), ConstantLr::new(1.0)));
        assert!(outcome.error.is_none());
        run.finish().unwrap();

        let (mut scores, mut gradients, mut scalars) = (Vec::new(), Vec::new(), Vec::new());
        for step in Input::open(&log).unwrap().steps().map(Result::unwrap) {
            scores.extend(step.score.map(|score| (step.iteration, score)));
            let tensors = step.tensors.iter().filter(|tensor| tensor.role() == TensorRole::GRADIENTS);
            gradients.extend(tensors.map(|tensor| tensor.mean().unwrap()));
            scalars.extend(step.scalars.iter().map(|(name, value)| (name.to_owned(), step.iteration, value)));
        }
        let series =
            |tag: &str| Vec::from_iter(scalars.iter().filter(|it| it.0 == tag).map(|it| (it.1, it.2)));
        assert_eq!(scores, [(0, 10.0), (1, 18.0), (2, 7.0), (3, 12.0)]);
        assert_eq!(series("train/Loss"), scores);
        assert_eq!(series("train_epoch/Loss"), [(1, 14.0), (3, 9.5)]);
        assert_eq!(series("valid/Loss"), [(1, 10.5), (3, 6.0)]);
        assert_eq!(gradients, if records_tensors { &[1.0, 2.0, 1.0, 2.0][..] } else { &[] });
        let summary = LearnerSummary::new(folder.path(), &["Loss"]).unwrap();
        assert_eq!(Vec::from_iter(summary.metrics.valid[0].entries.iter().map(|it| it.value)), [10.5, 6.0]);
    }
}
