//! Where a command writes: never over its input, never over a file unasked, and never by halves.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use same_file::Handle;
use statwire::export::staged::{StagedFile, cannot_write};
use statwire::io::Writer;

use crate::args::FramedOutput;
use crate::paths::is_standard;

pub struct Output {
    name: String,
    target: Target,
}

enum Target {
    Stdout(io::StdoutLock<'static>),
    /// A device, a pipe, or a file that has to be visible while it grows.
    Direct(File),
    /// Takes its place once it is complete.
    Staged {
        file: StagedFile,
        force: bool,
    },
}

/// Marks a closed standard output, as after `| head`, which is no failure. A closed socket is.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
struct ReaderLeft;

pub fn reader_has_left(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let io = match cause.downcast_ref() {
            Some(statwire::io::Error::Io(error)) => Some(error),
            _ => cause.downcast_ref::<io::Error>(),
        };
        io.and_then(io::Error::get_ref).is_some_and(|inner| inner.is::<ReaderLeft>())
    })
}

impl Output {
    pub fn stdout(inputs: &[impl AsRef<Path>]) -> Result<Self> {
        refuse_own_input(inputs, Handle::stdout(), "standard output")?;
        Ok(Self { name: "standard output".into(), target: Target::Stdout(io::stdout().lock()) })
    }

    pub fn create(path: &Path, inputs: &[impl AsRef<Path>], force: bool) -> Result<Self> {
        if is_standard(path) {
            return Self::stdout(inputs);
        }
        let name = path.display().to_string();
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|file| !file.is_file()) {
            let file = File::options().write(true).open(path).map_err(cannot_write(&name))?;
            return Ok(Self { name, target: Target::Direct(file) });
        }
        if existing.is_some() {
            refuse_own_input(inputs, Handle::from_path(path), &name)?;
            ensure!(force, "{name} exists; --force replaces it");
            if let Ok(Err(fs::TryLockError::WouldBlock)) = File::open(path).map(|file| file.try_lock()) {
                bail!("{name} is locked by another writer");
            }
        }
        let file = StagedFile::create(path).map_err(cannot_write(&name))?;
        Ok(Self { name, target: Target::Staged { file, force } })
    }

    pub fn is_terminal(&self) -> bool {
        match &self.target {
            Target::Stdout(stdout) => stdout.is_terminal(),
            Target::Direct(file) => file.is_terminal(),
            Target::Staged { .. } => false,
        }
    }

    /// Puts the output in its place at once, for a command that never ends.
    pub fn published(self) -> Result<Self> {
        let Target::Staged { file, .. } = &self.target else { return Ok(self) };
        let growing = Self { name: self.name.clone(), target: Target::Direct(file.as_file().try_clone()?) };
        self.finish().map(|()| growing)
    }

    /// Puts the output in its place. Without this, a new file is removed and an old one kept.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        if let Target::Staged { file, force } = self.target {
            file.as_file().sync_data().and_then(|()| file.publish(force)).map_err(cannot_write(self.name))?;
        }
        Ok(())
    }

    fn with_target<T>(&mut self, action: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        let result = match &mut self.target {
            Target::Stdout(stdout) => action(stdout),
            Target::Direct(file) => action(file),
            Target::Staged { file, .. } => action(file),
        };
        result.map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe if matches!(self.target, Target::Stdout(_)) => {
                io::Error::new(error.kind(), ReaderLeft)
            }
            _ => cannot_write(&self.name)(error),
        })
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_target(|target| target.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with_target(|target| target.flush())
    }
}

/// Lets `fill` write messages, and keeps the output only if it succeeds.
pub fn write_framed<T>(
    args: &FramedOutput,
    inputs: &[impl AsRef<Path>],
    limit: usize,
    fill: impl FnOnce(&mut Writer<&mut Output>) -> Result<T>,
) -> Result<T> {
    ensure!(
        !(is_standard(&args.output) && io::stdout().is_terminal()),
        "the output is binary; send it to a file or a pipe"
    );
    let mut output = Output::create(&args.output, inputs, args.force)?;
    let mut writer = Writer::new(&mut output, args.framing.into()).with_max_message_len(limit);
    let result = fill(&mut writer)?;
    writer.flush()?;
    drop(writer);
    output.finish().map(|()| result)
}

fn refuse_own_input(inputs: &[impl AsRef<Path>], output: io::Result<Handle>, name: &str) -> Result<()> {
    let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|file| file.is_file());
    let Some(output) = output.ok().filter(is_file) else { return Ok(()) };
    // Opening a pipe a second time could block, and it cannot be overwritten anyway.
    let open = |input: &Path| {
        if is_standard(input) {
            Handle::stdin().ok()
        } else {
            input.is_file().then(|| Handle::from_path(input).ok())?
        }
    };
    ensure!(
        inputs.iter().all(|input| open(input.as_ref()).as_ref() != Some(&output)),
        "{name} is the input too"
    );
    Ok(())
}
