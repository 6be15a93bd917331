//! `statwire check`.

use std::io::Write;

use crate::sbe::{self, Schema};
use anyhow::Result;

use crate::cli::args::Check;
use crate::cli::output::Output;
use crate::cli::source::Health;

pub fn run(args: &Check) -> Result<Health> {
    let changes = sbe::check(&Schema::load(&args.old)?, &Schema::load(&args.new)?);
    match writeln!(Output::stdout(&[&args.old, &args.new])?, "{changes}") {
        // The status is the verdict, also for a reader that has left.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if changes.is_safe() { Health::Intact } else { Health::Damaged }),
    }
}
