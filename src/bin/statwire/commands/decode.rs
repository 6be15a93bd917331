//! `statwire decode`.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use statwire::Message;
use statwire::io::Frame;

use crate::args::Decode;
use crate::output::Output;
use crate::source::{Consumer, Health, Source};
use crate::terminal::is_unprintable;

pub fn run(args: &Decode, limit: usize) -> Result<Health> {
    let output = BufWriter::with_capacity(64 << 10, Output::stdout(&args.source.input)?);
    let mut source = Source::open(&args.source, limit, args.follow)?.printing_results();
    source.feed(&mut Printer { output, message: Message::default() })
}

struct Printer {
    output: BufWriter<Output>,
    message: Message,
}

impl Consumer for Printer {
    fn message(&mut self, frame: Frame<'_>) -> Result<()> {
        frame.view.copy_into(&mut self.message);
        Ok(write_json_line(&mut self.output, &self.message)?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(self.output.flush()?)
    }
}

pub fn write_json_line(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *output, TerminalSafe))?;
    output.write_all(b"\n")
}

/// JSON itself escapes only the control characters below U+0020.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    #[inline]
    fn write_string_fragment<W: ?Sized + Write>(&mut self, output: &mut W, text: &str) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7F) {
            return output.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|c| {
            if is_unprintable(c) { write!(output, "\\u{:04x}", u32::from(c)) } else { write!(output, "{c}") }
        })
    }
}
