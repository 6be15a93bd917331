//! The link over a TCP or Unix socket.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

use super::Address;
use super::exchange::Outbox;
use super::path::{Goal, Link, Observer};
use crate::io::Error;

/// The longest wait of one call. A sender that cannot write has to read in between, since the
/// listener may be waiting to get its answers out.
const TICK: Duration = Duration::from_millis(50);

pub struct Socket {
    address: Address,
    timeout: Duration,
    stream: Option<TcpStream>,
}

impl Socket {
    pub fn new(address: Address, timeout: Duration) -> Self {
        Self { address, timeout: timeout.max(TICK), stream: None }
    }
}

impl Link for Socket {
    fn connect(&mut self) -> Result<bool, Error> {
        let None = self.stream else { return Ok(false) };
        let stream = self.address.dial(self.timeout)?;
        stream.set_read_timeout(Some(TICK)).and(stream.set_write_timeout(Some(TICK)))?;
        self.stream = Some(stream);
        Ok(true)
    }

    fn advance(&mut self, outbox: &mut Outbox, goal: Goal, observer: Observer<'_>) -> Result<(), Error> {
        let Some(stream) = &self.stream else { return Ok(()) };
        let advanced = exchange(stream, outbox, goal, observer);
        // Its side is shut, so this connection can carry nothing more.
        self.stream.take_if(|_| advanced.is_err() || (goal == Goal::Closed && outbox.size() == 0));
        advanced
    }

    fn close(&mut self, _: &mut Outbox, _: Observer<'_>) {
        self.stream = None;
    }
}

fn exchange(
    mut stream: &TcpStream,
    outbox: &mut Outbox,
    goal: Goal,
    observer: Observer<'_>,
) -> Result<(), Error> {
    let is_written = outbox.unwritten().is_empty();
    let waits = is_written && !matches!(goal, Goal::Held(most) if outbox.size() <= most);
    // TCP would accept a write to a peer that has gone, so this comes first.
    let shut = if is_written && goal == Goal::Closed { stream.shutdown(Shutdown::Write) } else { Ok(()) };
    listen(stream, outbox, waits, observer)?;
    match if is_written { shut.map(|()| None) } else { unless_idle(stream.write(outbox.unwritten())) } {
        Ok(len) => outbox.wrote(len.unwrap_or(0)),
        // A listener's reason for hanging up says more than the broken pipe.
        Err(error) => return listen(stream, outbox, false, observer).and(Err(error.into())),
    }
    Ok(())
}

fn listen(
    mut stream: &TcpStream,
    outbox: &mut Outbox,
    waits: bool,
    observer: Observer<'_>,
) -> Result<(), Error> {
    let mut buffer = [0; 16 << 10];
    if !waits {
        stream.set_nonblocking(true)?;
    }
    let read = unless_idle(stream.read(&mut buffer));
    if !waits {
        stream.set_nonblocking(false)?;
    }
    match read? {
        None => Ok(()),
        Some(0) => Err(outbox.hung_up()),
        Some(len) => outbox.hear(buffer.get(..len).unwrap_or_default(), observer),
    }
}

fn unless_idle(result: io::Result<usize>) -> io::Result<Option<usize>> {
    match result {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
            ) =>
        {
            Ok(None)
        }
        result => result.map(Some),
    }
}
