//! A TCP or Unix socket whose reads and writes time out quickly.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
#[cfg(unix)]
use std::os::{fd::OwnedFd, unix::net::UnixStream};
use std::time::Duration;

use super::Address;

/// The longest wait of one call. A sender that cannot write has to read in between, since the
/// listener may be waiting to get its answers out.
const TICK: Duration = Duration::from_millis(50);

/// A Unix socket is held as a `TcpStream` too. Once connected, both take the same system calls.
pub struct Stream(TcpStream);

impl Stream {
    pub fn connect(address: &Address, timeout: Duration) -> io::Result<Self> {
        let socket = match address {
            Address::Tcp(address) => {
                let mut socket = Err(ErrorKind::AddrNotAvailable.into());
                for address in address.to_socket_addrs()? {
                    socket = socket.or_else(|_| TcpStream::connect_timeout(&address, timeout.max(TICK)));
                }
                let socket = socket?;
                // Dialling a free local port again and again can end in a connection to oneself.
                if socket.local_addr()? == socket.peer_addr()? {
                    return Err(ErrorKind::ConnectionRefused.into());
                }
                socket.set_nodelay(true)?;
                socket
            }
            #[cfg(unix)]
            Address::Unix(path) => {
                // The standard library has no timeout for this, and it blocks while a backlog is full.
                let (path, (done, result)) = (path.clone(), std::sync::mpsc::channel());
                std::thread::Builder::new().spawn(move || done.send(UnixStream::connect(path)))?;
                OwnedFd::from(result.recv_timeout(timeout.max(TICK)).or(Err(ErrorKind::TimedOut))??).into()
            }
            _ => return Err(unsupported("this system has no such sockets")),
        };
        socket.set_read_timeout(Some(TICK))?;
        socket.set_write_timeout(Some(TICK))?;
        Ok(Self(socket))
    }

    /// `None` if the peer takes nothing for now.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<Option<usize>> {
        unless_idle(self.0.write(bytes))
    }

    /// `None` if nothing has come.
    pub fn read(&mut self, buffer: &mut [u8], waits: bool) -> io::Result<Option<usize>> {
        if waits {
            return unless_idle(self.0.read(buffer));
        }
        self.0.set_nonblocking(true)?;
        let read = self.0.read(buffer);
        unless_idle(self.0.set_nonblocking(false).and(read))
    }

    pub fn end_writing(&self) -> io::Result<()> {
        self.0.shutdown(Shutdown::Write)
    }
}

fn unless_idle(result: io::Result<usize>) -> io::Result<Option<usize>> {
    use ErrorKind::{Interrupted, TimedOut, WouldBlock};

    match result {
        Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => Ok(None),
        result => result.map(Some),
    }
}

pub fn unsupported(why: &'static str) -> io::Error {
    io::Error::new(ErrorKind::Unsupported, why)
}
