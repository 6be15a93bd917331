//! Why JSON cannot be read.

use std::io;

/// What is wrong with a JSON input, and on which line.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {fault}")]
pub struct Error {
    line: u64,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the text is not valid UTF-16 (a real U+FFFD has to be written as \\ufffd)")]
    BadUtf16,
    #[error("expected {0}, found `{found}`", found = .1.escape_ascii())]
    Unexpected(&'static str, u8),
    #[error("the array is not closed")]
    OpenArray,
    #[error("the object is not closed")]
    OpenObject,
    #[error("the object is longer than {0} bytes")]
    TooLong(usize),
    #[error("a string is longer than {0} bytes")]
    LongString(usize),
    #[error("{0}")]
    BadObject(String),
    #[error("`{key}`: {problem}")]
    BadValue { key: String, problem: String },
}

impl Fault {
    pub fn at(self, line: u64) -> Error {
        Error { line, fault: self }
    }
}

impl Error {
    /// The line of the fault, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The path to the faulty value within its message, such as `params[0].name`.
    pub fn key(&self) -> Option<&str> {
        match &self.fault {
            Fault::BadValue { key, .. } => Some(key),
            _ => None,
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind =
            if let Fault::Io(cause) = &error.fault { cause.kind() } else { io::ErrorKind::InvalidData };
        Self::new(kind, error)
    }
}
