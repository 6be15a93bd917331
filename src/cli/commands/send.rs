//! `statwire send`.

use std::net::TcpStream;
use std::time::Duration;

use crate::dl4j::UiWarning;
use crate::io::{Error, Frame, Framing, Record, Writer};
use crate::net::{Address, Delivery, Notice, Sender};
use anyhow::{Context, Result, bail};

use crate::cli::args::Send;
use crate::cli::source::{Consumer, Foreign, Health, OpenInputs, Reading};
use crate::cli::terminal::{SHOWN_OF_A_KIND, counted, say, warn};

pub fn run(args: &Send, limit: usize) -> Result<Health> {
    let reading = Reading { foreign: Foreign::kept(args.keep_foreign), ..Reading::default() };
    let mut source = OpenInputs::open(&args.source, limit, reading)?;
    let cannot = || format!("cannot send to {}", args.url);
    if args.plain {
        return send_plainly(&mut source, args, limit).with_context(cannot);
    }
    let connected = match args.timeout {
        Some(seconds) => Sender::connect_timeout(args.url.clone(), Duration::from_secs(seconds.into())),
        None => Sender::connect(args.url.clone()),
    };
    let mut sender = connected
        .with_context(cannot)?
        .with_max_message_len(limit)
        .with_retries(args.retries.into())
        .with_old_dl4j_classes(args.old_dl4j)
        .with_observer(printer(args.url.clone()));

    let mut outbox = Outbox { sender: &mut sender, has_failed: false };
    let health = source.feed(&mut outbox);
    // What was read before a fault of the input is still to be confirmed.
    let closed = if outbox.has_failed { Ok(()) } else { sender.close().map(drop) };
    let Delivery { sent, dropped, repeated, left_out, .. } = sender.delivery();
    if left_out > 0 {
        let kind = if args.keep_foreign { "other schemas" } else { "statwire's own schema" };
        warn(format_args!("left out {} of {kind}, which DL4J cannot read", counted(left_out, "message")));
    }
    if repeated > 0 {
        warn(format_args!("repeated {} after a broken connection", counted(repeated, "message")));
    }
    let health = health.with_context(cannot)?;
    match closed {
        Err(Error::Undelivered { source: Some(cause), .. }) if matches!(*cause, Error::Refused { .. }) => {
            bail!("{} refused {} and took {sent}", args.url, counted(dropped, "report"))
        }
        Err(Error::Undelivered { source: Some(cause), .. }) => {
            bail!("{}: {}", cannot(), stopped(&cause, &sender))
        }
        Err(error) => bail!("{}: {error}", cannot()),
        Ok(()) => {}
    }
    Ok(health)
}

fn printer(url: Address) -> impl FnMut(Notice<'_>) {
    let mut refusals = 0;
    move |notice| match notice {
        Notice::Refused { .. } => {
            refusals += 1;
            if refusals <= SHOWN_OF_A_KIND {
                say(format_args!("error: {notice}"));
            }
        }
        Notice::Ui(UiWarning::MissingTensors(_)) => {
            warn(format_args!("{notice}, or send with --tensors-only"))
        }
        Notice::Ui(UiWarning::NewClassNames) => say(format_args!("note: {notice}, which --old-dl4j sends")),
        Notice::Ui(_) => warn(notice),
        notice => warn(format_args!("{url}: {notice}")),
    }
}

struct Outbox<'a> {
    sender: &'a mut Sender,
    has_failed: bool,
}

/// Says how far the input has come, so that the rest can be sent later.
fn stopped(error: &Error, sender: &Sender) -> String {
    let Delivery { sent, unconfirmed, dropped, left_out, .. } = sender.delivery();
    let (arrived, next) =
        (counted(sent - unconfirmed, "report"), sent - unconfirmed + dropped + left_out + 1);
    let is_silent = sent == unconfirmed && unconfirmed > 0 && matches!(error, Error::Io(_));
    let advice = if is_silent { "; a receiver that never confirms needs --plain" } else { "" };
    format!("{error}; {arrived} arrived, and none is confirmed from message {next} on{advice}")
}

impl Outbox<'_> {
    fn check(&mut self, result: Result<(), Error>) -> Result<()> {
        self.has_failed |= result.is_err();
        result.or_else(|error| bail!(stopped(&error, self.sender)))
    }
}

impl Consumer for Outbox<'_> {
    fn message(&mut self, frame: &Frame<'_>) -> Result<()> {
        let written = self.sender.write(frame);
        self.check(written)
    }

    fn foreign(&mut self, record: &Record<'_>) -> Result<()> {
        let written = self.sender.write(record);
        self.check(written)
    }

    fn flush(&mut self) -> Result<()> {
        let flushed = self.sender.flush();
        self.check(flushed)
    }
}

fn send_plainly(source: &mut OpenInputs, args: &Send, limit: usize) -> Result<Health> {
    let timeout = Duration::from_secs(args.timeout.unwrap_or(20).into());
    let socket = args.url.dial(timeout)?;
    socket.set_write_timeout(Some(timeout))?;
    source.feed(&mut Writer::new(socket, Framing::Sofh).with_max_message_len(limit))
}

impl Consumer for Writer<TcpStream> {
    fn message(&mut self, frame: &Frame<'_>) -> Result<()> {
        Ok(self.write(frame)?)
    }

    fn foreign(&mut self, record: &Record<'_>) -> Result<()> {
        Ok(self.write(record)?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(Writer::flush(self)?)
    }
}
