//! `statwire decode --schema`.

mod accounts;
mod printer;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::analysis::files_in;
use crate::dynamic::{self, Capture, Decoder, Protocol};
use crate::io::{Content, Error, Framing, Reader, Sniffed};
use anyhow::{Context, Result, bail, ensure};

use super::load_schema;
use crate::cli::args::Decode;
use crate::cli::paths::{input_len, is_standard};
use crate::cli::source::{Health, POLL_INTERVAL};
use crate::cli::terminal::say;
use printer::{FRAMING_HINT, Printer};

struct Job<'a> {
    decoder: Decoder,
    args: &'a Decode,
    limit: usize,
    /// The options for captures that have had no effect so far.
    unseen_ports: BTreeSet<u16>,
    lacks_datagrams: bool,
}

pub fn run(args: &Decode, limit: usize) -> Result<Health> {
    let schemas = args.schema.iter().map(|path| load_schema(path)).collect::<Result<Vec<_>, _>>()?;
    let unseen_ports = args.frames.port.iter().copied().collect();
    let mut job = Job {
        decoder: Decoder::of_all(&schemas),
        args,
        limit,
        unseen_ports,
        lacks_datagrams: args.frames.packet_header.is_some(),
    };
    if let Some(name) =
        args.frames.message.iter().find(|&name| job.decoder.message_names().all(|it| it != name))
    {
        bail!(
            "the schema has no message `{name}`, only {}",
            Vec::from_iter(job.decoder.message_names()).join(", ")
        );
    }
    let inputs = &args.source.inputs;
    ensure!(!args.follow || (inputs.len() == 1 && !inputs[0].is_dir()), "--schema can follow only one file");
    let mut is_intact = true;
    for input in inputs {
        let is_folder = !is_standard(input) && input.is_dir();
        let files: Vec<PathBuf> = if is_folder { files_in(input) } else { vec![input.clone()] };
        let mut has_decoded = false;
        for file in &files {
            let mut printer = Printer::new(file, args)?;
            // A folder may hold other things too, such as the schema.
            printer.is_optional = is_folder;
            let read = job.decode(file, &mut printer);
            has_decoded |= printer.has_decoded;
            is_intact &= printer.finish(read)?;
        }
        if is_folder && !has_decoded {
            say(format_args!(
                "error: {}: no file in the folder has a message of the schema; {FRAMING_HINT}",
                input.display()
            ));
            is_intact = false;
        }
    }
    job.expect_effect()?;
    Ok(if is_intact { Health::Intact } else { Health::Damaged })
}

impl Job<'_> {
    fn expect_effect(&self) -> Result<()> {
        ensure!(
            !self.lacks_datagrams,
            "--packet-header has no effect, since no input is a capture with UDP datagrams"
        );
        self.unseen_ports.first().map_or(Ok(()), |port| {
            bail!("--port {port} has no effect, since no input is a capture with data on that port")
        })
    }

    fn decode(&mut self, path: &Path, printer: &mut Printer<'_>) -> Result<()> {
        let open = || {
            File::open(path).map_err(Error::from).with_context(|| format!("cannot open {}", path.display()))
        };
        if self.args.follow && path.is_file() {
            return self.print(Reader::new(open()?).following_path(path), printer, Pace::Following);
        }
        let source = if is_standard(path) { Sniffed::new(io::stdin())? } else { Sniffed::new(open()?)? };
        if source.content() != Some(Content::Capture) {
            let pace = if input_len(path).is_none() { Pace::Stream } else { Pace::File };
            return self.print(Reader::new(source), printer, pace);
        }
        let frames = &self.args.frames;
        let capture = Capture::new(&self.decoder)
            .with_max_message_len(self.limit)
            .with_ports(&frames.port)
            .with_packet_header_len(frames.packet_header.unwrap_or(0));
        let capture = frames.layout().into_iter().fold(capture, Capture::with_layout);
        capture.read(source, |place, event| {
            if let Some(flow) = place.flow {
                self.lacks_datagrams &= flow.protocol != Protocol::Udp;
                flow.ports().iter().for_each(|port| _ = self.unseen_ports.remove(port));
            }
            printer.print(Some(place), event)
        })
    }

    fn print(&self, records: Reader<impl Read>, printer: &mut Printer<'_>, pace: Pace) -> Result<()> {
        if self.args.source.inputs.len() == 1 && !printer.is_optional {
            self.expect_effect()?;
        }
        printer.is_live = pace != Pace::File;
        let framing = self.args.frames.layout().map(Framing::Custom);
        let records =
            framing.into_iter().fold(records.with_max_message_len(self.limit), Reader::with_framing);
        let mut reader = dynamic::Reader::new(&self.decoder, records);
        loop {
            printer.is_self_framed = matches!(reader.framing()?, Some(Framing::Log | Framing::Sofh));
            let event = reader.next_event()?;
            let has_ended = event.is_none();
            event.map_or(Ok(()), |event| printer.print(None, event))?;
            printer.is_lost = reader.is_lost();
            if has_ended && (pace != Pace::Following || reader.is_lost()) {
                return Ok(());
            }
            if has_ended || pace == Pace::Stream {
                printer.flush()?;
            }
            if has_ended {
                std::thread::sleep(POLL_INTERVAL);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Pace {
    File,
    Stream,
    Following,
}
