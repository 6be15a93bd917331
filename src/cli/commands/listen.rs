//! `statwire listen`.

use crate::net::{Listener, ListenerHandle, Notice};
use anyhow::{Context, Result};

use crate::cli::args::Listen;
use crate::cli::source::Health;
use crate::cli::terminal::{SHOWN_OF_A_KIND, counted, say, warn};

pub fn run(args: &Listen, limit: usize) -> Result<Health> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(serve(args, limit))
}

async fn serve(args: &Listen, limit: usize) -> Result<Health> {
    let signals = Signals::install()?;
    let listener = open(args, limit)?;
    for address in args.tcp.iter().chain(&args.http).filter(|address| !address.ip().is_loopback()) {
        warn(format_args!("there is no authentication: anyone who can reach {address} can write to the log"));
    }
    if let Some(tail) = listener.dropped_tail() {
        warn(format_args!("{}: removed a cut-off last message, bytes {tail:?}", args.output.display()));
    }
    listener.addresses().iter().for_each(|address| say(format_args!("listening on {address}")));

    let handle = listener.handle();
    tokio::spawn(signals.steer(handle.clone()));
    let result = listener.serve().await;
    let counts = handle.counts();
    let rejected: u64 = counts.rejected.values().sum();
    say(format_args!("accepted {}, rejected {rejected}", counted(counts.accepted, "report")));
    counts.rejected.iter().for_each(|(reason, count)| say(format_args!("  {count}: {reason}")));
    match result {
        Err(removal @ crate::io::Error::Removed { .. }) => Err(removal.into()),
        result => {
            result.map(|_| Health::Intact).with_context(|| format!("cannot write {}", args.output.display()))
        }
    }
}

fn open(args: &Listen, limit: usize) -> Result<Listener> {
    let mut builder = Listener::builder()
        .with_max_message_len(limit)
        .with_max_connections(args.max_connections)
        .with_timeout(std::time::Duration::from_secs(args.timeout.into()))
        .with_keep_foreign(args.keep_foreign)
        .with_observer(|notice| match notice {
            Notice::Rejected { count, .. } if count > SHOWN_OF_A_KIND => {}
            Notice::Crowded { .. } => warn(format_args!("{notice}: --max-connections is reached")),
            notice => warn(notice),
        });
    if let Some(address) = args.tcp {
        builder = builder.with_tcp(address);
    }
    if let Some(path) = &args.unix {
        builder = builder.with_unix(path);
    }
    if let Some(address) = args.http {
        builder = builder.with_http(address);
    }
    Ok(builder.open(&args.output)?)
}

/// Installed before the listener is announced, so that no signal is missed.
#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 3]);

#[cfg(unix)]
impl Signals {
    fn install() -> Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};

        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
        ]))
    }

    async fn steer(self, listener: ListenerHandle) {
        let [mut interrupt, mut terminate, mut hang_up] = self.0;
        loop {
            tokio::select! {
                _ = interrupt.recv() => return listener.stop(),
                _ = terminate.recv() => return listener.stop(),
                _ = hang_up.recv() => listener.reopen(),
            }
        }
    }
}

#[cfg(not(unix))]
struct Signals;

#[cfg(not(unix))]
impl Signals {
    fn install() -> Result<Self> {
        Ok(Self)
    }

    async fn steer(self, listener: ListenerHandle) {
        let _ = tokio::signal::ctrl_c().await;
        listener.stop();
    }
}
