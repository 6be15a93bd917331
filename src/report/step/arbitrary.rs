//! `Arbitrary` for a step. Each is valid, and equals itself after a round trip.

use alloc::vec::Vec;

use arbitrary::{Result, Unstructured};

use super::{StepReport, Tensors};
use crate::report::TensorRole;
use crate::report::arbitrary::{double, few, single, text};
use crate::wire::__private::{any_list, arbitrary};

/// Few counts need more than 32 bits.
fn counts(u: &mut Unstructured<'_>) -> Result<Vec<u64>> {
    let shift = if u.ratio(1, 8)? { 0 } else { 32 };
    (0..u.int_in_range(0..=24)?).map(|_| Ok(u.arbitrary::<u64>()? >> shift)).collect()
}

arbitrary!(Tensors, |u| {
    let (mut tensors, mut name) = (Self::default(), text(u)?);
    for _ in 0..u.int_in_range(0..=8)? {
        if u.arbitrary()? {
            name = text(u)?;
        }
        let stats: super::TensorStats = u.arbitrary()?;
        let own_range = (double(u)?, double(u)?);
        let (min, max) =
            if u.ratio(1, 4)? { own_range } else { stats.min.zip(stats.max).unwrap_or(own_range) };
        let mut tensor = tensors.push(&name, TensorRole(u.int_in_range(0..=4)?), stats);
        if u.arbitrary()? {
            tensor.exponents(u.int_in_range(-40..=20)?, counts(u)?, counts(u)?);
        }
        if u.arbitrary()? {
            tensor.histogram(min, max, counts(u)?);
        }
    }
    Ok(tensors)
});

arbitrary!(StepReport, |u| Ok(Self {
    session_id: text(u)?,
    type_id: text(u)?,
    worker_id: text(u)?,
    tensors: u.arbitrary()?,
    figures: u.arbitrary()?,
    memory: u.arbitrary()?,
    devices: few(u)?,
    performance: u.arbitrary()?,
    gc: few(u)?,
    scalars: any_list(u, 0..=4, |u| Ok((text(u)?, double(u)?)))?.into_iter().collect(),
    learning_rates: any_list(u, 0..=4, |u| Ok((text(u)?, single(u)?)))?.into_iter().collect(),
    norms: few(u)?,
    metadata: u.arbitrary()?,
}));
