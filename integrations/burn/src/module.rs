//! Recording the parameters of a module and their gradients.

use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use burn::tensor::{DType, Tensor};
use statwire::collect::{Destination, Detail, Step, bf16, f16};
use statwire::report::TensorRole;

/// Adds the values and gradients of each parameter to `step`, under names such as `hidden.weight`.
///
/// Nothing is copied unless `step` is due to record tensors. Set the step's score before this call,
/// because a score that has become NaN or infinite makes the tensors due.
pub fn record<D: Destination>(step: &mut Step<'_, D>, module: &impl Module, gradients: &GradientsParams) {
    if step.is_due(Detail::Tensors) {
        module.visit(&mut Visitor { step, gradients, path: Vec::new() });
    }
}

struct Visitor<'a, 'r, D: Destination> {
    step: &'a mut Step<'r, D>,
    gradients: &'a GradientsParams,
    path: Vec<String>,
}

impl<D: Destination> Visitor<'_, '_, D> {
    fn add<const N: usize>(&mut self, role: TensorRole, tensor: Tensor<N>) {
        let (name, data) = (self.path.join("."), tensor.into_data());
        let is_added = match data.dtype() {
            DType::F32 => {
                data.as_slice::<f32>().map(|values| _ = self.step.tensor(role, &name, values)).is_ok()
            }
            DType::F16 => {
                data.as_slice::<f16>().map(|values| _ = self.step.tensor(role, &name, values)).is_ok()
            }
            DType::BF16 => {
                data.as_slice::<bf16>().map(|values| _ = self.step.tensor(role, &name, values)).is_ok()
            }
            _ => false,
        };
        if !is_added {
            self.step.tensor(role, &name, &Vec::from_iter(data.iter::<f64>()));
        }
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
        self.add(TensorRole::PARAMETERS, param.val());
        if let Some(gradient) = self.gradients.get::<N>(param.id) {
            self.add(TensorRole::GRADIENTS, gradient);
        }
    }
}
