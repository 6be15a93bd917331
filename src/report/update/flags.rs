//! How statistics map to the schema's enums and flags.

use crate::messages::dl4j::types::{StatsType, SummaryType, UpdateFieldsPresent as Flags};

pub const PARAM_TENSORS: [StatsType; 3] = [StatsType::PARAMETERS, StatsType::GRADIENTS, StatsType::UPDATES];
pub const LAYER_TENSORS: [StatsType; 1] = [StatsType::ACTIVATIONS];
pub const SUMMARIES: [SummaryType; 3] = [SummaryType::MEAN, SummaryType::STDEV, SummaryType::MEAN_MAGNITUDE];

// Each statistic has four consecutive bits in `fieldsPresent`, one for each `StatsType` in order. Callers
// pass only enum values that the schema has, so the shifts cannot overflow.

#[inline]
pub const fn histogram_flag(tensor: StatsType) -> Flags {
    Flags(Flags::HISTOGRAM_PARAMETERS.0 << tensor.0)
}

#[inline]
pub const fn summary_flag(tensor: StatsType, summary: SummaryType) -> Flags {
    Flags(Flags::MEAN_PARAMETERS.0 << (4 * summary.0 + tensor.0))
}

#[inline]
pub fn summary_flags(tensor: StatsType) -> Flags {
    SUMMARIES.into_iter().fold(Flags::default(), |all, summary| all | summary_flag(tensor, summary))
}
