//! Checks the recorded statistics against a direct computation.

use candle_core::{DType, Device, Tensor};
use candle_nn::{Init, Optimizer, SGD, VarMap};
use statwire::Message;
use statwire::collect::Recorder;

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

        let mut reports = messages
            .iter()
            .filter_map(|it| if let Message::Update(report) = it { Some(report) } else { None });
        assert_eq!(reports.next().unwrap().params, []);
        let [unused, used] = &reports.next().unwrap().params[..] else { panic!("{messages:?}") };
        assert_eq!((unused.parameters.mean, unused.gradients.mean), (Some(7.0), None));
        // Two steps of [-1.5, 2] lead from [1, 1] to [-2, 5].
        let magnitudes = [&used.parameters, &used.gradients, &used.updates].map(|stats| stats.mean_magnitude);
        assert_eq!(
            (magnitudes, used.updates.mean, used.learning_rate),
            ([3.5, 3.5, 1.75].map(Some), Some(0.25), Some(0.5))
        );
    }
    Ok(())
}
