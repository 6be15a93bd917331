//! Checks the recorded statistics against a direct computation.

use burn::module::Param;
use burn::nn::Linear;
use burn::optim::GradientsParams;
use burn::tensor::{DType, Device, Tensor};
use statwire::Message;
use statwire::collect::Recorder;

#[test]
fn every_float_type_gives_its_values_and_gradients() {
    [DType::F16, DType::BF16, DType::F32, DType::F64].into_iter().for_each(check);
}

fn check(dtype: DType) {
    let device = Device::flex().autodiff();
    let weight = Param::from_tensor(Tensor::<2>::from_floats([[0.5], [2.0]], &device).cast(dtype));
    let bias = Some(Param::from_tensor(Tensor::<1>::zeros([1], &device).cast(dtype)));
    let model = vec![Linear { weight, bias }];
    assert_eq!(model[0].weight.val().dtype(), dtype);
    let loss = model[0].forward(Tensor::<2>::from_floats([[3.0, -4.0]], &device).cast(dtype)).sum();
    let gradients = GradientsParams::from_grads(loss.backward(), &model);

    let mut messages = Vec::new();
    let mut recorder = Recorder::builder().build(&mut messages);
    (9..=10).for_each(|iteration| {
        statwire_burn::record(&mut recorder.step(iteration), &model, &gradients).unwrap()
    });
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
    assert_eq!([weight.parameters.mean, bias.parameters.mean], [1.25, 0.0].map(Some));
}
