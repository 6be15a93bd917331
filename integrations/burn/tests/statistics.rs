//! Checks the recorded statistics against a direct computation.

use burn::nn::LinearConfig;
use burn::optim::GradientsParams;
use burn::tensor::{Device, Tensor};
use statwire::Message;
use statwire::collect::Recorder;

#[test]
fn values_and_gradients_are_those_of_the_module() {
    let device = Device::flex().autodiff();
    let model = vec![LinearConfig::new(2, 1).init(&device)];
    let loss = model[0].forward(Tensor::<2>::from_floats([[3.0, -4.0]], &device)).sum();
    let gradients = GradientsParams::from_grads(loss.backward(), &model);

    let mut messages = Vec::new();
    let mut recorder = Recorder::builder().build(&mut messages);
    (9..=10).for_each(|iteration| statwire_burn::record(&mut recorder.step(iteration), &model, &gradients));
    recorder.finish().unwrap();

    let mut reports =
        messages.iter().filter_map(|it| if let Message::Update(report) = it { Some(report) } else { None });
    assert_eq!(reports.next().unwrap().params, []);
    let [weight, bias] = &reports.next().unwrap().params[..] else { panic!("{messages:?}") };
    assert_eq!([&weight.name, &bias.name], ["0.weight", "0.bias"]);
    assert_eq!(
        [weight.gradients.mean, weight.gradients.mean_magnitude, bias.gradients.mean],
        [-0.5, 3.5, 1.0].map(Some)
    );
    let mean = model[0].weight.val().into_data().iter::<f64>().sum::<f64>() / 2.0;
    assert!((weight.parameters.mean.unwrap() - mean).abs() < 1e-12);
}
