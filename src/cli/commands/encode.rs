//! `statwire encode`.

use std::fs::File;
use std::io::{self, Read};

use crate::json;
use anyhow::{Context, Result};

use crate::cli::args::Encode;
use crate::cli::output::write_framed;
use crate::cli::paths::{input_len, input_name, is_standard};
use crate::cli::progress::Progress;
use crate::cli::source::Health;

pub fn run(args: &Encode, limit: usize) -> Result<Health> {
    let name = input_name(&args.input);
    let len = input_len(&args.input);
    let source: Box<dyn Read> = if is_standard(&args.input) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(&args.input).with_context(|| format!("cannot open {name}"))?)
    };
    let source = Tracked { source, position: 0, progress: Progress::new(len) };
    let mut json = json::Reader::new(source).with_max_message_len(limit);
    write_framed(&args.output, &[&args.input], limit, |writer| {
        while let Some(message) = json.next().transpose().with_context(|| name.clone())? {
            match writer.write(&message) {
                Err(error @ crate::io::Error::Io(_)) => return Err(error.into()),
                written => written.with_context(|| format!("{name}: line {}", json.line()))?,
            }
            // The next read of a pipe may block for as long as its writer likes.
            if len.is_none() && is_standard(&args.output.output) {
                writer.flush()?;
            }
        }
        Ok(Health::Intact)
    })
}

struct Tracked<R> {
    source: R,
    position: u64,
    progress: Progress,
}

impl<R: Read> Read for Tracked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.progress.show(self.position);
        self.source.read(buffer).inspect(|&len| self.position += len as u64)
    }
}
