//! Binding addresses, which needs no runtime.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use socket2::{Domain, Type};
use tokio::task::JoinSet;

use super::accept::accept_all;
use super::server::Server;
use super::{frames, http};
use crate::io::Error;
use crate::net::Address;

const BACKLOG: i32 = 4096;

#[derive(Debug)]
pub enum Endpoint {
    Tcp(SocketAddr),
    Unix(PathBuf),
    Http(SocketAddr),
}

pub enum Socket {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(std::os::unix::net::UnixListener, SocketFile),
    Http(TcpListener),
}

impl Endpoint {
    pub fn bind(&self) -> Result<(Socket, Address), Error> {
        let (bound, name) = match self {
            Self::Tcp(address) => (
                bind_tcp(*address).map(|(socket, at)| (Socket::Tcp(socket), Address::Tcp(at.to_string()))),
                address.to_string(),
            ),
            Self::Http(address) => (
                bind_tcp(*address)
                    .map(|(socket, at)| (Socket::Http(socket), Address::Http(format!("http://{at}")))),
                address.to_string(),
            ),
            Self::Unix(path) => (
                bind_unix(path).map(|socket| (socket, Address::Unix(path.clone()))),
                path.display().to_string(),
            ),
        };
        bound.map_err(|source| Error::Bind { address: name, source })
    }
}

impl Socket {
    pub fn spawn(self, tasks: &mut JoinSet<()>, server: Arc<Server>) -> io::Result<()> {
        use tokio::net::TcpListener;

        match self {
            Self::Tcp(socket) => {
                tasks.spawn(accept_all(TcpListener::from_std(socket)?, server, frames::receive))
            }
            Self::Http(socket) => {
                tasks.spawn(accept_all(TcpListener::from_std(socket)?, server, http::receive))
            }
            #[cfg(unix)]
            Self::Unix(socket, file) => tasks.spawn(accept_all(
                (tokio::net::UnixListener::from_std(socket)?, file),
                server,
                frames::receive,
            )),
        };
        Ok(())
    }
}

fn bind_tcp(address: SocketAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    socket.set_nonblocking(true)?;
    let listener = TcpListener::from(socket);
    listener.local_addr().map(|address| (listener, address))
}

#[cfg(unix)]
fn bind_unix(path: &std::path::Path) -> io::Result<Socket> {
    use std::os::unix::fs::FileTypeExt;
    use std::os::unix::net::{UnixListener, UnixStream};

    // A listener that was killed leaves its socket behind. Any other file is not ours to remove.
    let is_socket = path.symlink_metadata().is_ok_and(|file| file.file_type().is_socket());
    if is_socket
        && UnixStream::connect(path).is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
    {
        std::fs::remove_file(path)?;
    }
    let (socket, file) = (UnixListener::bind(path)?, SocketFile(path.into()));
    socket.set_nonblocking(true).map(|()| Socket::Unix(socket, file))
}

#[cfg(not(unix))]
fn bind_unix(_: &std::path::Path) -> io::Result<Socket> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "this system has no Unix sockets"))
}

/// The file of a Unix socket, which is removed when this is dropped.
#[cfg(unix)]
pub struct SocketFile(pub PathBuf);

#[cfg(unix)]
impl Drop for SocketFile {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
