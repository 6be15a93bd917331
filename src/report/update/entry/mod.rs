//! The entries of `perParameterStats`: the statistics of one parameter or layer each.
//!
//! There are two parsers, called walks. The fast `ordered` walk accepts what every known writer produces. The
//! `plain` walk accepts any valid entry, and gives the error for an invalid one. Checking and reading both
//! use them.
//!
//! Every function between a caller's loop and the ordered walk is `inline(always)`. An entry is some 300
//! bytes of values, which a call would have to pass through memory.

mod located;
mod ordered;
mod plain;
#[cfg(test)]
mod tests;
mod write;

use super::flags::{LAYER_TENSORS, PARAM_TENSORS};
use crate::messages::dl4j::types::StatsType;
use crate::messages::dl4j::update::per_parameter_stats::SPEC;
use crate::report::{Layer, LayerView, Param, ParamView, StatsView};
use crate::wire::__private::Fault;
pub use write::{encoded_len, write_layer, write_param};

/// What the check has learnt about the entries so far.
#[derive(Clone, Copy, Default)]
pub struct Findings<'a> {
    pub needs_plain_walk: bool,
    /// The first parameter with activations, or layer with a parameter's statistics. It is reported only at
    /// the end, because a wrong number of names is the likelier cause and the clearer error.
    pub misplaced: Option<&'a [u8]>,
}

/// A cursor over the entries. `CHECK` is false if they were validated before.
#[derive(Clone)]
pub struct Entries<'a, const CHECK: bool> {
    pub rest: &'a [u8],
    pub findings: Findings<'a>,
    block_len: usize,
    ordered: ordered::Walk<CHECK>,
}

impl<'a, const CHECK: bool> Entries<'a, CHECK> {
    /// `needs_plain_walk` is what the check found, if there has been one.
    #[inline]
    pub fn new(rest: &'a [u8], block_len: usize, needs_plain_walk: bool) -> Self {
        let ordered = ordered::Walk::new(block_len == SPEC.block_len && !needs_plain_walk);
        Self { rest, findings: Findings::default(), block_len, ordered }
    }

    #[inline(always)]
    pub fn param(&mut self, name: &'a str, has_rate: bool) -> Result<ParamView<'a>, Fault> {
        let (rate, [parameters, gradients, updates]) = self.next(PARAM_TENSORS)?;
        Ok(Param { name, learning_rate: has_rate.then_some(rate), parameters, gradients, updates })
    }

    #[inline(always)]
    pub fn layer(&mut self, name: &'a str) -> Result<LayerView<'a>, Fault> {
        let (_, [activations]) = self.next(LAYER_TENSORS)?;
        Ok(Layer { name, activations })
    }

    #[inline(always)]
    fn next<const N: usize>(&mut self, kinds: [StatsType; N]) -> Result<(f32, [StatsView<'a>; N]), Fault> {
        let (mut spare, found);
        spare = [None; N];
        let entry = match self.ordered.locate(self.rest, kinds, &mut spare) {
            Some(entry) => entry,
            None => {
                found = plain::find(self.rest, self.block_len)?;
                let misplaced = self.findings.misplaced.or(found.has_other_than(kinds).then_some(self.rest));
                self.findings = Findings { needs_plain_walk: true, misplaced };
                found.located(kinds)
            }
        };
        self.rest = entry.rest;
        Ok((entry.block.learning_rate(), entry.stats(kinds)))
    }
}
