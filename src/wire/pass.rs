//! How much a walk over a message does.

/// Selects, at compile time, what a generated `read` function does with text and with nested groups.
pub trait Pass {
    const TEXT: Text;
    /// The pass for the entries of groups.
    type Nested: Pass;
}

/// What a pass does with text. Unless it is `Read`, the view holds `""` in place of the text.
#[derive(Debug)]
pub enum Text {
    Skipped,
    Checked,
    Read,
}

/// Reads a message, and checks all that is in its groups.
#[derive(Debug)]
pub enum Parse {}
/// Checks an entry.
#[derive(Debug)]
pub enum Check {}
/// Reads an entry of a checked message, and steps over its groups.
pub(super) enum Read {}
/// Finds the end of an entry.
pub(super) enum Skip {}

impl Pass for Parse {
    const TEXT: Text = Text::Read;
    type Nested = Check;
}
impl Pass for Check {
    const TEXT: Text = Text::Checked;
    type Nested = Check;
}
impl Pass for Read {
    const TEXT: Text = Text::Read;
    type Nested = Skip;
}
impl Pass for Skip {
    const TEXT: Text = Text::Skipped;
    type Nested = Skip;
}
