//! A destination that is chosen at run time.

use std::fmt;

use super::Destination;
use crate::Encode;
use crate::io::{Error, Record};

/// Any [`Destination`] under one type, at the cost of one more copy of each message.
///
/// ```
/// use statwire::collect::{AnyDestination, BackgroundWriter, Recorder};
/// use statwire::io::LogWriter;
///
/// # let (folder, listener) = (tempfile::tempdir()?, None::<&str>);
/// # let path = folder.path().join("run.statwire");
/// let destination = match listener {
///     Some(address) => AnyDestination::new(BackgroundWriter::tcp(address)?),
///     None => AnyDestination::new(LogWriter::open(&path)?),
/// };
/// Recorder::builder().build(destination).finish()?;
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct AnyDestination {
    inner: Box<dyn Erased + Send>,
    encoded: Vec<u8>,
}

/// [`Destination`] without its generic method.
trait Erased {
    fn write_bytes(&mut self, bytes: &[u8]) -> Result<(), Error>;
    fn flush_or_close(&mut self, closes: bool) -> Result<(), Error>;
    fn count_lost(&self) -> u64;
    fn as_any(&self) -> &dyn std::any::Any;
}

impl<D: Destination + 'static> Erased for D {
    fn write_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.write(&Record::of(bytes))
    }

    fn flush_or_close(&mut self, closes: bool) -> Result<(), Error> {
        if closes { self.close() } else { self.flush() }
    }

    fn count_lost(&self) -> u64 {
        self.lost()
    }

    fn as_any(&self) -> &dyn std::any::Any {
        self
    }
}

impl AnyDestination {
    /// Hides the type of `destination`.
    pub fn new(destination: impl Destination + Send + 'static) -> Self {
        Self { inner: Box::new(destination), encoded: Vec::new() }
    }

    /// The destination, if it has that type.
    pub fn downcast_ref<D: 'static>(&self) -> Option<&D> {
        (*self.inner).as_any().downcast_ref()
    }
}

impl Destination for AnyDestination {
    fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        self.encoded.clear();
        message.append_to(&mut self.encoded)?;
        (*self.inner).write_bytes(&self.encoded)
    }

    fn flush(&mut self) -> Result<(), Error> {
        (*self.inner).flush_or_close(false)
    }

    fn close(&mut self) -> Result<(), Error> {
        (*self.inner).flush_or_close(true)
    }

    fn lost(&self) -> u64 {
        (*self.inner).count_lost()
    }
}

impl fmt::Debug for AnyDestination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyDestination").finish_non_exhaustive()
    }
}
