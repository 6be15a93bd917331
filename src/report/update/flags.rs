//! How statistics map to the schema's enums and flags.

use crate::messages::dl4j::types::{StatsType, SummaryType, UpdateFieldsPresent as Flags};

pub const PARAM_TENSORS: [StatsType; 3] = [StatsType::PARAMETERS, StatsType::GRADIENTS, StatsType::UPDATES];
pub const LAYER_TENSORS: [StatsType; 1] = [StatsType::ACTIVATIONS];
pub const SUMMARIES: [SummaryType; 3] = [SummaryType::MEAN, SummaryType::STDEV, SummaryType::MEAN_MAGNITUDE];

// Each statistic has four flags in a row, in the order of `StatsType`.

/// No flag for a value from a newer schema.
#[inline(always)]
pub const fn histogram_flag(tensor: StatsType) -> Flags {
    if tensor.0 > StatsType::ACTIVATIONS.0 {
        crate::wire::cold();
        return Flags(0);
    }
    Flags(Flags::HISTOGRAM_PARAMETERS.0 << tensor.0)
}

/// No flag for a value from a newer schema.
#[inline(always)]
pub const fn summary_flag(tensor: StatsType, summary: SummaryType) -> Flags {
    if tensor.0 > StatsType::ACTIVATIONS.0 || summary.0 > SummaryType::MEAN_MAGNITUDE.0 {
        return Flags(0);
    }
    Flags(Flags::MEAN_PARAMETERS.0 << (4 * summary.0 + tensor.0))
}

#[inline(always)]
pub fn summary_flags(tensors: &[StatsType]) -> Flags {
    let flags = tensors.iter().flat_map(|&tensor| SUMMARIES.map(|summary| summary_flag(tensor, summary)));
    flags.fold(Flags(0), |all, flag| all | flag)
}

pub const LAYER_FLAGS: Flags = Flags(
    Flags::HISTOGRAM_ACTIVATIONS.0
        | Flags::MEAN_ACTIVATIONS.0
        | Flags::STDEV_ACTIVATIONS.0
        | Flags::MEAN_MAGNITUDE_ACTIVATIONS.0,
);
