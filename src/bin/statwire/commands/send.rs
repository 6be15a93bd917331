//! `statwire send`.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result};
use statwire::io::{Framing, Writer};

use crate::args::{Send, Url};
use crate::source::{Health, Source};

/// How long to wait for the receiver to close its side, which says that it has read everything.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(10);

pub fn run(args: &Send, limit: usize) -> Result<Health> {
    let mut source = Source::open(&args.source, limit, false)?;
    match &args.url {
        Url::Http(base) => super::post::run(&mut source, base, args.retries),
        Url::Tcp(address) => (|| {
            let socket = TcpStream::connect(address)?;
            socket.set_nodelay(true)?;
            socket.set_read_timeout(Some(CLOSE_TIMEOUT))?;
            stream(&mut source, &socket, limit, || socket.shutdown(Shutdown::Write))
        })()
        .with_context(|| format!("cannot send to tcp://{address}")),
        #[cfg(unix)]
        Url::Unix(path) => (|| {
            let socket = std::os::unix::net::UnixStream::connect(path)?;
            socket.set_read_timeout(Some(CLOSE_TIMEOUT))?;
            stream(&mut source, &socket, limit, || socket.shutdown(Shutdown::Write))
        })()
        .with_context(|| format!("cannot send to unix://{}", path.display())),
        #[cfg(not(unix))]
        Url::Unix(path) => {
            anyhow::bail!("cannot send to {}: this system has no Unix sockets", path.display())
        }
    }
}

fn stream(
    source: &mut Source,
    socket: impl Read + Write + Copy,
    limit: usize,
    close: impl FnOnce() -> io::Result<()>,
) -> Result<Health> {
    let health = source.feed(&mut Writer::new(socket, Framing::Sofh).with_max_message_len(limit));
    let mut reply = Vec::new();
    let (closed, answered) = (close(), socket.take(512).read_to_end(&mut reply));
    // The listener's reason says more than the broken pipe that follows from it.
    if let Some(line) = String::from_utf8_lossy(&reply).lines().next() {
        match line.strip_prefix(crate::listen::HANG_UP) {
            Some(reason) => anyhow::bail!("the listener hung up: {reason}"),
            None => anyhow::bail!("the receiver does not take SOFH frames; it answered: {line}"),
        }
    }
    let health = health?;
    match closed.and(answered) {
        Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {
            crate::terminal::warn(
                "everything is sent, but the receiver has not closed the connection to confirm it",
            );
        }
        answered => drop(answered?),
    }
    Ok(health)
}
