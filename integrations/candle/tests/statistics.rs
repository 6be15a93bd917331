//! Checks the recorded statistics against a direct computation.

use candle_core::{DType, Device, Tensor};
use candle_nn::{Init, Optimizer, SGD, VarMap};
use statwire::Message;
use statwire::collect::Recorder;
use statwire::report::TensorRole;

#[test]
fn every_float_type_gives_its_values_gradients_and_updates() -> candle_core::Result<()> {
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        let (variables, mut messages) = (VarMap::new(), Vec::new());
        let weights = variables.get(2, "used", Init::Const(1.0), dtype, &Device::Cpu)?;
        variables.get(2, "unused", Init::Const(7.0), dtype, &Device::Cpu)?;
        let inputs = Tensor::new(&[3f32, -4.0], &Device::Cpu)?.to_dtype(dtype)?;
        let (mut optimizer, mut recorder) =
            (SGD::new(variables.all_vars(), 0.5)?, Recorder::builder().build(&mut messages));
        for iteration in 9..=10 {
            let gradients = (&weights * &inputs)?.sum_all()?.backward()?;
            statwire_candle::optimize(&mut recorder.step(iteration), &mut optimizer, &variables, &gradients)?;
        }
        recorder.finish().unwrap();

        let mut steps =
            messages.iter().filter_map(|it| if let Message::Step(step) = it { Some(step) } else { None });
        assert!(steps.next().unwrap().tensors.is_empty());
        let step = steps.next().unwrap();
        let figures = step.tensors.iter().map(|it| (it.name(), it.role(), it.mean(), it.mean_magnitude()));
        // Two steps of [-1.5, 2] lead from [1, 1] to [-2, 5].
        let expected = [
            ("unused", TensorRole::PARAMETERS, Some(7.0), Some(7.0)),
            ("used", TensorRole::PARAMETERS, Some(1.5), Some(3.5)),
            ("used", TensorRole::GRADIENTS, Some(-0.5), Some(3.5)),
            ("used", TensorRole::UPDATES, Some(0.25), Some(1.75)),
        ];
        assert_eq!((Vec::from_iter(figures), step.learning_rates.get("used")), (expected.into(), Some(0.5)));
    }
    Ok(())
}
