//! `statwire send`.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use statwire::dl4j::UiWarning;
use statwire::io::{Error, Frame, Record};
use statwire::net::{Address, Delivery, Notice, Sender};

use crate::args::Send;
use crate::source::{Consumer, Foreign, Health, Reading, Source};
use crate::terminal::{SHOWN_OF_A_KIND, counted, say, warn};

pub fn run(args: &Send, limit: usize) -> Result<Health> {
    let reading = Reading { foreign: Foreign::kept(args.keep_foreign), ..Reading::default() };
    let mut source = Source::open(&args.source, limit, reading)?;
    let cannot = || format!("cannot send to {}", args.url);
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
    let Delivery { sent, dropped, unconfirmed, repeated, left_out, .. } = sender.delivery();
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
        Err(error) => bail!("{}: {error}", cannot()),
        Ok(()) if unconfirmed > 0 => warn(format_args!(
            "delivery of {} is unconfirmed: the receiver does not acknowledge",
            counted(unconfirmed, "message")
        )),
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

impl Outbox<'_> {
    /// Says where the input stopped, so that the rest can be sent later.
    fn check(&mut self, result: Result<(), Error>, next: impl FnOnce() -> String) -> Result<()> {
        let Err(error) = result else { return Ok(()) };
        self.has_failed = true;
        let Delivery { sent, queued, unconfirmed, .. } = self.sender.delivery();
        let arrived = counted(sent - unconfirmed, "report");
        match queued + unconfirmed {
            0 => bail!("{error}; {arrived} arrived, but not {}", next()),
            open => bail!("{error}; {arrived} arrived and {open} may have, but not {}", next()),
        }
    }
}

impl Consumer for Outbox<'_> {
    fn message(&mut self, frame: &Frame<'_>) -> Result<()> {
        let written = self.sender.write(frame);
        self.check(written, || format!("the {} at byte {} or any after it", frame.view.kind(), frame.offset))
    }

    fn foreign(&mut self, record: &Record<'_>) -> Result<()> {
        let written = self.sender.write(record);
        self.check(written, || format!("the message at byte {} or any after it", record.range.start))
    }

    fn flush(&mut self) -> Result<()> {
        let flushed = self.sender.flush();
        self.check(flushed, || "any after those".into())
    }
}
