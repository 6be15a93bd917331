//! Accepting connections, up to a limit.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::server::Server;
use crate::terminal::warn;

pub trait Listener {
    type Stream;

    /// The next connection, and a name for its peer.
    fn next(&self) -> impl Future<Output = io::Result<(Self::Stream, String)>> + Send;
}

impl Listener for TcpListener {
    type Stream = TcpStream;

    async fn next(&self) -> io::Result<(TcpStream, String)> {
        let (stream, address) = self.accept().await?;
        stream.set_nodelay(true)?;
        // An idle trainer keeps its connection, so only this finds one whose host has gone.
        socket2::SockRef::from(&stream)
            .set_tcp_keepalive(&socket2::TcpKeepalive::new().with_time(Duration::from_secs(120)))?;
        Ok((stream, address.to_string()))
    }
}

/// Serves connections until the server stops, and then waits for the last of them.
pub async fn accept_all<L: Listener, F>(
    listener: L,
    server: Arc<Server>,
    serve: fn(L::Stream, String, Arc<Server>) -> F,
) where
    F: Future<Output = ()> + Send + 'static,
{
    let mut connections = JoinSet::new();
    let mut warned = false;
    let mut warn_once = |problem: &dyn std::fmt::Display| {
        if !std::mem::replace(&mut warned, true) {
            warn(format_args!("further peers have to wait: {problem}"));
        }
    };
    while let Some(accepted) = server.until_stopped(listener.next()).await {
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok((stream, peer)) => {
                if server.connections.available_permits() == 0 {
                    warn_once(&"--max-connections is reached");
                }
                let permit = server.connections.clone().acquire_owned().await;
                let connection = serve(stream, peer, server.clone());
                connections.spawn(async move {
                    connection.await;
                    drop(permit);
                });
            }
            Err(error) => {
                warn_once(&error);
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
    }
    drop(listener);
    connections.join_all().await;
}

/// A Unix socket whose file is removed when it is dropped.
pub struct UnixSocket {
    #[cfg(unix)]
    listener: tokio::net::UnixListener,
    path: PathBuf,
}

impl UnixSocket {
    #[cfg(unix)]
    pub fn bind(path: &Path) -> Result<Self> {
        use std::os::unix::fs::FileTypeExt;
        use std::os::unix::net::UnixStream;

        // A listener that was killed leaves its socket behind. Any other file is not ours to remove.
        let is_socket = path.symlink_metadata().is_ok_and(|file| file.file_type().is_socket());
        if is_socket
            && UnixStream::connect(path).is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
        {
            std::fs::remove_file(path)?;
        }
        let listener = tokio::net::UnixListener::bind(path)
            .with_context(|| format!("cannot listen on {}", path.display()))?;
        Ok(Self { listener, path: path.into() })
    }

    #[cfg(not(unix))]
    pub fn bind(path: &Path) -> Result<Self> {
        None.with_context(|| format!("cannot listen on {}: this system has no Unix sockets", path.display()))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

#[cfg(unix)]
impl Listener for UnixSocket {
    type Stream = tokio::net::UnixStream;

    async fn next(&self) -> io::Result<(Self::Stream, String)> {
        Ok((self.listener.accept().await?.0, self.path.display().to_string()))
    }
}

#[cfg(not(unix))]
impl Listener for UnixSocket {
    type Stream = TcpStream;

    async fn next(&self) -> io::Result<(Self::Stream, String)> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Drop for UnixSocket {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
