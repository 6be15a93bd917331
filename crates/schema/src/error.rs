//! What can be wrong with a schema.

use std::fmt;
use std::path::{Path, PathBuf};

/// A schema that cannot be used: `file:line:column`, the offending name and the rule.
///
/// `Debug` prints the same as `Display`, since build scripts unwrap.
#[derive(Clone, thiserror::Error)]
#[error("{}{}: {message}", file.display(), position.map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default())]
pub struct Error {
    kind: ErrorKind,
    file: PathBuf,
    position: Option<(usize, usize)>,
    message: String,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file cannot be read or written.
    Io(std::io::ErrorKind),
    /// A file is not well-formed XML.
    Xml,
    /// The schema breaks a rule of SBE or a limit of statwire.
    Schema,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, file: &Path, position: Option<(usize, usize)>, message: &str) -> Self {
        // The message quotes the schema, and ends up in a terminal.
        Self { kind, file: file.into(), position, message: crate::escape::controls(message) }
    }

    pub(crate) fn io(file: &Path, action: &str, error: &std::io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), file, None, &format!("cannot {action} the file: {error}"))
    }

    pub(super) fn with_note(self, note: &str) -> Self {
        Self { message: format!("{} ({note})", self.message), ..self }
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file that holds the fault: the schema, a file that it includes, or the output.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The line of the fault, from 1, if it lies inside the file.
    pub fn line(&self) -> Option<usize> {
        self.position.map(|(line, _)| line)
    }

    /// The column of the fault, in characters from 1, if it lies inside the file.
    pub fn column(&self) -> Option<usize> {
        self.position.map(|(_, column)| column)
    }
}

impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        Self::new(std::io::ErrorKind::InvalidData, error)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Something in a schema that was ignored or had to be interpreted, as `file:line:column: what`.
#[derive(Clone, Debug)]
pub struct Warning(pub(super) Error);

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
