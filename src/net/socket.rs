//! The transport for TCP and Unix sockets. It keeps its window of messages across reconnections.

use std::io::{self, ErrorKind};
use std::time::Instant;

use super::Address;
use super::notice::Observer;
use super::stream::Stream;
use super::transport::{Delivery, Settings, Transport};
use super::window::Window;
use crate::io::Error;

/// How many unconfirmed bytes a sender holds before it waits. This exceeds a connection's socket buffers, so
/// a peer that takes a whole window without replying is reading, and will never acknowledge.
const WINDOW_SIZE: usize = 16 << 20;
/// How many bytes may queue up before they are written without a flush.
const BATCH_SIZE: usize = 128 << 10;

pub struct SocketTransport {
    address: Address,
    stream: Option<Stream>,
    window: Window,
    connections: u64,
    /// Whether a peer has ever acknowledged, or is required to. Silence is then a failure, and not the sign
    /// of a plain socket.
    was_welcomed: bool,
}

/// What one call needs to write to the current connection and read its replies.
struct Exchange<'a> {
    stream: &'a mut Stream,
    window: &'a mut Window,
    observer: Observer<'a>,
    settings: Settings,
    was_welcomed: bool,
}

#[derive(PartialEq)]
enum Heard {
    Nothing,
    Something,
    End,
}

impl SocketTransport {
    pub fn new(address: Address) -> Self {
        Self { address, stream: None, window: Window::default(), connections: 0, was_welcomed: false }
    }

    fn exchange(
        &mut self,
        settings: Settings,
        observer: Observer<'_>,
        work: impl FnOnce(&mut Exchange<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.connect(settings)?;
        self.was_welcomed |= settings.requires_acks;
        let Self { stream: Some(stream), window, was_welcomed, .. } = self else { return Ok(()) };
        let result = work(&mut Exchange { stream, window, observer, settings, was_welcomed: *was_welcomed });
        *was_welcomed |= window.is_welcomed();
        result.inspect_err(|_| self.stream = None)
    }
}

impl Transport for SocketTransport {
    fn connect(&mut self, settings: Settings) -> Result<(), Error> {
        if self.stream.is_none() {
            self.stream = Some(Stream::connect(&self.address, settings.timeout)?);
            self.connections += 1;
            self.window.rewind();
        }
        Ok(())
    }

    fn make_room(&mut self, settings: Settings, observer: Observer<'_>) -> Result<(), Error> {
        if self.window.size() >= WINDOW_SIZE || self.window.backlog() >= BATCH_SIZE {
            self.exchange(settings, observer, |exchange| exchange.make_room())?;
        }
        Ok(())
    }

    fn window(&mut self) -> Option<&mut Window> {
        Some(&mut self.window)
    }

    fn take(&mut self, message: &[u8], settings: Settings, observer: Observer<'_>) -> Result<(), Error> {
        self.make_room(settings, observer).map(|()| self.window.push(message))
    }

    fn flush(&mut self, settings: Settings, observer: Observer<'_>) -> Result<(), Error> {
        if self.window.size() == 0 {
            return Ok(());
        }
        self.exchange(settings, observer, |exchange| exchange.write_all())
    }

    fn close(&mut self, settings: Settings, observer: Observer<'_>) -> Result<(), Error> {
        if self.window.size() > 0 {
            self.exchange(settings, observer, |exchange| exchange.finish())?;
        }
        self.stream = None;
        Ok(())
    }

    fn delivery(&self) -> Delivery {
        Delivery { connections: self.connections, ..self.window.delivery() }
    }

    fn awaited(&self) -> u64 {
        if self.was_welcomed || self.stream.is_none() { self.window.in_flight() } else { 0 }
    }

    fn take_refusal(&mut self) -> Option<Error> {
        self.window.take_refusal()
    }
}

impl Exchange<'_> {
    fn expects_answers(&self) -> bool {
        self.was_welcomed || self.window.is_welcomed()
    }

    fn listen(&mut self, waits: bool) -> Result<Heard, Error> {
        let mut buffer = [0; 4096];
        let mut heard = Heard::Nothing;
        // The bound keeps a peer that never stops talking from holding the sender here.
        for _ in 0..1024 {
            let Some(len) = self.stream.read(&mut buffer, waits && heard == Heard::Nothing)? else { break };
            self.window.hear(buffer.get(..len).unwrap_or_default(), len == 0, self.observer)?;
            heard = if len == 0 { Heard::End } else { Heard::Something };
            if len < buffer.len() {
                break;
            }
        }
        Ok(heard)
    }

    fn write_all(&mut self) -> Result<(), Error> {
        let mut since = Instant::now();
        loop {
            // TCP would accept a write to a peer that has gone, so check for a hang-up first.
            if self.listen(false)? == Heard::End
                && (self.expects_answers() || self.settings.plain_after.is_some())
            {
                return Err(broken());
            }
            if self.window.unwritten().is_empty() {
                return Ok(());
            }
            match self.stream.write(self.window.unwritten()) {
                Ok(Some(len @ 1..)) => {
                    self.window.wrote(len);
                    if self.window.unwritten().is_empty() {
                        return Ok(());
                    }
                    since = Instant::now();
                }
                Ok(_) => self.check_time(since)?,
                Err(error) => return Err(self.last_words().unwrap_or(error.into())),
            }
        }
    }

    /// Reads the listener's reason for hanging up, which says more than the resulting broken pipe.
    fn last_words(&mut self) -> Option<Error> {
        let mut rounds = (0..16).map(|_| self.listen(false));
        let last = rounds.find(|heard| !matches!(heard, Ok(Heard::Something)))?;
        last.err().filter(|error| !matches!(error, Error::Io(_)))
    }

    fn make_room(&mut self) -> Result<(), Error> {
        self.write_all()?;
        if self.window.size() >= WINDOW_SIZE && !self.settings.requires_acks {
            self.listen(false)?;
            if !self.expects_answers() {
                self.window.forget();
            }
        }
        self.wait_for_size(WINDOW_SIZE - 1)
    }

    fn finish(&mut self) -> Result<(), Error> {
        self.write_all()?;
        self.stream.end_writing().map_err(|error| self.last_words().unwrap_or(error.into()))?;
        self.wait_for_size(0)
    }

    fn wait_for_size(&mut self, most: usize) -> Result<(), Error> {
        let mut since = Instant::now();
        while self.window.size() > most {
            let before = self.window.size();
            let heard = self.listen(true);
            let is_plain = heard.as_ref().is_ok_and(|heard| {
                *heard == Heard::End || self.settings.plain_after.is_some_and(|time| since.elapsed() > time)
            });
            match heard {
                // Every message was answered, so a failure after that does not matter.
                _ if self.window.size() == 0 => {}
                Err(error) => return Err(error),
                _ if is_plain && !self.expects_answers() => self.window.forget(),
                Ok(Heard::End) => return Err(broken()),
                _ if self.window.size() < before => since = Instant::now(),
                _ => self.check_time(since)?,
            }
        }
        Ok(())
    }

    fn check_time(&self, since: Instant) -> Result<(), Error> {
        let timeout = self.settings.timeout;
        if since.elapsed() < timeout {
            return Ok(());
        }
        Err(io::Error::new(ErrorKind::TimedOut, format!("the listener has not answered for {timeout:?}"))
            .into())
    }
}

fn broken() -> Error {
    io::Error::new(ErrorKind::ConnectionAborted, "the listener hung up").into()
}
