//! The commands.

pub mod compare;
pub mod convert;
pub mod decode;
pub mod encode;
pub mod export;
pub mod info;
pub mod listen;
pub mod schema;
pub mod send;

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use statwire::analysis::Position;
use statwire::io::{Frame, Record, Writer};

use crate::args::Cli;
use crate::output::Output;
use crate::source::{Consumer, Health};

pub fn completions(shell: clap_complete::Shell) -> Result<Health> {
    // The generator panics if its writer fails, so it gets one that cannot.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "statwire", &mut script);
    let mut output = Output::stdout(&[""; 0])?;
    output.write_all(&script)?;
    output.finish().map(|()| Health::Intact)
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
