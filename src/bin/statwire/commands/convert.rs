//! `statwire convert`.

use anyhow::Result;

use crate::args::{Convert, FramingArg};
use crate::output::write_framed;
use crate::source::{Health, Source};

pub fn run(args: &Convert, limit: usize) -> Result<Health> {
    let mut source = Source::open(&args.source, limit, false)?;
    // Without a frame around it, a message of an unknown kind could not be told from damage.
    if !matches!(args.output.framing, FramingArg::Raw) {
        source = source.keeping_foreign(args.keep_foreign);
    }
    write_framed(&args.output, &args.source.input, limit, |writer| source.feed(writer))
}
