//! `statwire check`.

use std::io::Write;

use anyhow::Result;
use statwire::sbe::{self, Schema};

use crate::args::Check;
use crate::output::Output;
use crate::source::Health;

pub fn run(args: &Check) -> Result<Health> {
    let changes = sbe::check(&Schema::load(&args.old)?, &Schema::load(&args.new)?);
    match writeln!(Output::stdout(&[&args.old, &args.new])?, "{changes}") {
        // The status is the verdict, also for a reader that has left.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if changes.is_safe() { Health::Intact } else { Health::Damaged }),
    }
}
