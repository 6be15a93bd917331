//! Where a listener is.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

/// Where a listener is. It parses from, and prints as, a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Address {
    /// `tcp://HOST:PORT`, or just `HOST:PORT`. A host name is looked up for each connection.
    Tcp(String),
    /// `unix://PATH`.
    Unix(PathBuf),
    /// `http://HOST:PORT`, for DL4J's UI. It holds the whole URL. Sending needs the feature `http`.
    Http(String),
}

/// Text that is not an [`Address`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected tcp://HOST:PORT, unix://PATH or http://HOST:PORT, found {0:?}")]
pub struct AddressError(String);

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let is_host =
            |host: &str| !host.is_empty() && !host.contains(|c: char| c == '/' || c.is_whitespace());
        let has_port = |address: &str| {
            address.rsplit_once(':').is_some_and(|(host, port)| is_host(host) && port.parse::<u16>().is_ok())
        };
        match text.split_once("://").unwrap_or(("tcp", text)) {
            ("tcp", address) if has_port(address) => Ok(Self::Tcp(address.into())),
            ("unix", path) if !path.is_empty() => Ok(Self::Unix(path.into())),
            ("http", rest) if rest.split('/').next().is_some_and(is_host) => Ok(Self::Http(text.into())),
            _ => Err(AddressError(text.into())),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => write!(f, "tcp://{address}"),
            Self::Unix(path) => write!(f, "unix://{}", path.display()),
            Self::Http(url) => f.write_str(url),
        }
    }
}

impl From<AddressError> for crate::io::Error {
    fn from(error: AddressError) -> Self {
        Self::Io(error.into())
    }
}

impl From<AddressError> for std::io::Error {
    fn from(error: AddressError) -> Self {
        Self::new(std::io::ErrorKind::InvalidInput, error)
    }
}
