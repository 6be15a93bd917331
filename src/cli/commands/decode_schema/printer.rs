//! What `decode --schema` says of one input: its messages, and what went wrong.

use std::io::{self, BufWriter, Write};
use std::net::SocketAddr;
use std::path::Path;

use crate::dynamic::{Event, Message, Place};
use crate::io::{Cause, Damage};
use anyhow::Result;
use serde::Serialize;

use super::accounts::{Accounts, Reason, Tally};
use crate::cli::args::Decode;
use crate::cli::json_output::write_json_line;
use crate::cli::output::Output;
use crate::cli::paths::input_name;
use crate::cli::terminal::{counted, say};

pub const FRAMING_HINT: &str = "if its messages come in frames or packets with a header of their own, describe those \
                            with --length, --length-adjust, --frame-header and --packet-header";

/// Enough for the headers of a frame and of its message.
const TELLING_LEN: u64 = 32;

/// A message, and where a capture has it.
#[derive(Serialize)]
struct Captured<'a> {
    #[serde(flatten)]
    message: &'a Message<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    packet: Option<Packet>,
}

#[derive(Serialize)]
struct Packet {
    time_ns: Option<i64>,
    source: SocketAddr,
    destination: SocketAddr,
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

pub struct Printer<'a> {
    args: &'a Decode,
    name: String,
    output: BufWriter<Output>,
    line: Line,
    pub has_decoded: bool,
    /// Whether it is no fault that the input holds nothing of the schema.
    pub is_optional: bool,
    /// Whether the input's own content shows its framing.
    pub is_self_framed: bool,
    /// Whether the input may never end, so that the first problem of each kind cannot wait.
    pub is_live: bool,
    pub is_lost: bool,
    /// Whether a header of the schema was seen, which shows that the framing is right.
    has_found_header: bool,
    is_capture: bool,
    /// Of the latest event. See [`Tally::is_telling`].
    is_telling: bool,
    accounts: Accounts,
    told: Vec<String>,
}

impl<'a> Printer<'a> {
    pub fn new(input: &Path, args: &'a Decode) -> Result<Self> {
        Ok(Self {
            args,
            name: input_name(input),
            output: BufWriter::new(Output::stdout(&[input])?),
            line: Line(Vec::new()),
            has_decoded: false,
            is_optional: false,
            is_self_framed: false,
            is_live: false,
            is_lost: false,
            has_found_header: false,
            is_capture: false,
            is_telling: false,
            accounts: Accounts::default(),
            told: Vec::new(),
        })
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }

    pub fn print(&mut self, place: Option<Place>, event: Event<'_>) -> Result<()> {
        let has_header = match &event {
            Event::Refused { error, .. } | Event::Unframed { error, .. } => error.is_of_schema(),
            event => matches!(
                event,
                Event::Message { .. } | Event::Damaged(Damage { cause: Cause::CutMessage, .. })
            ),
        };
        self.has_found_header |= has_header && !matches!(event, Event::Damaged(_));
        // Among millions of other packets, some have the schema's id by chance. So it takes a template's too.
        if has_header
            && !matches!(&event, Event::Refused { error, .. } | Event::Unframed { error, .. } if error.is_foreign())
        {
            self.accounts.note_feed(place);
        }
        self.is_capture = place.is_some();
        self.is_telling = !matches!(&event, Event::Damaged(it) if it.cause == Cause::Missing || it.range.end - it.range.start < TELLING_LEN);
        match event {
            Event::Message { message, offset, unread, .. } => {
                if let Some(error) = self.message(&message, place)? {
                    self.note(place, Reason::Unprintable, || {
                        format!("{} at byte {offset}: {error}", message.name())
                    });
                }
                return unread.map_or(Ok(()), |damage| self.print(place, Event::Damaged(damage)));
            }
            Event::Refused { error, offset, .. } => {
                let reason = if error.is_foreign() {
                    Reason::Foreign { is_of_schema: has_header }
                } else {
                    Reason::of_refusal(&error)
                };
                self.note(place, reason, || {
                    format!("{} at byte {offset}: {}", error.element(), error.kind())
                });
            }
            Event::Unframed { error, range, .. } => self.note(place, Reason::of_refusal(&error), || {
                format!("bytes {range:?} are skipped: {}: {}", error.element(), error.kind())
            }),
            Event::Damaged(it) => self.note(place, Reason::of_damage(it.cause), || {
                if it.range.is_empty() { it.cause.to_string() } else { it.to_string() }
            }),
            Event::CutOff(range) => self.note(None, Reason::CutOff, || match place {
                Some(place) => format!("the capture ends inside {place}"),
                None => format!("the last message is cut off: bytes {range:?} are incomplete"),
            }),
            Event::Unrelated => {
                self.note(None, Reason::Unrelated, || place.map(|it| it.to_string()).unwrap_or_default())
            }
            _ => {}
        }
        Ok(())
    }

    fn note(&mut self, place: Option<Place>, reason: Reason, describe: impl FnOnce() -> String) {
        let is_due = self.is_live && (self.has_found_header || self.is_self_framed);
        let tally = self.accounts.add(place, reason, describe);
        tally.is_telling |= self.is_telling;
        if is_due && tally.count == 1 {
            self.told.push(tally.line());
            tell(&self.name, tally, is_loss(tally, self.is_self_framed, self.has_decoded));
        }
    }

    /// Gives the error of a message that cannot be spelt, which must not leave half a line behind.
    fn message(&mut self, message: &Message<'_>, place: Option<Place>) -> Result<Option<String>> {
        let names = &self.args.frames.message;
        if names.is_empty() || names.iter().any(|name| name == message.name()) {
            let packet = |Place { time_ns, flow, .. }| {
                flow.map(|it| Packet { time_ns, source: it.source, destination: it.destination })
            };
            let message = Captured { message, packet: place.and_then(packet) };
            self.line.0.clear();
            if let Err(error) = write_json_line(&mut self.line, &message) {
                return Ok(Some(error.to_string()));
            }
            match self.line.0.len() < Line::LONGEST {
                true => self.output.write_all(&self.line.0)?,
                false => write_json_line(&mut self.output, &message)?,
            }
        }
        self.has_decoded = true;
        Ok(None)
    }

    /// Gives whether all was read. An error of the output is passed on, since it strikes every input alike.
    pub fn finish(mut self, read: Result<()>) -> Result<bool> {
        let failure = match read {
            Err(error) if !error.is::<crate::io::Error>() => return Err(error),
            other => other.err(),
        };
        self.output.flush()?;
        let mut tallies =
            std::mem::take(&mut self.accounts).close(self.has_decoded && self.args.frames.port.is_empty());
        let name = &self.name;
        let mut is_whole = failure.is_none() && !self.is_lost;
        if let Some(why) = self.why_nothing_fits(failure.as_ref(), &tallies) {
            is_whole = self.is_optional && !self.is_capture && !self.has_found_header;
            say(format_args!("{}: {name}: {why}", if is_whole { "warning" } else { "error" }));
            tallies.retain(is_of_capture);
        } else if let Some(error) = &failure {
            say(format_args!("error: {name}: {error:#}"));
        } else if self.is_lost {
            say(format_args!("{name}: without a framing, nothing can be read after a bad message"));
        }
        for tally in &tallies {
            let is_loss = is_loss(tally, self.is_self_framed, self.has_decoded || self.is_optional);
            is_whole &= !is_loss;
            if !self.told.contains(&tally.line()) {
                tell(name, tally, is_loss);
            }
        }
        Ok(is_whole)
    }

    /// One line in place of many problems, where the input or the options are plainly the wrong ones.
    fn why_nothing_fits(&self, failure: Option<&anyhow::Error>, tallies: &[Tally]) -> Option<String> {
        if let Some(error) = failure {
            return matches!(error.downcast_ref(), Some(crate::io::Error::Unrecognized { .. }))
                .then(|| format!("{error:#}"));
        }
        let first = tallies.iter().find(|it| !is_of_capture(it)).filter(|_| !self.has_decoded)?;
        let are_all_foreign =
            tallies.iter().all(|it| is_of_capture(it) || matches!(it.reason, Reason::Foreign { .. }));
        match self.has_found_header || self.is_self_framed {
            true => (are_all_foreign && !self.is_lost)
                .then(|| format!("no message is of this schema; the first: {}", first.first)),
            false if are_all_foreign && self.args.frames.layout().is_some() => Some(format!(
                "no message of the schema was found in {}; add another --schema, or check --frame-header",
                counted(first.count, "frame")
            )),
            false => Some(format!("no message of the schema was found; {FRAMING_HINT}")),
        }
    }
}

/// Whether it would be the same with any options.
fn is_of_capture(tally: &Tally) -> bool {
    let of_packets =
        [Cause::Missing, Cause::Fragment, Cause::PacketHeader, Cause::LinkType(0), Cause::CaptureBlock];
    matches!(tally.reason, Reason::Layer(_) | Reason::Unrelated)
        || of_packets.map(Reason::of_damage).contains(&tally.reason)
}

/// A log or a SOFH file may still be growing, and may have the messages of a newer schema.
fn is_loss(tally: &Tally, is_self_framed: bool, has_decoded: bool) -> bool {
    match tally.reason {
        Reason::Unrelated | Reason::Foreign { is_of_schema: false } => !has_decoded,
        Reason::CutOff | Reason::Foreign { .. } => !is_self_framed,
        _ => true,
    }
}

fn tell(name: &str, tally: &Tally, is_loss: bool) {
    say(format_args!("{}: {name}: {}", if is_loss { "error" } else { "warning" }, tally.line()));
}
