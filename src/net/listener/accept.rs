//! Accepting connections, up to a limit.

use std::io;
use std::sync::{Arc, Once};
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::Rejection;
use super::server::Server;
use crate::net::Notice;

const PAUSE: Duration = Duration::from_millis(50);
/// The most waiting connections that are accepted after the stop deadline, only to be counted as cut off.
const MAX_LATECOMERS: usize = 8192;

/// A listening socket, TCP or Unix.
pub trait Door {
    type Stream;

    /// The next connection, and a name for its peer.
    fn next(&self) -> impl Future<Output = io::Result<(Self::Stream, String)>> + Send;
}

impl Door for TcpListener {
    type Stream = TcpStream;

    async fn next(&self) -> io::Result<(TcpStream, String)> {
        let (stream, address) = self.accept().await?;
        stream.set_nodelay(true)?;
        // Idle connections have no timeout, so only keepalive detects a peer whose host has gone.
        socket2::SockRef::from(&stream)
            .set_tcp_keepalive(&socket2::TcpKeepalive::new().with_time(Duration::from_secs(120)))?;
        Ok((stream, address.to_string()))
    }
}

#[cfg(unix)]
impl Door for (tokio::net::UnixListener, super::socket::SocketFile) {
    type Stream = tokio::net::UnixStream;

    async fn next(&self) -> io::Result<(Self::Stream, String)> {
        Ok((self.0.accept().await?.0, self.1.0.display().to_string()))
    }
}

/// Serves connections until the server stops, and then waits for the last of them.
pub async fn accept_all<D: Door, F>(
    door: D,
    server: Arc<Server>,
    serve: fn(D::Stream, String, Arc<Server>) -> F,
) where
    F: Future<Output = ()> + Send + 'static,
{
    let (mut connections, cannot_accept, crowded) = (JoinSet::new(), Once::new(), Once::new());
    while let Some(accepted) = server.until_stopped(door.next()).await {
        while connections.try_join_next().is_some() {}
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                cannot_accept.call_once(|| server.tell(Notice::CannotAccept { error: &error }));
                sleep(PAUSE).await;
                continue;
            }
        };
        if server.connections.available_permits() == 0 {
            crowded.call_once(|| server.tell(Notice::Crowded));
        }
        // Once the server is stopping, waiting peers are served beyond the limit, so that what they have
        // already sent is stored.
        let permit = tokio::select! {
            permit = server.connections.clone().acquire_owned() => permit.ok(),
            () = server.stopping() => None,
        };
        let connection = serve(stream, peer, server.clone());
        connections.spawn(async move {
            connection.await;
            drop(permit);
        });
    }
    for _ in 0..if server.is_overdue() { MAX_LATECOMERS } else { 0 } {
        let Ok(Ok((_, peer))) = timeout(PAUSE, door.next()).await else { break };
        server.reject(Rejection::CutOff, &peer, "it was still waiting when the listener stopped");
    }
    drop(door);
    connections.join_all().await;
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::net::Listener;

    /// Fails or lets a peer in, as its list says, and then stays shut.
    struct Scripted(Mutex<std::vec::IntoIter<io::Result<()>>>);

    impl Door for Scripted {
        type Stream = ();

        async fn next(&self) -> io::Result<((), String)> {
            let next = self.0.lock().unwrap().next();
            match next {
                Some(result) => result.map(|()| ((), "peer".into())),
                None => std::future::pending().await,
            }
        }
    }

    #[tokio::test]
    async fn each_reason_to_wait_is_told_once() {
        let (folder, (notices, heard)) = (tempfile::tempdir().unwrap(), std::sync::mpsc::channel());
        let builder = Listener::builder()
            .with_max_connections(1)
            .with_observer(move |notice| notices.send(notice.to_string()).unwrap());
        let server = builder.open(folder.path().join("log")).unwrap().server;
        let failure = || Err(io::Error::other("too many open files"));
        let door = Scripted(Mutex::new(vec![failure(), failure(), Ok(()), Ok(()), Ok(())].into_iter()));
        accept_all(door, server, |(), _, server| async move { server.stop() }).await;
        assert_eq!(
            heard.try_iter().collect::<Vec<_>>(),
            ["further peers have to wait: too many open files", "further peers have to wait"]
        );
    }
}
