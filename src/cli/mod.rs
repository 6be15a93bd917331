//! The `statwire` command. It is in the library so that the Python package can install it too.
#![allow(clippy::indexing_slicing)]

mod args;
mod commands;
mod json_output;
mod output;
mod paths;
mod progress;
mod screen;
mod source;
mod terminal;
mod warnings;

use std::ffi::OsString;

use args::{Cli, Command};
use source::Health;

/// Takes the program's name and its arguments, and gives the exit status. Wrong usage and `--help` end the process.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = Cli::from_arguments(Vec::from_iter(arguments));
    let limit = cli.max_message_bytes;
    let result = match &cli.command {
        Command::Decode(args) if args.schema.is_empty() => commands::decode::run(args, limit),
        Command::Decode(args) => commands::decode_schema::run(args, limit),
        Command::Check(args) => commands::check::run(args),
        Command::Generate(args) => commands::generate::run(args),
        Command::Encode(args) => commands::encode::run(args, limit),
        Command::Convert(args) => commands::convert::run(args, limit),
        Command::Info(args) => commands::info::run(args, limit),
        Command::Compare(args) => commands::compare::run(args, limit),
        Command::Export(args) => commands::export::run(args, limit),
        Command::Serve(args) => commands::serve::run(args, limit),
        Command::Completions { shell } => commands::completions::run(*shell),
        Command::Listen(args) => commands::listen::run(args, limit),
        Command::Send(args) => commands::send::run(args, limit),
    };
    match result {
        Ok(Health::Intact) => 0,
        Ok(Health::Damaged) => 1,
        Err(error) if output::reader_has_left(&error) => 0,
        Err(error) => {
            terminal::say(format_args!("error: {error:#}"));
            1
        }
    }
}
