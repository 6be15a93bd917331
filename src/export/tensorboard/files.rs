//! The event files of an export. None stays open, so there may be any number.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use prost::Message;

use super::event::Event;
use crate::export::outputs::{Outputs, cannot_write};
use crate::io::{Framing, sync};

/// TensorBoard reads every file with `tfevents` in its name.
const PREFIX: &str = "events.out.tfevents.";
const SUFFIX: &str = ".statwire";
/// The most bytes that wait for one file, and for all.
const MAX_WAITING: [usize; 2] = [64 << 10, 8 << 20];

#[derive(Debug)]
pub struct Files {
    outputs: Outputs,
    files: Vec<EventFile>,
    /// How many of them are published.
    published: usize,
    /// Those with waiting bytes, and the sum of these.
    changed: Vec<usize>,
    waiting: usize,
}

#[derive(Debug)]
struct EventFile {
    path: PathBuf,
    hidden: Option<PathBuf>,
    /// The files of the run's earlier exports.
    earlier: Vec<PathBuf>,
    waiting: Vec<u8>,
}

impl Files {
    pub fn new(folder: &Path, mut outputs: Outputs) -> io::Result<Self> {
        outputs.create_folder(folder)?;
        Ok(Self { outputs, files: Vec::new(), published: 0, changed: Vec::new(), waiting: 0 })
    }

    /// Begins a run's file, and gives its number. A TensorBoard that is running notices only a name that is new,
    /// and that sorts after the old one.
    pub fn start(&mut self, run: &Path) -> io::Result<usize> {
        // A link below the export's folder could lead out of it.
        if run.ancestors().take(2).any(Path::is_symlink) {
            return Err(io::Error::other("it is or lies in a symbolic link"));
        }
        self.outputs.create_folder(run)?;
        let (mut earlier, mut number) = (Vec::new(), 0);
        for entry in fs::read_dir(run)? {
            let (entry, parse) =
                (entry?, |name: &str| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?.parse::<u64>().ok());
            if let Some(taken) = entry.file_name().to_str().and_then(parse) {
                earlier.push(entry.path());
                number = number
                    .max(taken.saturating_add(1))
                    .max(UNIX_EPOCH.elapsed().map_or(0, |it| it.as_secs()));
            }
        }
        let path = run.join(format!("{PREFIX}{number}{SUFFIX}"));
        let hidden = Some(self.outputs.stage(&path)?.1);
        self.files.push(EventFile { path, hidden, earlier, waiting: Vec::new() });
        Ok(self.files.len() - 1)
    }

    /// Event files have the framing of our logs.
    pub fn write(&mut self, number: usize, event: &Event) -> io::Result<()> {
        let Some(file) = self.files.get_mut(number) else { return Ok(()) };
        let start = file.waiting.len();
        self.changed.extend((file.waiting.capacity() == 0).then_some(number));
        file.waiting.resize(start + Framing::Log.header_len(), 0);
        event.encode(&mut file.waiting)?;
        Framing::Log.seal(&mut file.waiting, start, false);
        self.waiting += file.waiting.len() - start;
        let [most_of_one, most] = MAX_WAITING;
        if file.waiting.len() > most_of_one {
            file.append()?;
        }
        if self.waiting > most { self.append_all() } else { Ok(()) }
    }

    /// Writes all that waits, and only then puts the new files in the place of earlier exports.
    pub fn publish(&mut self) -> io::Result<()> {
        self.append_all()?;
        let published = std::mem::replace(&mut self.published, self.files.len());
        let new = self.files.get_mut(published..).unwrap_or_default();
        let mut replacing = new.iter().filter(|file| !file.earlier.is_empty()).flat_map(|file| &file.hidden);
        replacing.try_for_each(|hidden| sync(&File::options().append(true).open(hidden)?))?;
        self.outputs.publish()?;
        for file in new {
            file.hidden = None;
            // An empty file stays, since TensorBoard never gets past one that has gone.
            file.earlier
                .drain(..)
                .try_for_each(|old| fs::remove_file(&old).and_then(|()| File::create_new(&old).map(drop)))?;
        }
        Ok(())
    }

    fn append_all(&mut self) -> io::Result<()> {
        self.waiting = 0;
        for number in self.changed.drain(..) {
            if let Some(file) = self.files.get_mut(number) {
                file.append()?;
                file.waiting = Vec::new();
            }
        }
        Ok(())
    }
}

impl EventFile {
    fn append(&mut self) -> io::Result<()> {
        let file = File::options().append(true).open(self.hidden.as_ref().unwrap_or(&self.path));
        file.and_then(|mut file| file.write_all(&self.waiting)).map_err(cannot_write(self.path.display()))?;
        self.waiting.clear();
        Ok(())
    }
}
