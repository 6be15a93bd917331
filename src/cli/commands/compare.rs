//! `statwire compare`.

use std::io::Write;

use crate::analysis::{Goal, Overview};
use anyhow::Result;

use crate::cli::args::Compare;
use crate::cli::json_output::write_json_line;
use crate::cli::output::Output;
use crate::cli::screen;
use crate::cli::source::{Health, OpenInputs, Reading};
use crate::cli::terminal::warn;

pub fn run(args: &Compare, limit: usize) -> Result<Health> {
    let mut source = OpenInputs::open(&args.source, limit, Reading::history(false))?;
    let mut output = Output::stdout(&source.paths())?;
    let lowest = args.min.iter().map(|tag| (tag, Goal::Lowest));
    let highest = args.max.iter().map(|tag| (tag, Goal::Highest));
    let ranking = args.ranking.build(&Vec::from_iter(lowest.chain(highest)));
    let mut overview = Overview::default().with_scalars(ranking.scalars());
    source.sum_up(|scan, observer| overview.read(scan, observer))?;
    overview.expect_all_workers()?;
    let comparison = overview.compare(&ranking);
    ranking.warnings(&overview).iter().for_each(warn);
    let mut text = Vec::new();
    if args.json {
        write_json_line(&mut text, &comparison)?;
    } else {
        text = screen::compare::render(&comparison, &ranking).into();
    }
    output.write_all(&text)?;
    output.finish().map(|()| source.conclude())
}
