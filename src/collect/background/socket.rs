//! A connection to `statwire listen --tcp`.

use std::io::{self, ErrorKind, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

/// How long a peer may take to answer, or to take more bytes, before it is dialled again.
const TIMEOUT: Duration = Duration::from_secs(60);

/// `address` without its scheme. Connecting to a malformed one would be tried for the whole run.
pub fn host_and_port(address: &str) -> io::Result<&str> {
    let bare = address.strip_prefix("tcp://").unwrap_or(address);
    let is_host = |host: &str| !host.is_empty() && !host.contains(|c: char| c == '/' || c.is_whitespace());
    match bare.rsplit_once(':') {
        Some((host, port)) if is_host(host) && port.parse::<u16>().is_ok() => Ok(bare),
        _ => Err(io::Error::new(ErrorKind::InvalidInput, format!("expected HOST:PORT, found {address:?}"))),
    }
}

/// Refuses to write once the peer has hung up. TCP itself would accept one more write and lose it.
pub struct Socket(TcpStream);

impl Socket {
    pub fn connect(address: impl ToSocketAddrs) -> io::Result<Self> {
        let mut stream = Err(ErrorKind::AddrNotAvailable.into());
        for address in address.to_socket_addrs()? {
            stream = stream.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
        }
        let stream = stream?;
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        Ok(Self(stream))
    }

    /// The listener writes nothing but its reason for hanging up.
    fn check_peer(&self) -> io::Result<()> {
        let mut reason = [0; 256];
        self.0.set_nonblocking(true)?;
        let peeked = self.0.peek(&mut reason);
        self.0.set_nonblocking(false)?;
        let problem = match peeked {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
            Err(error) => return Err(error),
            Ok(0) => "the listener hung up".into(),
            Ok(len) => {
                let reason = reason.get(..len).unwrap_or_default().trim_ascii();
                format!("the listener hung up: {}", reason.escape_ascii())
            }
        };
        Err(io::Error::new(ErrorKind::ConnectionAborted, problem))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.check_peer()?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn the_first_write_after_a_hang_up_fails() {
        for (reason, expected) in [("", "the listener hung up"), ("why\n", "the listener hung up: why")] {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let mut socket = Socket::connect(listener.local_addr().unwrap()).unwrap();
            socket.check_peer().unwrap();
            listener.accept().unwrap().0.write_all(reason.as_bytes()).unwrap();
            // Waits until the hang-up has arrived.
            socket.0.peek(&mut [0]).unwrap();
            assert_eq!(socket.write(b"lost").unwrap_err().to_string(), expected);
        }
    }
}
