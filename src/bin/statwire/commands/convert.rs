//! `statwire convert`.

use anyhow::Result;

use crate::args::{Convert, FramingArg};
use crate::output::write_framed;
use crate::source::{Foreign, Health, Reading, Source};

pub fn run(args: &Convert, limit: usize) -> Result<Health> {
    // Without a frame around it, a message of an unknown kind could not be told from damage.
    let foreign = if matches!(args.output.framing, FramingArg::Raw) {
        Foreign::None
    } else {
        Foreign::kept(args.keep_foreign)
    };
    let mut source = Source::open(&args.source, limit, Reading { foreign, ..Reading::default() })?;
    write_framed(&args.output, &source.paths(), limit, |writer| source.feed(writer))
}
