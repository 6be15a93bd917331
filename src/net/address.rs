//! Where a listener is.

use std::fmt;
use std::io::{self, ErrorKind};
use std::net::{TcpStream, ToSocketAddrs};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

/// Where a listener is. It parses from, and prints as, a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Address {
    /// `tcp://HOST:PORT`, or just `HOST:PORT`. A host name is looked up for each connection.
    Tcp(String),
    /// `unix://PATH`.
    Unix(PathBuf),
    /// `http://HOST:PORT`, for a listener or DL4J's UI. It holds the whole URL. Sending needs the feature `http`.
    Http(String),
}

/// Text that is not an [`Address`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected tcp://HOST:PORT, unix://PATH or http://HOST:PORT, found {0:?}")]
pub struct AddressError(String);

impl Address {
    /// Opens a bare connection, as for a [`Writer`](crate::io::Writer) to a receiver that confirms nothing. A Unix
    /// socket is held as a `TcpStream` too, since both then take the same system calls.
    ///
    /// # Errors
    ///
    /// Nothing listens there, or the address is for HTTP.
    pub fn dial(&self, timeout: Duration) -> io::Result<TcpStream> {
        match self {
            Self::Tcp(address) => {
                let first = Err(ErrorKind::AddrNotAvailable.into());
                let dial =
                    |socket: io::Result<_>, to| socket.or_else(|_| TcpStream::connect_timeout(&to, timeout));
                let socket = address.to_socket_addrs()?.fold(first, dial)?;
                // Dialling a free local port again and again can end in a connection to oneself.
                if socket.local_addr()? == socket.peer_addr()? {
                    return Err(ErrorKind::ConnectionRefused.into());
                }
                socket.set_nodelay(true).map(|()| socket)
            }
            #[cfg(unix)]
            Self::Unix(path) => {
                // The standard library has no timeout for this, and it blocks while a backlog is full.
                let (path, (done, result)) = (path.clone(), std::sync::mpsc::channel());
                std::thread::Builder::new()
                    .spawn(move || done.send(std::os::unix::net::UnixStream::connect(path)))?;
                Ok(std::os::fd::OwnedFd::from(result.recv_timeout(timeout).or(Err(ErrorKind::TimedOut))??)
                    .into())
            }
            _ => Err(io::Error::new(ErrorKind::Unsupported, "it is not the address of a plain socket")),
        }
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let is_host =
            |host: &str| !host.is_empty() && !host.contains(|c: char| c == '/' || c.is_whitespace());
        let has_port = |address: &str| {
            address.rsplit_once(':').is_some_and(|(host, port)| is_host(host) && port.parse::<u16>().is_ok())
        };
        match text.split_once("://").unwrap_or(("tcp", text)) {
            ("tcp", address) if has_port(address) => Ok(Self::Tcp(address.into())),
            ("unix", path) if !path.is_empty() => Ok(Self::Unix(path.into())),
            ("http", rest) if rest.split('/').next().is_some_and(is_host) => Ok(Self::Http(text.into())),
            _ => Err(AddressError(text.into())),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => write!(f, "tcp://{address}"),
            Self::Unix(path) => write!(f, "unix://{}", path.display()),
            Self::Http(url) => f.write_str(url),
        }
    }
}

impl From<AddressError> for crate::io::Error {
    fn from(error: AddressError) -> Self {
        Self::Io(error.into())
    }
}

impl From<AddressError> for std::io::Error {
    fn from(error: AddressError) -> Self {
        Self::new(std::io::ErrorKind::InvalidInput, error)
    }
}
