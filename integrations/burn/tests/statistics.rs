//! Checks the recorded statistics against a direct computation.

use burn::module::Param;
use burn::nn::Linear;
use burn::optim::GradientsParams;
use burn::tensor::{DType, Device, Tensor};
use statwire::Message;
use statwire::collect::Recorder;
use statwire::report::TensorRole;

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

    let mut steps =
        messages.iter().filter_map(|it| if let Message::Step(step) = it { Some(step) } else { None });
    assert!(steps.next().unwrap().tensors.is_empty());
    let figures =
        steps.next().unwrap().tensors.iter().map(|it| (it.name(), it.role(), it.mean(), it.mean_magnitude()));
    let expected = [
        ("0.weight", TensorRole::PARAMETERS, Some(1.25), Some(1.25)),
        ("0.weight", TensorRole::GRADIENTS, Some(-0.5), Some(3.5)),
        ("0.bias", TensorRole::PARAMETERS, Some(0.0), Some(0.0)),
        ("0.bias", TensorRole::GRADIENTS, Some(1.0), Some(1.0)),
    ];
    assert_eq!(Vec::from_iter(figures), expected);
}
