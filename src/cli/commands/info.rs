//! `statwire info`: inputs summed up in one screen, or as JSON.

use std::io::{BufWriter, Write};

use crate::analysis::Overview;
use anyhow::Result;

use crate::cli::args::Info;
use crate::cli::json_output::write_json_line;
use crate::cli::output::Output;
use crate::cli::screen;
use crate::cli::source::{Health, OpenInputs, POLL_INTERVAL, Reading};

const CLEAR_SCREEN: &[u8] = b"\x1b[H\x1b[2J";

pub fn run(args: &Info, limit: usize) -> Result<Health> {
    let mut source = OpenInputs::open(&args.source, limit, Reading::history(args.follow))?;
    let mut output = Output::stdout(&source.paths())?;
    let (mut overview, mut shown) = (Overview::default(), Vec::new());
    loop {
        source.sum_up(|scan, observer| overview.read(scan, observer))?;
        // The JSON of thousands of workers is too long to hold.
        if args.json && !args.follow {
            let mut buffered = BufWriter::new(&mut output);
            write_json_line(&mut buffered, &overview).and_then(|()| buffered.flush())?;
            return Ok(source.conclude());
        }
        let mut text = Vec::new();
        if args.json {
            write_json_line(&mut text, &overview)?;
        } else {
            text = screen::info::render(&source.name, &overview).into();
        }
        if text != shown {
            let separator = if output.is_terminal() { CLEAR_SCREEN } else { b"\n" };
            output.write_all(if shown.is_empty() || args.json { b"" } else { separator })?;
            output.write_all(&text).and_then(|()| output.flush())?;
            shown = text;
        }
        if !source.scan.is_following() {
            return output.finish().map(|()| source.conclude());
        }
        std::thread::sleep(5 * POLL_INTERVAL);
    }
}
