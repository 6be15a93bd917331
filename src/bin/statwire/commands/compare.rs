//! `statwire compare`.

use std::io::Write;

use anyhow::Result;
use statwire::analysis::{Goal, Overview, Ranking};

use crate::args::Compare;
use crate::json_output::write_json_line;
use crate::output::Output;
use crate::screen;
use crate::source::{Health, OpenInputs, Reading};
use crate::terminal::warn;

pub fn run(args: &Compare, limit: usize) -> Result<Health> {
    let mut source = OpenInputs::open(&args.source, limit, Reading::history(false))?;
    let mut output = Output::stdout(&source.paths())?;
    let ranking = ranking(args);
    let mut overview = Overview::default().with_scalars(ranking.scalars());
    source.sum_up(|scan, observer| overview.read(scan, observer))?;
    overview.expect_all_workers()?;
    let comparison = overview.compare(&ranking);
    for tag in
        ranking.scalars().filter(|&tag| comparison.runs.iter().all(|run| !run.scalars.contains_key(tag)))
    {
        warn(format_args!("no run has a scalar named `{tag}`"));
    }
    let mut text = Vec::new();
    if args.json {
        write_json_line(&mut text, &comparison)?;
    } else {
        text = screen::compare::render(&comparison, &ranking).into();
    }
    output.write_all(&text)?;
    output.finish().map(|()| source.conclude())
}

fn ranking(args: &Compare) -> Ranking {
    let goals =
        args.min.iter().map(|tag| (tag, Goal::Lowest)).chain(args.max.iter().map(|tag| (tag, Goal::Highest)));
    let ranking = goals.fold(Ranking::default(), |ranking, (tag, goal)| ranking.with_figure(tag, goal));
    let goal = if args.descending || args.max.contains(&args.by) { Goal::Highest } else { Goal::Lowest };
    ranking.with_key(&args.by, goal).with_best(args.best)
}
