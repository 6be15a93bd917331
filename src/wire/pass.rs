//! How much a walk over a message does.

use super::layout::GroupSpec;

/// What a generated `read` function does on this call.
pub trait Pass {
    /// Whether it validates text. If not, the view holds `""`.
    const READS_TEXT: bool;
    /// The pass for the entries of groups.
    type Nested: Pass;

    /// Whether it takes only the block lengths of this version.
    const IS_STRICT: bool = false;
    /// Whether an earlier strict pass has shown that the message is as expected.
    const IS_PROVEN: bool = false;

    /// The only count that a strict pass takes for a group. What it expects is then a constant.
    #[inline(always)]
    fn expected_count(_: &GroupSpec) -> Option<usize> {
        None
    }
}

/// Validates everything.
#[derive(Debug)]
pub enum Check {}
/// Reads one entry of a checked message, and only steps over its groups.
pub(super) enum Read {}
/// Finds the end of an entry.
pub(super) enum Skip {}

impl Pass for Check {
    const READS_TEXT: bool = true;
    type Nested = Check;
}
impl Pass for Read {
    const READS_TEXT: bool = true;
    type Nested = Skip;
}
impl Pass for Skip {
    const READS_TEXT: bool = false;
    type Nested = Skip;
}
