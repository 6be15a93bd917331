//! Records the training of a candle model with statwire.

use std::sync::PoisonError;

use candle_core::backprop::GradStore;
use candle_core::{DType, Result, Tensor};
use candle_nn::{Optimizer, VarMap};
use statwire::collect::{Destination, Detail, Step, bf16, f16};
use statwire::report::TensorRole;

/// Calls `optimizer.step`, and adds each variable's gradients, update, new values and learning rate
/// to `step`. A variable without gradients gets only its values.
///
/// Nothing is copied unless `step` is due to record tensors. Set the step's score before this call,
/// because a score that has become NaN or infinite makes the tensors due.
///
/// # Errors
///
/// The optimiser fails, or a tensor cannot be copied from its device.
pub fn optimize<D: Destination>(
    step: &mut Step<'_, D>,
    optimizer: &mut impl Optimizer,
    variables: &VarMap,
    gradients: &GradStore,
) -> Result<()> {
    if !step.is_due(Detail::Tensors) {
        return optimizer.step(gradients);
    }
    let mut variables =
        Vec::from_iter(variables.data().lock().unwrap_or_else(PoisonError::into_inner).clone());
    variables.sort_by(|a, b| a.0.cmp(&b.0));
    // The optimiser works in place, so an update is the difference from a copy. `copy` would share
    // the variable's buffer on Metal.
    let before = variables.iter().map(|(_, variable)| {
        gradients.get(variable).map(|_| variable.detach().force_contiguous()).transpose()
    });
    let before = before.collect::<Result<Vec<_>>>()?;
    optimizer.step(gradients)?;
    for ((name, variable), before) in variables.iter().zip(before) {
        record(step, TensorRole::PARAMETERS, name, variable)?;
        if let Some((gradient, before)) = gradients.get(variable).zip(before) {
            // The difference of two half-precision values needs more bits than they have.
            let wide = if variable.dtype() == DType::F64 { DType::F64 } else { DType::F32 };
            let update = (variable.detach().to_dtype(wide)? - before.to_dtype(wide)?)?;
            record(step, TensorRole::GRADIENTS, name, gradient)?;
            record(step, TensorRole::UPDATES, name, &update)?;
            step.learning_rate(name, optimizer.learning_rate());
        }
    }
    Ok(())
}

/// Adds one tensor to `step`, such as a layer's output, if tensors are due.
///
/// # Errors
///
/// The tensor cannot be copied from its device.
pub fn record<D: Destination>(
    step: &mut Step<'_, D>,
    role: TensorRole,
    name: &str,
    tensor: &Tensor,
) -> Result<()> {
    if step.is_due(Detail::Tensors) {
        let flat = tensor.detach().flatten_all()?;
        match flat.dtype() {
            DType::F64 => step.tensor(role, name, &flat.to_vec1::<f64>()?),
            DType::F16 => step.tensor(role, name, &flat.to_vec1::<f16>()?),
            DType::BF16 => step.tensor(role, name, &flat.to_vec1::<bf16>()?),
            _ => step.tensor(role, name, &flat.to_dtype(DType::F32)?.to_vec1::<f32>()?),
        };
    }
    Ok(())
}
