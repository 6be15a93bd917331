//! `statwire decode`.

use std::io::{BufWriter, Write};

use crate::Message;
use crate::io::Frame;
use anyhow::Result;

use crate::cli::args::Decode;
use crate::cli::json_output::write_json_line;
use crate::cli::output::Output;
use crate::cli::source::{Consumer, Health, OpenInputs, Reading};

pub fn run(args: &Decode, limit: usize) -> Result<Health> {
    // Before the input is read, since the shell may just have made it the output.
    Output::stdout(&args.source.inputs)?;
    let mut source =
        OpenInputs::open(&args.source, limit, Reading { follows: args.follow, ..Reading::default() })?
            .printing_results();
    let output = BufWriter::with_capacity(64 << 10, Output::stdout(&source.paths())?);
    source.feed(&mut Printer { output, message: Message::default() })
}

struct Printer {
    output: BufWriter<Output>,
    message: Message,
}

impl Consumer for Printer {
    fn message(&mut self, frame: &Frame<'_>) -> Result<()> {
        frame.view.copy_into(&mut self.message);
        Ok(write_json_line(&mut self.output, &self.message)?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(self.output.flush()?)
    }
}
