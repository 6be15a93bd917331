//! The `statwire` command.

fn main() -> std::process::ExitCode {
    statwire::cli::run(std::env::args_os()).into()
}
