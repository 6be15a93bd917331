//! `statwire compare`.

use std::io::Write;

use anyhow::Result;
use statwire::analysis::shown::{NO_SCORE, nearest};
use statwire::analysis::{Goal, Overview, Ranking, Worker};

use crate::args::Compare;
use crate::json_output::write_json_line;
use crate::output::Output;
use crate::screen;
use crate::source::{Health, OpenInputs, Reading};
use crate::terminal::warn;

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
    warn_of_absent_figures(&overview, &ranking);
    let mut text = Vec::new();
    if args.json {
        write_json_line(&mut text, &comparison)?;
    } else {
        text = screen::compare::render(&comparison, &ranking).into();
    }
    output.write_all(&text)?;
    output.finish().map(|()| source.conclude())
}

pub fn warn_of_absent_figures(overview: &Overview, ranking: &Ranking) {
    let names = || overview.workers.iter().flat_map(|it| it.scalars.keys()).map(String::as_str);
    for tag in ranking.scalars().filter(|&tag| names().all(|name| name != tag)) {
        warn(format_args!("no run has a scalar named `{tag}`{}", nearest(tag, names())));
    }
    let has_no_score = overview.workers.iter().all(|it| it.score.is_empty());
    if has_no_score && ranking.scalars().next().is_none() && overview.workers.iter().any(Worker::lacks_score)
    {
        warn(format_args!("{NO_SCORE} --by ranks by any scalar{}", nearest("loss", names())));
    }
}
