//! `statwire completions`.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

use crate::cli::args::Cli;
use crate::cli::output::Output;
use crate::cli::source::Health;

pub fn run(shell: clap_complete::Shell) -> Result<Health> {
    // The generator panics if its writer fails, so it gets one that cannot.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "statwire", &mut script);
    let mut output = Output::stdout(&[""; 0])?;
    output.write_all(&script)?;
    output.finish().map(|()| Health::Intact)
}
