//! `statwire listen`: many peers, one log.
//!
//! Everything runs on one thread, which also writes the log. While the disk is busy nothing is
//! read, so a slow disk pushes back on the peers through their sockets.

mod frames;
mod http;
mod server;
mod socket;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use statwire::io::LogWriter;
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;

use crate::args::Listen;
use crate::source::Health;
use crate::terminal::{say, warn};
pub use frames::HANG_UP;
pub use http::PATH;
use server::Server;

pub fn run(args: &Listen, limit: usize) -> Result<Health> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(serve(args, limit))
}

async fn serve(args: &Listen, limit: usize) -> Result<Health> {
    let stop_signal = stop_signal()?;
    let tcp = args.tcp.map(bind).transpose()?;
    let http = args.http.map(bind).transpose()?;
    let unix = args.unix.as_deref().map(socket::UnixSocket::bind).transpose()?;
    let log = LogWriter::open(&args.output)?.with_max_message_len(limit);
    if let Some(tail) = log.dropped_tail() {
        warn(format_args!("{}: removed a cut-off last message, bytes {tail:?}", args.output.display()));
    }

    let server = Arc::new(Server::new(log, args, limit));
    let mut listeners = JoinSet::new();
    if let Some(listener) = tcp {
        say(format_args!("listening on tcp://{}", listener.local_addr()?));
        listeners.spawn(socket::accept_all(listener, server.clone(), frames::receive));
    }
    if let Some(listener) = unix {
        say(format_args!("listening on unix://{}", listener.path().display()));
        listeners.spawn(socket::accept_all(listener, server.clone(), frames::receive));
    }
    if let Some(listener) = http {
        say(format_args!("listening on http://{}", listener.local_addr()?));
        listeners.spawn(socket::accept_all(listener, server.clone(), http::receive));
    }

    tokio::select! {
        () = stop_signal => server.stop(),
        () = server.stopping() => {}
    }
    listeners.join_all().await;
    server.finish().with_context(|| format!("cannot write {}", args.output.display()))?;
    Ok(Health::Intact)
}

fn bind(address: SocketAddr) -> Result<TcpListener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(4096)
    };
    let listener = listen().with_context(|| format!("cannot listen on {address}"))?;
    if !address.ip().is_loopback() {
        warn(format_args!("there is no authentication: anyone who can reach {address} can write to the log"));
    }
    Ok(listener)
}

/// Installs its handlers at once, so that no signal is missed before it is awaited.
#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
