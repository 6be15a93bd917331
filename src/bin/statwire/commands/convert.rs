//! `statwire convert`.

use std::io::Write;

use anyhow::{Result, ensure};
use statwire::analysis::Position;
use statwire::io::{Frame, Record, Writer};

use crate::args::{Convert, FramingArg};
use crate::output::write_framed;
use crate::source::{Consumer, Foreign, Health, Reading, Source};

pub fn run(args: &Convert, limit: usize) -> Result<Health> {
    let is_raw = matches!(args.output.framing, FramingArg::Raw);
    // Without a frame around it, a message of an unknown kind could not be told from damage.
    let foreign = if is_raw { Foreign::None } else { Foreign::kept(args.keep_foreign) };
    let mut source = Source::open(&args.source, limit, Reading { foreign, ..Reading::default() })?;
    let input = &source.name.clone();
    write_framed(&args.output, &source.paths(), limit, |writer| {
        source.feed(&mut Copier { writer, is_raw, input })
    })
}

/// Copies messages unchanged.
struct Copier<'a, W: Write> {
    writer: &'a mut Writer<W>,
    is_raw: bool,
    input: &'a str,
}

impl<W: Write> Consumer for Copier<'_, W> {
    fn message(&mut self, frame: &Frame<'_>, _: Position) -> Result<()> {
        let mut unknown = frame.bytes.iter().skip(frame.view.as_bytes().len());
        ensure!(
            !self.is_raw || unknown.all(|&byte| byte == 0),
            "{}: the {} at byte {} has parts from a newer schema, which only a framing can delimit",
            self.input,
            frame.view.kind(),
            frame.offset
        );
        Ok(self.writer.write(frame)?)
    }

    fn foreign(&mut self, record: &Record<'_>) -> Result<()> {
        Ok(self.writer.write(record)?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(self.writer.flush()?)
    }
}
