//! `statwire decode --schema`.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use statwire::dynamic::{self, Decoder, Event};
use statwire::io::Reader;

use super::load_schema;
use crate::args::Decode;
use crate::json_output::write_json_line;
use crate::output::Output;
use crate::paths::{input_len, input_name, is_standard};
use crate::source::{Health, POLL_INTERVAL};
use crate::terminal::{counted, say, warn};

pub fn run(schema: &Path, args: &Decode, limit: usize) -> Result<Health> {
    let (decoder, paths, mut health) =
        (Decoder::new(&load_schema(schema)?), &args.source.inputs, Health::Intact);
    ensure!(!args.follow || paths.len() == 1, "--schema can follow only one file");
    for path in paths {
        match decode_one(&decoder, path, args.follow, limit) {
            Ok(Health::Intact) => {}
            Ok(Health::Damaged) => health = Health::Damaged,
            // Only faults of an input have that type. One of the output would strike every input alike.
            Err(error) if !error.is::<statwire::io::Error>() => return Err(error),
            Err(error) => {
                say(format_args!("error: {error:#}"));
                health = Health::Damaged;
            }
        }
    }
    Ok(health)
}

fn decode_one(decoder: &Decoder, path: &Path, follow: bool, limit: usize) -> Result<Health> {
    if is_standard(path) {
        return print(decoder, Reader::new(io::stdin()).with_max_message_len(limit), path, false);
    }
    let file = File::open(path)
        .map_err(statwire::io::Error::from)
        .with_context(|| format!("cannot open {}", path.display()))?;
    let (records, follows) = (Reader::new(file).with_max_message_len(limit), follow && path.is_file());
    print(decoder, if follows { records.following_path(path) } else { records }, path, follows)
}

/// Keeps only the start of a long line, since a few bytes can stand for a great many empty entries.
struct Line(Vec<u8>);

impl Line {
    const LONGEST: usize = 8 << 20;
}

impl Write for Line {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() < Self::LONGEST {
            self.0.extend_from_slice(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn print(decoder: &Decoder, records: Reader<impl Read>, path: &Path, follows: bool) -> Result<Health> {
    let (name, is_stream) = (input_name(path), input_len(path).is_none());
    let (mut reader, mut output) =
        (dynamic::Reader::new(decoder, records), BufWriter::new(Output::stdout(&[path])?));
    let (mut health, mut line, mut has_decoded) = (Health::Intact, Line(Vec::new()), false);
    let (mut foreign, mut first_foreign) = (0, None);
    loop {
        let problem = match reader.next_event().with_context(|| name.clone())? {
            Some(Event::Message { message, offset, .. }) => {
                // A message that cannot be spelt must not leave half a line behind.
                line.0.clear();
                let spelt = write_json_line(&mut line, &message);
                match (&spelt, line.0.len() < Line::LONGEST) {
                    (Ok(()), true) => output.write_all(&line.0)?,
                    (Ok(()), false) => write_json_line(&mut output, &message)?,
                    (Err(_), _) => {}
                }
                has_decoded |= spelt.is_ok();
                spelt.err().map(|error| format!("{} at byte {offset}: {error}", message.name()))
            }
            Some(Event::Refused { error, offset, .. }) => {
                let problem = format!("{} at byte {offset}: {}", error.element(), error.kind());
                if error.is_foreign() && !reader.is_lost() {
                    foreign += 1;
                    first_foreign.get_or_insert(problem);
                    continue;
                }
                Some(problem)
            }
            Some(Event::Damaged(damage)) => Some(damage.to_string()),
            Some(Event::CutOff(range)) => {
                warn(format_args!("{name}: the last message is cut off: bytes {range:?} are incomplete"));
                None
            }
            Some(_) => None,
            None => {
                if !follows || reader.is_lost() {
                    break;
                }
                output.flush()?;
                std::thread::sleep(POLL_INTERVAL);
                None
            }
        };
        if let Some(problem) = problem {
            health = Health::Damaged;
            say(format_args!("error: {name}: {problem}"));
        }
        if is_stream {
            output.flush()?;
        }
    }
    output.flush()?;
    if reader.is_lost() {
        say(format_args!("{name}: without a framing, nothing can be read after a bad message"));
    }
    match first_foreign {
        Some(first) if !has_decoded => {
            say(format_args!("error: {name}: no message is of this schema; the first: {first}"));
            health = Health::Damaged;
        }
        Some(first) => warn(format_args!(
            "{name}: skipped {} that the schema lacks; the first: {first}",
            counted(foreign, "message")
        )),
        None => {}
    }
    Ok(health)
}
