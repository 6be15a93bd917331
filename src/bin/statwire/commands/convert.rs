//! `statwire convert`.

use anyhow::Result;

use crate::args::Convert;
use crate::output::write_framed;
use crate::source::{Health, Source};

pub fn run(args: &Convert, limit: usize) -> Result<Health> {
    let mut source = Source::open(&args.source, limit, false)?;
    write_framed(&args.output, &args.source.input, limit, |writer| source.feed(writer))
}
