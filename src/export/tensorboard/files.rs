//! The event files of an export.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::event::Event;
use crate::export::staged::cannot_write;
use crate::io::{Error, Framing, Writer};

/// TensorBoard reads every file with `tfevents` in its name.
const PREFIX: &str = "events.out.tfevents.";
const SUFFIX: &str = ".statwire";
const MAX_OPEN_FILES: usize = 128;

#[derive(Debug, Default)]
pub struct Files(HashMap<PathBuf, Writer<File>>);

impl Files {
    pub fn write(&mut self, path: &Path, event: &Event) -> Result<(), Error> {
        if self.0.len() >= MAX_OPEN_FILES && !self.0.contains_key(path) {
            self.flush()?;
            self.0.clear();
        }
        let writer = match self.0.entry(path.into()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(closed) => {
                let file = File::options().append(true).open(path).map_err(Error::opening(path))?;
                closed.insert(Writer::new(file, Framing::Log).with_max_message_len(usize::MAX))
            }
        };
        Ok(writer.write(event).map_err(cannot_write(path.display()))?)
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.0
            .iter_mut()
            .try_for_each(|(path, writer)| Ok(writer.flush().map_err(cannot_write(path.display()))?))
    }
}

/// Empties the run's earlier export, and begins a file. A TensorBoard that is running notices
/// only a name that is new, and that sorts after the old one.
pub fn start(run: &Path) -> io::Result<PathBuf> {
    // A link below the export's folder could lead out of it.
    if run.ancestors().take(2).any(Path::is_symlink) {
        return Err(io::Error::other("it is or lies in a symbolic link"));
    }
    fs::create_dir_all(run)?;
    let mut latest = None;
    for entry in fs::read_dir(run)?.collect::<io::Result<Vec<_>>>()? {
        let name = entry.file_name();
        let number = |name: &str| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?.parse::<u64>().ok();
        if let Some(number) = name.to_str().and_then(number) {
            // An empty file stays, since TensorBoard never gets past one that has gone.
            fs::remove_file(entry.path()).and_then(|()| File::create_new(entry.path()))?;
            latest = latest.max(Some(number));
        }
    }
    let now = UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs());
    let path =
        run.join(format!("{PREFIX}{}{SUFFIX}", latest.map_or(0, |latest| now.max(latest.saturating_add(1)))));
    File::create_new(&path).map(|_| path)
}
