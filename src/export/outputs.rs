//! Files that appear whole or not at all, and never in the place of an input.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use same_file::Handle;
use tempfile::{PathPersistError, TempPath};

/// The hidden files and the new folders of the whole process.
static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn unfinished() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The files of one job. They are hidden until they are published, and dropping this removes those that are not.
///
/// By default they replace any files of the same names.
#[derive(Debug, Default)]
pub struct Outputs {
    inputs: Vec<PathBuf>,
    keeps_existing: bool,
    files: Vec<(TempPath, PathBuf)>,
    folders: Vec<PathBuf>,
}

impl Outputs {
    /// Refuses to replace these files, also through a link. `-` is standard input.
    #[must_use]
    pub fn with_inputs(mut self, inputs: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.inputs.extend(inputs.into_iter().map(Into::into));
        self
    }

    /// Whether to replace files that exist.
    #[must_use]
    pub fn with_replacing(mut self, on: bool) -> Self {
        self.keeps_existing = !on;
        self
    }

    /// Begins the file that is to be at `path`. If that is a link to a regular file, it is this file that will be
    /// replaced. Its permissions carry over.
    ///
    /// # Errors
    ///
    /// The file is an input, exists and is to be kept, or cannot be made.
    pub fn create(&mut self, path: &Path) -> io::Result<File> {
        self.stage(path).map(|(file, _)| file)
    }

    /// Fails if `output` is an open file that is one of the inputs.
    ///
    /// # Errors
    ///
    /// It is.
    pub fn refuse_input(&self, output: File, name: impl Display) -> io::Result<()> {
        let output =
            output.metadata().is_ok_and(|it| it.is_file()).then(|| Handle::from_file(output).ok()).flatten();
        // Opening a pipe a second time could block, and it cannot be overwritten anyway.
        let open = |input: &PathBuf| match input.as_os_str() == "-" {
            true => Handle::stdin().ok(),
            false => input.is_file().then(|| Handle::from_path(input).ok())?,
        };
        match output.is_some() && self.inputs.iter().any(|input| open(input) == output) {
            true => Err(io::Error::new(ErrorKind::InvalidInput, format!("{name} is the input too"))),
            false => Ok(()),
        }
    }

    /// Gives every file its name. The caller has synced those that must survive a power cut.
    ///
    /// # Errors
    ///
    /// One cannot be renamed, or has to be kept and has appeared meanwhile.
    pub fn publish(&mut self) -> io::Result<()> {
        // An interruption waits for all of them.
        let mut unfinished = unfinished();
        for (hidden, path) in self.files.drain(..) {
            unfinished.remove(&*hidden);
            let published =
                if self.keeps_existing { rename_beside(hidden, &path) } else { hidden.persist(&path) };
            published.map_err(cannot_write(path.display()))?;
        }
        self.folders.drain(..).for_each(|folder| _ = unfinished.remove(&folder));
        Ok(())
    }

    /// Removes all that is unpublished in this process, and calls `end` before anything more can be begun. It is
    /// for a program that has been interrupted.
    pub fn remove_all_and<T>(end: impl FnOnce() -> T) -> T {
        let unfinished = unfinished();
        unfinished.iter().rev().for_each(|path| _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path)));
        end()
    }

    /// Also gives the hidden path.
    pub(super) fn stage(&mut self, path: &Path) -> io::Result<(File, PathBuf)> {
        let (name, existing) = (path.display(), path.metadata().ok());
        if existing.as_ref().is_some_and(fs::Metadata::is_file) {
            File::open(path).map_or(Ok(()), |file| self.refuse_input(file, &name))?;
        }
        if existing.is_some() && self.keeps_existing {
            return Err(io::Error::new(
                ErrorKind::AlreadyExists,
                format!("{name} exists; --force replaces it"),
            ));
        }
        let existing = existing.filter(fs::Metadata::is_file);
        let path = if existing.is_some() { fs::canonicalize(path) } else { std::path::absolute(path) }?;
        let mut unfinished = unfinished();
        let mut options = File::options();
        options.read(true).write(true).create_new(true);
        // It is never more open than the file that it replaces, even where its mode cannot be changed.
        #[cfg(unix)]
        if let Some(existing) = &existing {
            use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

            options.mode(existing.mode() & 0o777);
        }
        // Made by hand, since a temporary file would be private to its owner.
        let hidden = tempfile::Builder::new()
            .prefix(".statwire-")
            .make_in(path.parent().unwrap_or(&path), |path| options.open(path));
        let (file, hidden) = hidden.map_err(cannot_write(&name))?.into_parts();
        if let Some(existing) = existing {
            let _ = file.set_permissions(existing.permissions());
        }
        unfinished.insert(hidden.to_path_buf());
        let hidden_path = hidden.to_path_buf();
        self.files.push((hidden, path));
        Ok((file, hidden_path))
    }

    pub(super) fn create_folder(&mut self, path: &Path) -> io::Result<()> {
        let (path, mut unfinished) = (std::path::absolute(path)?, unfinished());
        let new = Vec::from_iter(path.ancestors().take_while(|folder| !folder.exists()).map(PathBuf::from));
        unfinished.extend(new.iter().cloned());
        self.folders.extend(new.into_iter().rev());
        fs::create_dir_all(path)
    }
}

impl Drop for Outputs {
    fn drop(&mut self) {
        let mut unfinished = unfinished();
        self.files.drain(..).for_each(|(hidden, _)| _ = unfinished.remove(&*hidden));
        self.folders.iter().rev().for_each(|folder| _ = (unfinished.remove(folder), fs::remove_dir(folder)));
    }
}

/// Renames without replacing. A file system that cannot do that in one step gets a check and a plain rename.
fn rename_beside(hidden: TempPath, path: &Path) -> Result<(), PathPersistError> {
    match hidden.persist_noclobber(path) {
        Err(failed) if path.symlink_metadata().is_err() => failed.path.persist(path),
        renamed => renamed,
    }
}

/// Adds the name of what was being written to an error, and keeps its kind.
pub(super) fn cannot_write<E: Into<io::Error>>(name: impl Display) -> impl Fn(E) -> io::Error {
    move |error| {
        let error = error.into();
        io::Error::new(error.kind(), format!("cannot write {name}: {error}"))
    }
}
