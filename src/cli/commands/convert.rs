//! `statwire convert`.

use std::io::Write;

use crate::io::{Frame, Record, Writer};
use crate::report::Kind;
use crate::{MessageView, dl4j};
use anyhow::{Context, Result, ensure};

use crate::cli::args::{Convert, FramingArg};
use crate::cli::output::write_framed;
use crate::cli::source::{Consumer, Foreign, Health, OpenInputs, Reading};
use crate::cli::terminal::{counted, warn};

pub fn run(args: &Convert, limit: usize) -> Result<Health> {
    let is_raw = matches!(args.output.framing, FramingArg::Raw);
    // Without a frame around it, a message of an unknown kind could not be told from damage.
    let foreign =
        if is_raw || args.layout.is_some() { Foreign::None } else { Foreign::kept(args.keep_foreign) };
    let mut source = OpenInputs::open(
        &args.source,
        limit,
        Reading { foreign, joins: args.layout.is_some(), ..Reading::default() },
    )?
    .writing(&args.output.output);
    let input = &source.name.clone();
    write_framed(&args.output, &source.paths(), limit, |writer| {
        let mut copier = Copier { writer, is_raw, input };
        if args.layout.is_none() {
            return source.feed(&mut copier);
        }
        let mut converter = ToDl4j { copier, left_out: 0, scalars: 0 };
        let health = source.feed(&mut converter)?;
        if converter.left_out + converter.scalars > 0 {
            let (messages, scalars) =
                (counted(converter.left_out, "message"), counted(converter.scalars, "named scalar"));
            warn(format_args!(
                "{input}: left out {scalars} and {messages} that DL4J's layout has no place for"
            ));
        }
        Ok(health)
    })
}

/// Copies messages unchanged.
struct Copier<'a, W: Write> {
    writer: &'a mut Writer<W>,
    is_raw: bool,
    input: &'a str,
}

impl<W: Write> Consumer for Copier<'_, W> {
    fn message(&mut self, frame: &Frame<'_>) -> Result<()> {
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

/// Makes an update of each step, and copies DL4J's other messages.
struct ToDl4j<'a, W: Write> {
    copier: Copier<'a, W>,
    left_out: u64,
    scalars: u64,
}

impl<W: Write> Consumer for ToDl4j<'_, W> {
    fn message(&mut self, frame: &Frame<'_>) -> Result<()> {
        match &frame.view {
            MessageView::Step(step) => {
                self.scalars += step.scalars().len() as u64;
                let (input, iteration) = (self.copier.input, step.iteration());
                let update = dl4j::encode_step(step).with_context(|| {
                    format!("{input}: step {iteration} cannot be written in DL4J's layout")
                })?;
                update.map_or(Ok(()), |update| self.copier.message(&Frame::parse(&update)?))
            }
            view if matches!(view.kind(), Kind::StaticInfo | Kind::StorageMetadata) => {
                self.copier.message(frame)
            }
            _ => {
                self.left_out += 1;
                Ok(())
            }
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.copier.flush()
    }
}
