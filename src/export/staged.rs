//! Files that appear whole or not at all. The command line shares this with the exporters.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A hidden file beside the one that it is to become. Dropping it removes it.
#[derive(Debug)]
pub struct StagedFile {
    file: NamedTempFile,
    path: PathBuf,
}

impl StagedFile {
    /// If `path` is a link to a regular file, that file is replaced. Its permissions carry over.
    pub fn create(path: &Path) -> io::Result<Self> {
        let path = fs::canonicalize(path).ok().filter(|file| file.is_file()).unwrap_or_else(|| path.into());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Made by hand, since a temporary file would be private to its owner.
        let file =
            tempfile::Builder::new().prefix(".statwire-").make_in(folder, |path| File::create_new(path))?;
        if let Some(existing) = path.metadata().ok().filter(fs::Metadata::is_file) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { file, path })
    }

    /// The hidden file, which the caller syncs before it is published.
    pub fn as_file(&self) -> &File {
        self.file.as_file()
    }

    /// Gives the file its name. Without `replaces`, it fails if another has that name by now.
    pub fn publish(self, replaces: bool) -> io::Result<()> {
        let Self { file, path } = self;
        let published = if replaces { file.persist(path) } else { file.persist_noclobber(path) };
        published.map(drop).map_err(|error| error.error)
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.as_file().flush()
    }
}

/// Adds the name of what was being written to an error, and keeps its kind.
pub fn cannot_write<E: Into<io::Error>>(name: impl Display) -> impl Fn(E) -> io::Error {
    move |error| {
        let error = error.into();
        io::Error::new(error.kind(), format!("cannot write {name}: {error}"))
    }
}
