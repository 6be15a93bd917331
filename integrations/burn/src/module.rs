//! Recording the parameters of a module and their gradients.

use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use burn::tensor::{DType, ExecutionError, Tensor};
use statwire::collect::{Destination, Detail, Step, bf16, f16};
use statwire::report::TensorRole;

/// Adds the values and gradients of each parameter to `step`, under names such as `hidden.weight`.
///
/// Nothing is copied unless `step` is due to record tensors. Set the step's score before this call,
/// because a score that has become NaN or infinite makes the tensors due.
///
/// # Errors
///
/// A tensor cannot be copied from its device. Those before it have been added.
pub fn record<D: Destination>(
    step: &mut Step<'_, D>,
    module: &impl Module,
    gradients: &GradientsParams,
) -> Result<(), ExecutionError> {
    if !step.is_due(Detail::Tensors) {
        return Ok(());
    }
    let mut visitor = Visitor { step, gradients, path: Vec::new(), result: Ok(()) };
    module.visit(&mut visitor);
    visitor.result
}

struct Visitor<'a, 'r, D: Destination> {
    step: &'a mut Step<'r, D>,
    gradients: &'a GradientsParams,
    path: Vec<String>,
    result: Result<(), ExecutionError>,
}

impl<D: Destination> Visitor<'_, '_, D> {
    fn add<const N: usize>(&mut self, role: TensorRole, tensor: Tensor<N>) -> Result<(), ExecutionError> {
        let (name, data) = (self.path.join("."), tensor.try_into_data()?);
        match (data.dtype(), data.as_slice::<f32>(), data.as_slice::<f16>(), data.as_slice::<bf16>()) {
            (DType::F32, Ok(values), ..) => self.step.tensor(role, &name, values),
            (DType::F16, _, Ok(values), _) => self.step.tensor(role, &name, values),
            (DType::BF16, .., Ok(values)) => self.step.tensor(role, &name, values),
            _ => self.step.tensor(role, &name, &Vec::from_iter(data.iter::<f64>())),
        };
        Ok(())
    }
}

impl<D: Destination> ModuleVisitor for Visitor<'_, '_, D> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.into());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const N: usize>(&mut self, param: &Param<Tensor<N>>) {
        if self.result.is_ok() {
            self.result = self.add(TensorRole::PARAMETERS, param.val()).and_then(|()| {
                let gradient = self.gradients.get::<N>(param.id);
                gradient.map_or(Ok(()), |gradient| self.add(TensorRole::GRADIENTS, gradient))
            });
        }
    }
}
