//! The native part of the Python package. `python/statwire` is the API, and this only calls the library.

mod read;
mod record;
mod steps;
mod summary;

use std::error::Error as _;

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use statwire::io::Error;

#[pymodule]
mod _native {
    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const DEFAULT_PERIOD: i64 = super::steps::DEFAULT_PERIOD;
    #[pymodule_export]
    use super::read::{Source, Table, save};
    #[pymodule_export]
    use super::record::Recorder;
    #[pymodule_export]
    use super::run_command;
    #[pymodule_export]
    use super::summary::{Summary, summarize_all};
}

#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| statwire::cli::run(arguments))
}

/// The error's text. For a failure to open, it adds the cause, which the library's `Display` leaves out.
fn describe(error: &Error) -> String {
    match (error, error.source()) {
        (Error::Open { .. }, Some(cause)) => format!("{error}: {cause}"),
        _ => error.to_string(),
    }
}

/// The exception that Python's own functions would raise for this kind of error.
fn exception(error: &Error, input: Option<&std::path::Path>) -> PyErr {
    let named = input.filter(|_| !matches!(error, Error::Open { .. }));
    let text = named.map(|input| format!("{}: ", input.display())).unwrap_or_default() + &describe(error);
    match error.kind() {
        std::io::ErrorKind::InvalidData | std::io::ErrorKind::InvalidInput => PyValueError::new_err(text),
        std::io::ErrorKind::WouldBlock => PyOSError::new_err(text),
        kind => std::io::Error::new(kind, text).into(),
    }
}
