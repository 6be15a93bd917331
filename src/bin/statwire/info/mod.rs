//! `statwire info`: an input summed up in one screen, or as JSON.

mod overview;
mod screen;
mod series;
mod worker;

use std::io::Write;

use anyhow::Result;

use crate::args::Info;
use crate::json_output::write_json_line;
use crate::output::Output;
use crate::source::{Health, Source};
use overview::Overview;

pub fn run(args: &Info, limit: usize) -> Result<Health> {
    let mut output = Output::stdout(&args.source.input)?;
    let mut source = Source::open(&args.source, limit, false)?;
    let mut overview = Overview::new(source.input.content());
    let health = source.feed(&mut overview)?;
    overview.filtered_out = source.filtered_out;
    let mut text = Vec::new();
    if args.json {
        write_json_line(&mut text, &overview)?;
    } else {
        text = screen::render(&source.name, &overview).into();
    }
    output.write_all(&text)?;
    output.finish().map(|()| health)
}
