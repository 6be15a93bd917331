//! `statwire convert`.

use std::io::Write;

use anyhow::Result;
use statwire::analysis::Position;
use statwire::io::{Frame, Record, Writer};

use crate::args::{Convert, FramingArg};
use crate::output::write_framed;
use crate::source::{Consumer, Foreign, Health, Reading, Source};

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

/// Copies messages unchanged.
impl<W: Write> Consumer for Writer<W> {
    fn message(&mut self, frame: &Frame<'_>, _: Position) -> Result<()> {
        Ok(self.write(frame)?)
    }

    fn foreign(&mut self, record: &Record<'_>) -> Result<()> {
        Ok(self.write(record)?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(Writer::flush(self)?)
    }
}
