//! Where a recorder's messages go.

use std::io::Write;

use crate::io::{Error, LogWriter, Writer};
use crate::net::Sender;
use crate::{Encode, Message};

/// Takes the messages of a [`Recorder`](super::Recorder): a [`LogWriter`], a [`Writer`] on any
/// socket or stream, a [`Sender`], a [`BackgroundWriter`](super::BackgroundWriter), a `Vec<Message>`, or a
/// type of your own.
///
/// # Errors of your own
///
/// The variant of the error decides what becomes of a message that was not taken. Wrap a temporary failure as
/// `std::io::Error::other(error).into()`, which gives [`Error::Io`].
///
/// | Caller | Tries again | Drops the message |
/// |---|---|---|
/// | a recorder | storage metadata and static info after [`Error::Io`] or [`Error::QueueFull`], before its next write | in every other case |
/// | a background writer | on a new destination, after any other error of `write` or `flush` | after [`Error::TooLarge`], [`Error::Refused`], [`Error::Encode`] or [`Error::Decode`] |
///
/// Both count every error and go on. A background writer drops a failed destination without
/// closing it.
///
/// # Choosing one at run time
///
/// A `dyn Destination` cannot write. [`AnyDestination`](super::AnyDestination) holds any of them.
pub trait Destination {
    /// Takes one message, or gives the reason why not.
    ///
    /// # Errors
    ///
    /// The message was not taken.
    fn write(&mut self, message: &impl Encode) -> Result<(), Error>
    where
        Self: Sized;

    /// Passes on what it has taken. A recorder calls this at the end of a step.
    ///
    /// # Errors
    ///
    /// Some message has not been passed on yet.
    fn flush(&mut self) -> Result<(), Error>;

    /// Ends the output, as a recorder's last call. By default it flushes.
    ///
    /// # Errors
    ///
    /// Some message never arrived.
    fn close(&mut self) -> Result<(), Error> {
        self.flush()
    }

    /// How many of the messages that `write` took have not arrived, as far as is known after the
    /// last `flush` or `close`. By default none.
    fn lost(&self) -> u64 {
        0
    }

    /// A problem that has lost nothing yet, once each time that it arises. A recorder asks after each flush. By default
    /// there is none.
    fn take_warning(&mut self) -> Option<Error> {
        None
    }
}

/// Closing syncs the log. A log that was deleted or truncated is an error of the flush that begins it anew.
impl Destination for LogWriter {
    fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        LogWriter::write(self, message)
    }

    fn flush(&mut self) -> Result<(), Error> {
        LogWriter::flush(self).and_then(|()| self.take_removal())
    }

    fn close(&mut self) -> Result<(), Error> {
        self.sync()
    }

    fn lost(&self) -> u64 {
        self.waiting()
    }
}

impl<W: Write> Destination for Writer<W> {
    fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        Writer::write(self, message)
    }

    fn flush(&mut self) -> Result<(), Error> {
        Writer::flush(self)
    }

    fn lost(&self) -> u64 {
        self.waiting()
    }
}

impl Destination for Sender {
    fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        Sender::write(self, message)
    }

    fn flush(&mut self) -> Result<(), Error> {
        Sender::flush(self)
    }

    fn close(&mut self) -> Result<(), Error> {
        Sender::close(self).map(drop)
    }

    fn lost(&self) -> u64 {
        Sender::lost(self)
    }
}

/// Keeps the messages, for tests.
impl Destination for Vec<Message> {
    fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        self.push(Message::decode(&message.to_vec()?)?);
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

macro_rules! destination_through {
    ($($pointer:ty),*) => {$(
        impl<D: Destination> Destination for $pointer {
            fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
                D::write(self, message)
            }

            fn flush(&mut self) -> Result<(), Error> {
                D::flush(self)
            }

            fn close(&mut self) -> Result<(), Error> {
                D::close(self)
            }

            fn lost(&self) -> u64 {
                D::lost(self)
            }

            fn take_warning(&mut self) -> Option<Error> {
                D::take_warning(self)
            }
        }
    )*};
}

destination_through!(&mut D, Box<D>);
