//! What `decode --schema` says of one input: its messages, and what went wrong.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use statwire::dynamic::{Event, Message, Place};
use statwire::io::Cause;

use crate::json_output::write_json_line;
use crate::output::Output;
use crate::paths::input_name;
use crate::terminal::{counted, say, warn};

pub const FRAMING_HINT: &str = "if its messages come in frames or packets with a header of their own, describe those \
                            with --length, --length-adjust, --frame-header and --packet-header";

/// So many problems are held back before the first message. A wrong framing makes one of every packet.
const HELD_PROBLEMS: usize = 20;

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

pub struct Printer {
    name: String,
    output: BufWriter<Output>,
    line: Line,
    pub has_decoded: bool,
    /// Whether it is no fault that the input holds nothing of the schema.
    pub is_optional: bool,
    /// Whether the input's own content shows its framing.
    pub is_self_framed: bool,
    pub has_layout: bool,
    pub is_lost: bool,
    /// Whether a header of the schema was seen, which shows that the framing is right.
    has_found_header: bool,
    problems: usize,
    held: Vec<String>,
    foreign: u64,
    first_foreign: Option<String>,
}

impl Printer {
    pub fn new(input: &Path) -> Result<Self> {
        Ok(Self {
            name: input_name(input),
            output: BufWriter::new(Output::stdout(&[input])?),
            line: Line(Vec::new()),
            has_decoded: false,
            is_optional: false,
            is_self_framed: false,
            has_layout: false,
            is_lost: false,
            has_found_header: false,
            problems: 0,
            held: Vec::new(),
            foreign: 0,
            first_foreign: None,
        })
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }

    pub fn print(&mut self, place: Option<Place>, event: Event<'_>) -> Result<()> {
        let placed = |problem: String| place.map_or_else(|| problem.clone(), |it| format!("{it}: {problem}"));
        let problem = match event {
            Event::Message { message, offset, .. } => {
                self.has_found_header = true;
                self.message(&message)?.map(|error| format!("{} at byte {offset}: {error}", message.name()))
            }
            Event::Refused { error, offset, .. } => {
                let problem = format!("{} at byte {offset}: {}", error.element(), error.kind());
                self.has_found_header |= error.is_of_schema();
                if error.is_foreign() {
                    self.foreign += 1;
                    self.first_foreign.get_or_insert_with(|| placed(problem.clone()));
                }
                (!error.is_foreign()).then_some(problem)
            }
            Event::Unframed { error, range, .. } => {
                self.has_found_header |= error.is_of_schema();
                Some(format!("bytes {range:?} are skipped: {}: {}", error.element(), error.kind()))
            }
            Event::Damaged(damage) => {
                self.has_found_header |= matches!(damage.cause, Cause::CaptureBlock | Cause::LinkType(_));
                Some(if damage.range.is_empty() { damage.cause.to_string() } else { damage.to_string() })
            }
            Event::CutOff(range) => {
                let what = match place {
                    Some(place) => format!("the capture ends inside {place}"),
                    None => format!("the last message is cut off: bytes {range:?} are incomplete"),
                };
                if self.is_framing_known() || place.is_some() {
                    warn(format_args!("{}: {what}", self.name));
                    return Ok(());
                }
                Some(what)
            }
            _ => None,
        };
        self.problems += usize::from(problem.is_some());
        self.held.extend(problem.filter(|_| self.held.len() < HELD_PROBLEMS).map(placed));
        if self.is_framing_known() {
            self.tell_problems();
        }
        Ok(())
    }

    fn is_framing_known(&self) -> bool {
        self.has_found_header || self.is_self_framed
    }

    fn tell_problems(&mut self) {
        self.held.drain(..).for_each(|problem| say(format_args!("error: {}: {problem}", self.name)));
    }

    /// Gives the error of a message that cannot be spelt, which must not leave half a line behind.
    fn message(&mut self, message: &Message<'_>) -> Result<Option<String>> {
        self.line.0.clear();
        if let Err(error) = write_json_line(&mut self.line, message) {
            return Ok(Some(error.to_string()));
        }
        match self.line.0.len() < Line::LONGEST {
            true => self.output.write_all(&self.line.0)?,
            false => write_json_line(&mut self.output, message)?,
        }
        self.has_decoded = true;
        Ok(None)
    }

    /// Gives whether the input was intact. An error of the output is passed on, since it strikes every input alike.
    pub fn finish(mut self, read: Result<()>) -> Result<bool> {
        let failure = match read {
            Err(error) if !error.is::<statwire::io::Error>() => return Err(error),
            other => other.err(),
        };
        self.output.flush()?;
        let (name, has_lost) = (self.name.clone(), self.foreign > 0 && self.is_lost);
        let why = match (&failure, &self.first_foreign) {
            (Some(error), _)
                if matches!(error.downcast_ref(), Some(statwire::io::Error::Unrecognized { .. })) =>
            {
                Some(format!("{name}: {error:#}"))
            }
            (None, Some(first))
                if !self.has_decoded && self.problems == 0 && self.is_framing_known() && !has_lost =>
            {
                Some(format!("{name}: no message is of this schema; the first: {first}"))
            }
            (None, Some(_)) if !self.is_framing_known() && self.has_layout && self.problems == 0 => {
                Some(format!(
                    "{name}: no message of the schema was found in {}; add another --schema, or check --frame-header",
                    counted(self.foreign, "frame")
                ))
            }
            (None, _) if !self.is_framing_known() && self.foreign + self.problems as u64 > 0 => {
                Some(format!("{name}: no message of the schema was found; {FRAMING_HINT}"))
            }
            _ => None,
        };
        if let Some(why) = why {
            say(format_args!("{}: {why}", if self.is_optional { "warning" } else { "error" }));
            return Ok(self.is_optional);
        }
        self.tell_problems();
        if let Some(error) = &failure {
            say(format_args!("error: {name}: {error:#}"));
        }
        if let Some(first) = &self.first_foreign {
            let skipped = counted(self.foreign, "message");
            warn(format_args!("{name}: skipped {skipped} that the schema lacks; the first: {first}"));
        }
        if self.is_lost {
            say(format_args!("{name}: without a framing, nothing can be read after a bad message"));
        }
        Ok(self.problems == 0 && failure.is_none() && !has_lost)
    }
}
