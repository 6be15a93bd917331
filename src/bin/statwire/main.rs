//! The `statwire` command.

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

use std::process::ExitCode;

use args::{Cli, Command};
use source::Health;

fn main() -> ExitCode {
    let cli = Cli::from_command_line();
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
        Command::Completions { shell } => commands::completions::run(*shell),
        Command::Listen(args) => commands::listen::run(args, limit),
        Command::Send(args) => commands::send::run(args, limit),
    };
    match result {
        Ok(Health::Intact) => ExitCode::SUCCESS,
        Ok(Health::Damaged) => ExitCode::FAILURE,
        Err(error) if output::reader_has_left(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
