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
    inner: Box<dyn RecordDestination>,
    encoded: Vec<u8>,
}

/// Brings back the one method that a `dyn Destination` lacks.
trait RecordDestination: Destination + Send {
    fn write_record(&mut self, record: &Record<'_>) -> Result<(), Error>;
}

impl<D: Destination + Send> RecordDestination for D {
    fn write_record(&mut self, record: &Record<'_>) -> Result<(), Error> {
        self.write(record)
    }
}

impl AnyDestination {
    /// Hides the type of `destination`.
    pub fn new(destination: impl Destination + Send + 'static) -> Self {
        Self { inner: Box::new(destination), encoded: Vec::new() }
    }
}

impl Destination for AnyDestination {
    fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        self.encoded.clear();
        message.append_to(&mut self.encoded)?;
        self.inner.write_record(&Record::of(&self.encoded))
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.inner.flush()
    }

    fn close(&mut self) -> Result<(), Error> {
        self.inner.close()
    }

    fn lost(&self) -> u64 {
        self.inner.lost()
    }

    fn take_warning(&mut self) -> Option<Error> {
        self.inner.take_warning()
    }
}

impl fmt::Debug for AnyDestination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyDestination").finish_non_exhaustive()
    }
}
