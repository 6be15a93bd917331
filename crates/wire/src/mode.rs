//! How much a walk over a message does.

/// Selects, at compile time, what a generated `read` function does with text and with nested groups.
pub trait WalkMode {
    const TEXT: TextMode;
    /// Whether the walk gives up unless the message is as this version writes it, with its rare groups empty.
    const IS_USUAL: bool = false;
    /// The mode for the entries of groups.
    type Nested: WalkMode;
}

/// What a mode does with text. Unless it is `Read`, the view holds `""` in place of the text.
#[derive(Debug)]
pub enum TextMode {
    Skipped,
    Checked,
    Read,
}

/// Reads a message, and checks all that is in its groups.
#[derive(Debug)]
pub enum Parse {}
/// Like `Parse`, for the usual message of a type that has rare groups.
pub(super) enum Usual {}
/// Checks an entry.
#[derive(Debug)]
pub enum Check {}
/// Reads an entry of a checked message, and steps over its groups.
pub(super) enum Read {}
/// Finds the end of an entry.
pub(super) enum Skip {}

impl WalkMode for Parse {
    const TEXT: TextMode = TextMode::Read;
    type Nested = Check;
}
impl WalkMode for Usual {
    const TEXT: TextMode = TextMode::Read;
    const IS_USUAL: bool = true;
    type Nested = Check;
}
impl WalkMode for Check {
    const TEXT: TextMode = TextMode::Checked;
    type Nested = Check;
}
impl WalkMode for Read {
    const TEXT: TextMode = TextMode::Read;
    type Nested = Skip;
}
impl WalkMode for Skip {
    const TEXT: TextMode = TextMode::Skipped;
    type Nested = Skip;
}
